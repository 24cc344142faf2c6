// weft-run: runs a compiled model on the runtime alone.
#include "runtime/Files.h"
#include "runtime/LoadedProgram.h"
#include "tools/common/Ports.h"
#include "tools/weft-run/Flags.h"
#include "weft/Npy.h"

using namespace weft;

static void run(const cli::RunnerOptions &options) {
  checkWritable(options.output);
  LoadedProgram program(options.model, options.device);
  const ProgramInfo &info = program.info();
  std::vector<std::size_t> wanted = findFetches(options.fetches, info.outputs);
  std::vector<Array> results = runOnFiles(
      options.inputs, info.inputs,
      [&](const std::vector<Array> &inputs) { return program.run(inputs); });
  saveNpz(options.output, selectResults(results, info.outputs, wanted));
}

int main(int argc, char **argv) {
  return runMain("weft-run", [&] {
    CLI::App app;
    cli::RunnerOptions options;
    cli::defineRunner(app, options);
    if (cli::parseCommandLine(app, argc, argv))
      cli::explainMissingFiles(cli::argumentsOf(app), [&] { run(options); });
  });
}
