#include "passes/Preconditions.h"

#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Placement.h"

using namespace mlir;

namespace weft::ir {

static bool isGraphType(Type type) {
  if (auto variable = dyn_cast<VariableType>(type))
    return variable.getContents().hasStaticShape() &&
           isGraphType(variable.getContents());
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() || isTooLarge(tensor.getShape()))
    return false;
  if (auto integer = dyn_cast<IntegerType>(tensor.getElementType()))
    return integer.isSignlessInteger(1) ||
           (!integer.isSigned() &&
            llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth()));
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
      tensor.getElementType());
}

/// Updates are the last results, and each has a variable of its type to itself.
static LogicalResult verifyUpdates(func::FuncOp function) {
  DenseSet<int64_t> updated;
  for (auto [result, type] : llvm::enumerate(function.getResultTypes())) {
    Attribute mark = function.getResultAttr(result, kUpdatesAttr);
    if (!mark && updated.empty())
      continue;
    auto number = dyn_cast_if_present<IntegerAttr>(mark);
    int64_t argument =
        number && number.getType().isSignlessInteger(64) ? number.getInt() : -1;
    if (argument < 0 || argument >= function.getNumArguments() ||
        !function.getArgAttr(argument, kVariableAttr) ||
        function.getArgumentTypes()[argument] != type ||
        !updated.insert(argument).second)
      return function.emitError()
             << "result " << result << " needs a " << kUpdatesAttr
             << " that names a variable of its type, and of no other result";
  }
  return success();
}

static LogicalResult verifyResultsAreFused(Operation *exit) {
  DenseSet<Value> seen;
  for (Value result : exit->getOperands())
    if (!result.getDefiningOp<FusionOp>() || !seen.insert(result).second)
      return exit->emitOpError("needs a fusion's result of its own for each "
                               "operand; run weft-fuse first");
  return success();
}

/// A loop updates its carries where their first values lie.
static bool ownsCarries(Operation *loop) {
  return llvm::all_of(
      loop->getOperands().take_front(Roles(loop).carries), [](Value initial) {
        return initial.getDefiningOp<FusionOp>() && initial.hasOneUse();
      });
}

static LogicalResult verifyNeed(Operation *op, Need need) {
  auto anyTensor = [&](auto predicate) {
    auto holds = [&](Type type) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      return tensor && predicate(tensor.getShape());
    };
    return llvm::any_of(op->getOperandTypes(), holds) ||
           llvm::any_of(op->getResultTypes(), holds);
  };
  auto refuseIf = [&](bool unmet, StringRef message) -> LogicalResult {
    return unmet ? op->emitOpError(message) : success();
  };
  bool isNested = isControl(op->getParentOp());
  bool isKept = isControl(op) || (isOrdered(op) && !isNested);
  switch (need) {
  case Need::KnownSizes:
    return refuseIf(anyTensor(ShapedType::isDynamicShape),
                    "has unknown sizes; run weft-specialize-shapes first");
  case Need::NoCpuOps:
    return refuseIf(isa<MapOp, MixOp>(op),
                    "is for the compiler to make, and cannot be in a graph");
  case Need::NoGradients:
    return refuseIf(isa<GradientOp, CustomGradientOp>(op),
                    "is not yet built; run weft-differentiate first");
  case Need::NoEmptyOps:
    return refuseIf(isa<ShapeRule>(op) && anyTensor([](IntsRef shape) {
                      return llvm::is_contained(shape, 0);
                    }),
                    "has an empty tensor; run weft-simplify first");
  case Need::Primitives:
    return refuseIf(!isKernelOp(op) && !isKept &&
                        !isa<func::ReturnOp, YieldOp>(op),
                    "must be lowered before fusion");
  case Need::NoConvolutions:
    return refuseIf(isConvolution(op), "must be lowered before fusion");
  case Need::Fused:
    if (isa<func::ReturnOp, YieldOp>(op))
      return verifyResultsAreFused(op);
    if (isControl(op))
      return refuseIf(!ownsCarries(op), "needs a fusion's result of its own "
                                        "for each carry; run weft-fuse first");
    if (isa<Collective>(op))
      return refuseIf(
          !op->getOperand(0).getDefiningOp<FusionOp>() ||
              !op->getOperand(0).hasOneUse(),
          "needs a fusion's result of its own; run weft-fuse first");
    return refuseIf(!isa<FusionOp, ConstantOp>(op) && !isKept,
                    "is in no fusion; run weft-fuse first");
  case Need::Placed:
    if (isa<SendOp, ReceiveOp>(op))
      return op->emitOpError("is in a graph that is partitioned already");
    return refuseIf(!deviceOf(op) && !isMadeWhereUsed(op) && !isNested,
                    "is on no device; run weft-place first");
  }
  llvm_unreachable("unknown need");
}

MemberAttr memberOf(func::FuncOp function) {
  auto collectives = function.getOps<Collective>();
  return collectives.empty() ? nullptr : (*collectives.begin()).getMember();
}

LogicalResult verifyGraph(func::FuncOp function, ArrayRef<Need> needs) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("a graph is one function, with one block");
  for (Type type : function.getArgumentTypes())
    if (!isGraphType(type))
      return function.emitError("a graph cannot take ") << type;
  if (!llvm::all_of(function.getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return function.emitError("a graph returns only tensors");
  MemberAttr member = memberOf(function);
  SmallVector<Operation *> ops = allOpsOf(function);
  for (Operation &op : llvm::make_pointee_range(ops)) {
    if (auto collective = dyn_cast<Collective>(op);
        collective && collective.getMember() != member)
      return op.emitOpError("runs as another member than the first collective");
    if (!isa<func::ReturnOp>(op) &&
        !isa_and_present<WeftDialect>(op.getDialect()))
      return op.emitOpError("is not an op of a graph");
    for (Type type : op.getResultTypes())
      if (!isGraphType(type))
        return op.emitOpError("cannot give ") << type;
    for (Need need : needs)
      if (failed(verifyNeed(&op, need)))
        return failure();
  }
  return verifyUpdates(function);
}

} // namespace weft::ir
