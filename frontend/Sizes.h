// Shapes whose sizes may be unknown until the graph is specialised, and the ops
// that take one.
#pragma once

#include "frontend/Graph.h"

#include <optional>

namespace weft {

/// A number, or else an i64 scalar that is computed from the sizes of tensors.
struct Size {
  Size(std::int64_t known) : known(known) {}
  explicit Size(Tensor computed) : computed(std::move(computed)) {}

  Tensor tensor() const;

  std::int64_t known = kUnknown;
  std::optional<Tensor> computed;
};
using Sizes = llvm::SmallVector<Size, 4>;

/// Sizes as ops take them: a shape, and an operand for each unknown size.
struct Extent {
  explicit Extent(const Sizes &sizes);

  bool isKnownShapeOf(const Tensor &x) const {
    return unknown.empty() && shape == x.shape();
  }

  Shape shape;
  std::vector<Tensor> unknown;
};

Sizes sizesOf(const Tensor &x);
/// Rejects a shape that `requireValid` does, or that has an unknown size.
Sizes sizesOf(const Shape &shape);
Size productOf(llvm::ArrayRef<Size> sizes);

/// Rejects a negative size other than `kUnknown`, or more than 2^44 elements.
void requireValid(const Shape &shape);
bool isKnown(const Shape &shape);
/// Whether they can turn out to be the same.
bool fits(const Shape &a, const Shape &b);

/// The position of an axis among `rank` of them, by default those of `x`.
std::int64_t resolveAxis(const Tensor &x, std::int64_t axis,
                         std::optional<std::int64_t> rank = std::nullopt);

/// A tensor whose every element is the scalar `element`.
Tensor splat(const Array &element, const Sizes &sizes = {});
Tensor iota(const Sizes &sizes, DType dtype);
Tensor reshapeTo(const Tensor &x, const Sizes &sizes);
/// Axis i of `x` becomes axis `axes[i]` of the result.
Tensor broadcastAlong(const Tensor &x, const Sizes &sizes, ir::IntsRef axes);
/// The axes of `x` become the last ones.
Tensor stretch(const Tensor &x, const Sizes &sizes);

} // namespace weft
