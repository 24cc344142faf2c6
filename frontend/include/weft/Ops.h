// Functions of tensors. Operands broadcast as in NumPy, and must have the same
// element type. A negative axis counts from the end. A mistake throws an
// `Error` with the caller's file and line.
#pragma once

#include "weft/Tensor.h"

#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace weft {

// Making tensors.

Tensor full(const Shape &shape, double value, DType dtype = DType::F32,
            SourceLocation where = SourceLocation::current());
Tensor zeros(const Shape &shape, DType dtype = DType::F32,
             SourceLocation where = SourceLocation::current());
Tensor ones(const Shape &shape, DType dtype = DType::F32,
            SourceLocation where = SourceLocation::current());
Tensor zerosLike(const Operand &x);
Tensor onesLike(const Operand &x);
/// 0, 1, ..., count - 1.
Tensor arange(std::int64_t count, DType dtype = DType::I32,
              SourceLocation where = SourceLocation::current());
/// The size of an axis of `x` as an i64 scalar, though it may be unknown now.
Tensor axisSize(const Operand &x, std::int64_t axis);
/// The i64 `arange` of that size.
Tensor axisPositions(const Operand &x, std::int64_t axis);
/// Adds a last axis of `classes`, which is 1 at the label and 0 elsewhere. A
/// label that is not a whole number in [0, classes) fails the step.
Tensor oneHot(const Operand &labels, std::int64_t classes,
              DType dtype = DType::F32);

// Arithmetic. Integers wrap around, and dividing one by zero fails the step.

Tensor operator-(const Operand &x);
Tensor operator+(const Operand &a, const Operand &b);
Tensor operator-(const Operand &a, const Operand &b);
Tensor operator*(const Operand &a, const Operand &b);
/// For floats. Integers have `floorDivide`.
Tensor operator/(const Operand &a, const Operand &b);
Tensor floorDivide(const Operand &a, const Operand &b);
/// Has the sign of `b`.
Tensor remainder(const Operand &a, const Operand &b);
Tensor pow(const Operand &base, const Operand &exponent);
/// NaN if either is. On a tie the gradient goes to `a`.
Tensor maximum(const Operand &a, const Operand &b);
Tensor minimum(const Operand &a, const Operand &b);
/// The gradient passes where low <= x <= high.
Tensor clip(const Operand &x, const Operand &low, const Operand &high);

Tensor abs(const Operand &x);
Tensor sign(const Operand &x);
Tensor square(const Operand &x);
Tensor sqrt(const Operand &x);
Tensor rsqrt(const Operand &x);
Tensor exp(const Operand &x);
Tensor expm1(const Operand &x);
Tensor log(const Operand &x);
Tensor log1p(const Operand &x);
Tensor sin(const Operand &x);
Tensor cos(const Operand &x);
Tensor tanh(const Operand &x);
Tensor erf(const Operand &x);
Tensor floor(const Operand &x);
Tensor ceil(const Operand &x);
/// Halves go to the even neighbour.
Tensor round(const Operand &x);
Tensor sigmoid(const Operand &x);
/// log(1 + exp(x)), without overflow.
Tensor softplus(const Operand &x);
/// Keeps NaN. The gradient at zero is zero.
Tensor relu(const Operand &x);
Tensor softmax(const Operand &x, std::int64_t axis = -1);
Tensor logSoftmax(const Operand &x, std::int64_t axis = -1);

// Comparisons and logic.

Tensor operator==(const Operand &a, const Operand &b);
Tensor operator!=(const Operand &a, const Operand &b);
Tensor operator<(const Operand &a, const Operand &b);
Tensor operator<=(const Operand &a, const Operand &b);
Tensor operator>(const Operand &a, const Operand &b);
Tensor operator>=(const Operand &a, const Operand &b);
/// Logical on bools, bitwise on integers.
Tensor operator&(const Operand &a, const Operand &b);
Tensor operator|(const Operand &a, const Operand &b);
Tensor operator^(const Operand &a, const Operand &b);
Tensor operator~(const Operand &x);
Tensor isNan(const Operand &x);
Tensor isFinite(const Operand &x);
Tensor where(const Operand &condition, const Operand &a, const Operand &b);
/// A float becomes an integer by dropping its fraction and clamping to the
/// type's range, with 0 for NaN. An integer wraps. A bool is `x != 0`.
Tensor cast(const Operand &x, DType dtype);

// Reductions.

/// One axis, several, or by default all.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : list(std::vector{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : list(axes) {}
  Axes(std::vector<std::int64_t> axes) : list(std::move(axes)) {}
  std::optional<std::vector<std::int64_t>> list;
};

