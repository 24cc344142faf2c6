// Checks of the numbers that users configure training with.
#pragma once

#include "frontend/Counts.h"
#include "runtime/Fail.h"

#include <cmath>

namespace weft::nn {

inline void requireNonNegative(std::string_view what, double value) {
  if (!(value >= 0) || std::isinf(static_cast<float>(value)))
    fail(ErrorCode::InvalidArgument,
         "{} must be a finite number that is not negative, but is {}", what,
         value);
}

inline void requirePositive(std::string_view what, double value) {
  if (!(static_cast<float>(value) > 0) || std::isinf(static_cast<float>(value)))
    fail(ErrorCode::InvalidArgument,
         "{} must be a finite number above 0, but is {}", what, value);
}

inline void requireFraction(std::string_view what, double value) {
  if (!(value >= 0 && value <= 1))
    fail(ErrorCode::InvalidArgument, "{} must be from 0 to 1, not {}", what,
         value);
}

} // namespace weft::nn
