#include "ir/Builder.h"
#include "ir/Control.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "passes/Passes.h.inc"

namespace {

/// The most elements that one stage of a reduction combines. Along the last
/// axis it can be more, since vector lanes share them.
constexpr int64_t kMaxColumn = 1024;
constexpr int64_t kMaxRow = 16384;

/// A contraction is split into at most this many parts, of at least this many
/// terms, while the parts' results together stay this small.
constexpr int64_t kMaxParts = 64;
constexpr int64_t kMinTerms = 512;
constexpr int64_t kMaxPartialResults = 1 << 17;

int64_t largestDivisor(int64_t number, int64_t limit) {
  int64_t divisor = std::min(number, limit);
  while (number % divisor != 0)
    --divisor;
  return divisor;
}

/// `axes`, renumbered for a new axis at `inserted`.
Ints makeRoom(IntsRef axes, int64_t inserted) {
  return llvm::map_to_vector(
      axes, [&](int64_t axis) { return axis + (axis >= inserted); });
}

int64_t stageLimit(Value x, IntsRef axes) {
  return llvm::is_contained(axes, rankOf(x) - 1) ? kMaxRow : kMaxColumn;
}

bool needsStages(Value x, IntsRef axes) {
  return product(pick(shapeOf(x), axes)) > stageLimit(x, axes);
}

Value reduceInStages(Builder &b, Combiner combiner, Value x, IntsRef axes) {
  if (!needsStages(x, axes))
    return b.reduce(combiner, x, axes);

  // The first stage takes the inner axes that fit, and a chunk of the next.
  int64_t room = stageLimit(x, axes);
  size_t outer = axes.size();
  for (; shapeOf(x)[axes[outer - 1]] <= room; --outer)
    room /= shapeOf(x)[axes[outer - 1]];
  int64_t axis = axes[outer - 1], size = shapeOf(x)[axis];
  int64_t chunk = largestDivisor(size, room);
  if (chunk * 4 < room) {
    chunk = room;
    Ints padding(shapeOf(x));
    padding[axis] = chunk - size % chunk;
    x = b.infer<ConcatOp>(
        ValueRange{x, b.identity(combiner, typeOf(x).clone(padding))}, axis);
  }
  x = b.splitAxis(x, axis, {shapeOf(x)[axis] / chunk, chunk});
  Value partial =
      b.reduce(combiner, x, makeRoom(axes.drop_front(outer - 1), axis));
  return reduceInStages(b, combiner, partial, axes.take_front(outer));
}

Value split(Builder &b, ReduceOp op) {
  if (!needsStages(op.getInput(), op.getAxes()))
    return {};
  Value wide = b.convert(op.getInput(), accumulatorOf(elementOf(op)));
  return b.convert(reduceInStages(b, op.getCombiner(), wide, op.getAxes()),
                   elementOf(op));
}

/// Makes a part of the outermost contracted axis a batch axis, then sums it.
Value split(Builder &b, DotOp op) {
  Ints terms = pick(shapeOf(op.getLhs()), op.getLhsContracting());
  int64_t wanted = std::min(
      {kMaxParts, product(terms) / kMinTerms, kMaxPartialResults / sizeOf(op)});
  // Parts in f16 or bf16 would each be rounded.
  if (wanted < 2 || accumulatorOf(elementOf(op)) != elementOf(op))
    return {};
  size_t pair =
      llvm::find_if(terms, [](int64_t n) { return n > 1; }) - terms.begin();
  int64_t parts = largestDivisor(terms[pair], wanted);
  if (parts * 4 < wanted || parts == 1)
    parts = terms[pair] <= 4 * wanted ? terms[pair] : wanted;
  // What equal parts leave over is a short contraction of its own.
  int64_t length = terms[pair] / parts, covered = parts * length;
  auto range = [&](DotSide side, int64_t start, int64_t stop) {
    if (stop - start < terms[pair])
      side.value =
          b.sliceAlong(side.value, side.contracting[pair], start, stop - start);
    return side;
  };
  auto inParts = [&](const DotSide &side) {
    int64_t axis = side.contracting[pair];
    return DotSide(
        b.splitAxis(range(side, 0, covered).value, axis, {parts, length}),
        join(Ints{axis}, makeRoom(side.batch, axis)),
        makeRoom(side.contracting, axis));
  };
  DotSide left = inParts(op.getLeft()), right = inParts(op.getRight());
  Value sum = b.reduce(Combiner::Sum, b.dot(left, right), 0);
  if (covered == terms[pair])
    return sum;
  left = range(op.getLeft(), covered, terms[pair]);
  right = range(op.getRight(), covered, terms[pair]);
  return b.add(sum, b.dot(left, right));
}

struct SplitReductions : impl::SplitReductionsBase<SplitReductions> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoEmptyOps})))
      return signalPassFailure();
    for (Operation *op : allOpsOf(getOperation())) {
      Builder b(op);
      Value staged;
      if (auto reduce = dyn_cast<ReduceOp>(op))
        staged = split(b, reduce);
      // The steps of a map are parts already.
      else if (auto dot = dyn_cast<DotOp>(op);
               dot && !forLibraries && !isa<MapOp>(op->getParentOp()))
        staged = split(b, dot);
      if (!staged)
        continue;
      op->getResult(0).replaceAllUsesWith(staged);
      op->erase();
    }
  }
};

} // namespace
} // namespace weft::ir
