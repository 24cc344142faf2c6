// Functions that only move elements.

#include "frontend/Operands.h"
#include "frontend/ops/Rows.h"
#include "runtime/Advice.h"

namespace weft {

/// The size that makes `shape`, with its one -1, as large as `x`.
static Size sizeLeftFor(const Tensor &x, Shape shape) {
  std::string wanted = fmt::format("[{}]", fmt::join(shape, ","));
  if (std::erase(shape, -1) > 1)
    reject("can work out one size, but {} leaves more open; write only one -1",
           wanted);
  std::int64_t given = productOf(sizesOf(shape)).known;
  Size total = productOf(sizesOf(x));
  if (given == 0 || (!total.computed && total.known % given != 0))
    reject("cannot work out the open size of {} from {}; choose other sizes "
           "whose product divides its number of elements",
           wanted, x.type().str());
  if (total.computed)
    return Size(build<ir::DivOp>(total.tensor(), Size(given).tensor()));
  return total.known / given;
}

Tensor reshape(const Operand &x, const Shape &shape) {
  Call call("reshape", x);
  Tensor value = tensorOf(x);
  requireValid(shape);
  Sizes sizes;
  for (std::int64_t size : shape)
    sizes.push_back(size == -1 ? sizeLeftFor(value, shape) : size);
  return withAdvice("keep the number of elements, or write -1 for the size "
                    "that makes up the rest",
                    [&] { return reshapeTo(value, sizes); });
}

Tensor expandDims(const Operand &x, std::int64_t axis) {
  Call call("expandDims", x);
  Tensor value = tensorOf(x);
  Sizes sizes = sizesOf(value);
  sizes.insert(sizes.begin() + resolveAxis(value, axis, value.rank() + 1), 1);
  return reshapeTo(value, sizes);
}

Tensor squeeze(const Operand &x, std::int64_t axis) {
  Call call("squeeze", x);
  Tensor value = tensorOf(x);
  Sizes sizes = sizesOf(value);
  Size *dropped = &sizes[resolveAxis(value, axis)];
  if (!dropped->computed && dropped->known != 1)
    reject("cannot drop axis {} of {}, whose size is not 1; slice or reduce it "
           "first",
           axis, value.type().str());
  sizes.erase(dropped);
  return reshapeTo(value, sizes);
}

Tensor broadcastTo(const Operand &x, const Shape &shape) {
  Call call("broadcastTo", x);
  Tensor value = tensorOf(x);
  Sizes sizes = sizesOf(shape);
  return withAdvice(
      "only sizes of 1 and new leading axes stretch, so reshape it first",
      [&] { return stretch(value, sizes); });
}

Tensor transpose(const Operand &x, const std::vector<std::int64_t> &order) {
  Call call("transpose", x);
  Tensor value = tensorOf(x);
  ir::Ints axes;
  for (std::int64_t axis : order)
    axes.push_back(resolveAxis(value, axis));
  if (order.empty())
    llvm::append_range(axes, llvm::reverse(ir::axisRange(0, value.rank())));
  return withAdvice("list every axis once, in its new place",
                    [&] { return build<ir::TransposeOp>(value, axes); });
}

Tensor reverse(const Operand &x, const Axes &axes) {
  Call call("reverse", x);
  Tensor value = tensorOf(x);
  ir::Ints reversed = resolveAxes(value, axes);
  return reversed.empty() ? value : build<ir::ReverseOp>(value, reversed);
}

Tensor slice(const Operand &x, const std::vector<Range> &ranges) {
  Call call("slice", x);
  Tensor value = tensorOf(x);
  if (std::ssize(ranges) > value.rank())
    reject("has {} ranges for {}; give at most one for each axis",
           ranges.size(), value.type().str());

  std::vector<std::int64_t> backwards;
  ir::Ints starts, stops, steps;
  for (std::int64_t axis = 0; axis < value.rank(); ++axis) {
    auto [start, stop, step] =
        axis < std::ssize(ranges) ? ranges[axis] : Range{};
    if (step == 0)
      reject("cannot take steps of 0");
    if (step < 0)
      backwards.push_back(axis);
    // Position i of an axis is position -1 - i of its reverse.
    auto position = [&](std::int64_t i) { return step < 0 ? -1 - i : i; };
    std::int64_t end = value.dim(axis) == kUnknown
                           ? std::int64_t{1} << 44
                           : std::max<std::int64_t>(value.dim(axis), 1);
    starts.push_back(start ? position(*start) : 0);
    stops.push_back(stop ? position(*stop) : end);
    steps.push_back(std::abs(std::clamp(step, -end, end)));
  }
  return build<ir::SliceOp>(reverse(value, backwards), starts, stops, steps);
}

Tensor gather(const Operand &x, const Operand &indices, std::int64_t axis) {
  Call call("gather", x, indices);
  Tensor table = tensorOf(x), given = tensorOf(indices, Takes::Numbers);
  if (isFloat(given.dtype()))
    reject("needs integer indices, not {}; cast them first",
           given.type().str());
  std::int64_t along = resolveAxis(table, axis);
  Tensor position = cast(given, DType::I64);
  Tensor checked = build<ir::RequireOp>(
      given, (position >= 0) & (position < sizesOf(table)[along].tensor()),
      fmt::format("{}the index {{}} is out of range for axis {} of {}",
                  prefixOf(call.site().where), along, table.type().str()));
  return ops::takeClamped(table, checked, along);
}

Tensor pad(const Operand &x, const std::vector<Margin> &margins, double value) {
  Call call("pad", x);
  Tensor inner = tensorOf(x);
  convertNumber(Array::scalar(value), inner.dtype());
  ir::Ints low, high, none(margins.size(), 0);
  for (auto [before, after] : margins) {
    low.push_back(before);
    high.push_back(after);
  }
  if (low == none && high == none && std::ssize(margins) == inner.rank())
    return inner;
  return build<ir::PadOp>(inner, llvm::APFloat(value), low, high, none);
}

Tensor concat(const std::vector<Tensor> &parts, std::int64_t axis,
              SourceLocation where) {
  Call call("concat", where);
  if (parts.empty())
    reject("needs at least one tensor");
  std::int64_t along = resolveAxis(parts.front(), axis);
  return withAdvice("join along the one axis whose sizes differ, and keep to "
                    "one element type",
                    [&] { return build<ir::ConcatOp>(parts, along); });
}

Tensor stack(const std::vector<Tensor> &parts, std::int64_t axis,
             SourceLocation where) {
  Call call("stack", where);
  std::vector<Tensor> layers;
  for (const Tensor &part : parts) {
    const Tensor &first = parts.front();
    if (part.dtype() != first.dtype() || !fits(part.shape(), first.shape()))
      reject("needs tensors of one type, not {} and {}; cast or pad them, or "
             "use concat for sizes that differ",
             first.type().str(), part.type().str());
    layers.push_back(expandDims(part, axis));
  }
  return concat(layers, axis);
}

} // namespace weft
