// Adding where, or what to do next, to an error from code that cannot know it.
#pragma once

#include "runtime/Fail.h"

#include <string_view>

namespace weft {

/// Calls `action`, and puts `place` before the message of any `Error` from it.
template <typename Action> auto within(std::string_view place, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    fail(error.code(), "{}: {}", place, error.what());
  }
}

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
