#include "tools/weft/CommandLine.h"

#include "tools/common/CommandLine.h"
#include "tools/common/UsageErrors.h"
#include "tools/weft/flags/Definitions.h"

namespace weft::cli {
namespace {

using Action = std::function<void()>;

constexpr const char *kFooter =
    R"(`weft COMMAND --help` lists a command's options, with defaults in brackets.

Example:
  weft new cnn -o cnn.json
  weft train cnn.json --data fashion_mnist:train --scale 1/255 \
      --save cnn.weftmodel
  weft eval cnn.weftmodel --data fashion_mnist:test

Environment:
  WEFT_CACHE_DIR    Where compiled steps are kept (~/.cache/weft)
  WEFT_CACHE_SIZE   The most to keep there; 0 for none (256M)
  WEFT_CORES        The most cores to use without --threads
  WEFT_DATA_DIR     Where named data sets are kept
  WEFT_DUMP         A folder for each stage of the compiler
  TF_CONFIG         A cluster's addresses, and this task
  WEFT_TOKEN        A secret that a cluster's processes share
  WEFT_TIMEOUT      Seconds to wait for a peer (60)

Exit status:
  0 for success, 2 for bad usage and 1 for any other error)";

/// If the arguments name this command, `chosen` becomes a call of `command`.
template <typename Options, typename Command>
CLI::App *addCommand(CLI::App &program, const std::string &name,
                     void (*define)(CLI::App &, Options &), Command command,
                     Action &chosen) {
  auto options = std::make_shared<Options>();
  CLI::App &app = *program.add_subcommand(name)->group("Commands");
  define(app, *options);
  return app.callback([options, command, &chosen] {
    chosen = [options, command] { command(*options); };
  });
}

/// Takes ARGS off the end of `weft launch`.
std::vector<char *> takeLaunched(std::vector<char *> &words) {
  auto separator = std::ranges::find(words, std::string_view("--"));
  if (separator == words.end())
    return {};
  std::vector<char *> launched(separator + 1, words.end());
  words.erase(separator, words.end());
  return launched;
}

/// Gives nothing if it has printed the help or the version.
Action parse(std::vector<char *> words) {
  std::string_view command = words.size() > 1 ? words[1] : "-";
  Invocation invocation;
  if (command == "launch")
    invocation.launched = takeLaunched(words);
  CLI::App program;
  defineWeft(program, invocation);

  if (!command.starts_with('-'))
    requireCommand(program, words[1]);
  if (!parseCommandLine(program, static_cast<int>(words.size()), words.data()))
    return nullptr;
  if (!invocation.action)
    throw UsageError("a command is needed, as in `weft new cnn -o model.json`");
  return std::bind_front(explainMissingFiles, argumentsOf(program),
                         invocation.action);
}

void launch(std::vector<char *> launched, LaunchOptions options) {
  if (launched.empty())
    throw UsageError(kNothingToLaunch);
  options.arguments.assign(launched.begin(), launched.end());
  if (options.exec)
    launchCommand(options);
  if (std::filesystem::path(launched.front()).filename() == "weft")
    throw UsageError("launch runs `weft` itself; after --, leave out \"weft\"");
  // Bad usage is reported once, and not by every worker.
  launched.insert(launched.begin(), program_invocation_name);
  if (parse(launched))
    launchCommand(options);
}

} // namespace

void defineWeft(CLI::App &program, Invocation &invocation) {
  defineProgram(program, "weft", "Compile, train and run neural networks");
  program.require_subcommand(0, 1);
  auto add = [&](const char *name, auto define, auto command) {
    return addCommand(program, name, define, command, invocation.action);
  };
  add("new", defineNew, newCommand);
  add("train", defineTrain, trainCommand);
  add("eval", defineEval, evalCommand);
  add("predict", definePredict, predictCommand);
  add("run", defineRun, runCommand);
  add("compile", defineCompile, compileCommand);
  add("inspect", defineInspect, inspectCommand);
  add("bench", defineBench, benchCommand);
  add("launch", defineLaunch, std::bind_front(launch, invocation.launched));
  add("worker", defineWorker, workerCommand);
  add("data", defineData, dataCommand);
  add("devices", defineDevices, devicesCommand);
  // It writes a page of Weft's manual, so it is hidden, and is not promised.
  add("ops", defineOps, opsCommand)->group("");
  // Set last, or commands would inherit it.
  program.footer(kFooter);
}

void dispatch(int argc, char **argv) {
  if (argc == 2 && argv[1] == kRankCommand)
    rankCommand();
  if (Action action = parse({argv, argv + argc}))
    action();
}

} // namespace weft::cli
