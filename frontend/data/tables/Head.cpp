#include "frontend/data/tables/Head.h"

#include "frontend/ByteOrderMarks.h"
#include "frontend/data/images/ImageFolder.h"
#include "frontend/data/tables/Names.h"
#include "frontend/data/tables/Numbers.h"
#include "runtime/Fail.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <array>
#include <map>

namespace weft::data::tables {
namespace {

/// The earlier wins a tie: commas turn up in the cells of any table.
constexpr std::string_view kSeparators = "\t;,|";

/// What is data, and hardly a column's name.
bool isValue(CellKind kind) {
  return kind == CellKind::Number || kind == CellKind::ImagePath;
}

struct Line {
  Position position;
  /// Without the empty ones at the end, which `width` counts.
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  std::size_t width = 0;

  std::size_t length() const { return cells.size(); }
  std::size_t filled() const {
    return length() - std::ranges::count(cells, "");
  }
  CellKind kindAt(std::size_t column) const {
    return column < length() ? kinds[column] : CellKind::Missing;
  }
};

/// The first rows, as one separator cuts them.
struct Sample {
  Sample(RowScanner scanner, char separator) : separator(separator) {
    constexpr std::size_t kFewestRows = 16, kMostRows = 100;
    constexpr std::size_t kEnoughBytes = std::size_t{32} << 10;
    for (std::size_t bytes = 0;
         lines.size() < (bytes < kEnoughBytes ? kMostRows : kFewestRows) &&
         (bytes < kMaxRowBytes / 4 || lines.size() < 2);) {
      std::optional<RowScanner::Row> row = scanner.next(separator);
      if (!row)
        break;
      bytes += row->text.size();
      Line &line = lines.emplace_back(row->position);
      if (!splitRow(row->text, separator, line.cells))
        line.cells.emplace_back("\"");
      line.width = line.length();
      while (line.length() > 1 && line.cells.back().empty())
        line.cells.pop_back();
      std::ranges::transform(line.cells, std::back_inserter(line.kinds),
                             kindOf);
    }
    end = scanner.here();
  }

  /// The rows that are surely below any title and header.
  std::span<const Line> body() const {
    return std::span(lines).subspan(lines.size() / 2);
  }

  /// The commonest in the body, and the greater in a tie.
  template <typename Measure> std::size_t usual(Measure measure) const {
    std::map<std::size_t, int, std::greater<>> counts;
    for (const Line &line : body())
      ++counts[std::invoke(measure, line)];
    return std::ranges::max_element(counts, {},
                                    &decltype(counts)::value_type::second)
        ->first;
  }

  /// The right separator gives rows of one width, and leaves numbers whole.
  double plausibility() const {
    std::size_t width = usual(&Line::width);
    if (width == 1)
      return 0;
    double regular = 0, bytes = 1, valueBytes = 0;
    for (const Line &line : lines) {
      regular += line.width == width;
      for (std::size_t i = 0; i < line.length(); ++i) {
        auto size = static_cast<double>(line.cells[i].size());
        bytes += size;
        valueBytes += line.kinds[i] == CellKind::Number ? size : 0;
      }
    }
    return (regular / static_cast<double>(lines.size())) + (valueBytes / bytes);
  }

  /// What most of a column's cells are, missing ones aside.
  CellKind kindOfColumn(std::size_t column) const {
    std::map<CellKind, int> counts;
    for (const Line &line : body())
      ++counts[line.kindAt(column)];
    counts[CellKind::Missing] = 0;
    CellKind most = CellKind::Missing;
    for (auto [kind, count] : counts)
      if (count >= counts[most])
        most = kind;
    return most;
  }

  char separator;
  std::vector<Line> lines;
  Position end;
};

Sample likeliestSample(const RowScanner &start) {
  Sample best(start, ',');
  if (best.lines.empty())
    return best;
  auto rank = [](const Sample &sample) {
    return std::pair(sample.plausibility(),
                     -static_cast<int>(kSeparators.find(sample.separator)));
  };
  for (char separator : kSeparators) {
    if (separator == ',' || start.ahead().find(separator) == std::string::npos)
      continue;
    Sample other(start, separator);
    if (other.lines.empty())
      return other;
    if (other.plausibility() > 0 && rank(other) > rank(best))
      best = std::move(other);
  }
  return best;
}

/// Tells a sample's title, header and data apart.
class HeaderFinder {
public:
  HeaderFinder(const std::string &path, const Sample &sample)
      : path(path), lines(sample.lines), width(sample.usual(&Line::length)) {
    for (std::size_t column = 0; column < width; ++column)
      if (isValue(sample.kindOfColumn(column)))
        valueColumns.push_back(column);
  }

  struct Found {
    const Line *header;
    std::size_t firstRow;
  };

  Found find(const IsName &isName) const {
    std::size_t first = 0;
    for (; first < lines.size(); ++first) {
      if (hasName(lines[first], isName))
        return {&lines[first], first + 1};
      if (isData(lines[first]))
        break;
    }
    if (valueColumns.empty()) {
      // Spark writes a lone header for a partition without rows.
      bool isLoneHeader = lines.size() == 1 && width > 1;
      return isLoneHeader ? Found{lines.data(), 1} : Found{nullptr, 0};
    }
    if (first < lines.size() && numbersItsColumns(first))
      return {&lines[first], first + 1};
    while (first > 0 && lacksValues(lines[first - 1]))
      --first;
    return {headerAbove(first), first};
  }

private:
  bool hasName(const Line &line, const IsName &isName) const {
    if (line.length() < width)
      return false;
    for (std::size_t i = 0; i < line.length(); ++i)
      if (line.kinds[i] == CellKind::Text && isName(line.cells[i]))
        return true;
    return false;
  }

