// What is checked before JSON from outside becomes a tree, which takes some
// fifty times the memory of its text. Syntax errors are left to that parse.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// Throws `ResourceExhausted` for text that nests too deeply or has too many
/// values. The caller says whose text it is.
void requireJsonWithinLimits(std::string_view text);

/// The first key that an object has twice. A tree would keep only the last.
std::optional<std::string> findRepeatedKey(std::string_view json);

/// Throws the library's own error unless `number` is whole and not negative.
/// Its `get` would cast a float, whatever the range.
template <typename Json> std::uint64_t wholeNumber(const Json &number) {
  return number.template get_ref<const std::uint64_t &>();
}

} // namespace weft
