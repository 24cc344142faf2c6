#include "frontend/nn/layers/Checks.h"

#include "frontend/Counts.h"

namespace weft::nn {

void requirePositive(std::string_view what, std::int64_t value) {
  requireAtLeast(what, value, 1);
}

void requireRate(double rate) {
  if (!(rate >= 0 && rate < 1))
    fail(ErrorCode::InvalidArgument,
         "a dropout rate must be at least 0 and less than 1, not {}", rate);
}

Shape eachAxis(std::string_view what, const PerAxis &numbers, int spatial,
               std::int64_t least) {
  Shape each = numbers.list;
  if (each.size() == 1)
    each.assign(spatial, numbers.list.front());
  if (std::ssize(each) != spatial)
    fail(ErrorCode::InvalidArgument,
         "{} must be one number, or one for each of {} axes, not [{}]", what,
         spatial, fmt::join(each, ","));
  for (std::int64_t number : each)
    requireAtLeast(what, number, least);
  return each;
}

std::string kindFor(std::string_view stem, int spatial) {
  return fmt::format("{}{}D", stem, spatial);
}

void requireSpatialAxes(const Shape &input, int spatial) {
  constexpr auto kNames =
      std::to_array({"steps", "height,width", "depth,height,width"});
  if (std::ssize(input) != spatial + 2)
    fail(
        ErrorCode::InvalidArgument,
        "it needs examples of shape [{},channels], and gets {}; give the input "
        "that shape, with 1 for a single channel, or reshape before this layer",
        kNames.at(spatial - 1), describe(exampleShape(input)));
}

void requireWindowFits(const Shape &input, const Shape &window,
                       const Shape &dilations, Padding padding) {
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    std::int64_t size = input[axis + 1];
    std::int64_t reach = elementCount({window[axis] - 1, dilations[axis]});
    if (padding == Padding::Valid && size != kUnknown && reach >= size)
      fail(ErrorCode::InvalidArgument,
           "its window spans {} cells, which does not fit examples of shape "
           "{}; use a smaller window or \"same\" padding",
           reach + 1, describe(exampleShape(input)));
  }
}

std::int64_t exampleAxis(const Shape &input, std::int64_t axis) {
  std::int64_t position = axis < 0 ? axis + std::ssize(input) : axis;
  if (position < 1 || position >= std::ssize(input))
    fail(ErrorCode::InvalidArgument,
         "it has axis {}, which is not an axis of the examples in {}", axis,
         describe(input));
  return position;
}

static std::string describeAxis(std::int64_t axis) {
  return axis == -1 ? "a last axis" : fmt::format("an axis {}", axis);
}

std::int64_t channelsOf(const Shape &input, std::int64_t axis) {
  if (input.size() < 2 || input[exampleAxis(input, axis)] < 1)
    fail(ErrorCode::InvalidArgument,
         "it needs examples with {} of known size, and gets {}; give the input "
         "the sizes of one example, with no batch axis",
         describeAxis(axis), describe(exampleShape(input)));
  return input[exampleAxis(input, axis)];
}

void requireSameChannels(const Shape &input, std::int64_t built,
                         std::int64_t axis) {
  if (channelsOf(input, axis) != built)
    fail(ErrorCode::InvalidArgument,
         "its weights are for {} of {}, and it gets examples of shape {}; use "
         "a new layer for another shape",
         describeAxis(axis), built, describe(exampleShape(input)));
}

} // namespace weft::nn
