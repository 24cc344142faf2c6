#include "frontend/data/tables/Table.h"

#include "frontend/data/tables/Names.h"
#include "runtime/Fail.h"
#include "runtime/io/Gzip.h"
#include "runtime/io/Scratch.h"

#include <set>

namespace weft::data::tables {

static std::vector<std::string> namesOf(const Head &head,
                                        std::span<const std::size_t> columns) {
  std::vector<std::string> names;
  for (std::size_t column : columns)
    names.push_back(head.hasHeader() ? head.names[column] : "");
  return names;
}

Table::Table(const std::vector<FileInfo> &files, Content content,
             const Reading &options)
    : sources(files) {
  Scratch scratch;
  IsName isName = expectedNames(options);
  for (const FileInfo &info : files) {
    std::shared_ptr<const RandomAccessFile> file =
        openInflated(info.path, scratch);
    std::optional<Head> head = readHead(*file, isName);
    counts.push_back(0);
    if (!head)
      continue;
    if (parts.empty()) {
      firstHead = *head;
      columns = chooseColumns(firstHead, content, options);
      labelColumns =
          Labels(namesOf(firstHead, columns.labels()), options.usesLabels);
      isName = expectedNames(options, firstHead.names);
    }
    Columns own = matchColumns(firstHead, columns, *head);
    TableFile &part = parts.emplace_back(file, std::move(*head), own);
    TableFile::Survey survey = [&](std::int64_t row, const Texts &texts) {
      labelColumns.survey(part, row, texts);
    };
    part.index(columns.labels().empty() ? nullptr : survey);
    counts.back() = part.size();
    starts.push_back(starts.back() + part.size());
  }
  if (size() == 0)
    fail(ErrorCode::InvalidArgument, "there are no rows of data in {}", name());

  auto model = std::ranges::find_if(parts, [](const TableFile &part) {
    return part.numberStyle().isCertain;
  });
  if (model != parts.end())
    for (TableFile &part : parts)
      part.adoptStyleOf(*model);
  labelColumns.settle(options.classes);
}

std::string Table::name() const {
  if (sources.size() < 2)
    return sources.empty() ? "the table" : sources.front().path;
  return fmt::format("{} and {} more file{}", sources.front().path,
                     sources.size() - 1, sources.size() > 2 ? "s" : "");
}

static std::vector<std::string> ifDistinct(std::vector<std::string> names) {
  std::set<std::string_view> distinct(names.begin(), names.end());
  if (distinct.contains("") || distinct.size() < names.size())
    return {};
  return names;
}

std::vector<std::string> Table::featureNames() const {
  return ifDistinct(namesOf(firstHead, hasTextFeature()
                                           ? std::span(columns.texts).last(1)
                                           : std::span(columns.numbers)));
}

std::vector<std::string> Table::labelNames() const {
  return ifDistinct(namesOf(firstHead, columns.labels()));
}

Table::Location Table::locate(std::int64_t index) const {
  auto start = std::ranges::upper_bound(starts, index) - 1;
  return {parts[start - starts.begin()], index - *start};
}

std::string Table::read(std::span<const std::int64_t> indices, float *features,
                        std::byte *labels) const {
  constexpr std::size_t kMostBytesAtOnce = std::size_t{128} << 10;
  std::string loaded;
  Texts texts;
  for (std::size_t position = 0; position < indices.size();) {
    // Rows that follow one another in a file take one read.
    auto [file, first] = locate(indices[position]);
    std::int64_t end = first + 1;
    for (std::size_t next = position + 1;
         next < indices.size() && indices[next] == indices[next - 1] + 1 &&
         end < file.size() && file.bytesOf(first, end) < kMostBytesAtOnce;
         ++next)
      ++end;
    file.load(first, end, loaded);

    for (std::int64_t row = first; row < end; ++row, ++position) {
      std::string_view text(loaded.data() + file.bytesOf(first, row),
                            file.bytesOf(row, row + 1));
      file.parse(row, text, features + (position * width()), texts);
      labelColumns.read(file, row, texts, labels, position);
    }
  }
  return hasTextFeature() && !indices.empty() ? std::string(texts.cells.back())
                                              : "";
}

std::string Table::textAt(std::int64_t index) const {
  auto [file, row] = locate(index);
  std::string text;
  Texts texts;
  file.load(row, row + 1, text);
  file.parse(row, text, /*numbers=*/nullptr, texts);
  return std::string(texts.cells.back());
}

std::string Table::pathIn(std::int64_t index, std::string cell) const {
  auto [file, row] = locate(index);
  if (cell.empty())
    fail(ErrorCode::InvalidArgument, "{}: {}",
         file.placeOf(row, columns.labels().size()), kEmptyCell);
  std::ranges::replace(cell, '\\', '/'); // As Windows writes them.
  if (cell.starts_with('/') || isUrl(cell))
    return cell;
  std::string_view own = file.path();
  return std::string(own.begin(), fileName(own).begin()) + cell;
}

std::string Table::placeOf(std::int64_t index) const {
  auto [file, row] = locate(index);
  return file.placeOf(row);
}

} // namespace weft::data::tables
