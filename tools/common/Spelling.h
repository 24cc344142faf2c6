// Guessing which name a user meant.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::cli {

/// The one of `names` that `word` misspells, shortens or extends, if any. Case
/// and leading dashes do not count, and initials do: "lr" is "learning-rate".
std::optional<std::string> closest(std::string_view word,
                                   const std::vector<std::string> &names);

} // namespace weft::cli
