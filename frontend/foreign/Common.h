// What the ops of ONNX and of TensorFlow mean alike.
#pragma once

#include "frontend/foreign/Op.h"
#include "frontend/ops/Ordering.h"

namespace weft::foreign {

/// The position of an axis that may count from the end.
std::int64_t axisAmong(std::int64_t rank, std::int64_t axis);

/// A 16-bit float as f32, in which a formula rounds only once.
Tensor widened(const Tensor &x);

/// Integers round towards zero.
Tensor quotient(const Tensor &a, const Tensor &b);

/// Repeats each axis by its one of the i64 `counts`, which may follow from
/// unknown sizes, such as the batch's.
Tensor tiled(const Tensor &x, const Tensor &counts);

/// For an op with a second input for its axis, and the attributes `exclusive`
/// and `reverse`.
Rule running(ops::Running total);

} // namespace weft::foreign
