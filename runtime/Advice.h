// Adding what to do next to an error from code that cannot know that.
#pragma once

#include "runtime/Fail.h"

#include <string_view>

namespace weft {

/// Whether the caller could have avoided it, by other arguments or data.
inline bool isMistake(const Error &error) {
  return error.code() == ErrorCode::InvalidArgument ||
         error.code() == ErrorCode::OutOfRange;
}

/// Calls `action`, and ends the first line of any mistake in it with `advice`,
/// unless that is empty. Further lines are notes.
template <typename Action>
auto withAdvice(std::string_view advice, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    if (!isMistake(error) || advice.empty())
      throw;
    std::string_view message = error.what();
    std::string_view first = message.substr(0, message.find('\n'));
    fail(error.code(), "{}; {}{}", first, advice, message.substr(first.size()));
  }
}

} // namespace weft
