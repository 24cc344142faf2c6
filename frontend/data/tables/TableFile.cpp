#include "frontend/data/tables/TableFile.h"

#include "frontend/ByteOrderMarks.h"
#include "frontend/data/tables/Names.h"
#include "runtime/Fail.h"

#include <cstring>
#include <utility>

namespace weft::data::tables {

TableFile::TableFile(std::shared_ptr<const RandomAccessFile> file, Head head,
                     Columns columns)
    : file(std::move(file)), head(std::move(head)), columns(std::move(columns)),
      style{this->head.separator == ';' ? ',' : '.'} {
  std::vector<Run> singles(this->head.width());
  for (std::size_t slot = 0; std::size_t column : this->columns.numbers)
    singles[column] = {Run::Use::Numbers, slot++};
  for (std::size_t slot = 0; std::size_t column : this->columns.texts)
    singles[column] = {Run::Use::Texts, slot++};
  for (const Run &next : singles)
    if (!runs.empty() && runs.back().use == next.use &&
        (next.use == Run::Use::Skip ||
         runs.back().slot + runs.back().count == next.slot))
      ++runs.back().count;
    else
      runs.push_back(next);
}

void TableFile::index(const Survey &survey) {
  RowScanner scanner(*file, head.firstRow);
  Texts texts;
  // Only a row that has this name can be the header again.
  auto word = std::ranges::find(head.names, CellKind::Text, kindOf);
  for (std::int64_t expectedLine = 0;
       std::optional<RowScanner::Row> row = scanner.next(head.separator);) {
    if (word != head.names.end() &&
        row->text.find(*word) != std::string::npos && repeatsHeader(*row))
      continue;
    auto number = std::ssize(offsets);
    offsets.push_back(row->position.offset);
    if (row->position.line != expectedLine)
      lineMarks.push_back({number, row->position.line});
    expectedLine = row->position.line + 1;

    if (!style.isCertain)
      learnStyle(*row, texts);
    if (survey && (parsePlain(row->text, /*numbers=*/nullptr, texts) ||
                   split(row->text, texts)))
      survey(number, texts);
  }
  offsets.push_back(file->size());
}

/// Files that are joined end to end have their headers among their rows.
bool TableFile::repeatsHeader(const RowScanner::Row &row) const {
  Texts texts;
  if (!split(withoutUtf8Mark(row.text), texts))
    return false;
  std::vector<std::string> &cells = texts.storage, names = head.names;
  cells.resize(names.size());
  if (cells == names)
    return true;
  std::ranges::sort(cells);
  std::ranges::sort(names);
  if (cells == names)
    fail(ErrorCode::InvalidArgument,
         "{}, line {}: the header comes again, in another order; keep the "
         "tables in files of their own, and give a pattern",
         path(), row.position.line);
  return false;
}

void TableFile::learnStyle(const RowScanner::Row &row, Texts &scratch) {
  auto has = [&](char c) { return row.text.find(c) != std::string::npos; };
  // Between commas, only a quoted number can be in doubt.
  constexpr std::size_t kRowsAlwaysSeen = 100;
  bool mayShowIt =
      head.separator != ','
          ? has('.') || has(',')
          : row.hasQuotes || (offsets.size() <= kRowsAlwaysSeen && has('.'));
  if (!mayShowIt || !split(row.text, scratch))
    return;
  for (auto part :
       {std::span(std::as_const(columns.numbers)), columns.labels()})
    for (std::size_t column : part)
      if (std::optional<char> mark = decimalMarkOf(scratch.storage[column])) {
        style = {*mark, /*isCertain=*/true};
        return;
      }
}

void TableFile::adoptStyleOf(const TableFile &other) {
  if (!style.isCertain && head.separator == other.head.separator)
    style = other.style;
}

void TableFile::load(std::int64_t begin, std::int64_t end,
                     std::string &text) const {
  text.resize(bytesOf(begin, end));
  file->read(offsets[begin], std::as_writable_bytes(std::span(text)));
}

/// The end of the `count`th cell from `text` on, or null if there are fewer.
static const char *endOfCells(const char *text, const char *end, char separator,
                              std::size_t count) {
  constexpr int kChunkBytes = 32; // It is counted in vector registers.
  for (; count > 1 && end - text >= kChunkBytes; text += kChunkBytes) {
    std::uint8_t found = 0;
    for (int i = 0; i < kChunkBytes; ++i)
      found += text[i] == separator;
    if (found >= count)
      break;
    count -= found;
  }
  for (; text != end; ++text)
    if ((count -= *text == separator) == 0)
      return text;
  return count == 1 ? end : nullptr;
}

/// Most rows have no quotes and nothing amiss, and are read here in one pass,
/// in place. It returns false for any other. Without `numbers` it skips those.
bool TableFile::parsePlain(std::string_view text, float *numbers,
                           Texts &texts) const {
  const char separator = head.separator, mark = style.decimalMark;
  const char *next = text.begin();
  const char *end = next + std::strcspn(next, "\"\r\n");
  if ((end != text.end() && *end != '\r' && *end != '\n') || mark == separator)
    return false;

  texts.cells.resize(columns.texts.size());
  for (const Run &run : runs) {
    bool skips =
        run.use == Run::Use::Skip || (run.use == Run::Use::Numbers && !numbers);
    for (std::size_t i = 0; i < run.count; i += skips ? run.count : 1) {
      if (next > end)
        return false;
      const char *cellEnd =
          skips ? endOfCells(next, end, separator, run.count)
          : run.use == Run::Use::Numbers
              ? scanNumber(next, end, mark, separator, numbers[run.slot + i])
              : endOfCells(next, end, separator, 1);
      if (!cellEnd || (*cellEnd != separator && cellEnd != end))
        return false;
      if (run.use == Run::Use::Texts)
        texts.cells[run.slot + i] = trimmed({next, cellEnd});
      next = cellEnd + 1;
    }
  }
  return next >= end ||
         std::all_of(next, end, [&](char c) { return c == separator; });
}

/// Returns false unless the row has its cells, and only empty ones after them.
bool TableFile::split(std::string_view text, Texts &texts) const {
  std::vector<std::string> &all = texts.storage;
  if (!splitRow(text, head.separator, all) || all.size() < head.width() ||
      !std::ranges::all_of(std::span(all).subspan(head.width()),
                           &std::string::empty))
    return false;
  texts.cells.clear();
  for (std::size_t column : columns.texts)
    texts.cells.emplace_back(all[column]);
  return true;
}

void TableFile::parse(std::int64_t row, std::string_view text, float *numbers,
                      Texts &texts) const {
  if (parsePlain(text, numbers, texts))
    return;
  if (!split(text, texts))
    failToSplit(row, text);
  for (std::size_t column : columns.numbers) {
    const std::string &cell = texts.storage[column];
    std::optional<float> value = parseValue<float>(cell, style);
    if (!value)
      failToParse(row, column, cell);
    *numbers++ = *value;
  }
}

std::string TableFile::placeOf(std::int64_t row) const {
  auto mark = std::ranges::upper_bound(lineMarks, row, {}, &LineMark::row) - 1;
  return fmt::format("{}, line {}", path(), mark->line + row - mark->row);
}

std::string TableFile::placeOf(std::int64_t row, std::size_t slot) const {
  return placeOfColumn(row, columns.texts[slot]);
}

std::string TableFile::placeOfColumn(std::int64_t row,
                                     std::size_t column) const {
  std::string place = fmt::format("{}, column {}", placeOf(row), column + 1);
  if (column >= head.width())
    return place;
  return head.hasHeader()
             ? fmt::format("{} ({})", place, shown(head.names[column]))
             : fmt::format("{} (index {})", place, column);
}

void TableFile::failToSplit(std::int64_t row, std::string_view text) const {
  std::vector<std::string> cells;
  if (!splitRow(text, head.separator, cells))
    fail(ErrorCode::InvalidArgument,
         "{}: a quote opens the cell, and none closes it",
         placeOfColumn(row, cells.size()));
  fail(ErrorCode::InvalidArgument,
       "{}: the row has {} cell{}, and the table has {} columns{}",
       placeOfColumn(row, std::min(cells.size(), head.width())), cells.size(),
       cells.size() == 1 ? "" : "s", head.width(),
       cells.size() > head.width() && head.separator == ','
           ? "; a cell with a comma in it needs quotes"
           : "");
}

void TableFile::failToParse(std::int64_t row, std::size_t column,
                            std::string_view cell) const {
  std::string problem = shown(cell);
  if (cell.empty())
    problem = kEmptyCell;
  else if (parseNumber<double>(cell, style))
    problem += " is too large for an f32";
  else if (!isNumber(cell))
    problem += " is not a number";
  else if (style.isCertain)
    problem += fmt::format(" does not fit the table's other numbers, which "
                           "have a decimal {}",
                           style.decimalMark == '.' ? "point" : "comma");
  else
    problem += " is ambiguous, as its mark may be for decimals or thousands; "
               "save the table with commas between cells, decimal points, and "
               "no thousands separators";
  if (head.kinds[column] == CellKind::Text && !isNumber(cell) && !cell.empty())
    problem += "; name a column of classes with --label, choose columns with "
               "--feature, or give text a --vocabulary";
  fail(ErrorCode::InvalidArgument, "{}: {}", placeOfColumn(row, column),
       problem);
}

} // namespace weft::data::tables
