#include "ir/Builder.h"
#include "ir/Queries.h"
#include "ir/interpreter/Literal.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SIMPLIFY
#include "passes/Passes.h.inc"

namespace {

// Each rule gives a simpler value for its op's result, or else null, having
// built nothing.

bool isEmpty(Value value) { return sizeOf(value) == 0; }

/// Kernels never see an empty tensor.
Value removeEmpty(Builder &b, Operation *op) {
  Value result = op->getResult(0);
  if (isEmpty(result))
    return b.like(result, 0);
  if (llvm::none_of(op->getOperands(), isEmpty))
    return {};
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<ReduceOp, ScatterOp>([&](auto combining) {
        return b.identity(combining.getCombiner(), typeOf(result));
      })
      .Case([&](PadOp pad) {
        return b.like(result, pad.getFill().convertToDouble());
      })
      .Case([&](ConcatOp concat) {
        return b.infer<ConcatOp>(
            llvm::filter_to_vector(concat.getInputs(), std::not_fn(isEmpty)),
            concat.getAxis());
      })
      .Case<DotOp, ConvOp, ConvInputGradOp, ConvFilterGradOp, FoldOp, GatherOp>(
          [&](Operation *) { return b.like(result, 0); })
      .Default(Value());
}

/// An op that only adds, drops or moves axes of size 1 is a reshape, which
/// fuses with anything.
Value asReshape(Builder &b, Operation *op) {
  if (!isa<BroadcastOp, TransposeOp, ReduceOp>(op))
    return {};
  Value x = op->getOperand(0), y = op->getResult(0);
  if (sizeOf(x) != sizeOf(y))
    return {};
  if (auto transpose = dyn_cast<TransposeOp>(op);
      transpose && !llvm::is_sorted(llvm::filter_to_vector(
                       transpose.getOrder(),
                       [&](int64_t axis) { return shapeOf(x)[axis] != 1; })))
    return {};
  return b.reshape(x, shapeOf(y));
}

Value mergeBroadcasts(Builder &b, Operation *op) {
  auto outer = dyn_cast<BroadcastOp>(op);
  auto inner = outer ? outer.getInput().getDefiningOp<BroadcastOp>() : nullptr;
  if (!inner)
    return {};
  return b.broadcast(inner.getInput(), shapeOf(outer),
                     pick(outer.getAxes(), inner.getAxes()));
}

/// f(broadcast(x)) is broadcast(f(x)), which computes each value once.
Value computeBeforeBroadcast(Builder &b, Operation *op) {
  if (!op->hasTrait<Elementwise>())
    return {};
  BroadcastOp model;
  for (Value operand : op->getOperands()) {
    if (isSplat(operand))
      continue;
    auto broadcast = operand.getDefiningOp<BroadcastOp>();
    model = model ? model : broadcast;
    if (!broadcast || broadcast.getAxes() != model.getAxes() ||
        shapeOf(broadcast.getInput()) != shapeOf(model.getInput()))
      return {};
  }
  if (!model)
    return {};
  IntsRef shape = shapeOf(model.getInput());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) -> Value {
    if (isSplat(x))
      return b.resize(x, shape);
    return x.getDefiningOp<BroadcastOp>().getInput();
  });
  Value small = b.copy(op, operands, typeOf(op->getResult(0)).clone(shape));
  return b.broadcast(small, shapeOf(model), model.getAxes());
}

/// A kernel tests each input of a `concat` in turn, so many go into a tree.
Value narrowConcat(Builder &b, Operation *op) {
  constexpr size_t kMaxInputs = 32;
  auto concat = dyn_cast<ConcatOp>(op);
  if (!concat || concat.getInputs().size() <= kMaxInputs)
    return {};
  SmallVector<Value> groups;
  for (ValueRange rest = concat.getInputs(); !rest.empty();) {
    ValueRange group = rest.take_front(kMaxInputs);
    groups.push_back(b.infer<ConcatOp>(group, concat.getAxis()));
    rest = rest.drop_front(group.size());
  }
  return b.infer<ConcatOp>(groups, concat.getAxis());
}

/// A scatter keeps its sums in its result, which must be wide enough for them.
Value widenScatter(Builder &b, Operation *op) {
  auto scatter = dyn_cast<ScatterOp>(op);
  if (!scatter || accumulatorOf(elementOf(scatter)) == elementOf(scatter))
    return {};
  Type wide = accumulatorOf(elementOf(scatter));
  Value sums =
      b.scatter(scatter.getCombiner(), b.convert(scatter.getRows(), wide),
                scatter.getIndices(), shapeOf(scatter)[0]);
  return b.convert(sums, elementOf(scatter));
}

/// Small whole powers are products.
Value expandPower(Builder &b, Operation *op) {
  auto power = dyn_cast<PowOp>(op);
  if (!power)
    return {};
  Value x = power.getLhs();
  for (int exponent : {1, 2, 3, 4}) {
    if (!isSplatOf(power.getRhs(), exponent))
      continue;
    Value product = x;
    for (int factors = 1; factors < exponent; ++factors)
      product = b.mul(product, x);
    return product;
  }
  return {};
}

/// A `dot` with no rows or columns reuses nothing, so it is a reduction.
Value reduceInnerProduct(Builder &b, Operation *op) {
  auto dot = dyn_cast<DotOp>(op);
  if (!dot)
    return {};
  int64_t batch = product(pick(shapeOf(dot.getLhs()), dot.getLhsBatch()));
  if (sizeOf(dot) != batch)
    return {};
  Type element = elementOf(dot), wide = accumulatorOf(element);
  auto asRows = [&](const DotSide &side) {
    Value ordered = b.transpose(
        side.value, join(side.batch, side.free(), side.contracting));
    return b.convert(b.reshape(ordered, {batch, sizeOf(ordered) / batch}),
                     wide);
  };
  Value left = asRows(dot.getLeft()), right = asRows(dot.getRight());
  Value sums = b.reduce(Combiner::Sum, b.mul(left, right), 1);
  return b.reshape(b.convert(sums, element), shapeOf(dot));
}

struct ApplyRules : OpInterfaceRewritePattern<ShapeRule> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ShapeRule op,
                                PatternRewriter &rewriter) const override {
    Builder builder(op.getLoc(), rewriter);
    for (auto rule :
         {removeEmpty, asReshape, mergeBroadcasts, computeBeforeBroadcast,
          narrowConcat, widenScatter, expandPower, reduceInnerProduct})
      if (Value simpler = rule(builder, op)) {
        rewriter.replaceOp(op, simpler);
        return success();
      }
    return failure();
  }
};

LogicalResult dropPassedAssert(AssertOp op, PatternRewriter &rewriter) {
  if (!isSplatOf(op.getCondition(), 1))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

struct Simplify : impl::SimplifyBase<Simplify> {
  void runOnOperation() override {
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoGradients})))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add<ApplyRules>(&getContext()).add(dropPassedAssert);
    if (failed(applyPatternsGreedily(
            getOperation(), std::move(patterns),
            GreedyRewriteConfig().setUseTopDownTraversal())))
      signalPassFailure();
  }
};

} // namespace
} // namespace weft::ir
