#include "ir/Builder.h"
#include "ir/Origin.h"
#include "ir/Queries.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/Replicas.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_NARROWGRADIENTS
#include "passes/Passes.h.inc"

namespace {

/// The values that a replica computes from its own examples.
DenseSet<Value> findOwn(func::FuncOp function) {
  DenseSet<Value> own(
      llvm::from_range,
      llvm::make_filter_range(function.getArguments(), holdsExamples));
  for (Operation &op : function.front())
    if (!isa<Collective>(op) && llvm::any_of(op.getOperands(), [&](Value x) {
          return own.contains(x);
        }))
      own.insert_range(op.getResults());
  return own;
}

/// The values that work on examples depends on, as batch norm's backward pass
/// does on its sums. What it gets by way of an updated variable does not count,
/// since that is a second step.
DenseSet<Value> findStatistics(Block &body, const DenseSet<Value> &own) {
  DenseSet<Value> statistics, updates;
  for (OpOperand &result : body.getTerminator()->getOpOperands())
    if (variableUpdatedBy(result))
      updates.insert(result.get());
  for (Operation &op : llvm::reverse(body))
    if (llvm::any_of(op.getResults(), [&](Value x) {
          return own.contains(x) ||
                 (statistics.contains(x) && !updates.contains(x));
        }))
      statistics.insert_range(op.getOperands());
  return statistics;
}

bool sumsFloats(Operation *op) {
  auto reduce = dyn_cast<AllReduceOp>(op);
  return (reduce ? reduce.getCombiner() == Combiner::Sum
                 : isa<ReduceScatterOp>(op)) &&
         isa<FloatType>(elementOf(op->getResult(0)));
}

void narrow(Operation *sum) {
  Builder b(sum);
  Value result = sum->getResult(0);
  Value narrowed = b.copy(sum, b.convert(sum->getOperand(0), b.getBF16Type()),
                          typeOf(result).clone(b.getBF16Type()));
  result.replaceAllUsesWith(b.convert(narrowed, elementOf(result)));
  sum->erase();
}

struct NarrowGradients : impl::NarrowGradientsBase<NarrowGradients> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function->hasAttr(kNarrowGradientsAttr))
      return markAllAnalysesPreserved();
    if (failed(verifyGraph(function, {Need::KnownSizes, Need::Primitives})))
      return signalPassFailure();
    Block &body = function.front();
    DenseSet<Value> own = findOwn(function);
    DenseSet<Value> statistics = findStatistics(body, own);
    auto isGradient = [&](Operation *op) {
      return sumsFloats(op) && Origin::of(op->getLoc()).isGradient &&
             own.contains(op->getOperand(0)) &&
             !statistics.contains(op->getResult(0));
    };
    llvm::for_each(
        llvm::filter_to_vector(llvm::make_pointer_range(body), isGradient),
        narrow);
  }
};

} // namespace
} // namespace weft::ir
