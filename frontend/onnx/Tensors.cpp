#include "frontend/onnx/Tensors.h"

#include "frontend/onnx/Newer.h"
#include "runtime/Advice.h"

#include <fmt/ranges.h>

#include <cstring>

namespace weft::onnx {

constexpr std::int64_t kMostElements = std::int64_t{1} << 44;
constexpr std::size_t kMostAxes = 64;
/// For all of a model's sparse tensors, once they are dense.
constexpr std::int64_t kMostSparseBytes = 256 << 20;

foreign::Unsupported unsupportedElement(std::int64_t code) {
  return {"the element type " + elementName(code)};
}

static std::int64_t countOf(const Shape &shape) {
  if (shape.size() > kMostAxes)
    fail(ErrorCode::ResourceExhausted, "it has {} axes, and the most is {}",
         shape.size(), kMostAxes);
  std::int64_t bound = 1;
  for (std::int64_t size : shape) {
    if (size < 0 || size > kMostElements / bound)
      fail(ErrorCode::InvalidArgument, "it has the impossible shape [{}]",
           fmt::join(shape, ","));
    bound *= std::max<std::int64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bound;
}

/// What `read` gives, with the tensor's name in front of any error.
template <typename Read>
static auto naming(const proto::TensorProto &tensor, const Read &read) {
  return within(fmt::format("the tensor {:?}", tensor.name()), read);
}

/// A list holds each element in the low bytes of a number that may be wider.
template <typename Number>
static Array fromList(const google::protobuf::RepeatedField<Number> &list,
                      const ArrayType &type) {
  if (std::int64_t count = countOf(type.shape); list.size() != count)
    fail(ErrorCode::InvalidArgument, "{} needs {} values, but it has {}",
         type.str(), count, list.size());
  Array array = Array::uninitialized(type);
  std::size_t width = info(type.dtype).bytes;
  std::byte *next = array.bytes().data();
  for (const Number &number : list)
    std::memcpy(std::exchange(next, next + width), &number, width);
  return array;
}

Array TensorReader::readElements(const proto::TensorProto &tensor,
                                 const ArrayType &type) {
  newerFieldsOf<newer::Metadata>(tensor);
  if (tensor.has_segment())
    fail(ErrorCode::Unsupported, "a segment of a tensor is not supported");
  std::uint64_t size = countOf(type.shape) * info(type.dtype).bytes;
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) {
    auto bytes = std::make_shared<Array>(external.read(tensor, size));
    return Array::wrap(type, bytes->bytes().data(), bytes);
  }
  if (const std::string &raw = tensor.raw_data(); !raw.empty()) {
    if (raw.size() != size)
      fail(ErrorCode::InvalidArgument, "{} needs {} bytes, but it has {}",
           type.str(), size, raw.size());
    Array array = Array::uninitialized(type);
    std::memcpy(array.bytes().data(), raw.data(), size);
    return array;
  }
  switch (type.dtype) {
  case DType::F32:
    return fromList(tensor.float_data(), type);
  case DType::F64:
    return fromList(tensor.double_data(), type);
  case DType::I64:
    return fromList(tensor.int64_data(), type);
  case DType::U32:
  case DType::U64:
    return fromList(tensor.uint64_data(), type);
  default:
    return fromList(tensor.int32_data(), type);
  }
}

Contents TensorReader::read(const proto::TensorProto &tensor) {
  std::optional<DType> dtype = findDType(tensor.data_type());
  if (!dtype)
    return unsupportedElement(tensor.data_type());
  return naming(tensor, [&] {
    // Any byte but zero is true.
    DType stored = dtype == DType::Bool ? DType::U8 : *dtype;
    Shape shape(tensor.dims().begin(), tensor.dims().end());
    return readElements(tensor, {stored, shape}).astype(*dtype);
  });
}

Array TensorReader::widen(const proto::TensorProto &tensor,
                          const NarrowType &type) {
  return naming(tensor, [&] {
    Shape shape(tensor.dims().begin(), tensor.dims().end());
    Array packed = readElements(
        tensor, {DType::U8, {(countOf(shape) * type.bits + 7) / 8}});
    std::vector<float> values(1U << type.bits);
    for (unsigned pattern = 0; pattern < values.size(); ++pattern)
      values[pattern] = static_cast<float>(type.valueOf(pattern));

    Array wide = Array::uninitialized({DType::F32, shape});
    std::span bytes = packed.data<std::uint8_t>();
    std::size_t bit = 0;
    for (float &value : wide.data<float>()) {
      value = values[(bytes[bit / 8] >> bit % 8) & (values.size() - 1)];
      bit += type.bits;
    }
    return wide.astype(type.heldAs);
  });
}

/// Each of `indices` is a position among all elements, or one along each axis.
static Array scatter(const Array &values, const Array &indices,
                     const Shape &shape) {
  Shape extents = indices.rank() == 1 ? Shape{countOf(shape)} : shape;
  if (indices.size() != values.size() * std::ssize(extents))
    fail(ErrorCode::InvalidArgument, "its indices {} do not fit its values {}",
         indices.type().str(), values.type().str());
  Array dense = Array::zeros(shape, values.dtype());
  std::size_t width = info(values.dtype()).bytes;
  auto next = indices.data<std::int64_t>().begin();
  for (std::int64_t i = 0; i < values.size(); ++i) {
    std::int64_t position = 0;
    for (std::int64_t extent : extents) {
      if (*next < 0 || *next >= extent)
        fail(ErrorCode::InvalidArgument, "its index {} is out of range", *next);
      position = position * extent + *next++;
    }
    std::memcpy(&dense.bytes()[position * width], &values.bytes()[i * width],
                width);
  }
  return dense;
}

Contents TensorReader::read(const proto::SparseTensorProto &tensor) {
  newerFieldsOf<newer::Nothing>(tensor);
  Contents values = read(tensor.values()), indices = read(tensor.indices());
  for (const Contents *part : {&values, &indices})
    if (!std::holds_alternative<Array>(*part))
      return *part;
  return naming(tensor.values(), [&] {
    const Array &given = std::get<Array>(values);
    Shape shape(tensor.dims().begin(), tensor.dims().end());
    sparseBytes += countOf(shape) * info(given.dtype()).bytes;
    if (sparseBytes > kMostSparseBytes)
      fail(ErrorCode::ResourceExhausted,
           "sparse tensors may fill at most {} MiB", kMostSparseBytes >> 20);
    return scatter(given, std::get<Array>(indices).astype(DType::I64), shape);
  });
}

} // namespace weft::onnx
