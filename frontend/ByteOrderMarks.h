// What some editors put at the start of a text file.
#pragma once

#include <string_view>

namespace weft {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

inline std::string_view withoutUtf8Mark(std::string_view text) {
  return text.substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

inline bool hasUtf16Mark(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

} // namespace weft
