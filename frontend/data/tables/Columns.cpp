#include "frontend/data/tables/Columns.h"

#include "frontend/data/tables/Names.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <fnmatch.h>
#include <map>
#include <numeric>
#include <set>

namespace weft::data::tables {
namespace {

using Indices = std::vector<std::size_t>;
using Names = std::vector<std::string>;

constexpr const char *kLabel = "label";
/// As `weft predict` and pandas write one-hot rows.
constexpr const char *kLabelPattern = "label_[0-9]*";

bool isPattern(std::string_view word) {
  return word.find('*') != std::string_view::npos;
}

bool matches(const std::string &pattern, const std::string &foldedName) {
  return fnmatch(pattern.c_str(), foldedName.c_str(), 0) == 0;
}

Indices between(std::size_t first, std::size_t last) {
  Indices columns(last + 1 - first);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

/// Finds columns by what a user calls them.
class Finder {
public:
  explicit Finder(const Head &head) : head(head) {
    for (std::size_t column = 0; column < head.names.size(); ++column)
      byFoldedName[folded(head.names[column])].push_back(column);
  }

  /// In any letter case, unless that leaves a choice.
  std::optional<std::size_t> named(const std::string &name) const {
    auto found = byFoldedName.find(folded(trimmed(name)));
    if (found == byFoldedName.end())
      return std::nullopt;
    const Indices &alike = found->second;
    Indices same = alike;
    std::erase_if(same, [&](std::size_t i) { return head.names[i] != name; });
    if (alike.size() > 1 && same.size() != 1)
      fail(ErrorCode::InvalidArgument,
           "{}: columns {} and {} are both named {}; rename one", head.path,
           alike[0] + 1, alike[1] + 1, shown(name));
    return same.empty() ? alike.front() : same.front();
  }

  Indices matching(const std::string &pattern) const {
    Indices columns;
    std::string foldedPattern = folded(pattern);
    for (const auto &[name, alike] : byFoldedName)
      if (!name.empty() && matches(foldedPattern, name))
        columns.insert(columns.end(), alike.begin(), alike.end());
    std::ranges::sort(columns);
    return columns;
  }

  /// Each word is a name, a pattern, a number or a range of numbers.
  Indices require(const std::vector<std::string> &words) const {
    Indices all;
    for (const std::string &word : words) {
      std::optional<std::size_t> column = named(word);
      Indices found = column            ? Indices{*column}
                      : isPattern(word) ? matching(word)
                                        : numbered(word);
      if (found.empty())
        failToFind(word);
      all.insert(all.end(), found.begin(), found.end());
    }
    return all;
  }

  Indices defaultLabels() const {
    std::optional<std::size_t> column = named(kLabel);
    return column ? Indices{*column} : matching(kLabelPattern);
  }

  /// All the others, but for those that a header leaves unnamed and that are
  /// empty, or come first as the row numbers of pandas and R do.
  Indices apartFrom(const Indices &taken) const {
    std::set<std::size_t> isTaken(taken.begin(), taken.end());
    Indices columns = between(0, head.width() - 1);
    std::erase_if(columns, [&](std::size_t i) {
      return isTaken.contains(i) ||
             (head.hasHeader() && head.names[i].empty() &&
              (i == 0 || head.kinds[i] == CellKind::Missing));
    });
    return columns;
  }

  [[noreturn]] void failToFind(const std::string &word,
                               std::string_view why = "") const {
    if (!head.hasHeader())
      fail(ErrorCode::InvalidArgument,
           "{} has no column {}{}; it has no header, so its columns go by "
           "their numbers, from 0 to {}",
           head.path, shown(word), why, head.width() - 1);
    constexpr std::size_t kMostShown = 12;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::min(head.width(), kMostShown); ++i)
      names.push_back(shown(head.names[i]));
    if (head.width() > kMostShown)
      names.back() = "..., " + shown(head.names.back());
    fail(ErrorCode::InvalidArgument, "{} has no column {}{}; it has {}",
         head.path, shown(word), why, fmt::join(names, ", "));
  }

private:
  /// A negative one counts from the end.
  std::optional<std::size_t> indexOf(std::string_view text) const {
    std::int64_t width = std::ssize(head.kinds);
    std::optional number = toNumber<std::int64_t>(text);
    if (!number || *number < -width || *number >= width)
      return std::nullopt;
    return *number < 0 ? *number + width : *number;
  }

  /// "3", "-1" or "1-784".
  Indices numbered(std::string_view word) const {
    std::size_t dash = word.find('-', 1);
    std::optional<std::size_t> first = indexOf(word.substr(0, dash));
    std::optional<std::size_t> last =
        dash == std::string::npos ? first : indexOf(word.substr(dash + 1));
    return first && last && first <= last ? between(*first, *last) : Indices{};
  }

  const Head &head;
  std::map<std::string, Indices> byFoldedName;
};

Indices imagePathsAmong(const Head &head, Indices columns) {
  std::erase_if(columns, [&](std::size_t i) {
    return head.kinds[i] != CellKind::ImagePath;
  });
  return columns;
}

Indices without(Indices columns, const Indices &others) {
  std::set<std::size_t> isOther(others.begin(), others.end());
  std::erase_if(columns, [&](std::size_t i) { return isOther.contains(i); });
  return columns;
}

/// Those of the training data's columns that this table has, in their order.
Indices known(const Finder &finder, const Names &trained) {
  Indices columns;
  for (const std::string &name : trained)
    if (std::optional<std::size_t> column = finder.named(name))
      columns.push_back(*column);
  return columns;
}

Indices requireKnown(const Finder &finder, const Names &trained) {
  for (const std::string &name : trained)
    if (!finder.named(name))
      finder.failToFind(name, ", which the training data has");
  return known(finder, trained);
}

/// `words` have found `chosen`. Where a pattern or a number reaches any column
/// of the training data, it stands for all of those. Names may replace some.
Indices asInTraining(const Finder &finder, const Names &words, Indices chosen,
                     const Names &trained) {
  if (trained.empty())
    return chosen;
  Indices others = without(chosen, known(finder, trained));
  bool areNames = known(finder, words).size() == words.size();
  bool isOwnChoice = areNames
                         ? !others.empty() || chosen.size() != trained.size()
                         : others.size() == chosen.size();
  return isOwnChoice ? chosen : requireKnown(finder, trained);
}

Indices chooseLabels(const Finder &finder, const Names &words,
                     const Names &trained) {
  if (!words.empty())
    return asInTraining(finder, words, finder.require(words), trained);
  Indices same = known(finder, trained);
  return !same.empty() && same.size() == trained.size()
             ? same
             : finder.defaultLabels();
}

Indices chooseFeatures(const Finder &finder, const Indices &labels,
                       const OpenOptions &options) {
  const Names &words = options.features, &trained = options.columnNames;
  if (words.empty())
    return known(finder, trained).empty() ? finder.apartFrom(labels)
                                          : requireKnown(finder, trained);
  Indices columns = finder.require(words);
  // A pattern or a range may take in the label, which is then left out.
  if (columns.size() > words.size())
    columns = without(columns, labels);
  return asInTraining(finder, words, columns, trained);
}

bool isId(const Head &head, std::size_t column) {
  static const std::set<std::string> names = {"id", "index", "image_id"};
  return head.hasHeader() && names.contains(folded(head.names[column]));
}

/// With the column that is likeliest to say whose the labels are, if any.
Columns labelColumns(const Head &head, const Finder &finder, Indices labels) {
  Indices rest = finder.apartFrom(labels), keys = imagePathsAmong(head, rest);
  Columns columns{.hasImagePaths = !keys.empty()};
  for (std::size_t column : rest)
    if (isId(head, column) ||
        (!labels.empty() && head.kinds[column] == CellKind::Text))
      keys.push_back(column);
  if (labels.empty())
    labels = without(rest, keys);
  else if (keys.empty() && head.hasHeader())
    keys = rest;
  if (labels.empty())
    fail(ErrorCode::InvalidArgument,
         "{} has no column of labels; choose one with --label", head.path);
  columns.texts = std::move(labels);
  columns.hasTextFeature = !keys.empty();
  if (columns.hasTextFeature)
    columns.texts.push_back(keys.front());
  return columns;
}

Columns exampleColumns(const Head &head, const Finder &finder, Indices labels,
                       const OpenOptions &options) {
  Indices features = chooseFeatures(finder, labels, options);
  if (features.empty())
    fail(ErrorCode::InvalidArgument, "{} has labels and no other column",
         head.path);
  Indices paths = imagePathsAmong(head, features);
  Columns columns{.hasImagePaths = !paths.empty()};
  if (columns.hasImagePaths) {
    if (options.features.empty())
      features = paths;
    if (features.size() != 1)
      fail(ErrorCode::InvalidArgument,
           "{} has {} columns of images' paths; choose one with --feature",
           head.path, features.size());
    Indices rest = finder.apartFrom(features);
    std::erase_if(rest, [&](std::size_t i) { return isId(head, i); });
    columns.guessesLabel = labels.empty() && rest.size() == 1;
    if (columns.guessesLabel)
      labels = rest;
  }

  if (options.labelSource.empty())
    columns.texts = std::move(labels);
  columns.hasTextFeature =
      columns.hasImagePaths || (options.encoder && features.size() == 1);
  if (columns.hasTextFeature)
    columns.texts.push_back(features.front());
  else
    columns.numbers = std::move(features);
  return columns;
}

void requireDistinct(const Head &head, const Columns &columns) {
  std::vector<bool> isTaken(head.width());
  for (const Indices *part : {&columns.numbers, &columns.texts})
    for (std::size_t column : *part) {
      if (isTaken[column])
        fail(ErrorCode::InvalidArgument, "{}: the column {} is chosen twice",
             head.path,
             head.hasHeader() ? shown(head.names[column])
                              : std::to_string(column));
      isTaken[column] = true;
    }
}

} // namespace

IsName expectedNames(const Reading &options,
                     const std::vector<std::string> &others) {
  std::set<std::string> names = {kLabel};
  std::vector<std::string> patterns = {kLabelPattern};
  for (const auto *words : {&options.features, &options.labels,
                            &options.columnNames, &options.labelNames, &others})
    for (const std::string &word : *words)
      if (!isPattern(word))
        names.insert(folded(word));
      else if (word != "*")
        patterns.push_back(folded(word));
  return [=](std::string_view cell) {
    std::string name = folded(cell);
    return names.contains(name) ||
           std::ranges::any_of(patterns, [&](const std::string &pattern) {
             return matches(pattern, name);
           });
  };
}

Columns chooseColumns(const Head &head, Content content,
                      const Reading &options) {
  Finder finder(head);
  Indices labels =
      options.labelSource.empty()
          ? chooseLabels(finder, options.labels, options.labelNames)
          : finder.defaultLabels();
  Columns columns = content == Content::Labels
                        ? labelColumns(head, finder, labels)
                        : exampleColumns(head, finder, labels, options);
  requireDistinct(head, columns);
  return columns;
}

Columns matchColumns(const Head &first, const Columns &chosen,
                     const Head &later) {
  if (later.hasHeader() && !first.hasHeader())
    fail(ErrorCode::InvalidArgument,
         "{} has a header and {} has none, so their columns cannot be matched",
         later.path, first.path);
  if (!later.hasHeader() && later.width() != first.width())
    fail(ErrorCode::InvalidArgument,
         "{}, line {}: the rows have {} cells, and those of {} have {}",
         later.path, later.firstRow.line, later.width(), first.path,
         first.width());
  if (!later.hasHeader() || later.names == first.names)
    return chosen;

  Finder finder(later);
  Columns columns = chosen;
  for (Indices *part : {&columns.numbers, &columns.texts})
    for (std::size_t &column : *part) {
      std::optional<std::size_t> found = finder.named(first.names[column]);
      if (!found)
        finder.failToFind(first.names[column],
                          fmt::format(", which {} has", first.path));
      column = *found;
    }
  requireDistinct(later, columns);
  return columns;
}

} // namespace weft::data::tables
