// A channels-first layer is a channels-last one between two transposes. This
// moves the second of them down, past the ops that do not care, until it meets
// the first of the next layer.

#include "ir/Builder.h"
#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SINKTRANSPOSES
#include "passes/Passes.h.inc"

namespace {

/// The place that each of some distinct axes has among them, once sorted.
Ints ranksOf(IntsRef axes) {
  return llvm::map_to_vector(axes, [&](int64_t axis) -> int64_t {
    return llvm::count_if(axes, [&](int64_t other) { return other < axis; });
  });
}

bool movesChannelsFirst(IntsRef order) {
  int64_t last = std::ssize(order) - 1;
  return last >= 2 && order == IntsRef(join(Ints{0, last}, axisRange(1, last)));
}

Value transposed(Builder &b, Value x, IntsRef order) {
  if (auto earlier = x.getDefiningOp<TransposeOp>())
    return transposed(b, earlier.getInput(), pick(earlier.getOrder(), order));
  if (llvm::is_sorted(order))
    return x;
  Ints shape = pick(shapeOf(x), order);
  if (isSplat(x))
    return b.resize(x, shape);
  if (auto broadcast = x.getDefiningOp<BroadcastOp>()) {
    Ints axes = pick(invertPermutationVector(order), broadcast.getAxes());
    Value small = transposed(b, broadcast.getInput(),
                             invertPermutationVector(ranksOf(axes)));
    llvm::sort(axes);
    return b.broadcast(small, shape, axes);
  }
  return b.transpose(x, order);
}

/// Does `op` before the transpose by `order`, and that after it. Gives nothing
/// for an op that depends on the order of its axes.
Value sinkBelow(Operation *op, IntsRef order) {
  Builder b(op);
  Ints back = invertPermutationVector(order);
  auto inputs = [&] {
    return llvm::map_to_vector(op->getOperands(),
                               [&](Value x) { return transposed(b, x, back); });
  };
  auto moved = [&](IntsRef axes) {
    Ints found = pick(order, axes);
    llvm::sort(found);
    return found;
  };
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    IntsRef axes = reduce.getAxes();
    return transposed(
        b, b.reduce(reduce.getCombiner(), inputs().front(), moved(axes)),
        ranksOf(pick(order, otherAxes(std::ssize(order), axes))));
  }
  Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case([&](PadOp pad) {
            return b.pad(inputs().front(), pad.getFill().convertToDouble(),
                         pick(pad.getLow(), back), pick(pad.getHigh(), back),
                         pick(pad.getInterior(), back));
          })
          .Case([&](SliceOp slice) {
            return b.slice(inputs().front(), pick(slice.getStarts(), back),
                           pick(slice.getStops(), back),
                           pick(slice.getSteps(), back));
          })
          .Case([&](ReverseOp reverse) {
            return b.infer<ReverseOp>(inputs().front(),
                                      moved(reverse.getAxes()));
          })
          .Case([&](ConcatOp concat) {
            return b.infer<ConcatOp>(inputs(), order[concat.getAxis()]);
          })
          .Default([&](Operation *) -> Value {
            if (!op->hasTrait<Elementwise>())
              return {};
            RankedTensorType type = typeOf(op->getResult(0));
            return b.copy(op, inputs(),
                          type.clone(pick(type.getShape(), back)));
          });
  return result ? b.transpose(result, order) : result;
}

void sinkTransposes(Block &body) {
  // Other transposes, as of a product, are in the order that their readers
  // want.
  DenseSet<Value> fromConvolution, sinking;
  auto isIn = [](const DenseSet<Value> &set) {
    return [&set](Value x) { return set.contains(x); };
  };
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!isa<ShapeRule>(op) || isa<DotOp>(op))
      continue;
    Value result = op.getResult(0);
    if (!isa<ConvOp, ConvInputGradOp>(op) &&
        llvm::none_of(op.getOperands(), isIn(fromConvolution)))
      continue;

    auto transpose = dyn_cast<TransposeOp>(op);
    auto sunk = llvm::find_if(op.getOperands(), isIn(sinking));
    Value replacement;
    if (sunk != op.operand_end()) {
      Builder b(&op);
      replacement =
          transpose
              ? transposed(b, *sunk, transpose.getOrder())
              : sinkBelow(&op, (*sunk).getDefiningOp<TransposeOp>().getOrder());
    }
    if (replacement) {
      result.replaceAllUsesWith(replacement);
      op.erase();
      result = replacement;
    }
    fromConvolution.insert(result);
    if (auto last = result.getDefiningOp<TransposeOp>();
        last && movesChannelsFirst(last.getOrder()))
      sinking.insert(result);
  }
}

struct SinkTransposes : impl::SinkTransposesBase<SinkTransposes> {
  void runOnOperation() override {
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoGradients})))
      return signalPassFailure();
    for (Block *body : allBodiesOf(getOperation()))
      sinkTransposes(*body);
  }
};

} // namespace
} // namespace weft::ir
