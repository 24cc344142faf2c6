#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace weft {

/// The number that is all of `text`, if the type holds it.
template <typename Number>
std::optional<Number> toNumber(std::string_view text) {
  Number number{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return number;
}

} // namespace weft
