#include "frontend/data/tables/Labels.h"

#include "frontend/data/tables/Names.h"
#include "runtime/Fail.h"

#include <cmath>
#include <map>
#include <numeric>

namespace weft::data::tables {
namespace {

constexpr std::size_t kMaxClasses = 100'000;
/// So many different numbers are measurements, and need not be remembered.
constexpr std::size_t kMaxDistinctNumbers = 10'000;

/// Nothing, for text that is broken or holds control characters.
std::optional<std::string> asClassName(std::string_view cell) {
  if (std::ranges::any_of(cell, [](unsigned char c) { return c < ' '; }))
    return std::nullopt;
  return composed(cell);
}

/// "Na" and "na" are an element and a syllable.
bool isMissing(std::string_view cell) {
  return kindOf(cell) == CellKind::Missing && cell != "Na" && cell != "na";
}

/// The same for what is likely one class typed in two ways. Short names such as
/// "a" and "A", or "Aa" and "AA", are classes of their own.
std::string lookOf(const std::string &name) {
  constexpr std::size_t kFewestCharacters = 3;
  auto startsCharacter = [](unsigned char c) { return (c & 0xC0) != 0x80; };
  if (std::size_t(std::ranges::count_if(name, startsCharacter)) <
      kFewestCharacters)
    return name;
  std::string look = folded(name);
  return look.erase(look.find_last_not_of(". ") + 1);
}

/// "cat" and "dog" for "label_cat" and "label_dog".
std::vector<std::string> withoutPrefix(std::vector<std::string> names) {
  std::string prefix = names.front().substr(0, names.front().find('_') + 1);
  if (std::ranges::all_of(names, [&](const std::string &name) {
        return name.starts_with(prefix);
      }))
    for (std::string &name : names)
      name.erase(0, prefix.size());
  return names;
}

} // namespace

Labels::Labels(std::vector<std::string> names, bool areUsed)
    : columnNames(std::move(names)), areUsed(areUsed),
      kind(columnNames.empty()       ? Kind::None
           : columnNames.size() == 1 ? Kind::Name
                                     : Kind::OneHot) {}

void Labels::survey(const TableFile &file, std::int64_t row,
                    const Texts &texts) {
  if (kind == Kind::Name)
    surveySpelling(file, row, texts.cells.front());
  else if (kind == Kind::OneHot)
    surveyOneHot(file.numberStyle(), texts);
}

void Labels::surveySpelling(const TableFile &file, std::int64_t row,
                            std::string_view cell) {
  if (cell.empty())
    return;
  auto found = spellings.find(cell);
  if (found == spellings.end()) {
    found = spellings.emplace(cell, Spelling{&file, row, isNumber(cell)}).first;
    distinctNumbers += found->second.isNumber;
    if (distinctNumbers > kMaxDistinctNumbers)
      kind = Kind::Number;
    if (spellings.size() > kMaxClasses && !areUsed)
      kind = Kind::None;
    else if (spellings.size() > kMaxClasses)
      fail(ErrorCode::ResourceExhausted,
           "{}: the labels are past the limit of {} different names",
           file.placeOf(row, 0), kMaxClasses);
  }
  ++found->second.count;
  found->second.onTop += row == 0 && file.mayHideHeader();
}

void Labels::surveyOneHot(NumberStyle style, const Texts &texts) {
  std::size_t zeros = 0, ones = 0, width = columnNames.size();
  for (std::string_view cell : std::span(texts.cells).first(width)) {
    std::optional<float> value = parseValue<float>(cell, style);
    if (!value)
      return; // `read` will refuse the row.
    zeros += *value == 0;
    ones += *value == 1;
  }
  if (ones != 1 || zeros + 1 != width)
    kind = Kind::Vector;
}

void Labels::settle(const std::vector<std::string> &given) {
  known = Classes(given);
  if (kind == Kind::Name)
    settleSpellings();
  else if (kind == Kind::OneHot)
    settleOneHot();
  else
    known = {};
  if (!areUsed)
    kind = Kind::None;
  if (kind != Kind::Name)
    spellings.clear();
}

void Labels::settleSpellings() {
  std::erase_if(spellings, [&](const auto &entry) {
    return isMissing(entry.first) && !known.find(entry.first);
  });
  std::int64_t numbers = 0, words = 0;
  bool areGiven = true, areWhole = true;
  for (auto &[cell, spelling] : spellings) {
    (spelling.isNumber ? numbers : words) += spelling.count;
    std::optional value =
        parseNumber<double>(cell, spelling.file->numberStyle());
    spelling.classNumber = known.find(cell);
    if (value && !spelling.classNumber && known.renamesNumbers())
      spelling.classNumber = known.find(fmt::to_string(*value));
    areGiven = areGiven && spelling.classNumber;
    areWhole &= !value ||
                (*value == std::floor(*value) && std::abs(*value) <= INT32_MAX);
  }
  if (spellings.empty()) {
    kind = Kind::None;
  } else if (numbers >= words && !areGiven && !known.renamesNumbers()) {
    // The words are slips, and must not become classes.
    kind = areWhole ? Kind::WholeNumber : Kind::Number;
    if (!areWhole)
      known = {};
  } else if (known.names().empty()) {
    requireNoHeader();
    findClasses();
  }
}

/// Above words, a header that no option names shows only in this: its label is
/// the one class that no other row has.
void Labels::requireNoHeader() const {
  constexpr std::int64_t kFewestRows = 10;
  std::int64_t rows = 0, rare = 0;
  for (const auto &[cell, spelling] : spellings) {
    rows += spelling.count;
    rare += spelling.count == std::max<std::int64_t>(spelling.onTop, 1);
  }
  for (const auto &[cell, spelling] : spellings)
    if (spelling.count == spelling.onTop && rare == 1 && rows >= kFewestRows)
      fail(ErrorCode::InvalidArgument,
           "{0}: {1} may be a class that no other row has, or the column's "
           "name; give --label {1} if it is that, and else add a header",
           spelling.file->placeOf(spelling.row, 0), shown(cell));
}

void Labels::findClasses() {
  std::map<std::string, const Spelling *> sorted;
  for (const auto &[cell, spelling] : spellings)
    if (std::optional<std::string> name = asClassName(cell))
      sorted.emplace(*name, &spelling);
  std::map<std::string, std::string> byLook;
  std::vector<std::string> names;
  for (const auto &[name, spelling] : sorted) {
    auto [twin, isNew] = byLook.emplace(lookOf(name), name);
    if (!isNew && areUsed) {
      const Spelling &other = *sorted.at(twin->second);
      fail(ErrorCode::InvalidArgument,
           "{}: the class {} may be the same as {} in {}; spell them alike, or "
           "more differently",
           spelling->file->placeOf(spelling->row, 0), shown(name),
           shown(twin->second), other.file->placeOf(other.row));
    }
    names.push_back(name);
  }
  known = Classes::sorted(std::move(names));
  for (auto &[cell, spelling] : spellings)
    spelling.classNumber = known.find(cell);
}

void Labels::settleOneHot() {
  classOfColumn.resize(columnNames.size());
  std::iota(classOfColumn.begin(), classOfColumn.end(), 0);
  std::vector<std::string> names = withoutPrefix(columnNames);
  for (std::size_t i = 0; i < names.size(); ++i)
    if (names[i].empty() || !asClassName(names[i]))
      names[i] = std::to_string(i);

  bool hasHeader = !columnNames.back().empty();
  if (known.names().empty())
    known = Classes(names);
  else if (hasHeader &&
           std::ranges::all_of(names, [&](const std::string &name) {
             return known.find(name).has_value();
           }))
    for (std::size_t i = 0; i < names.size(); ++i)
      classOfColumn[i] = known.numberOf(names[i]);
}

std::optional<ArrayType> Labels::type() const {
  if (kind == Kind::None)
    return std::nullopt;
  if (kind == Kind::Vector)
    return ArrayType{DType::F32, {std::ssize(columnNames)}};
  return ArrayType{kind == Kind::Number ? DType::F32 : DType::I32, {}};
}

std::int32_t Labels::classOf(const TableFile &file, std::int64_t row,
                             std::string_view cell) const {
  auto found = spellings.find(cell);
  if (found != spellings.end() && found->second.classNumber)
    return *found->second.classNumber;
  std::string place = file.placeOf(row, 0);
  if (cell.empty())
    fail(ErrorCode::InvalidArgument, "{}: {}", place, kEmptyCell);
  if (!asClassName(cell))
    fail(ErrorCode::InvalidArgument,
         "{}: {} cannot name a class, which takes one line of UTF-8 text",
         place, shown(cell));
  if (isMissing(cell))
    fail(ErrorCode::InvalidArgument,
         "{}: {} marks a missing value; if it is a class, give it another name",
         place, shown(cell));
  fail(ErrorCode::InvalidArgument, "{}: {}", place, known.whyNot(cell));
}

void Labels::read(const TableFile &file, std::int64_t row, const Texts &texts,
                  std::byte *batch, std::size_t position) const {
  auto *wholes = reinterpret_cast<std::int32_t *>(batch);
  auto *reals = reinterpret_cast<float *>(batch);
  std::size_t width = columnNames.size();
  switch (kind) {
  case Kind::None:
    return;
  case Kind::Name:
    wholes[position] = classOf(file, row, texts.cells.front());
    return;
  case Kind::WholeNumber:
    wholes[position] = static_cast<std::int32_t>(
        file.numberIn<double>(row, 0, texts.cells.front()));
    return;
  case Kind::Number:
  case Kind::Vector:
    for (std::size_t i = 0; i < width; ++i)
      reals[(position * width) + i] =
          file.numberIn<float>(row, i, texts.cells[i]);
    return;
  case Kind::OneHot: {
    std::optional<std::int32_t> number;
    for (std::size_t i = 0; i < width; ++i)
      if (file.numberIn<float>(row, i, texts.cells[i]) == 1)
        number = classOfColumn[i];
    if (!number)
      fail(ErrorCode::InvalidArgument, "{}: the labels are not a one-hot row",
           file.placeOf(row));
    wholes[position] = *number;
    return;
  }
  }
}

} // namespace weft::data::tables
