#include "frontend/data/open/Slice.h"

#include "frontend/Scanning.h"
#include "frontend/data/named/Catalog.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <cmath>

namespace weft::data {

[[noreturn]] static void failToParseSlice() {
  fail(ErrorCode::InvalidArgument,
       "a slice looks like [:1000], [-1000:], [:90%] or [10%:20%]");
}

/// A position among `size` examples, by the rules of Python's slices.
static std::int64_t parseBound(std::string_view text, std::int64_t omitted,
                               std::int64_t size) {
  if (text.empty())
    return omitted;
  bool isPercent = text.ends_with('%');
  text.remove_suffix(isPercent ? 1 : 0);
  double bound = toNumber<double>(text).value_or(NAN);
  if (!(isPercent ? std::abs(bound) <= 100 : bound == std::floor(bound)))
    failToParseSlice();

  auto whole = static_cast<double>(size);
  if (bound < 0)
    bound += isPercent ? 100 : whole;
  if (isPercent)
    bound = std::round(bound * whole / 100);
  return static_cast<std::int64_t>(std::clamp(bound, 0.0, whole));
}

SlicedSource splitSlice(const std::string &source) {
  std::size_t bracket = source.rfind('[');
  std::error_code missing;
  if (bracket == source.npos || std::filesystem::exists(source, missing))
    return {source};
  std::string slice = source.substr(bracket);
  bool isSlice =
      slice.find(':') != slice.npos && slice.find(']') == slice.size() - 1;
  if (!isSlice && !isNamedDataset(source.substr(0, source.find(':'))))
    return {source};
  return {source.substr(0, bracket), slice};
}

Dataset applySlice(const Dataset &whole, std::string slice) {
  if (slice.empty())
    return whole;
  std::erase(slice, ' ');
  std::size_t colon = slice.find(':');
  if (colon == std::string::npos || !slice.ends_with(']'))
    failToParseSlice();
  std::int64_t size = whole.knownSize().value();
  std::int64_t begin = parseBound(slice.substr(1, colon - 1), 0, size);
  std::int64_t end =
      parseBound(slice.substr(colon + 1, slice.size() - colon - 2), size, size);
  if (begin >= end)
    fail(ErrorCode::InvalidArgument, "the slice takes none of the {} examples",
         size);
  return whole.skip(begin).take(end - begin);
}

} // namespace weft::data
