// Ops that look along whole axes: totals, running totals and ranks.

#include "frontend/ops/Indexing.h"
#include "frontend/ops/Moves.h"
#include "frontend/ops/Ordering.h"
#include "frontend/ops/Special.h"
#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"

#include <set>

namespace weft::tensorflow {

static Rule reduction(Tensor (*reduce)(const Operand &, const Axes &,
                                       KeepDims)) {
  return [=](Op &op) {
    // Early versions let an axis repeat.
    std::set<std::int64_t> axes;
    for (std::int64_t axis : op.ints(1))
      axes.insert(axisAmong(op[0].rank(), axis));
    return reduce(op[0], Ints(axes.begin(), axes.end()),
                  KeepDims{op.get("keep_dims", false)});
  };
}

static Tensor average(const Operand &x, const Axes &axes, KeepDims keep) {
  Tensor unit = onesLike(x);
  if (isFloat(unit.dtype()))
    return mean(x, axes, keep);
  DType wide = unit.dtype() == DType::U64 ? DType::U64 : DType::I64;
  Tensor count = ones({}, wide);
  for (std::int64_t axis : *axes.list)
    count = count * cast(axisSize(x, axis), wide);
  return cast(
      ops::truncatedDivide(sum(cast(x, wide), axes, keep), maximum(count, 1)),
      unit.dtype());
}

static Tensor euclideanNorm(const Operand &x, const Axes &axes, KeepDims keep) {
  DType dtype = zerosLike(x).dtype();
  Tensor wide = cast(x, dtype == DType::F32 ? DType::F32 : DType::F64);
  return cast(sqrt(sum(square(wide), axes, keep)), dtype);
}

static Rule position(Tensor (*locate)(const Operand &, std::int64_t)) {
  return [=](Op &op) {
    return cast(locate(op[0], op.integer(1)),
                op.get("output_type", DType::I64));
  };
}

/// The first versions have `k` as an attribute.
static Results topK(Op &op) {
  // Any order will do if it is false.
  op.ignore({"sorted"});
  std::int64_t k = op.has(1) ? op.integer(1) : op.get<std::int64_t>("k");
  auto [values, indices] = ops::top(op[0], k);
  return Tensors{values, cast(indices, op.get("index_type", DType::I32))};
}

static Tensor nthElement(Op &op) {
  std::int64_t n = op.integer(1), size = fixedSize(op[0], -1);
  if (n < 0 || n >= size)
    malformed("there is no element {} among {}", n, size);
  ops::Order order{op.get("reverse", false)};
  return squeeze(
      ops::sliceAxis(ops::top(op[0], n + 1, -1, order).values, -1, {n}), -1);
}

/// All that tie for the last place are in. A row that is not finite has none.
static Tensor inTopK(Op &op) {
  Tensor scores = inputOfRank(op, 0, 2);
  Tensor targets = cast(inputOfRank(op, 1, 1), DType::I64);
  Tensor k = op.has(2) ? cast(scalarInput(op, 2), DType::I64)
                       : Array::scalar(op.get<std::int64_t>("k"));
  Tensor own =
      ops::takeAlong(scores, expandDims(targets, 1), 1, ops::Outside::Clamped);
  return (sum(cast(scores > own, DType::I64), 1) < k) & (targets >= 0) &
         (targets < axisSize(scores, 1)) & all(isFinite(scores), 1);
}

static Rule bound(ops::Side side) {
  return [=](Op &op) {
    return cast(
        ops::searchSorted(inputOfRank(op, 0, 2), inputOfRank(op, 1, 2), side),
        op.get("out_type", DType::I32));
  };
}

static Tensor bucketize(Op &op) {
  auto edges = op.get<std::vector<double>>("boundaries");
  if (!std::ranges::is_sorted(edges))
    malformed("the boundaries must be in ascending order");
  DType dtype = op[0].dtype() == DType::F64 ? DType::F64 : DType::F32;
  return cast(ops::searchSorted(Array({std::ssize(edges)}, edges).astype(dtype),
                                cast(op[0], dtype), ops::Side::Right),
              DType::I32);
}

Rules reductionRules() {
  return {
      {"Sum", reduction(sum)},
      {"Prod", reduction(prod)},
      {"Mean", reduction(average)},
      {"Max", reduction(max)},
      {"Min", reduction(min)},
      {"All", reduction(all)},
      {"Any", reduction(any)},
      {"EuclideanNorm", reduction(euclideanNorm)},
      {"ArgMax", position(argmax)},
      {"ArgMin", position(argmin)},

      {"Cumsum", foreign::running(ops::Running::Sum)},
      {"Cumprod", foreign::running(ops::Running::Product)},
      {"CumulativeLogsumexp", foreign::running(ops::Running::LogSumExp)},

      {"TopK", topK},
      {"TopKV2", topK},
      {"NthElement", nthElement},
      {"InTopK", inTopK},
      {"InTopKV2", inTopK},
      {"LowerBound", bound(ops::Side::Left)},
      {"UpperBound", bound(ops::Side::Right)},
      {"Bucketize", bucketize},
  };
}

} // namespace weft::tensorflow
