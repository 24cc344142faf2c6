// What the first rows of a file tell: its separator, header and columns.
#pragma once

#include "frontend/data/tables/Rows.h"

#include <functional>

namespace weft::data::tables {

enum class CellKind : std::uint8_t { Missing, Text, Number, ImagePath };

CellKind kindOf(std::string_view cell);

struct Head {
  std::string path;
  char separator = ',';
  /// One for each column, or none if there is no header.
  std::vector<std::string> names;
  /// What each column mostly holds.
  std::vector<CellKind> kinds;
  /// Below any title and header.
  Position firstRow;

  std::size_t width() const { return kinds.size(); }
  bool hasHeader() const { return !names.empty(); }
};

/// Whether a cell is the name of a column that the table is expected to have.
using IsName = std::function<bool(std::string_view)>;

/// Nothing, if the file is blank. Throws if it can be read in two ways.
std::optional<Head> readHead(const RandomAccessFile &file,
                             const IsName &isName);

} // namespace weft::data::tables
