// A program's commands and flags as plain data, and what is written from them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace weft::share {

enum class Paths : std::uint8_t { None, Folders, Any };

/// What a shell can offer as a value.
struct Candidates {
  std::vector<std::string> words;
  Paths paths = Paths::None;
};

/// A flag, or an argument that has its place in line.
struct Option {
  /// With their dashes. An argument has none.
  std::vector<std::string> names;
  /// As in "FILE|DIR". It is empty for a flag that takes none.
  std::string value;
  std::string help, group;
  Candidates candidates;
  bool repeats = false;
};

/// A program, or a command of one.
struct Command {
  std::string name, summary, usage, footer;
  std::vector<Option> arguments, flags;
  std::vector<Command> commands;
};

/// All that help shows.
Command describe(const CLI::App &app);

std::string manPage(const Command &program, const std::string &seeAlso);
std::string bashCompletion(const Command &program);
std::string fishCompletion(const Command &program);
std::string zshCompletion(const Command &program);

/// `text`, with each `from` turned into `to`.
std::string replaced(std::string text, const std::string &from,
                     const std::string &to);

} // namespace weft::share
