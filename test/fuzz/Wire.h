// Protobuf's messages, with no schema.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft::fuzz {

struct Field {
  enum Type : std::uint8_t { Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5 };

  int number;
  Type type;
  /// Unless it is sized.
  std::uint64_t value = 0;
  std::string bytes = {};
};

using Fields = std::vector<Field>;

std::optional<Fields> parseFields(const std::string &message);
std::string serialize(const Fields &fields);

inline std::string sized(int number, std::string bytes) {
  return serialize({{number, Field::Sized, 0, std::move(bytes)}});
}

std::string varint(std::uint64_t value);

} // namespace weft::fuzz
