// Ops that keep all elements, and arrange them anew.

#include "frontend/ops/Moves.h"

#include "frontend/nn/Shapes.h"
#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"

#include <fmt/ranges.h>
#include <set>

namespace weft::tensorflow {

/// Beside a size of 0, an open one is what the other sizes that are not 0
/// leave.
static Tensor reshapeAll(Op &op) {
  Tensor x = op[0], shape = op[1];
  if (std::ranges::count(x.shape(), 0) == 0)
    return foreign::reshapeAs(x, shape);
  auto extent = [](const Tensor &sizes) {
    return prod(maximum(cast(sizes, DType::I64), 1));
  };
  Tensor open = floorDivide(extent(foreign::shapeOf(x)), extent(shape));
  return foreign::reshapeAs(x, where((shape == -1) & any(shape == 0),
                                     cast(open, shape.dtype()), shape));
}

static Tensor dropUnitAxes(Op &op) {
  Tensor x = op[0];
  std::set<std::int64_t, std::greater<>> axes;
  for (std::int64_t axis : op.get("squeeze_dims", Ints{}))
    axes.insert(axisAmong(x.rank(), axis));
  if (axes.empty())
    for (std::int64_t axis = 0; axis < x.rank(); ++axis)
      if (fixedSize(x, axis) == 1)
        axes.insert(axis);
  for (std::int64_t axis : axes)
    x = squeeze(x, axis);
  return x;
}

static Tensor ensureShape(Op &op) {
  Tensor x = op[0];
  // A shape of unknown rank promises nothing.
  auto promise = op.node().attributes.find("shape");
  if (promise != op.node().attributes.end() &&
      std::holds_alternative<foreign::Unsupported>(promise->second)) {
    op.ignore({"shape"});
    return x;
  }
  Ints shape = op.get<Ints>("shape");
  if (!nn::compatible(shape, x.shape()))
    malformed("{} does not have the shape [{}]", x.type().str(),
              fmt::join(shape, ","));
  return x;
}

static Tensor permute(Op &op) {
  return transpose(op[0], intsInput(op, 1, op[0].rank()));
}

static Tensor reverseMarked(Op &op) {
  Ints marks = op.known(1).toVector<std::int64_t>(), axes;
  if (std::ssize(marks) != op[0].rank())
    malformed("each axis of {} needs a bool", op[0].type().str());
  for (std::int64_t axis = 0; axis < std::ssize(marks); ++axis)
    if (marks[axis])
      axes.push_back(axis);
  return reverse(op[0], axes);
}

static Tensor rollAxes(Op &op) {
  Tensor x = op[0], shifts = reshape(op[1], {-1});
  std::int64_t i = 0;
  for (std::int64_t axis : intsInput(op, 2, fixedSize(shifts, 0)))
    x = ops::roll(x, elementOf(shifts, i++), axis);
  return x;
}

static Tensor tileAxes(Op &op) {
  Tensor x = op[0];
  return foreign::tiled(x, cast(inputOfRank(op, 1, 1), DType::I64));
}

static Results splitEvenly(Op &op) {
  std::int64_t axis = op.integer(0), size = fixedSize(op[1], axis);
  auto count = op.get<std::int64_t>("num_split");
  if (count < 1 || count > UINT16_MAX || size % count != 0)
    malformed("cannot split {} elements into {} equal parts", size, count);
  return ops::split(op[1], axis, Shape(count, size / count));
}

static Results unpack(Op &op) {
  auto axis = op.get<std::int64_t>("axis", 0);
  auto count = op.get<std::int64_t>("num");
  if (count != fixedSize(op[0], axis) || count > UINT16_MAX)
    malformed("cannot unpack axis {} of {} into {} parts", axis,
              op[0].type().str(), count);
  return ops::unstack(op[0], axis);
}

static Tensor padWithConstant(Op &op) {
  return ops::extend(op[0], marginsInput(op, 1, op[0].rank()),
                     ops::Border::Constant, op.optional(2));
}

static Tensor padWithMirror(Op &op) {
  return ops::extend(
      op[0], marginsInput(op, 1, op[0].rank()),
      choice<ops::Border>(op, "mode", "",
                          {{"REFLECT", ops::Border::Reflect},
                           {"SYMMETRIC", ops::Border::Symmetric}}));
}

static Rule depthBlocks(Tensor (*move)(const Tensor &, std::int64_t,
                                       ops::DepthOrder)) {
  return [=](Op &op) {
    ops::Channels channels = channelsOf(op);
    return ops::fromChannelsLast(
        move(ops::toChannelsLast(inputOfRank(op, 0, 4), channels),
             op.get<std::int64_t>("block_size"), ops::DepthOrder::BlockFirst),
        channels);
  };
}

/// The first versions have square blocks, as an attribute.
static Rule batchBlocks(Tensor (*move)(const Tensor &, const Shape &,
                                       const std::vector<Margin> &)) {
  return [=](Op &op) {
    Shape blocks =
        op.has(2) ? op.ints(1) : Shape(2, op.get<std::int64_t>("block_size"));
    return move(op[0], blocks,
                marginsInput(op, op.has(2) ? 2 : 1, std::ssize(blocks)));
  };
}

Rules moveRules() {
  return {
      {"Reshape", reshapeAll},
      {"ExpandDims", [](Op &op) { return expandDims(op[0], op.integer(1)); }},
      {"Squeeze", dropUnitAxes},
      {"EnsureShape", ensureShape},
      {"Transpose", permute},
      {"ConjugateTranspose", permute},
      {"Reverse", reverseMarked},
      {"ReverseV2", [](Op &op) { return reverse(op[0], op.ints(1)); }},
      {"ReverseSequence",
       [](Op &op) {
         return ops::reverseSequences(op[0], op[1],
                                      op.get<std::int64_t>("batch_dim", 0),
                                      op.get<std::int64_t>("seq_dim"));
       }},
      {"Roll", rollAxes},
      {"BroadcastTo",
       [](Op &op) { return foreign::broadcastAs(op[0], op[1]); }},
      {"Tile", tileAxes},

      {"Concat", [](Op &op) { return concat(op.tensors(1), op.integer(0)); }},
      {"ConcatV2",
       [](Op &op) {
         std::int64_t axis = op.integer(op.inputCount() - 1);
         return concat(op.tensors(0, op.inputCount() - 1), axis);
       }},
      {"ParallelConcat",
       [](Op &op) {
         op.ignore({"shape"});
         return concat(op.tensors());
       }},
      {"Pack",
       [](Op &op) {
         return stack(op.tensors(), op.get<std::int64_t>("axis", 0));
       }},
      {"Unpack", unpack},
      {"Split", splitEvenly},
      {"SplitV",
       [](Op &op) {
         return ops::split(op[0], op.integer(2),
                           intsInput(op, 1, op.get<std::int64_t>("num_split")));
       }},

      {"Pad", padWithConstant},
      {"PadV2", padWithConstant},
      {"MirrorPad", padWithMirror},
      {"SpaceToDepth", depthBlocks(ops::spaceToDepth)},
      {"DepthToSpace", depthBlocks(ops::depthToSpace)},
      {"SpaceToBatch", batchBlocks(ops::spaceToBatch)},
      {"SpaceToBatchND", batchBlocks(ops::spaceToBatch)},
      {"BatchToSpace", batchBlocks(ops::batchToSpace)},
      {"BatchToSpaceND", batchBlocks(ops::batchToSpace)},
  };
}

} // namespace weft::tensorflow
