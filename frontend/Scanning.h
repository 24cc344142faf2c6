// For small grammars, which are read from the front of a view.
#pragma once

#include <string_view>

namespace weft {

/// Splits off what comes before the first of `stops`.
inline std::string_view takeUntil(std::string_view &text,
                                  std::string_view stops) {
  std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

/// Splits off `start`, if the text has it.
inline bool take(std::string_view &text, std::string_view start) {
  bool isThere = text.starts_with(start);
  text.remove_prefix(isThere ? start.size() : 0);
  return isThere;
}

} // namespace weft
