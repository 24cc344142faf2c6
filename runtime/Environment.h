#pragma once

#include <cstdlib>
#include <string_view>

namespace weft {

/// The value of an environment variable. One that is not set is empty.
inline std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

} // namespace weft
