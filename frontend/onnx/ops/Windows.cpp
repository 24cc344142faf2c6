// Convolutions and pooling. Each moves its channels last and back again, and
// those transposes cancel between layers.

#include "frontend/onnx/ops/Rules.h"
#include "frontend/ops/Indexing.h"
#include "frontend/ops/Resampling.h"

#include <utility>

namespace weft::onnx {

using ops::fromChannelsLast;
using ops::Margins;
using ops::Sliding;
using ops::toChannelsLast;

/// A list with `each` small numbers for every spatial axis.
static Ints perAxis(Op &op, std::string_view attribute, std::int64_t spatial,
                    std::int64_t fallback, std::int64_t each = 1) {
  Ints list = op.get(attribute, Ints());
  if (list.empty())
    list.assign(std::max<std::int64_t>(spatial, 0) * each, fallback);
  if (std::ssize(list) != spatial * each ||
      std::ranges::any_of(list, [&](std::int64_t n) {
        return n < std::min<std::int64_t>(fallback, 1) || n > 1 << 24;
      }))
    fail(ErrorCode::InvalidArgument, "its {} do not fit {} spatial axes",
         attribute, spatial);
  return list;
}

static Sliding slidingOf(Op &op, std::int64_t spatial) {
  Sliding sliding{.strides = perAxis(op, "strides", spatial, 1),
                  .dilations = perAxis(op, "dilations", spatial, 1),
                  .padding =
                      choose<Margins>(op, "auto_pad",
                                      {{"NOTSET", Margins::Given},
                                       {"", Margins::Given},
                                       {"VALID", Margins::Given},
                                       {"SAME_UPPER", Margins::SameUpper},
                                       {"SAME_LOWER", Margins::SameLower}})};
  Ints pads = perAxis(op, "pads", spatial, 0, 2);
  check(pads == Ints(pads.size(), 0) ||
            (sliding.padding == Margins::Given &&
             op.find<std::string>("auto_pad") != "VALID"),
        "it has both pads and auto_pad");
  if (sliding.padding == Margins::Given)
    for (std::int64_t i = 0; i < spatial; ++i)
      sliding.margins.push_back({pads[i], pads[spatial + i]});
  return sliding;
}

/// From [a, b, spatial...] to [spatial..., b, a].
static Tensor filterOf(Op &op, const Tensor &x, const Tensor &given) {
  check(x.rank() > 2, "its input needs a spatial axis");
  Shape window(withRank(given, x.rank()).shape().begin() + 2,
               given.shape().end());
  check(op.get("kernel_shape", window) == window,
        "kernel_shape is not the shape of its filter");
  Ints order = axesFrom(2, x.rank());
  order.insert(order.end(), {1, 0});
  return transpose(given, order);
}

Tensor convolution(Op &op, const Tensor &x, const Tensor &filter) {
  Tensor weights = filterOf(op, x, filter);
  return ops::convolve(toChannelsLast(x), weights, slidingOf(op, x.rank() - 2),
                       countOf(op, "group", 1));
}

static Tensor withBias(Op &op, const Tensor &y, std::size_t input) {
  return fromChannelsLast(op.has(input) ? y + withRank(op[input], 1) : y);
}

/// The size of an axis of images that has just enough room for those windows.
static std::int64_t sizeCovered(const Sliding &sliding, std::int64_t axis,
                                std::int64_t windows, std::int64_t taps) {
  check(windows <= INT32_MAX && taps <= INT32_MAX, "its input is too large");
  return (windows - 1) * sliding.strides[axis] +
         (taps - 1) * sliding.dilations[axis] + 1;
}

static Tensor convTransposeRule(Op &op) {
  Tensor x = op[0], filter = filterOf(op, x, op[1]);
  std::int64_t spatial = x.rank() - 2;
  Sliding sliding = slidingOf(op, spatial);
  Ints extras = perAxis(op, "output_padding", spatial, 0);
  Ints wanted = op.get("output_shape", Ints());
  if (std::ssize(wanted) == x.rank())
    wanted.erase(wanted.begin(), wanted.begin() + 2);
  check(wanted.empty() ||
            (std::ssize(wanted) == spatial && std::ranges::min(wanted) > 0 &&
             std::ranges::max(wanted) <= INT32_MAX),
        "its output_shape does not fit its input");

  Margins padding = std::exchange(sliding.padding, Margins::Given);
  sliding.margins.resize(spatial);
  Shape sizes;
  for (std::int64_t i = 0; i < spatial; ++i) {
    std::int64_t size = knownSize(x, i + 2);
    std::int64_t whole =
        sizeCovered(sliding, i, size, filter.dim(i)) + extras[i];
    Margin &margin = sliding.margins[i];
    if (wanted.empty() && padding == Margins::Given) {
      sizes.push_back(whole - margin.before - margin.after);
      continue;
    }
    sizes.push_back(wanted.empty() ? size * sliding.strides[i] : wanted[i]);
    // The specification multiplies the size by the stride, and runtimes don't.
    if (wanted.empty() && whole < sizes.back())
      refuse("auto_pad with a filter that is smaller than its stride");
    // A result that is larger than the windows cover grows at its end.
    std::int64_t excess = std::max<std::int64_t>(whole - sizes.back(), 0);
    margin.before = (excess + (padding == Margins::SameUpper ? 0 : 1)) / 2;
    margin.after = excess - margin.before;
  }
  return withBias(op,
                  ops::convolveBack(toChannelsLast(x), filter, sizes, sliding,
                                    countOf(op, "group", 1)),
                  2);
}

static Tensor deformConvRule(Op &op) {
  Tensor x = op[0], filter = filterOf(op, x, op[1]);
  std::int64_t spatial = x.rank() - 2, groups = countOf(op, "group", 1);
  std::int64_t offsetGroups = countOf(op, "offset_group", 1);
  Sliding sliding = slidingOf(op, spatial);
  check(sliding.padding == Margins::Given, "it takes no auto_pad");

  // Points have the axes [batch, outputs..., offset group, taps...].
  Shape perPixel = {offsetGroups};
  perPixel.insert(perPixel.end(), filter.shape().begin(),
                  filter.shape().end() - 2);
  Shape perPoint = perPixel;
  perPoint.push_back(spatial);
  Tensor offsets = ops::splitAxis(toChannelsLast(op[2]), -1, perPoint);
  auto along = [&](std::int64_t axis) {
    return withTrailingAxes(axisPositions(offsets, axis),
                            2 * spatial + 1 - axis);
  };
  std::vector<Tensor> coordinates;
  for (std::int64_t i = 0; i < spatial; ++i) {
    Tensor regular = along(1 + i) * sliding.strides[i] +
                     along(spatial + 2 + i) * sliding.dilations[i] -
                     sliding.margins[i].before;
    coordinates.push_back(cast(regular, x.dtype()) + at(offsets, i, -1));
  }
  Tensor images =
      ops::mergeAxes(ops::splitAxis(x, 1, {offsetGroups, -1}), 0, 2);
  Tensor samples =
      ops::sampleAt(toChannelsLast(images),
                    along(0) * offsetGroups + along(spatial + 1), coordinates);
  if (op.has(4))
    samples =
        samples *
        expandDims(ops::splitAxis(toChannelsLast(op[4]), -1, perPixel), -1);

  // With channels before taps, what is left is a convolution with one tap.
  samples = ops::mergeAxes(ops::moveAxis(samples, -1, spatial + 2), spatial + 1,
                           samples.rank());
  Shape pointwise(spatial, 1);
  pointwise.insert(pointwise.end(), {-1, filter.dim(-1)});
  return withBias(op,
                  conv(samples,
                       reshape(ops::moveAxis(filter, -2, 0), pointwise),
                       {.groups = groups}),
                  3);
}

static Sliding poolingOf(Op &op) {
  std::int64_t spatial = op[0].rank() - 2;
  Sliding sliding = slidingOf(op, spatial);
  op.get<Ints>("kernel_shape");
  sliding.window = perAxis(op, "kernel_shape", spatial, 1);
  // With auto_pad, both modes give the same number of windows.
  auto automatic = op.get<std::string>("auto_pad", "");
  sliding.ceil = op.get("ceil_mode", false) &&
                 (automatic.empty() || automatic == "NOTSET");
  return sliding;
}

static Results maxPoolRule(Op &op) {
  Tensor x = toChannelsLast(op[0]);
  Sliding sliding = poolingOf(op);
  bool isColumnMajor = op.get("storage_order", false);
  Tensor y = fromChannelsLast(ops::poolMax(x, sliding));
  if (!op.isWanted(1))
    return y;

  Tensor inPlane = fromChannelsLast(ops::poolArgmax(x, sliding));
  std::int64_t spatial = x.rank() - 2;
  Tensor position = withTrailingAxes(
      expandDims(axisPositions(y, 0), 1) * axisSize(y, 1) + axisPositions(y, 1),
      spatial);
  for (std::int64_t axis = spatial; axis > 0; --axis) {
    Tensor size = axisSize(x, axis);
    position = position * size;
    if (isColumnMajor) {
      position = position + remainder(inPlane, size);
      inPlane = floorDivide(inPlane, size);
    }
  }
  return std::vector{y, position + inPlane};
}

static Tensor maxUnpoolRule(Op &op) {
  Tensor x = op[0];
  Sliding sliding = poolingOf(op);
  check(sliding.padding == Margins::Given, "it takes no auto_pad");
  Shape shape = {knownSize(x, 0), knownSize(x, 1)};
  for (std::int64_t i = 0; i < x.rank() - 2; ++i)
    shape.push_back(
        sizeCovered(sliding, i, knownSize(x, i + 2), sliding.window[i]) -
        sliding.margins[i].before - sliding.margins[i].after);
  if (op.has(2)) {
    // ONNX's tests of the time read the indices in one shape, and its runtimes
    // in the other.
    if (op.version() < 22 && op.ints(2) != shape)
      refuse("an output_shape that changes the shape, before opset 22,");
    shape = op.ints(2);
  }
  return reshape(ops::put(reshape(zeros(shape, x.dtype()), {-1}),
                          reshape(op[1], {-1}), reshape(x, {-1})),
                 shape);
}

static Tensor lpPool(Op &op, const Activation &addUp) {
  Tensor x = widened(toChannelsLast(op[0]));
  auto p = static_cast<double>(countOf(op, "p", 2));
  Tensor y =
      p == 2 ? sqrt(addUp(square(x))) : pow(addUp(pow(abs(x), p)), 1 / p);
  return fromChannelsLast(cast(y, op[0].dtype()));
}

template <auto Reduce> static Tensor overPixels(const Tensor &x) {
  return Reduce(x, axesFrom(1, x.rank() - 1), KeepDims::Yes);
}

template <auto Reduce> static Tensor globalPoolRule(Op &op) {
  return fromChannelsLast(overPixels<Reduce>(toChannelsLast(op[0])));
}

static Tensor col2ImRule(Op &op) {
  Ints sizes = op.ints(1), block = op.ints(2);
  check(sizes.size() == block.size(), "its image and block differ in rank");
  Sliding sliding = slidingOf(op, std::ssize(sizes));
  check(sliding.padding == Margins::Given, "it takes no auto_pad");
  sliding.window = block;
  Shape windows;
  for (std::int64_t i = 0; i < std::ssize(sizes); ++i) {
    check(block[i] > 0 && sizes[i] >= 0 && sizes[i] <= INT32_MAX,
          "a size of its image or block is out of range");
    auto [before, after] = sliding.margins[i];
    std::int64_t room =
        sizes[i] + before + after - sizeCovered(sliding, i, 1, block[i]);
    check(room >= 0, "its block is larger than its image");
    windows.push_back(room / sliding.strides[i] + 1);
  }
  block.insert(block.begin(), -1);
  Tensor columns = transpose(withRank(op[0], 3), {0, 2, 1});
  return fromChannelsLast(ops::addPatches(
      ops::splitAxis(ops::splitAxis(columns, 2, block), 1, windows), sizes,
      sliding));
}

Rules windowRules() {
  return {
      {"AveragePool",
       [](Op &op) {
         return fromChannelsLast(
             ops::poolMean(toChannelsLast(op[0]), poolingOf(op),
                           op.get("count_include_pad", false)));
       }},
      {"Col2Im", col2ImRule},
      {"Conv",
       [](Op &op) { return withBias(op, convolution(op, op[0], op[1]), 2); }},
      {"ConvTranspose", convTransposeRule},
      {"DeformConv", deformConvRule},
      {"GlobalAveragePool", globalPoolRule<mean>},
      {"GlobalLpPool", [](Op &op) { return lpPool(op, overPixels<sum>); }},
      {"GlobalMaxPool", globalPoolRule<max>},
      {"LpPool",
       [](Op &op) {
         return lpPool(op, [&](const Tensor &x) {
           return ops::poolSum(x, poolingOf(op));
         });
       }},
      {"MaxPool", maxPoolRule},
      {"MaxUnpool", maxUnpoolRule},
  };
}

} // namespace weft::onnx
