// Each command's help and flags, which fill in its options.
#pragma once

#include "tools/weft/Commands.h"

#include <CLI/CLI.hpp>

namespace weft::cli {

inline constexpr const char *kNothingToLaunch =
    "launch needs a command after --, as in `weft launch -n 2 -- train "
    "model.json ...`";

void defineNew(CLI::App &app, NewOptions &options);
void defineCompile(CLI::App &app, CompileOptions &options);
void defineRun(CLI::App &app, RunOptions &options);
void defineTrain(CLI::App &app, TrainOptions &options);
void defineEval(CLI::App &app, EvalOptions &options);
void definePredict(CLI::App &app, PredictOptions &options);
void defineInspect(CLI::App &app, InspectOptions &options);
void defineBench(CLI::App &app, BenchOptions &options);
void defineLaunch(CLI::App &app, LaunchOptions &options);
void defineWorker(CLI::App &app, WorkerOptions &options);
void defineData(CLI::App &app, DataOptions &options);
void defineDevices(CLI::App &app, bool &json);
void defineOps(CLI::App &app, bool &json);

} // namespace weft::cli
