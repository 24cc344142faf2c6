#include "frontend/distribute/SlurmLists.h"

#include "frontend/Scanning.h"
#include "frontend/distribute/Tasks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace weft::distribute {

using Names = std::vector<std::string>;

/// As in DNS.
static constexpr std::size_t kMaxNameBytes = 253;

/// Takes "001,007-015]".
static std::optional<Names> takeNumbers(std::string_view &text,
                                        std::size_t most) {
  Names numbers;
  do {
    std::string_view low = takeUntil(text, ",-]");
    std::optional<int> first = parseIndex(low);
    std::optional<int> last =
        take(text, "-") ? parseIndex(takeUntil(text, ",]")) : first;
    if (!first || last < first || low.size() > kMaxNameBytes)
      return std::nullopt;
    for (std::int64_t i = *first; i <= *last && numbers.size() < most; ++i)
      numbers.push_back(fmt::format("{:0{}}", i, low.size()));
  } while (take(text, ","));
  return take(text, "]") ? std::optional(numbers) : std::nullopt;
}

std::optional<Names> expandNodes(std::string_view list, std::size_t most) {
  Names nodes;
  do {
    Names names = {""};
    do {
      std::optional<Names> endings =
          take(list, "[") ? takeNumbers(list, most)
                          : Names{std::string(takeUntil(list, "[,"))};
      if (!endings)
        return std::nullopt;
      for (const std::string &stem : std::exchange(names, {}))
        for (std::size_t i = 0; i < endings->size() && names.size() < most; ++i)
          names.push_back(stem + (*endings)[i]);
      if (names.front().size() > kMaxNameBytes)
        return std::nullopt;
    } while (!list.empty() && !list.starts_with(','));
    if (!isWord(names.front(), ".-_"))
      return std::nullopt;
    nodes.insert(nodes.end(), names.begin(), names.end());
  } while (nodes.size() < most && take(list, ","));
  nodes.resize(std::min(nodes.size(), most));
  return nodes;
}

std::optional<std::vector<int>> expandCounts(std::string_view list,
                                             std::size_t most) {
  std::vector<int> counts;
  do {
    std::optional<int> count = parseIndex(takeUntil(list, "(,")), times = 1;
    if (take(list, "(x")) {
      times = parseIndex(takeUntil(list, ")"));
      if (!take(list, ")"))
        return std::nullopt;
    }
    if (!count || !times)
      return std::nullopt;
    counts.resize(std::min(counts.size() + *times, most), *count);
  } while (take(list, ","));
  return list.empty() ? std::optional(counts) : std::nullopt;
}

} // namespace weft::distribute
