#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <string_view>

namespace weft {

/// The library's message, without its number and its copy of the input.
inline std::string_view causeOf(const nlohmann::json::exception &error) {
  constexpr std::size_t kMaxShown = 200;
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find(' ') + 1);
  return cause.substr(0, std::min(cause.find("; last read"), kMaxShown));
}

} // namespace weft
