#include "ir/Builder.h"
#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_POOLFIRST
#include "passes/Passes.h.inc"

namespace {

/// `x` in the pooled shape, if it is the same all over each window.
Value shrink(Builder &b, Value x, WindowAttr window, IntsRef pooled) {
  // Even zeros may be the source of a gradient, which must find its path.
  if (llvm::any_of(x.getUsers(), llvm::IsaPred<GradientOp, CustomGradientOp>))
    return {};
  if (isSplat(x))
    return b.resize(x, pooled);
  auto broadcast = x.getDefiningOp<BroadcastOp>();
  if (!broadcast || !x.hasOneUse())
    return {};
  for (auto [size, axis] :
       llvm::zip(shapeOf(broadcast.getInput()), broadcast.getAxes()))
    if (size != 1 && llvm::is_contained(window.getAxes(), axis))
      return {};
  b.setLoc(x.getLoc());
  return b.broadcast(broadcast.getInput(), pooled, broadcast.getAxes());
}

/// The operand that `op` takes a rising function of, if it may go behind a max.
OpOperand *risingOperandOf(Operation *op) {
  // With the floor on the left, what ties there has no gradient in either
  // order.
  if (isa<MaxOp>(op) && op->getOperand(0).getDefiningOp<ConstantOp>())
    return &op->getOpOperand(1);
  // In a narrow type, rounding makes too many ties.
  Type element = elementOf(op->getResult(0));
  if (isa<AddOp>(op) && accumulatorOf(element) == element)
    return &op->getOpOperand(0);
  return nullptr;
}

bool swapWithProducer(FirstMaxOp max) {
  auto unfold = max.getInput().getDefiningOp<UnfoldOp>();
  if (!unfold || !unfold->hasOneUse() || !isa<FloatType>(elementOf(max)) ||
      max.getAxes() !=
          IntsRef(axisRange(rankOf(unfold.getInput()), rankOf(unfold))))
    return false;
  // A source of a gradient has another use.
  Operation *op = unfold.getInput().getDefiningOp();
  OpOperand *rising = op && op->hasOneUse() ? risingOperandOf(op) : nullptr;
  if (!rising ||
      op->getDiscardableAttrDictionary() != max->getDiscardableAttrDictionary())
    return false;
  OpOperand &other = op->getOpOperand(1 - rising->getOperandNumber());
  Builder b(max);
  Value smaller = shrink(b, other.get(), unfold.getWindow(), shapeOf(max));
  if (!smaller)
    return false;
  other.set(smaller);
  unfold.getInputMutable().set(rising->get());
  max.replaceAllUsesWith(op->getResult(0));
  rising->set(max);
  op->getResult(0).setType(max.getType());
  op->moveAfter(max);
  return true;
}

struct PoolFirst : impl::PoolFirstBase<PoolFirst> {
  void runOnOperation() override {
    if (failed(verifyGraph(getOperation(), Need::KnownSizes)))
      return signalPassFailure();
    SmallVector<Operation *> ops = allOpsOf(getOperation());
    if (llvm::none_of(ops, llvm::IsaPred<GradientOp>))
      return markAllAnalysesPreserved();
    for (Operation *op : ops)
      while (isa<FirstMaxOp>(op) && swapWithProducer(cast<FirstMaxOp>(op))) {
      }
  }
};

} // namespace
} // namespace weft::ir
