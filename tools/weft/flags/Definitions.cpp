#include "tools/weft/flags/Definitions.h"

#include "runtime/Advice.h"
#include "tools/common/RunFlags.h"
#include "tools/weft/bench/Workloads.h"
#include "tools/weft/flags/Shared.h"

namespace weft::cli {

void defineNew(CLI::App &app, NewOptions &options) {
  app.description("Write a model as Keras JSON, to edit and train");
  app.footer("Example:\n"
             "  weft new cnn --input 32x32x3 --classes 100 -o model.json");
  addOption(
      app, "KIND", "The kind of network",
      oneOf(options.architecture, {{"mlp", Architecture::Mlp},
                                   {"cnn", Architecture::Cnn},
                                   {"mobilenet_v2", Architecture::MobileNetV2},
                                   {"text", Architecture::Text}}))
      ->required();
  addOption(app, "--input", "SHAPE",
            "One example's shape (28x28x1; 256 tokens for text)",
            [&options](const std::string &value) {
              options.input = parseShape(value, 1);
            });
  addOption(app, "--classes", "N", "How many classes there are (10)",
            count(options.classes, 2));
  addOption(app, "-o", "FILE", "Where to write it (standard output)",
            text(options.output));
}

void defineCompile(CLI::App &app, CompileOptions &options) {
  app.description("Compile or export a model, or print a compiler stage");
  app.footer("Examples:\n"
             "  weft compile model.keras --batch 1 -o model.weft\n"
             "  weft compile model.keras -o model.onnx\n"
             "  weft compile model.onnx --target cpu:x86-64-v3 -o model.so\n"
             "  weft compile model.json --train --emit dot | dot -Tsvg > "
             "step.svg");
  addStepOptions(app, options.step);
  addTargetOption(app, options.target);
  addOption(app, "--emit",
            "Write a stage as text: llvm and asm are a CPU's,\n"
            "and cuda and ptx a GPU's",
            oneOf(options.stage, {{"graph", Stage::Graph},
                                  {"optimized", Stage::Optimized},
                                  {"plan", Stage::Plan},
                                  {"kernels", Stage::Kernels},
                                  {"llvm", Stage::Llvm},
                                  {"asm", Stage::Assembly},
                                  {"cuda", Stage::Cuda},
                                  {"ptx", Stage::Ptx},
                                  {"dot", Stage::Dot}}));
  addOption(app, "-o", "FILE",
            "A .weft, or a file that `train --save` writes (for\n"
            "--emit, standard output)",
            text(options.output));
  addModelOptions(app, options.model, "A model of any kind but a .weft");
}

void defineRun(CLI::App &app, RunOptions &options) {
  app.description("Run a model on arrays");
  app.footer("Example:\n"
             "  weft run model.keras --input images.npy -o scores.npz");
  addRunFiles(app, options.inputs, options.output);
  addModelOptions(app, options.model, "A model of any kind");
  addOption(app, "--cluster", "FILE",
            "Run an imported graph on the devices that it names",
            text(options.clusterFile))
      ->group(kClusterGroup);
  addClusterFlags(app, options.cluster);
}

void defineEval(CLI::App &app, EvalOptions &options) {
  app.description("Measure a model's loss and metrics on labelled data");
  app.footer("Example:\n"
             "  weft eval model.json --weights weights.npz \\\n"
             "      --data fashion_mnist:test --scale 1/255");
  addSourceOptions(app, options.source);
  addScoringOptions(app, options.scoring);
  addModelOptions(app, options.model, kInferenceModel);
  addTeamOptions(app, options.team);
}

void definePredict(CLI::App &app, PredictOptions &options) {
  app.description("Write a model's outputs for each example of some data");
  app.footer(
      "Under a launcher, OUT is a folder with a part for each worker.\n\n"
      "Example:\n"
      "  weft predict model.weftmodel --data fashion_mnist:test \\\n"
      "      --output class --with-labels -o classes.csv");
  addSourceOptions(app, options.source);
  Choice what = oneOf(options.prediction, {{"scores", Prediction::Scores},
                                           {"class", Prediction::Class}});
  addOption(app, "--output", what.words,
            "All scores, or the class with the highest (scores)",
            [what](const std::string &value) {
              withAdvice("the file to write goes after -o",
                         [&] { what.store(value); });
            });
  app.add_flag("--with-labels", options.withLabels,
               "Add the data's labels after the predictions");
  addOption(app, "-o", "OUT", "An .npz, .npy or else CSV (standard output)",
            text(options.output));
  addModelOptions(app, options.model, kInferenceModel);
  addTeamOptions(app, options.team);
}

void defineInspect(CLI::App &app, InspectOptions &options) {
  app.description("Show a model's layers and costs, or a checkpoint");
  app.footer("The code in a .weft is never loaded.\n\n"
             "Example:\n"
             "  weft inspect model.keras --train --batch 64");
  addStepOptions(app, options.step);
  addTargetOption(app, options.target);
  addModelOptions(app, options.model,
                  "A model of any kind, a checkpoint or a folder of them");
}

void defineBench(CLI::App &app, BenchOptions &options) {
  app.description("Time a step of a model or of a standard workload");
  app.footer(
      fmt::format("Workloads:\n  {}\n\n"
                  "Examples:\n"
                  "  weft bench mnist_cnn --threads 2\n"
                  "  weft bench model.keras --mode infer --batch 8 --json",
                  fmt::join(workloadNames(), ", ")));
  addOption(app, "--mode", "Which step to time (train, if the model can)",
            oneOf(options.mode, {{"train", nn::Mode::Training},
                                 {"infer", nn::Mode::Inference}}));
  addOption(app, "--batch", "B",
            "Examples in a step (the workload's or 32; 1 for infer)",
            count(options.batch));
  addShapeOption(app, options.shapes);
  addOption(app, "--seconds", "S", "How long to time steps for (3)",
            parsed(options.seconds, parseNonNegative));
  CLI::Option *from =
      addOption(app, "--from", "IN.npz",
                "Take one step from these x, y, w0, w1...", text(options.from));
  CLI::Option *output = addOption(
      app, "-o", "OUT.npz", "Where to write that step's result and weights",
      text(options.output));
  from->needs(output);
  output->needs(from);
  addModelOptions(app, options.model, "A workload, or a model of any kind");
  addTeamOptions(app, options.team);
  addAllReduceOptions(app, options.team.savings);
}

static void setWorkers(LaunchOptions &options, std::string_view range) {
  std::size_t colon = range.find(':');
  options.minWorkers = options.maxWorkers = static_cast<int>(
      parseInteger(range.substr(0, colon), 1, LaunchOptions::kMostTasks));
  if (colon != std::string_view::npos)
    options.maxWorkers = static_cast<int>(
        parseInteger(range.substr(colon + 1), options.minWorkers,
                     LaunchOptions::kMostTasks));
}

void defineLaunch(CLI::App &app, LaunchOptions &options) {
  app.description("Run `weft ARGS...` as several workers on this machine");
  app.footer(
      "Examples:\n"
      "  weft launch -n 2 -- train model.json --data fashion_mnist:train\n"
      "  weft launch -n 2 -- bench mnist_cnn --collectives mpi\n"
      "  weft launch -n 2 --ps 1 --exec -- ./my_program");
  addOption(app, "-n", "N|MIN:MAX",
            "How many workers. With a range, the job goes on\n"
            "without those that it loses, and SIGUSR1 adds one",
            std::bind_front(setWorkers, std::ref(options)))
      ->required();
  addOption(app, "--ps", "P", "How many parameter servers to start too (0)",
            count(options.parameterServers, 0, LaunchOptions::kMostTasks));
  app.add_flag("--evaluator", options.hasEvaluator, "Start an evaluator too");
  addOption(app, "--max-restarts", "R",
            "How often to start again after a failure (MAX - MIN)",
            count(options.maxRestarts, 0, INT_MAX));
  app.add_flag("--exec", options.exec,
               "ARGS are another program and its arguments");
  // With "--" before them, they are gone before CLI11 parses the rest.
  addOption(app, "ARGS", "-- ARGS...", "A command of weft's, with its flags",
            [](const std::string &) { throw UsageError(kNothingToLaunch); });
}

void defineWorker(CLI::App &app, WorkerOptions &options) {
  app.description("Serve one task's devices and variables to a cluster");
  app.footer("Example:\n"
             "  weft worker --cluster cluster.json --job worker --task 1");
  CLI::Option *file =
      addOption(app, "--cluster", "FILE",
                "JSON that lists each job's addresses (TF_CONFIG)",
                text(options.clusterFile));
  CLI::Option *job =
      addOption(app, "--job", "J", "This task's job, as in worker or ps",
                text(options.job));
  CLI::Option *task = addOption(app, "--task", "N", "Its number in that job",
                                count(options.task, 0, INT_MAX));
  file->needs(job, task);
  job->needs(file);
  task->needs(file);
  addOption(app, "--device", "cpu|gpu|gpu:N",
            "Where ops that name none run (cpu)", text(options.session.device));
  addSessionOptions(app, options.session);
  addClusterFlags(app, options.cluster);
}

void defineDevices(CLI::App &app, bool &json) {
  app.description("List the devices that Weft can use");
  addJsonFlag(app, json);
}

void defineOps(CLI::App &app, bool &json) {
  app.description("List the ops and layers that Weft can import");
  addJsonFlag(app, json);
}

} // namespace weft::cli
