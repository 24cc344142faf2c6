#include "weft/Array.h"

#include "runtime/Fail.h"
#include "runtime/Memory.h"

#include <cstring>
#include <functional>
#include <numeric>

namespace weft {

std::string ArrayType::str() const {
  std::vector<std::string> sizes;
  sizes.reserve(shape.size());
  for (std::int64_t size : shape)
    sizes.push_back(size == kUnknown ? "?" : std::to_string(size));
  return fmt::format("{}[{}]", info(dtype).name, fmt::join(sizes, ","));
}

Array::Array() : Array(uninitialized({DType::F32, {0}})) {}

Array::Array(ArrayType type, std::shared_ptr<void> memory)
    : arrayType(std::move(type)), memory(std::move(memory)) {}

Array Array::uninitialized(const ArrayType &type) {
  return {type, allocate(byteSize(type))};
}

Array Array::zeros(const Shape &shape, DType dtype) {
  Array result = uninitialized({dtype, shape});
  std::ranges::fill(result.bytes(), std::byte{0});
  return result;
}

Array Array::full(const Shape &shape, double value, DType dtype) {
  Array element = scalar(value).astype(dtype);
  Array result = uninitialized({dtype, shape});
  std::span<std::byte> bytes = result.bytes();
  if (bytes.empty())
    return result;
  // Each copy doubles the part that is filled.
  std::ranges::copy(element.bytes(), bytes.begin());
  for (std::size_t done = info(dtype).bytes; done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(),
                std::min(done, bytes.size() - done));
  return result;
}

Array Array::wrap(const ArrayType &type, void *data,
                  std::shared_ptr<void> owner) {
  if (byteSize(type) == 0)
    return uninitialized(type);
  if (!data)
    fail(ErrorCode::InvalidArgument, "cannot wrap a null pointer as {}",
         type.str());
  std::size_t alignment = info(type.dtype).bytes;
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0)
    fail(ErrorCode::InvalidArgument,
         "cannot wrap {} as {}: the address must be a multiple of {}", data,
         type.str(), alignment);
  return {type, std::shared_ptr<void>(std::move(owner), data)};
}

std::int64_t Array::size() const {
  return std::accumulate(shape().begin(), shape().end(), std::int64_t{1},
                         std::multiplies<>());
}

std::span<std::byte> Array::bytes() const {
  return {static_cast<std::byte *>(memory.get()),
          static_cast<std::size_t>(size()) * info(dtype()).bytes};
}

Array Array::reshape(const Shape &shape) const {
  ArrayType reshaped{dtype(), shape};
  if (byteSize(reshaped) != bytes().size())
    fail(ErrorCode::InvalidArgument,
         "cannot reshape {} to {}: the numbers of elements differ",
         type().str(), reshaped.str());
  return {std::move(reshaped), memory};
}

Array Array::rows(std::int64_t begin, std::int64_t end) const {
  if (rank() == 0 || begin < 0 || begin > end || end > shape()[0])
    fail(ErrorCode::InvalidArgument, "{} has no rows from {} up to {}",
         type().str(), begin, end);
  ArrayType part = type();
  part.shape[0] = begin;
  std::byte *start = bytes().data() + byteSize(part);
  part.shape[0] = end - begin;
  return {std::move(part), std::shared_ptr<void>(memory, start)};
}

Array Array::clone() const {
  Array copy = uninitialized(type());
  std::ranges::copy(bytes(), copy.bytes().begin());
  return copy;
}

void Array::requireDType(DType expected) const {
  if (dtype() != expected)
    fail(ErrorCode::InvalidArgument,
         "cannot view {} as {}; convert it with astype first", type().str(),
         info(expected).name);
}

void Array::requireSize(std::size_t expected) const {
  if (static_cast<std::size_t>(size()) != expected)
    fail(ErrorCode::InvalidArgument, "{} has {} elements, not {}; {}",
         type().str(), size(), expected,
         expected == 1
             ? "toVector reads them all, and Array::full repeats one value"
             : "give one value for each");
}

} // namespace weft
