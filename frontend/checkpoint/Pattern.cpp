#include "frontend/checkpoint/Pattern.h"

#include "frontend/Scanning.h"
#include "frontend/checkpoint/Files.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <climits>
#include <cmath>
#include <fmt/ranges.h>
#include <ranges>
#include <set>

namespace weft::checkpoint {

/// Python's formats for decimal numbers, with no fill but zeros.
static bool isDecimalFormat(std::string_view format) {
  constexpr std::size_t kLongest = std::size("012.10f") - 1;
  return format.size() <= kLongest &&
         format.find_first_not_of("0123456789.defg") == std::string_view::npos;
}

Pattern::Pattern(std::string pattern) : text(std::move(pattern)) {
  if (text.empty() || text.starts_with('.') || text.size() > NAME_MAX ||
      text.find_first_of({'/', '\0'}) != std::string::npos)
    refuse("must be the name of a file that is not hidden, with no folder");
  std::string whole =
      text.ends_with(kExtension) ? text : text + std::string(kExtension);
  std::string_view rest = whole;
  head = takeUntil(rest, "{}");
  while (!rest.empty()) {
    bool opens = take(rest, "{");
    Field field{.name = std::string(takeUntil(rest, ":{}"))};
    if (take(rest, ":"))
      field.format = takeUntil(rest, "{}");
    if (!opens || field.name.empty() || !take(rest, "}"))
      refuse("has a field that is not like {epoch} or {epoch:04d}");
    field.tail = takeUntil(rest, "{}");
    format(field, 0); // So that a bad format shows before any training.
    fields.push_back(std::move(field));
  }
}

void Pattern::refuse(std::string_view reason) const {
  fail(ErrorCode::InvalidArgument, "the pattern \"{:.256}\" {}", text, reason);
}

std::string Pattern::format(const Field &field, double value) const {
  std::string spec = fmt::format("{{:{}}}", field.format);
  bool wantsWhole = field.format.ends_with('d');
  if (wantsWhole && !(std::trunc(value) == value && std::abs(value) < 0x1p63))
    refuse(fmt::format("takes \"{}\" for a whole number, but it is {}",
                       field.name, value));
  try {
    if (isDecimalFormat(field.format))
      return wantsWhole ? fmt::format(fmt::runtime(spec),
                                      static_cast<std::int64_t>(value))
                        : fmt::format(fmt::runtime(spec), value);
  } catch (const fmt::format_error &) {
    // It is refused below.
  }
  refuse(fmt::format("has the format \"{}\", which is not like 04d or .2f",
                     field.format));
}

std::string Pattern::fill(const Fields &values) const {
  std::string name = head;
  for (const Field &field : fields) {
    auto value = values.find(field.name);
    if (value == values.end())
      refuse(fmt::format("has the field \"{}\", which is not one of: {}",
                         field.name,
                         fmt::join(std::views::keys(values), ", ")));
    name += format(field, value->second) + field.tail;
  }
  return name;
}

static bool isNumber(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return toNumber<double>(text).has_value();
}

bool Pattern::matches(std::string_view name) const {
  if (!take(name, head))
    return false;
  // A tail may start like a number, so a field can end in several places.
  std::set<std::size_t> starts = {0};
  for (const Field &field : fields) {
    std::set<std::size_t> next;
    for (std::size_t start : starts)
      for (std::size_t end = start + 1; end <= name.size(); ++end)
        if (name.substr(end).starts_with(field.tail) &&
            isNumber(name.substr(start, end - start)))
          next.insert(end + field.tail.size());
    starts = std::move(next);
  }
  return starts.contains(name.size());
}

} // namespace weft::checkpoint
