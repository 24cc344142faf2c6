// How commands print their results.
#pragma once

#include "weft/Program.h"
#include "weft/nn/Training.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace weft::cli {

using Json = nlohmann::ordered_json;

/// Prints one line at once. A NaN or an infinity becomes null.
void printJson(const Json &object);

std::vector<Port> portsOf(const std::vector<NamedArray> &arrays);

/// An unknown size becomes null.
Json toJson(const ArrayType &type);
Json toJson(const std::vector<Port> &ports);
Json toJson(const std::vector<nn::Score> &scores);

/// As in "loss 0.3127  accuracy 0.8891".
std::string formatScores(const std::vector<nn::Score> &scores);
/// As in "347,146".
std::string formatCount(std::int64_t count);
/// As in "1.3 MiB".
std::string formatBytes(std::int64_t bytes);

using Row = std::vector<std::string>;
/// Prints aligned columns. Those from `firstNumber` on are set to the right.
void printTable(const std::vector<Row> &rows,
                std::size_t firstNumber = SIZE_MAX);

/// Writes to `path`, or else to standard output.
void writeText(const std::optional<std::filesystem::path> &path,
               const std::string &text);

} // namespace weft::cli
