// The help and flags of `weft-run`.
#pragma once

#include "runtime/Device.h"
#include "tools/common/RunFlags.h"

namespace weft::cli {

struct RunnerOptions {
  std::filesystem::path model, output;
  std::vector<std::string> inputs, fetches;
  DeviceOptions device{.device = ""};
};

inline void defineRunner(CLI::App &app, RunnerOptions &options) {
  defineProgram(app, "weft-run",
                "Run a compiled model on arrays, with no compiler");
  app.footer("A .weft is machine code: trust it as you would a shared "
             "library.\n\n"
             "Example:\n"
             "  weft compile model.keras --batch 1 -o model.weft\n"
             "  weft-run model.weft --input image.npy -o scores.npz");
  addOption(app, "MODEL", "", "A .weft, from `weft compile`",
            text(options.model))
      ->required();
  addRunFiles(app, options.inputs, options.output);
  addOption(app, "--fetch", "NAME", "An output to keep; may repeat (all)",
            appended(options.fetches))
      ->take_all();
  addOption(app, "--device", "cpu|gpu|gpu:N",
            "Where to run (the kind that it was compiled for)",
            text(options.device.device));
  addOption(app, "--threads", "N",
            "Threads to use; results never depend on it (all cores)",
            count(options.device.threads, 1, Device::kMaxThreads));
}

} // namespace weft::cli