  /// A note such as "Rows,150" is shorter than data, and begins with a word.
  bool isData(const Line &line) const {
    if (valueColumns.empty())
      return line.length() >= width;
    return (line.length() >= width || isValue(line.kinds.front())) &&
           std::ranges::any_of(valueColumns, [&](std::size_t column) {
             return isValue(line.kindAt(column));
           });
  }

  bool lacksValues(const Line &line) const {
    return std::ranges::all_of(valueColumns, [&](std::size_t column) {
      return line.kindAt(column) == CellKind::Missing;
    });
  }

  /// pandas calls columns 0, 1, 2, ..., after an unnamed one for its index.
  bool numbersItsColumns(std::size_t index) const {
    constexpr std::size_t kFewestColumns = 4;
    const Line &line = lines[index];
    bool hasIndex = line.cells.front().empty();
    for (std::size_t i = hasIndex; i < line.length(); ++i)
      if (line.cells[i] != std::to_string(i - hasIndex))
        return false;
    if (line.length() < kFewestColumns || index + 1 == lines.size() ||
        lines[index + 1].cells.front() == std::to_string(line.length()))
      return false;
    if (!hasIndex)
      fail(ErrorCode::InvalidArgument,
           "{}, line {}: 0, 1, 2, ... may be data, or the names that pandas "
           "gives columns; delete the line, or put a header of words above it",
           path, line.position.line);
    return true;
  }

  const Line *headerAbove(std::size_t firstRow) const {
    std::span<const Line> above = std::span(lines).first(firstRow);
    auto isTitle = [](const Line &line) { return line.length() == 1; };
    // Above two columns it may be the name of one that has decimal commas.
    if (above.empty() || (width > 2 && std::ranges::all_of(above, isTitle)))
      return nullptr;
    const Line &header = above.back();
    if (header.length() < width)
      fail(ErrorCode::InvalidArgument,
           "{}, line {}, column {}: the header ends here, and the rows below "
           "have {} cells; name every column, and use semicolons beside "
           "decimal commas",
           path, header.position.line, header.length() + 1, width);
    if (above.size() > 1) {
      const Line &rival = above[above.size() - 2];
      if (rival.position.line + 1 == header.position.line &&
          rival.filled() >= header.filled())
        fail(ErrorCode::InvalidArgument,
             "{}, line {}, column {}: {} is not a number, and line {} looks "
             "like a header too; keep one header, and no row of units",
             path, header.position.line, valueColumns.front() + 1,
             shown(header.cells[valueColumns.front()]), rival.position.line);
    }
    return &header;
  }

  const std::string &path;
  const std::vector<Line> &lines;
  std::size_t width;
  std::vector<std::size_t> valueColumns;
};

void skipByteOrderMark(const std::string &path, RowScanner &scanner) {
  std::string_view start = scanner.ahead();
  if (hasUtf16Mark(start))
    fail(ErrorCode::InvalidArgument,
         "{} is UTF-16 text; save it as \"CSV UTF-8\"", path);
  if (start.find('\0') < start.find_first_of("\r\n"))
    fail(ErrorCode::InvalidArgument,
         "{} is not UTF-8 text, and so no table; a spreadsheet must be saved "
         "as \"CSV UTF-8\"",
         path);
  if (start.starts_with(kUtf8Mark))
    scanner.skip(kUtf8Mark.size());
}

} // namespace

CellKind kindOf(std::string_view cell) {
  static constexpr std::array<std::string_view, 8> kMissing = {
      "", "?", "na", "n/a", "#n/a", "nan", "null", "\\n"};
  if (isNumber(cell))
    return CellKind::Number;
  for (std::string_view word : kMissing)
    if (llvm::StringRef(cell).equals_insensitive(word))
      return CellKind::Missing;
  return isImageName(cell) ? CellKind::ImagePath : CellKind::Text;
}

std::optional<Head> readHead(const RandomAccessFile &file,
                             const IsName &isName) {
  RowScanner start(file, {});
  skipByteOrderMark(file.path(), start);
  Sample sample = likeliestSample(start);
  if (sample.lines.empty())
    return std::nullopt;
  for (Line &line : sample.lines) {
    if (line.width > kMaxColumns)
      fail(ErrorCode::ResourceExhausted,
           "{}, line {}: the row is past the limit of {} columns", file.path(),
           line.position.line, kMaxColumns);
    // NumPy writes its header as a comment.
    if (line.cells.front().starts_with("# "))
      line.cells.front().erase(0, 2);
  }

  auto [header, firstRow] = HeaderFinder(file.path(), sample).find(isName);
  Head head{.path = file.path(), .separator = sample.separator};
  if (header)
    head.names = header->cells;
  std::size_t width = header ? header->length() : sample.usual(&Line::length);
  for (std::size_t column = 0; column < width; ++column)
    head.kinds.push_back(sample.kindOfColumn(column));
  head.firstRow = firstRow < sample.lines.size()
                      ? sample.lines[firstRow].position
                      : sample.end;
  return head;
}

} // namespace weft::data::tables
