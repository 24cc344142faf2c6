#include "frontend/tensorflow/ops/Reading.h"

#include <cfloat>

namespace weft::tensorflow {

Tensor inputOfRank(Op &op, std::size_t input, std::int64_t rank) {
  Tensor x = op[input];
  if (x.rank() != rank)
    malformed("input {} must have rank {}, but is {}", input, rank,
              x.type().str());
  return x;
}

Tensor inputFromRank(Op &op, std::size_t input, std::int64_t least) {
  Tensor x = op[input];
  if (x.rank() < least)
    malformed("input {} must have rank {} or more, but is {}", input, least,
              x.type().str());
  return x;
}

Tensor scalarInput(Op &op, std::size_t input) {
  Tensor x = op[input];
  return x.rank() == 0 ? x : reshape(x, {});
}

Ints intsInput(Op &op, std::size_t input, std::int64_t count) {
  Ints values = op.ints(input);
  if (std::ssize(values) != count)
    malformed("input {} must hold {} numbers, not {}", input, count,
              values.size());
  return values;
}

std::vector<Margin> marginsInput(Op &op, std::size_t input, std::int64_t axes) {
  Ints widths = op.known(input).toVector<std::int64_t>();
  if (std::ssize(widths) != 2 * axes)
    malformed("input {} must have the shape [{},2], but is {}", input, axes,
              op[input].type().str());
  std::vector<Margin> margins;
  for (std::size_t i = 0; i < widths.size(); i += 2) {
    if (widths[i] < 0 || widths[i + 1] < 0)
      malformed("the margins {} and {} may not be negative", widths[i],
                widths[i + 1]);
    margins.push_back({widths[i], widths[i + 1]});
  }
  return margins;
}

ops::Channels channelsOf(Op &op) {
  using enum ops::Channels;
  return choice<ops::Channels>(op, "data_format", "NHWC",
                               {{"NHWC", Last},
                                {"NDHWC", Last},
                                {"CHANNELS_LAST", Last},
                                {"NCHW", First},
                                {"NCDHW", First},
                                {"CHANNELS_FIRST", First}});
}

std::int64_t fixedSize(const Tensor &x, std::int64_t axis) {
  std::int64_t size = x.dim(axisAmong(x.rank(), axis));
  if (size == kUnknown)
    fail(ErrorCode::Unsupported, "the size of axis {} of {} must be known",
         axis, x.type().str());
  return size;
}

Shape fixedShape(const Tensor &x) {
  for (std::int64_t axis = 0; axis < x.rank(); ++axis)
    fixedSize(x, axis);
  return x.shape();
}

Tensor elementOf(const Tensor &vector, std::int64_t position) {
  return reshape(slice(vector, {{position, position + 1}}), {});
}

Tensor vectorOf(const Ints &values, DType dtype) {
  return Array({std::ssize(values)}, values).astype(dtype);
}

Tensor leading(const Tensor &x, std::int64_t rank) {
  Tensor y = x;
  while (y.rank() < rank)
    y = expandDims(y, -1);
  return y;
}

/// An integer type takes the end of its range for this.
static double largestFloat(DType dtype) {
  switch (dtype) {
  case DType::F16:
    return 0x1.ffcp15;
  case DType::BF16:
    return 0x1.fep127;
  case DType::F32:
    return FLT_MAX;
  default:
    return DBL_MAX;
  }
}

Array lowestOf(DType dtype) {
  return Array::scalar(-largestFloat(dtype)).astype(dtype);
}

Array highestOf(DType dtype) {
  return Array::scalar(largestFloat(dtype)).astype(dtype);
}

} // namespace weft::tensorflow
