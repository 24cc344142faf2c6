#include "frontend/Sizes.h"

#include "ir/interpreter/Literal.h"

namespace weft {

Tensor Size::tensor() const {
  return computed ? *computed : splat(Array::scalar(known));
}

Sizes sizesOf(const Tensor &x) {
  Sizes sizes;
  for (auto [axis, size] : llvm::enumerate(x.shape()))
    sizes.push_back(size == kUnknown ? Size(build<ir::DimOp>(x, axis)) : size);
  return sizes;
}

Sizes sizesOf(const Shape &shape) {
  requireValid(shape);
  if (!isKnown(shape))
    reject("needs every size to be known, but the shape is [{}]; write the "
           "size in place of -1",
           fmt::join(shape, ","));
  return {shape.begin(), shape.end()};
}

Size productOf(llvm::ArrayRef<Size> sizes) {
  std::int64_t known = 1;
  std::optional<Tensor> computed;
  for (const Size &size : sizes)
    if (!size.computed)
      known *= size.known;
    else
      computed =
          computed ? build<ir::MulOp>(*computed, size.tensor()) : size.tensor();
  if (!computed)
    return known;
  return Size(known == 1 ? *computed
                         : build<ir::MulOp>(*computed, Size(known).tensor()));
}

void requireValid(const Shape &shape) {
  double elements = 1;
  for (std::int64_t size : shape) {
    if (size < 0 && size != kUnknown)
      reject("cannot take the shape [{}], which has a negative size",
             fmt::join(shape, ","));
    elements *= static_cast<double>(std::max<std::int64_t>(size, 1));
  }
  if (elements > 0x1p44)
    reject("cannot take the shape [{}], which has more than 2^44 elements",
           fmt::join(shape, ","));
}

bool isKnown(const Shape &shape) {
  return !llvm::is_contained(shape, kUnknown);
}

bool fits(const Shape &a, const Shape &b) {
  return std::ranges::equal(a, b, [](std::int64_t x, std::int64_t y) {
    return x == y || x == kUnknown || y == kUnknown;
  });
}

std::int64_t resolveAxis(const Tensor &x, std::int64_t axis,
                         std::optional<std::int64_t> rank) {
  std::int64_t count = rank.value_or(x.rank());
  if (axis < -count || axis >= count)
    reject("has axis {}, which is out of range for {}; {}", axis,
           x.type().str(),
           count == 0 ? "a scalar has no axes"
                      : fmt::format("choose from 0 to {}, or from -1 backwards",
                                    count - 1));
  return axis < 0 ? axis + count : axis;
}

Extent::Extent(const Sizes &sizes) {
  for (const Size &size : sizes) {
    shape.push_back(size.known);
    if (size.computed)
      unknown.push_back(*size.computed);
  }
}

Tensor splat(const Array &element, const Sizes &sizes) {
  Extent extent(sizes);
  if (!extent.unknown.empty())
    return stretch(splat(element), sizes);
  requireValid(extent.shape);
  ir::Literal value(tensorTypeOf(element.type()), element.bytes().data());
  ArrayType type{element.dtype(), extent.shape};
  return buildAs<ir::ConstantOp>(type,
                                 ir::splatAttr(tensorTypeOf(type), value[0]));
}

Tensor iota(const Sizes &sizes, DType dtype) {
  Extent extent(sizes);
  return buildAs<ir::IotaOp>({dtype, extent.shape}, extent.unknown);
}

Tensor reshapeTo(const Tensor &x, const Sizes &sizes) {
  Extent extent(sizes);
  if (extent.isKnownShapeOf(x))
    return x;
  return buildAs<ir::ReshapeOp>({x.dtype(), extent.shape}, x, extent.unknown);
}

Tensor broadcastAlong(const Tensor &x, const Sizes &sizes, ir::IntsRef axes) {
  Extent extent(sizes);
  if (extent.isKnownShapeOf(x))
    return x;
  return buildAs<ir::BroadcastOp>({x.dtype(), extent.shape}, x, extent.unknown,
                                  axes);
}

Tensor stretch(const Tensor &x, const Sizes &sizes) {
  std::int64_t rank = std::ssize(sizes);
  if (x.rank() > rank)
    reject("cannot stretch {} to {}", x.type().str(),
           ArrayType{x.dtype(), Extent(sizes).shape}.str());
  return broadcastAlong(x, sizes, ir::axisRange(rank - x.rank(), rank));
}

} // namespace weft
