#include "frontend/foreign/Common.h"

#include "frontend/foreign/Known.h"
#include "frontend/ops/Moves.h"
#include "frontend/ops/Special.h"
#include "runtime/Fail.h"

namespace weft::foreign {

std::int64_t axisAmong(std::int64_t rank, std::int64_t axis) {
  if (axis < -rank || axis >= rank)
    fail(ErrorCode::InvalidArgument, "there is no axis {} among {}", axis,
         rank);
  return axis < 0 ? axis + rank : axis;
}

Tensor widened(const Tensor &x) {
  bool isNarrow = x.dtype() == DType::F16 || x.dtype() == DType::BF16;
  return isNarrow ? cast(x, DType::F32) : x;
}

Tensor quotient(const Tensor &a, const Tensor &b) {
  return isFloat(a.dtype()) ? a / b : ops::truncatedDivide(a, b);
}

Tensor tiled(const Tensor &x, const Tensor &counts) {
  if (std::optional<Array> known = knownValue(counts))
    return ops::tile(x, known->toVector<std::int64_t>());
  Tensor sizes = shapeOf(x), spaced = x;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis)
    spaced = expandDims(spaced, 2 * axis);
  Tensor pairs = reshape(stack({counts, sizes}, 1), {-1});
  return reshapeAs(broadcastAs(spaced, pairs), counts * sizes);
}

Rule running(ops::Running total) {
  return [total](Op &op) {
    return ops::cumulative(total, op[0], op.integer(1),
                           {.exclusive = op.get("exclusive", false),
                            .reverse = op.get("reverse", false)});
  };
}

} // namespace weft::foreign
