#include "frontend/data/records/Decoder.h"

#include "frontend/data/images/Decode.h"
#include "runtime/Fail.h"

#include <cstring>

namespace weft::data {

/// The product of the sizes that are known.
static std::int64_t knownElements(const Shape &shape) {
  std::int64_t product = 1;
  for (std::int64_t size : shape)
    if (size != kUnknown && __builtin_mul_overflow(product, size, &product))
      return INT64_MAX;
  return product;
}

std::optional<std::int64_t> sideIn(const Field &field) {
  std::int64_t side = 0;
  if (field.kind() == FieldKind::Integers && field.count() == 1)
    field.copyTo(&side);
  return side > 0 && side <= INT32_MAX ? std::optional(side) : std::nullopt;
}

bool Decoder::isUniform() const {
  if (meaning == Meaning::Image || meaning == Meaning::Pixels)
    return std::min({image.height, image.width, image.channels}) != kUnknown;
  return std::ranges::count(type.shape, kUnknown) == 0;
}

bool Decoder::isOneNumber() const {
  return kind != FieldKind::Strings && meaning == Meaning::Values &&
         isUniform() && knownElements(type.shape) == 1;
}

void Decoder::requireKind(const Field &field) const {
  if (field.kind() != kind && field.kind() != FieldKind::None)
    fail(ErrorCode::InvalidArgument,
         "the field {:?} holds {}, but in other records {}", name,
         describe(field.kind()), describe(kind));
}

void Decoder::failToFit(std::int64_t count, const Shape &shape) const {
  if (count == 0)
    fail(ErrorCode::InvalidArgument, "the field {:?} is missing or empty",
         name);
  bool couldBeSequence = meaning == Meaning::Values && shape.size() == 1;
  fail(ErrorCode::InvalidArgument,
       "the field {:?} has {} values, which do not make {}{}", name, count,
       ArrayType{type.dtype, shape}.str(),
       couldBeSequence ? " as other records' do; if these are sequences of "
                         "differing lengths, give a maximum length"
                       : "");
}

std::string_view Decoder::stringIn(const Field &field) const {
  requireKind(field);
  std::int64_t count = field.count();
  if (count == 0)
    failToFit(0, {});
  if (count > 1)
    fail(ErrorCode::InvalidArgument,
         "the field {:?} holds {} strings, where one is needed", name, count);
  return field.firstString();
}

std::int64_t Decoder::countIn(const Field &field) const {
  requireKind(field);
  if (kind != FieldKind::Strings)
    return field.count();
  std::size_t bytes = stringIn(field).size(), width = info(type.dtype).bytes;
  if (bytes % width != 0)
    fail(ErrorCode::InvalidArgument,
         "the field {:?} has {} bytes, which do not make {}", name, bytes,
         type.str());
  return static_cast<std::int64_t>(bytes / width);
}

void Decoder::copy(const Field &field, std::byte *to) const {
  if (kind == FieldKind::Floats)
    return field.copyTo(reinterpret_cast<float *>(to));
  if (kind == FieldKind::Integers)
    return field.copyTo(reinterpret_cast<std::int64_t *>(to));
  std::string_view bytes = field.firstString();
  if (type.dtype == DType::Bool) // Kernels count on 0 or 1.
    std::ranges::transform(bytes, to, [](char c) { return std::byte{c != 0}; });
  else
    std::memcpy(to, bytes.data(), bytes.size());
}

Array Decoder::arrayOf(const Field &field, Shape shape) const {
  std::int64_t count = countIn(field), known = knownElements(shape);
  auto open = std::ranges::find(shape, kUnknown);
  if (open != shape.end() && known > 0 && count % known == 0)
    *open = count / known;
  else if (open != shape.end() || count != known)
    failToFit(count, shape);
  Array values = Array::uninitialized({type.dtype, std::move(shape)});
  copy(field, values.bytes().data());
  return values;
}

std::int32_t Decoder::classIn(const Field &field) const {
  return classes.numberOf(stringIn(field));
}

Array Decoder::pixelsIn(std::span<const Field> fields) const {
  std::optional height = sideIn(fields[heightSlot]),
                width = sideIn(fields[widthSlot]);
  if (!height || !width)
    fail(ErrorCode::InvalidArgument,
         "the pixels in the field {:?} lack a height or a width", name);
  Array pixels = arrayOf(fields[slot], {*height, *width, type.shape.back()});
  // Those that need no resizing must have the type of those that do.
  if (type.dtype != DType::U8 ||
      std::max(image.height, image.width) != kUnknown)
    pixels = pixels.astype(DType::F32);
  return fitImage(pixels, image);
}

Array Decoder::decode(std::span<const Field> fields) const {
  switch (meaning) {
  case Meaning::Values:
    return arrayOf(fields[slot], type.shape);
  case Meaning::Pixels:
    return pixelsIn(fields);
  case Meaning::Image:
    return decodeAs(stringIn(fields[slot]), image);
  case Meaning::ClassName:
    break;
  }
  return Array::scalar(classIn(fields[slot]));
}

void Decoder::decodeInto(std::span<const Field> fields, std::byte *to) const {
  const Field &field = fields[slot];
  switch (meaning) {
  case Meaning::Values:
    if (std::int64_t count = countIn(field); count != knownElements(type.shape))
      failToFit(count, type.shape);
    copy(field, to);
    break;
  case Meaning::Pixels:
    std::ranges::copy(pixelsIn(fields).bytes(), to);
    break;
  case Meaning::Image:
    data::decodeInto(stringIn(field), image,
                     std::span(reinterpret_cast<float *>(to),
                               image.height * image.width * image.channels));
    break;
  case Meaning::ClassName:
    *reinterpret_cast<std::int32_t *>(to) = classIn(field);
  }
}

float Decoder::decodeNumber(std::span<const Field> fields) const {
  auto read = [&](auto number) {
    decodeInto(fields, reinterpret_cast<std::byte *>(&number));
    return static_cast<float>(number);
  };
  return kind == FieldKind::Floats ? read(0.0F) : read(std::int64_t{0});
}

} // namespace weft::data
