// Constants, shapes, and ops that only move elements.

#include "frontend/onnx/ops/Rules.h"

namespace weft::onnx {

using foreign::broadcastAs;
using foreign::knownValue;
using foreign::reshapeAs;
using foreign::shapeOf;

static Tensor constantRule(Op &op) {
  check(op.node().attributes.size() == 1, "it must have one attribute");
  for (std::string_view name : {"value", "sparse_value"})
    if (std::optional array = op.find<Array>(name))
      return *array;
  if (std::optional number = op.find<std::int64_t>("value_int"))
    return Array::scalar(*number);
  if (std::optional number = op.find<double>("value_float"))
    return Array::scalar(*number).astype(DType::F32);
  if (std::optional list = op.find<Ints>("value_ints"))
    return Array({std::ssize(*list)}, *list);
  if (std::optional list = op.find<std::vector<double>>("value_floats"))
    return Array({std::ssize(*list)}, *list).astype(DType::F32);
  refuse("the attribute " + op.node().attributes.begin()->first);
}

static Tensor rangeRule(Op &op) {
  DType dtype = op[0].dtype();
  DType stash = dtypeIn(op, "stash_type", DType::F32);
  DType working = !isFloat(dtype)          ? DType::I64
                  : info(dtype).bytes == 2 ? stash
                                           : dtype;
  auto input = [&](int i) { return cast(scalarOf(op[i]), working); };
  Tensor start = input(0), limit = input(1), delta = input(2);
  Tensor count = isFloat(dtype)
                     ? cast(ceil((limit - start) / delta), DType::I64)
                     : -floorDivide(start - limit, delta);
  Tensor steps = foreign::positionsBelow(maximum(count, 0));
  return cast(start + cast(steps, working) * delta, dtype);
}

static std::int64_t lengthOf(const Tensor &shape) {
  std::int64_t length = knownSize(withRank(shape, 1), 0);
  check(length <= 64, "a shape may have at most 64 sizes");
  return length;
}

static Tensor reshapeRule(Op &op) {
  Tensor x = op[0], shape = op[1];
  std::int64_t rank = lengthOf(shape);
  std::optional known = knownValue(shape);
  if (op.get("allowzero", false) ||
      (known && std::ranges::count(known->toVector<std::int64_t>(), 0) == 0))
    return reshapeAs(x, shape);
  // One by one, so that an unknown size can still be told from the others.
  std::vector<Tensor> sizes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    Tensor size = at(shape, axis);
    known = knownValue(size);
    sizes.push_back(known && !known->item<bool>() ? axisSize(x, axis) : size);
  }
  return reshapeAs(x, sizes.empty() ? shape : stack(sizes));
}

static Tensor flattenRule(Op &op) {
  Tensor x = op[0];
  std::int64_t axis = intOf(op, "axis", 1);
  if (axis != x.rank())
    axis = axisAmong(x.rank(), axis);
  return ops::mergeAxes(ops::mergeAxes(x, axis, x.rank()), 0, axis);
}

static Tensor squeezeRule(Op &op) {
  Tensor x = op[0];
  std::optional given = listOf(op, "axes", 1, 13);
  Ints axes = axesAmong(x.rank(), given.value_or(Ints()));
  if (!given)
    for (std::int64_t axis = 0; axis < x.rank(); ++axis)
      if (knownSize(x, axis) == 1)
        axes.push_back(axis);
  std::ranges::sort(axes, std::greater());
  for (std::int64_t axis : axes)
    x = squeeze(x, axis);
  return x;
}

static Tensor unsqueezeRule(Op &op) {
  Tensor x = op[0];
  std::optional given = listOf(op, "axes", 1, 13);
  check(given && given->size() <= 64, "it needs axes, and at most 64");
  Ints axes = axesAmong(x.rank() + std::ssize(*given), *given);
  std::ranges::sort(axes);
  for (std::int64_t axis : axes)
    x = expandDims(x, axis);
  return x;
}

static Tensor sliceRule(Op &op) {
  Tensor x = op[0];
  auto bounds = [&](std::string_view attribute, std::size_t input) -> Tensor {
    if (op.version() >= 10)
      return withRank(op[input], 1);
    auto list = op.get<Ints>(attribute);
    return Array({std::ssize(list)}, list);
  };
  Tensor starts = bounds("starts", 1), ends = bounds("ends", 2);
  std::int64_t count = lengthOf(starts);
  Ints axes = axesAmong(x.rank(),
                        listOf(op, "axes", 3, 10).value_or(axesFrom(0, count)));
  Ints steps = op.has(4) ? op.ints(4) : Ints(count, 1);
  check(ends.dim(0) == count && std::ssize(axes) == count &&
            std::ssize(steps) == count,
        "its starts, ends, axes and steps must be equally many");
  for (std::int64_t i = 0; i < count; ++i) {
    Tensor start = at(starts, i);
    // Unlike in Python, a backward slice that starts too early takes the first.
    if (steps[i] < 0 && x.dim(axes[i]) > 0)
      start = maximum(start, -x.dim(axes[i]));
    x = foreign::sliceAlong(x, axes[i], start, at(ends, i), steps[i]);
  }
  return x;
}

