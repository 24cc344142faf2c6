#pragma once

#include "runtime/Fail.h"

namespace weft {

/// For a setting that counts something. `what` is the subject of the message.
inline void requireAtLeast(std::string_view what, std::int64_t value,
                           std::int64_t least) {
  if (value < least)
    fail(ErrorCode::InvalidArgument, "{} must be at least {}, not {}", what,
         least, value);
}

} // namespace weft
