// The types and verifiers of control ops. Numbers are those of Control.td.

#include "ir/Control.h"

#include "ir/Queries.h"

using namespace mlir;

namespace weft::ir {

Roles::Roles(Operation *op) : operands(op->getOpOperands()) {
  if (auto scan = dyn_cast<ScanOp>(op)) {
    carries = scan.getCarryCount();
    inputs = scan.getInputCount();
    stacks = true;
  } else if (auto map = dyn_cast<MapOp>(op)) {
    inputs = map.getInputCount();
    stacks = true;
  } else if (isa<WhileOp>(op)) {
    carries = op->getNumResults();
  } else {
    operands = operands.drop_front();
  }
}

static int64_t rowsOf(ScanOp scan) {
  int64_t steps = scan.getStepsAttr().getInt();
  return steps == kUnknownSteps ? ShapedType::kDynamic : steps;
}

SmallVector<Type> argumentTypesOf(Operation *op) {
  Roles roles(op);
  SmallVector<Type> types;
  for (auto [number, operand] : llvm::enumerate(roles.operands)) {
    RankedTensorType type = typeOf(operand.get());
    types.push_back(roles.isInput(number) ? rowTypeOf(type) : type);
  }
  return types;
}

SmallVector<Type> resultTypesOf(Operation *op) {
  Roles roles(op);
  SmallVector<Type> types;
  for (auto [number, yielded] :
       llvm::enumerate(op->getRegion(0).front().back().getOperands()))
    if (roles.isCarry(number))
      types.push_back(op->getOperand(number).getType());
    else if (roles.isStacked(number))
      types.push_back(stackedTypeOf(typeOf(yielded), rowsOf(cast<ScanOp>(op))));
    else
      types.push_back(yielded.getType());
  return types;
}

SmallVector<Block *, 2> bodiesOf(Operation *op) {
  if (!isControl(op))
    return {};
  return llvm::map_to_vector<2>(op->getRegions(),
                                [](Region &region) { return &region.front(); });
}

static void addBodies(Block &block, SmallVectorImpl<Block *> &bodies) {
  for (Operation &op : block)
    for (Block *body : bodiesOf(&op))
      addBodies(*body, bodies);
  bodies.push_back(&block);
}

SmallVector<Block *> allBodiesOf(func::FuncOp function) {
  SmallVector<Block *> bodies;
  addBodies(function.front(), bodies);
  return bodies;
}

SmallVector<Operation *> allOpsOf(func::FuncOp function) {
  SmallVector<Operation *> ops;
  for (Block *body : allBodiesOf(function))
    llvm::append_range(ops, llvm::make_pointer_range(*body));
  return ops;
}

bool hasCheck(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isa<RequireOp, AssertOp>(inner) ? WalkResult::interrupt()
                                               : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult verifyBodies(Operation *op) {
  for (Block *body : bodiesOf(op)) {
    if (body->empty() || !isa<YieldOp>(body->back()) ||
        !llvm::equal(body->getArgumentTypes(), argumentTypesOf(op)))
      return op->emitOpError("needs a body that takes its operands (1)");
    if (body->back().getNumOperands() != op->getNumResults())
      return op->emitOpError("needs a body that yields each result (2)");
    for (Operation &inner : *body)
      if (inner.hasTrait<Exchange>() ||
          !isa_and_present<WeftDialect>(inner.getDialect()))
        return inner.emitOpError("cannot be inside a ")
               << op->getName().stripDialect() << " (3)";
  }
  if (!llvm::equal(op->getResultTypes(), resultTypesOf(op)))
    return op->emitOpError("needs results of the types that it yields (2)");
  for (auto [number, carry, next] :
       llvm::zip(llvm::seq(Roles(op).carries), op->getOperands(),
                 op->getRegion(0).front().back().getOperands()))
    if (!typesFit(carry, next))
      return op->emitOpError()
             << "needs carries that keep their types, but carry " << number
             << " goes from " << describe(typeOf(carry)) << " to "
             << describe(typeOf(next)) << " (4)";
  return success();
}

LogicalResult CondOp::verifyRegions() {
  if (failed(verifyBodies(*this)))
    return failure();
  for (auto [number, first, second] :
       llvm::enumerate(getOutputs(), getOnFalse().front().back().getOperands()))
    if (!typesFit(first, second))
      return emitOpError() << "needs branches that give the same types, but "
                           << "result " << number << " is "
                           << describe(typeOf(first)) << " in the first and "
                           << describe(typeOf(second)) << " in the second (2)";
  return success();
}

LogicalResult WhileOp::verifyRegions() {
  if (getNumResults() == 0 || getNumOperands() < getNumResults() ||
      rankOf(getOperand(0)) != 0 || !elementOf(getOperand(0)).isInteger(1))
    return emitOpError(
        "needs a carry for each result, the first a bool scalar (4)");
  return verifyBodies(*this);
}

LogicalResult ScanOp::verifyRegions() {
  if (getCarryCount() > std::min(getNumOperands(), getNumResults()) ||
      getInputCount() > getNumOperands() - getCarryCount())
    return emitOpError("has more carries or inputs than operands (1)");
  if (!llvm::is_contained({1, -1}, getDirectionAttr().getInt()))
    return emitOpError("needs a direction of 1 or -1 (5)");
  int64_t steps = getStepsAttr().getInt();
  if (steps < (getInputCount() == 0 ? 0 : kUnknownSteps) || isTooLarge(steps))
    return emitOpError("needs an input, or from 0 to 2^44 steps (6)");
  for (Value input : getValues().slice(getCarryCount(), getInputCount())) {
    if (rankOf(input) == 0)
      return emitOpError() << "needs inputs with rows, not "
                           << describe(typeOf(input)) << " (6)";
    if (typeOf(input).isDynamicDim(0) || shapeOf(input)[0] == steps)
      continue;
    return emitOpError() << "has " << steps << " steps, but an input of "
                         << describe(typeOf(input)) << " (6)";
  }
  return verifyBodies(*this);
}

LogicalResult MapOp::verifyRegions() {
  int64_t steps = getStepsAttr().getInt();
  if (steps < 1)
    return emitOpError("needs a step (4)");
  auto isTileOf = [&](Value tile, Value all) {
    return isa<RankedTensorType>(tile.getType()) &&
           typeOf(tile).hasStaticShape() && typeOf(all).hasStaticShape() &&
           elementOf(tile) == elementOf(all) && sizeOf(all) % steps == 0 &&
           sizeOf(tile) == sizeOf(all) / steps;
  };
  auto fitsOperand = [&](BlockArgument argument, Value operand) {
    return argument.getArgNumber() < getInputCount()
               ? isTileOf(argument, operand)
               : argument.getType() == operand.getType();
  };
  Block &body = *getBody();
  if (body.empty() || !isa<YieldOp>(body.back()) ||
      !llvm::equal(body.getArguments(), getValues(), fitsOperand))
    return emitOpError("needs a body that takes its operands (1)");
  if (!llvm::equal(body.back().getOperands(), getOutputs(), isTileOf))
    return emitOpError("needs a body that yields a tile of each result (2)");
  return success();
}

} // namespace weft::ir
