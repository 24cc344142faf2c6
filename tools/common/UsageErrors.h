// CLI11's errors, in words that say where, what and what next.
#pragma once

#include <CLI/CLI.hpp>

namespace weft::cli {

/// `program` has just thrown `error`, and holds what it has parsed.
std::string explain(const CLI::ParseError &error, const CLI::App &program);

/// CLI11 would only call the word, and all that follow it, unexpected.
void requireCommand(const CLI::App &program, const std::string &word);

} // namespace weft::cli
