// The values that flags take. Each parser takes the whole text or throws.
#pragma once

#include "weft/Array.h"

#include <limits>
#include <string_view>

namespace weft::cli {

/// In decimal, from `least` to `most`.
std::int64_t
parseInteger(std::string_view text, std::int64_t least,
             std::int64_t most = std::numeric_limits<std::int64_t>::max());
std::uint64_t parseSeed(std::string_view text);

/// A finite number or a quotient, as in "2e-3" or "1/255".
double parseNumber(std::string_view text);
double parseNonNegative(std::string_view text);

/// A number above 0 and below 1.
double parseFraction(std::string_view text);

/// A number of bytes above 0, as in "500M" or "2GiB".
std::uint64_t parseSize(std::string_view text);

/// As in "32x28x28x1", with each size at least `least`.
Shape parseShape(std::string_view text, std::int64_t least);

} // namespace weft::cli
