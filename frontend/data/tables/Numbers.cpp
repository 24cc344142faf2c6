#include "frontend/data/tables/Numbers.h"

#include "frontend/Scanning.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace weft::data::tables {

template <typename T>
static const char *scan(const char *text, const char *end, char decimalMark,
                        T &value) {
  auto [next, error] = fast_float::from_chars_advanced(
      text, end, value,
      fast_float::parse_options(fast_float::general, decimalMark));
  return error == std::errc() && std::isfinite(value) ? next : nullptr;
}

[[gnu::flatten]] const char *scanDecimal(const char *text, const char *end,
                                         char decimalMark, float &value) {
  while (*text == ' ')
    ++text;
  return scan(text, end, decimalMark, value);
}

template <typename T>
static std::optional<T> parsePlain(std::string_view cell, char decimalMark) {
  T value = 0;
  if (cell.empty() ||
      scan(cell.begin(), cell.end(), decimalMark, value) != cell.end())
    return std::nullopt;
  return value;
}

static std::string_view takeDigits(std::string_view &text) {
  std::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// Without the marks between its thousands. It is empty if one is out of place.
static std::string ungrouped(std::string_view text, char decimalMark) {
  std::string digits(takeDigits(text));
  if (digits.empty() || digits.size() > 3 || digits.front() == '0')
    return "";
  auto takeMark = [&] {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{decimalMark == '.' ? "," : ".",
                                                "'", " ", "\u00A0", "\u202F"},
        [&](std::string_view mark) { return take(text, mark); });
  };
  while (takeMark()) {
    std::string_view group = takeDigits(text);
    if (group.size() != 3)
      return "";
    digits += group;
  }
  return digits.append(text);
}

template <typename T>
std::optional<T> parseNumber(std::string_view cell, NumberStyle style) {
  if (std::optional<T> plain = parsePlain<T>(cell, style.decimalMark))
    return plain;
  bool isNegative = take(cell, "-") || take(cell, "\u2212");
  if (!isNegative)
    take(cell, "+");
  if (cell.starts_with('-'))
    return std::nullopt;
  std::optional<T> size = parsePlain<T>(cell, style.decimalMark);
  if (!size && style.isCertain)
    size = parsePlain<T>(ungrouped(cell, style.decimalMark), style.decimalMark);
  return size && isNegative ? -*size : size;
}

template std::optional<float> parseNumber(std::string_view, NumberStyle);
template std::optional<double> parseNumber(std::string_view, NumberStyle);

static bool readsWith(std::string_view cell, char decimalMark) {
  return parseNumber<double>(cell, {decimalMark, /*isCertain=*/true})
      .has_value();
}

bool isNumber(std::string_view cell) {
  return readsWith(cell, '.') || readsWith(cell, ',');
}

std::optional<char> decimalMarkOf(std::string_view cell) {
  bool withPoint = readsWith(cell, '.');
  if (withPoint == readsWith(cell, ','))
    return std::nullopt;
  return withPoint ? '.' : ',';
}

} // namespace weft::data::tables