enum class KeepDims : bool { No, Yes };

Tensor sum(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
Tensor prod(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
Tensor mean(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
/// Divides by the count, not by one less.
Tensor variance(const Operand &x, const Axes &axes = {},
                KeepDims = KeepDims::No);
/// Gives each row of `x` the mean of the rows that the same replica of a
/// strategy holds. Without a strategy, that is all of them.
Tensor replicaMean(const Operand &x);
/// Ties share the gradient equally.
Tensor max(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
Tensor min(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
Tensor all(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
Tensor any(const Operand &x, const Axes &axes = {}, KeepDims = KeepDims::No);
/// The i64 position of the first maximum, or of the first NaN.
Tensor argmax(const Operand &x, std::int64_t axis = -1);
Tensor argmin(const Operand &x, std::int64_t axis = -1);

// Shapes.

/// One size may be -1, for what is left.
Tensor reshape(const Operand &x, const Shape &shape);
Tensor expandDims(const Operand &x, std::int64_t axis);
Tensor squeeze(const Operand &x, std::int64_t axis);
Tensor broadcastTo(const Operand &x, const Shape &shape);
/// Axis i of the result is axis `order[i]` of `x`. The default reverses them.
Tensor transpose(const Operand &x, const std::vector<std::int64_t> &order = {});
Tensor reverse(const Operand &x, const Axes &axes = {});

/// Python's `start:stop:step`. `{}` is the whole axis.
struct Range {
  std::optional<std::int64_t> start = std::nullopt, stop = std::nullopt;
  std::int64_t step = 1;
};
/// Takes one range for each leading axis.
Tensor slice(const Operand &x, const std::vector<Range> &ranges);

/// Replaces `axis` by the axes of `indices`, with the slice that each names. An
/// index outside [0, size) fails the step. Gradients of repeats add up.
Tensor gather(const Operand &x, const Operand &indices, std::int64_t axis = 0);

struct Margin {
  std::int64_t before = 0, after = 0;
};
/// Takes one margin for each axis.
Tensor pad(const Operand &x, const std::vector<Margin> &margins,
           double value = 0);
Tensor concat(const std::vector<Tensor> &parts, std::int64_t axis = 0,
              SourceLocation where = SourceLocation::current());
Tensor stack(const std::vector<Tensor> &parts, std::int64_t axis = 0,
             SourceLocation where = SourceLocation::current());

// Matrix products, convolutions and pooling.

/// NumPy's `matmul`: leading axes broadcast, and either side may be a vector.
Tensor matmul(const Operand &a, const Operand &b);
/// NumPy's `einsum` of two operands, as in "bqd,bkd->bqk". A letter names at
/// most one axis of each, and there is no ellipsis or broadcasting.
Tensor einsum(std::string_view equation, const Operand &a, const Operand &b);

enum class Padding : std::uint8_t {
  Valid, ///< None.
  Same,  ///< Enough for ceil(size / stride) outputs. An odd cell goes last.
};

/// Lists have one entry for each spatial axis, or none for all ones.
struct ConvOptions {
  std::vector<std::int64_t> strides = {};
  Padding padding = Padding::Valid;
  std::vector<std::int64_t> dilations = {};
  std::int64_t groups = 1;
};
/// Correlates `x` [batch, spatial..., channels] with `filter` [spatial...,
/// channels / groups, outputs], in any number of spatial axes.
Tensor conv(const Operand &x, const Operand &filter,
            const ConvOptions &options = {});

struct PoolOptions {
  std::vector<std::int64_t> window;
  /// The window, if empty.
  std::vector<std::int64_t> strides = {};
  Padding padding = Padding::Valid;
};
/// Pools `x` [batch, spatial..., channels]. The first maximum of a window takes
/// its gradient.
Tensor maxPool(const Operand &x, const PoolOptions &options);
/// Padding is not counted.
Tensor averagePool(const Operand &x, const PoolOptions &options);

// Effects.

/// `x`, provided that `condition` holds for each element. If not, the step
/// fails and changes no variable. An offending element replaces "{}" in
/// `message`.
Tensor require(const Operand &x, const Operand &condition,
               const std::string &message);
/// `x`. Each step that computes it, which in `jit` is every step, ends by
/// writing `label` and its values to standard output, in program order.
Tensor print(const std::string &label, const Operand &x);
/// `x`, computed together with `effects`, such as assignments.
Tensor after(const std::vector<Tensor> &effects, const Operand &x);

} // namespace weft
