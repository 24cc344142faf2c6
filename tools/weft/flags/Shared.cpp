#include "tools/weft/flags/Shared.h"

#include "runtime/Advice.h"
#include "runtime/Device.h"
#include "tools/weft/Scoring.h"

namespace weft::cli {

void addJsonFlag(CLI::App &app, bool &json) {
  app.add_flag("--json", json, "Print results as JSON, one object a line");
}

static void addPrecisionOption(CLI::App &app, bool &allowTf32,
                               std::optional<DType> *precision) {
  if (!precision) {
    addOption(app, "--precision", "tf32 gives faster products on a GPU (f32)",
              oneOf(allowTf32, {{"f32", false}, {"tf32", true}}));
    return;
  }
  Choice type = oneOf(*precision, {{"f32", DType::F32},
                                   {"tf32", DType::F32},
                                   {"bf16", DType::BF16},
                                   {"f16", DType::F16}});
  addOption(app, "--precision", type.words,
            "With bf16 or f16, weights stay f32 (the model's)",
            [type, &allowTf32](const std::string &value) {
              type.store(value);
              allowTf32 = value == "tf32";
            });
}

void addSessionOptions(CLI::App &app, SessionOptions &options,
                       std::optional<DType> *precision) {
  addOption(app, "--threads", "N",
            "Threads to use; results never depend on it (all cores)",
            count(options.threads, 1, Device::kMaxThreads));
  addOption(app, "--memory-limit", "SIZE",
            "The most for a GPU or a server to hold, as in 2G (all)",
            parsed(options.memoryLimit, parseSize));
  addPrecisionOption(app, options.allowTf32, precision);
  app.add_flag("--tune", options.tune,
               "Choose a GPU's algorithms by timing them");
}

void addModelOptions(CLI::App &app, ModelOptions &options,
                     const std::string &accepted) {
  addOption(app, "MODEL", "", accepted, text(options.path))->required();
  addOption(app, "--weights", "FILE|DIR",
            "An .npz, .h5, .keras, checkpoint or folder of them",
            text(options.weights));
  addOption(app, "--signature", "NAME",
            "Which of a saved model's (predict, serving_default)",
            text(options.signature));
  addOption(app, "--tags", "TAG,TAG", "Which graph of a SavedModel (serve)",
            appended(options.tags))
      ->delimiter(',')
      ->take_all();
  addOption(app, "--fetch", "NAME",
            "An output, or an imported graph's node; may repeat",
            appended(options.fetches))
      ->take_all();
  addOption(app, "--device", "cpu|gpu|gpu:N|interpreter",
            "Where to run (cpu, or a .weft's kind)",
            [&options](const std::string &value) {
              text(options.session.device)(value);
              options.namesDevice = true;
            });
  addSessionOptions(app, options.session, &options.precision);
  addOption(app, "--profile", "TRACE",
            "Write a trace for Perfetto, and list kernels' times",
            text(options.profile));
  app.add_flag("--check-numerics", options.session.checkNumerics,
               "Fail at the first op that gives a NaN or infinity");
  app.add_flag_callback(
      "--no-winograd", [&] { options.session.allowWinograd = false; },
      "Do a CPU's convolutions as direct sums");
  addJsonFlag(app, options.json);
}

static void addReadingOptions(CLI::App &app, SourceOptions &options) {
  using enum data::Format;
  data::OpenOptions &reading = options.reading;
  addOption(app, "--feature", "NAME",
            "A field or column; may repeat (image, or all others)",
            appended(reading.features))
      ->take_all();
  addOption(app, "--label", "NAME",
            "A field, column or column's number; may repeat (label)",
            appended(reading.labels))
      ->take_all();
  addOption(app, "--labels", "SOURCE", "Labels that are apart from the data",
            text(reading.labelSource));
  addOption(app, "--format",
            "How to read the files (by their names or first bytes)",
            oneOf(reading.format, {{"npz", Npz},
                                   {"images", Images},
                                   {"tfrecord", TfRecord},
                                   {"csv", Csv},
                                   {"tsv", Csv},
                                   {"text", Text},
                                   {"tfds", Tfds}}));
  addOption(app, "--layout",
            "How the model takes images (by its input's shape)",
            oneOf(options.layout, {{"nhwc", data::Layout::Nhwc},
                                   {"nchw", data::Layout::Nchw}}));
  addOption(app, "--vocabulary", "FILE",
            "A .subwords file, to encode text with (as saved)",
            text(options.vocabulary));
  addOption(app, "--max-length", "N",
            "Cut sequences to this (the model's length, if any)",
            count(reading.maxLength));
  app.add_flag("--skip-bad-examples", options.skipBadExamples,
               "Leave out and count those that cannot be read");
  addOption(app, "--data-dir", "DIR",
            "Where named data sets are kept (WEFT_DATA_DIR)",
            text(reading.dataDir));
}

void addSourceOptions(CLI::App &app, SourceOptions &options) {
  addOption(app, "--data", "SOURCE",
            "A file, folder, pattern or URL, or a named data set;\n"
            "perhaps a slice, as in fashion_mnist:train[:90%]",
            text(options.data))
      ->required();
  addOption(app, "--batch", "B", "Examples in a step (32)",
            count(options.batch));
  addOption(app, "--scale", "K",
            "A factor for examples, as in 1/255 (1, or as saved)",
            parsed(options.scale, parseNumber));
  addOption(app, "--offset", "K", "Then add this (0, or as saved)",
            parsed(options.offset, parseNumber));
  addReadingOptions(app, options);
}

void addClusterFlags(CLI::App &app, ClusterFlags &flags) {
  auto addFile = [&](const char *name, const char *help, auto &path) {
    return addOption(app, name, "FILE", help, text(path))->group(kClusterGroup);
  };
  distribute::ClusterOptions &options = flags.options;
  addFile("--token-file", "Holds a secret that all share (WEFT_TOKEN)",
          flags.tokenFile);
  CLI::Option *certificate =
      addFile("--tls-cert", "This process's certificate, for mutual TLS",
              options.tlsCertificate);
  CLI::Option *key = addFile("--tls-key", "Its private key", options.tlsKey);
  CLI::Option *authority =
      addFile("--tls-ca", "The authority that has signed every certificate",
              options.tlsAuthority);
  certificate->needs(key, authority);
  key->needs(certificate);
  authority->needs(certificate);
  app.add_flag("--insecure", options.insecure,
               "Let anyone connect, even beyond loopback")
      ->group(kClusterGroup);
}

void addTeamOptions(CLI::App &app, TeamOptions &options, bool trains) {
  std::vector<std::pair<std::string, StrategyKind>> strategies = {
      {"mirrored", StrategyKind::Mirrored},
      {"allreduce", StrategyKind::AllReduce}};
  if (trains)
    strategies.emplace_back("ps", StrategyKind::ParameterServer);
  addOption(app, "--strategy",
            "How steps are shared (what fits the cluster);\n"
            "mirrored takes a list, as in --device gpu:0,gpu:1",
            oneOf(options.strategy, strategies))
      ->group(kClusterGroup);
  using enum distribute::Collectives;
  addOption(app, "--collectives",
            "The library for all-reduce (the first that applies)",
            oneOf(options.cluster.options.collectives,
                  {{"nccl", Nccl}, {"mpi", Mpi}, {"gloo", Gloo}}))
      ->group(kClusterGroup);
  addClusterFlags(app, options.cluster);
}

void addAllReduceOptions(CLI::App &app, distribute::AllReduceOptions &options) {
  addOption(app, "--gradient-precision",
            "With bf16, workers send half the bytes (f32)",
            oneOf(options.gradientPrecision,
                  {{"f32", DType::F32}, {"bf16", DType::BF16}}))
      ->group(kClusterGroup);
  app.add_flag("--shard-optimizer", options.shardOptimizer,
               "Each worker holds only a part of its state")
      ->group(kClusterGroup);
}

void addScoringOptions(CLI::App &app, ScoringOptions &options) {
  auto checkedBy = [](auto parse) {
    return [parse](const std::string &value) {
      bool isList = value.find(',') < value.find('(');
      withAdvice(isList ? "for several, give the flag again" : "",
                 [&] { parse(splitOutput(value).setting); });
      return value;
    };
  };
  addOption(app, "--loss", "[OUTPUT:]L",
            "A Keras loss, as in mse; may repeat (the model's)",
            appended(options.losses, checkedBy(keras::parseLoss)))
      ->take_all();
  addOption(app, "--metric", "[OUTPUT:]M",
            "A metric to report; may repeat (the model's)",
            appended(options.metrics, checkedBy(keras::parseMetric)))
      ->take_all();
}

static StepOptions::NamedShape parseNamedShape(const std::string &text) {
  std::size_t equals = text.rfind('=');
  if (equals == std::string::npos)
    fail(ErrorCode::InvalidArgument,
         "\"{0}\" needs an input's name, as in x={0}", text);
  return {text.substr(0, equals), parseShape(text.substr(equals + 1), 0)};
}

void addShapeOption(CLI::App &app,
                    std::vector<StepOptions::NamedShape> &shapes) {
  addOption(app, "--shape", "NAME=SHAPE",
            "An input's shape, as in x=32x28x28x1; may repeat",
            appended(shapes, parseNamedShape))
      ->take_all();
}

void addStepOptions(CLI::App &app, StepOptions &options) {
  app.add_flag("--train", options.train,
               "Take the training step, not the forward pass");
  addOption(app, "--batch", "B", "Examples in a step (32)",
            count(options.batch));
  addShapeOption(app, options.shapes);
}

void addTargetOption(CLI::App &app, std::optional<std::string> &target) {
  addOption(app, "--target", "TARGET",
            "As in cpu:x86-64-v3 or cuda:sm_90 (that of --device)",
            text(target));
}

} // namespace weft::cli
