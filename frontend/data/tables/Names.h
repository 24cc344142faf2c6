// The names of columns and classes, which people spell in several ways.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::data::tables {

/// With accents joined to their letters. Nothing, if it is not UTF-8.
std::optional<std::string> composed(std::string_view name);

/// The same for names that differ only in letter case, or in how their
/// characters are encoded.
std::string folded(std::string_view name);

/// In quotes and cut short, for a message.
std::string shown(std::string_view cell);
/// What a message says in its place, if there is nothing to show.
inline constexpr std::string_view kEmptyCell =
    "the cell is empty; fill it in, or leave out such rows with "
    "--skip-bad-examples";

} // namespace weft::data::tables
