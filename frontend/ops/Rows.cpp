#include "frontend/ops/Rows.h"

namespace weft::ops {

Sizes sizesBetween(const Tensor &x, std::int64_t first, std::int64_t end) {
  Sizes sizes = sizesOf(x);
  return {sizes.begin() + first, sizes.begin() + end};
}

Tensor placeAt(const Tensor &x, std::int64_t first, const Sizes &sizes) {
  return broadcastAlong(x, sizes, ir::axisRange(first, first + x.rank()));
}

Tensor positionsIn(const Sizes &sizes, std::int64_t axis) {
  return placeAt(iota({sizes[axis]}, DType::I64), axis, sizes);
}

Tensor moveAxes(const Tensor &x, std::int64_t from, std::int64_t count,
                std::int64_t to) {
  if (from == to || count == 0)
    return x;
  ir::Ints moved = ir::axisRange(from, from + count);
  ir::Ints order = ir::otherAxes(x.rank(), moved);
  order.insert(order.begin() + to, moved.begin(), moved.end());
  return build<ir::TransposeOp>(x, order);
}

Tensor padAxis(const Tensor &x, std::int64_t axis, Margin margin, double fill) {
  if (margin.before == 0 && margin.after == 0)
    return x;
  ir::Ints none(x.rank(), 0), low = none, high = none;
  low[axis] = margin.before;
  high[axis] = margin.after;
  return build<ir::PadOp>(x, llvm::APFloat(fill), low, high, none);
}

Tensor asIndices(const Tensor &integers) {
  if (isFloat(integers.dtype()) || integers.dtype() == DType::Bool)
    reject("needs integers, not {}", integers.type().str());
  return cast(integers.dtype() == DType::U64 ? minimum(integers, INT64_MAX)
                                             : integers,
              DType::I64);
}

Tensor takeClamped(const Tensor &x, const Tensor &indices, std::int64_t axis) {
  Tensor rows = build<ir::GatherOp>(moveAxes(x, axis, 1, 0), indices);
  return moveAxes(rows, 0, indices.rank(), axis);
}

Tensor scatterRows(ir::Combiner combiner, const Tensor &rows,
                   const Tensor &indices, const Size &count) {
  Sizes sizes = sizesBetween(rows, indices.rank(), rows.rank());
  sizes.insert(sizes.begin(), count);
  Extent extent(sizes);
  return buildAs<ir::ScatterOp>({rows.dtype(), extent.shape}, combiner, rows,
                                indices, extent.unknown);
}

Tensor bringWithin(const Tensor &positions, const Size &size, Border border) {
  Tensor count = maximum(size.tensor(), 1);
  if (border == Border::Constant || border == Border::Edge)
    return clip(positions, 0, count - 1);
  if (border == Border::Wrap)
    return remainder(positions, count);
  int repeatsEnds = border == Border::Symmetric ? 1 : 0;
  Tensor period = maximum(2 * (count - 1 + repeatsEnds), 1);
  Tensor phase = remainder(positions, period);
  return where(phase < count, phase, period - repeatsEnds - phase);
}

} // namespace weft::ops
