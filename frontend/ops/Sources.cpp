// Functions that make tensors.

#include "frontend/Operands.h"

namespace weft {

Tensor full(const Shape &shape, double value, DType dtype,
            SourceLocation where) {
  Call call("full", where);
  return splat(convertNumber(Array::scalar(value), dtype), sizesOf(shape));
}

Tensor zeros(const Shape &shape, DType dtype, SourceLocation where) {
  Call call("zeros", where);
  return full(shape, 0, dtype);
}

Tensor ones(const Shape &shape, DType dtype, SourceLocation where) {
  Call call("ones", where);
  return full(shape, 1, dtype);
}

static Tensor fullLike(const Tensor &x, double value) {
  return splat(Array::full({}, value, x.dtype()), sizesOf(x));
}

Tensor zerosLike(const Operand &x) {
  Call call("zerosLike", x);
  return fullLike(tensorOf(x), 0);
}

Tensor onesLike(const Operand &x) {
  Call call("onesLike", x);
  return fullLike(tensorOf(x), 1);
}

Tensor arange(std::int64_t count, DType dtype, SourceLocation where) {
  Call call("arange", where);
  if (count < 0)
    reject("needs a count that is not negative, not {}", count);
  if (count > 0)
    convertNumber(Array::scalar(count - 1), dtype);
  DType counter = count <= INT32_MAX ? DType::I32 : DType::I64;
  return cast(iota({Size(count)}, counter), dtype);
}

Tensor axisSize(const Operand &x, std::int64_t axis) {
  Call call("axisSize", x);
  Tensor value = tensorOf(x);
  return sizesOf(value)[resolveAxis(value, axis)].tensor();
}

Tensor axisPositions(const Operand &x, std::int64_t axis) {
  Call call("axisPositions", x);
  Tensor value = tensorOf(x);
  return iota({sizesOf(value)[resolveAxis(value, axis)]}, DType::I64);
}

Tensor oneHot(const Operand &labels, std::int64_t classes, DType dtype) {
  Call call("oneHot", labels);
  Tensor given = tensorOf(labels, Takes::Numbers);
  if (classes < 1 || classes > INT32_MAX)
    reject("needs from 1 to 2^31 - 1 classes, not {}", classes);

  // Only a whole number of at most 32 bits survives the way there and back.
  Tensor number = cast(given, DType::I32);
  Tensor isClass = (cast(number, given.dtype()) == given) & (number >= 0) &
                   (number < classes);
  Tensor checked = build<ir::RequireOp>(
      given, isClass,
      fmt::format(
          "{}the label {{}} is out of range: the classes are the whole "
          "numbers from 0 to {}; number them from 0, or allow for more classes",
          prefixOf(call.site().where), classes - 1));

  Sizes sizes = sizesOf(given);
  sizes.emplace_back(classes);
  Tensor rows = broadcastAlong(cast(checked, DType::I32), sizes,
                               ir::axisRange(0, given.rank()));
  return cast(rows == arange(classes), dtype);
}

} // namespace weft
