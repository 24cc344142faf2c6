#include "tools/common/Values.h"

#include "runtime/Fail.h"
#include "runtime/Memory.h"
#include "runtime/ToNumber.h"

#include <cmath>
#include <optional>
#include <ranges>

namespace weft::cli {

template <typename T>
static T readInRange(std::string_view text, T least, T most) {
  std::optional<T> value = toNumber<T>(text);
  if (value && least <= *value && *value <= most)
    return *value;
  if (most == std::numeric_limits<T>::max())
    fail(ErrorCode::InvalidArgument,
         "\"{}\" is not a 64-bit whole number of {} or more", text, least);
  fail(ErrorCode::InvalidArgument, "\"{}\" is not a whole number from {} to {}",
       text, least, most);
}

std::int64_t parseInteger(std::string_view text, std::int64_t least,
                          std::int64_t most) {
  return readInRange(text, least, most);
}

std::uint64_t parseSeed(std::string_view text) {
  return readInRange<std::uint64_t>(text, 0,
                                    std::numeric_limits<std::uint64_t>::max());
}

double parseNumber(std::string_view text) {
  std::size_t slash = text.find('/');
  std::optional<double> dividend = toNumber<double>(text.substr(0, slash));
  std::optional<double> divisor =
      slash == std::string_view::npos
          ? 1.0
          : toNumber<double>(text.substr(slash + 1));
  if (!dividend || !divisor || !std::isfinite(*dividend / *divisor))
    fail(ErrorCode::InvalidArgument,
         "\"{}\" is not a finite number, such as 0.5, 2e-3 or 1/255", text);
  return *dividend / *divisor;
}

double parseNonNegative(std::string_view text) {
  double value = parseNumber(text);
  if (value < 0)
    fail(ErrorCode::InvalidArgument, "{} is negative; give 0 or more", text);
  return value;
}

double parseFraction(std::string_view text) {
  double value = parseNumber(text);
  if (value <= 0 || value >= 1)
    fail(ErrorCode::InvalidArgument, "{} is not above 0 and below 1", text);
  return value;
}

std::uint64_t parseSize(std::string_view text) {
  std::uint64_t bytes = readSize(text).value_or(0);
  if (bytes == 0)
    fail(ErrorCode::InvalidArgument,
         "\"{}\" is not a size above 0, such as 500M or 2GiB", text);
  return bytes;
}

Shape parseShape(std::string_view text, std::int64_t least) {
  Shape shape;
  for (auto part : std::views::split(text, 'x'))
    shape.push_back(
        toNumber<std::int64_t>({part.begin(), part.end()}).value_or(least - 1));
  if (shape.empty() || std::ranges::min(shape) < least)
    fail(ErrorCode::InvalidArgument,
         "\"{}\" is not a shape: write sizes of {} or more, as in 28x28x1",
         text, least);
  return shape;
}

} // namespace weft::cli