static Results splitRule(Op &op) {
  Tensor x = op[0];
  std::int64_t axis = intOf(op, "axis", 0);
  std::int64_t count = std::ssize(op.node().outputs);
  check(count > 0 && intOf(op, "num_outputs", count) == count,
        "num_outputs must be the number of its outputs");
  Ints sizes = listOf(op, "split", 1, 13).value_or(Ints());
  if (sizes.empty()) {
    std::int64_t left = knownSize(x, axis), each = (left + count - 1) / count;
    check(op.version() >= 18 || left % count == 0,
          "its input does not split into equal parts");
    for (; std::ssize(sizes) < count; left -= sizes.back())
      sizes.push_back(std::min(each, left));
  }
  check(std::ssize(sizes) == count && std::ranges::min(sizes) >= 0,
        "it needs one size for each output, and none negative");
  return ops::split(x, axis, sizes);
}

static Tensor tileRule(Op &op) {
  Tensor x = op[0], repeats = op[1];
  check(lengthOf(repeats) == x.rank(), "it needs a count for each axis");
  return foreign::tiled(x, repeats);
}

static Tensor padRule(Op &op) {
  using enum ops::Border;
  Tensor x = op[0];
  Ints pads = op.version() < 11 ? op.get<Ints>("pads") : op.ints(1);
  Ints axes =
      op.has(3) ? axesAmong(x.rank(), op.ints(3)) : axesFrom(0, x.rank());
  check(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
  std::vector<Margin> margins(x.rank());
  auto border = choose<ops::Border>(op, "mode",
                                    {{"constant", Constant},
                                     {"reflect", Reflect},
                                     {"edge", Edge},
                                     {"wrap", Wrap}});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Margin &margin = margins[axes[i]] = {pads[i], pads[axes.size() + i]};
    // A crop may go through all of the axis, and on into the other margin.
    auto [crop, other] = std::minmax(margin.before, margin.after);
    std::int64_t size = x.dim(axes[i]);
    if (border == Constant && size != kUnknown && crop < -size && other > 0 &&
        crop + other >= -size)
      margin = {-size, crop + other + size};
  }

  std::optional<Tensor> fill;
  if (op.version() < 11)
    fill = full({}, op.get("value", 0.0), x.dtype());
  else if (op.has(2) && op[2].shape() != Shape{0})
    fill = scalarOf(op[2]);
  if (auto known = fill ? knownValue(*fill) : std::nullopt;
      known && !known->item<bool>())
    fill.reset();
  return ops::extend(x, margins, border, fill);
}

static Tensor centerCropPadRule(Op &op) {
  Tensor x = op[0];
  Ints sizes = op.ints(1);
  Ints axes = axesAmong(x.rank(), op.get("axes", axesFrom(0, x.rank())));
  check(sizes.size() == axes.size(), "it needs a size for each axis");
  std::vector<Margin> margins(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    check(sizes[i] >= 0, "a size is negative");
    std::int64_t growth = sizes[i] - knownSize(x, axes[i]);
    margins[axes[i]] = {growth / 2, growth - growth / 2};
  }
  return ops::extend(x, margins);
}

static foreign::Rule rearranging(decltype(&ops::spaceToDepth) rearrange) {
  using enum ops::DepthOrder;
  return [rearrange](Op &op) {
    return ops::fromChannelsLast(rearrange(
        ops::toChannelsLast(op[0]), countOf(op, "blocksize"),
        choose<ops::DepthOrder>(op, "mode",
                                {{"DCR", BlockFirst}, {"CRD", ChannelFirst}})));
  };
}

Rules shapeRules() {
  return {
      {"CenterCropPad", centerCropPadRule},
      {"Concat",
       [](Op &op) {
         return concat(op.tensors(), op.get<std::int64_t>("axis"));
       }},
      {"Constant", constantRule},
      {"ConstantOfShape",
       [](Op &op) {
         Array value = op.get("value", Array::scalar(0.0F));
         return broadcastAs(value.reshape({}), op[0]);
       }},
      {"DepthToSpace", rearranging(ops::depthToSpace)},
      {"Expand", [](Op &op) { return broadcastAs(op[0], op[1]); }},
      {"Flatten", flattenRule},
      {"Identity", [](Op &op) { return Values{op.value(0)}; }},
      {"Pad", padRule},
      {"Range", rangeRule},
      {"Reshape", reshapeRule},
      {"ReverseSequence",
       [](Op &op) {
         return ops::reverseSequences(op[0], op[1], intOf(op, "batch_axis", 1),
                                      intOf(op, "time_axis", 0));
       }},
      {"Shape",
       [](Op &op) {
         return slice(shapeOf(op[0]), {{op.find<std::int64_t>("start"),
                                        op.find<std::int64_t>("end")}});
       }},
      {"Size", [](Op &op) { return prod(shapeOf(op[0])); }},
      {"Slice", sliceRule},
      {"SpaceToDepth", rearranging(ops::spaceToDepth)},
      {"Split", splitRule},
      {"Squeeze", squeezeRule},
      {"Tile", tileRule},
      {"Transpose",
       [](Op &op) { return transpose(op[0], op.get("perm", Ints())); }},
      {"Unsqueeze", unsqueezeRule},
  };
}

} // namespace weft::onnx
