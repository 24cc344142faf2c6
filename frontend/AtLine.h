// How a mistake that is found deep down gets the line of the user's call.
#pragma once

#include "runtime/Advice.h"
#include "weft/Tensor.h"

namespace weft {

/// Throws the `error` that is being handled, with the line in front if it is a
/// mistake and lacks that.
[[noreturn]] void rethrowAt(SourceLocation where, const Error &error);

template <typename Action> auto atLine(SourceLocation where, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    rethrowAt(where, error);
  }
}

} // namespace weft
