#include "tools/common/Spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace weft::cli {

static std::string plain(std::string_view word) {
  std::string text;
  for (unsigned char letter : word)
    if (letter != '-' || !text.empty())
      text += letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
  return text;
}

static std::string initialsOf(std::string_view words) {
  std::string initials;
  for (std::size_t i = 0; i < words.size(); ++i)
    if (i == 0 || words[i - 1] == '-')
      initials += words[i];
  return initials;
}

/// Levenshtein's. LLVM has it too, but `weft-run` links no LLVM.
static std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    std::size_t diagonal = row.front()++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(
          row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// Less is closer, and nothing is too far.
static std::optional<std::size_t> distance(const std::string &word,
                                           const std::string &name) {
  constexpr std::size_t kShortestStem = 3, kMostEdits = 2;
  std::size_t shorter = std::min(word.size(), name.size());
  std::size_t edits = editDistance(word, name);
  if (edits <= std::min((shorter + 1) / kShortestStem, kMostEdits))
    return edits;
  bool sharesStem = shorter >= kShortestStem &&
                    (word.starts_with(name) || name.starts_with(word));
  // One letter could stand for too many names, unless it is a name itself.
  if (sharesStem || name == initialsOf(word) ||
      (word.size() > 1 && word == initialsOf(name)))
    return kMostEdits + edits;
  return std::nullopt;
}

std::optional<std::string> closest(std::string_view word,
                                   const std::vector<std::string> &names) {
  std::optional<std::string> best;
  std::size_t least = SIZE_MAX;
  for (const std::string &name : names)
    if (auto far = distance(plain(word), plain(name)); far && *far < least) {
      least = *far;
      best = name;
    }
  return best;
}

} // namespace weft::cli
