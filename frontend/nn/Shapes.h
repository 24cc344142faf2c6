// Questions about shapes that layers, losses and models share.
#pragma once

#include "weft/Tensor.h"

#include <string>

namespace weft::nn {

/// `shape` without its batch axis.
Shape exampleShape(const Shape &shape);
/// `example` with a batch axis before it.
Shape batchShape(std::int64_t batch, Shape example);
/// The number of elements, or `kUnknown`. Throws if it overflows.
std::int64_t elementCount(const Shape &shape);
/// Whether the ranks agree, and the sizes that both shapes know.
bool compatible(const Shape &a, const Shape &b);
/// The axes in [first, end).
Shape axisRange(std::int64_t first, std::int64_t end);
/// Neither axis may be negative.
Tensor swapAxes(const Tensor &x, std::int64_t a, std::int64_t b);

/// As in "[?,28,28]".
std::string describe(const Shape &shape);

/// Flattens or unflattens each example of `x` to `input`'s shape, or adds or
/// drops a single channel. Throws if that is not enough.
Tensor fitExamples(const Tensor &x, const std::string &name,
                   const Shape &input);

} // namespace weft::nn
