#include "test/fuzz/Wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>

namespace weft::fuzz {

using namespace google::protobuf::io;

static bool readValue(CodedInputStream &stream, Field &field) {
  int size = 0;
  switch (field.type) {
  case Field::Varint:
    return stream.ReadVarint64(&field.value);
  case Field::Fixed64:
    return stream.ReadRaw(&field.value, 8);
  case Field::Fixed32:
    return stream.ReadRaw(&field.value, 4);
  case Field::Sized:
    return stream.ReadVarintSizeAsInt(&size) &&
           stream.ReadString(&field.bytes, size);
  }
  return false;
}

std::optional<Fields> parseFields(const std::string &message) {
  CodedInputStream stream(
      reinterpret_cast<const std::uint8_t *>(message.data()),
      static_cast<int>(message.size()));
  Fields fields;
  while (!stream.ExpectAtEnd()) {
    std::uint32_t tag = stream.ReadTag();
    Field field{static_cast<int>(tag >> 3), Field::Type(tag & 7)};
    if (field.number == 0 || !readValue(stream, field))
      return std::nullopt;
    fields.push_back(std::move(field));
  }
  return fields;
}

std::string varint(std::uint64_t value) {
  std::array<std::uint8_t, 10> bytes{};
  return {bytes.data(),
          CodedOutputStream::WriteVarint64ToArray(value, bytes.data())};
}

std::string serialize(const Fields &fields) {
  std::string message;
  for (const auto &[number, type, value, bytes] : fields) {
    message += varint((std::uint64_t(number) << 3) | type);
    if (type == Field::Sized)
      message += varint(bytes.size()) + bytes;
    else if (type == Field::Varint)
      message += varint(value);
    else
      message.append(reinterpret_cast<const char *>(&value),
                     type == Field::Fixed64 ? 8 : 4);
  }
  return message;
}

} // namespace weft::fuzz
