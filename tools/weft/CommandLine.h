// From the arguments to a call of one command.
#pragma once

#include <functional>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace weft::cli {

struct Invocation {
  /// The words after the "--" of `weft launch`, which CLI11 never sees.
  std::vector<char *> launched;
  /// Parsing makes it a call of the command that the arguments name.
  std::function<void()> action;
};

/// Gives `program` the commands of `weft`, and their flags.
void defineWeft(CLI::App &program, Invocation &invocation);

/// Runs the command that the arguments ask for.
void dispatch(int argc, char **argv);

} // namespace weft::cli
