// What the command lines of `weft` and `weft-run` have in common.
#pragma once

#include "tools/common/Main.h"
#include "tools/common/MissingFiles.h"

#include <CLI/CLI.hpp>

namespace weft::cli {

/// Names `program`, and gives it --help and --version. Call it before adding
/// commands, which take over its way of showing help.
void defineProgram(CLI::App &program, const std::string &name,
                   const std::string &description);

/// Those that help shows.
std::vector<const CLI::App *> visibleCommands(const CLI::App &program);
/// As in "weft train".
std::string fullName(const CLI::App &command);
/// As in "--data SOURCE", "--json" or "MODEL".
std::string synopsisOf(const CLI::Option &option);
/// As in "weft train MODEL --data SOURCE [OPTIONS]".
std::string usageOf(const CLI::App &command);

/// Returns false if it has printed the help or the version, and nothing is left
/// to do. Throws `UsageError`.
bool parseCommandLine(CLI::App &program, int argc, char **argv);

/// The command that parsing has met, or else `program` itself.
const CLI::App &chosenCommand(const CLI::App &program);
/// The values that it was given.
std::vector<Argument> argumentsOf(const CLI::App &program);

} // namespace weft::cli
