// The commands of `weft`, and their options. docs/cli.md describes them.
#pragma once

#include "codegen/Compiler.h"
#include "weft/ClusterOptions.h"
#include "weft/board/Callback.h"
#include "weft/checkpoint/Callbacks.h"
#include "weft/data/Open.h"
#include "weft/distribute/Strategy.h"
#include "weft/nn/Training.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace weft::cli {

inline constexpr std::int64_t kDefaultBatch = 32;

/// What every command that takes a MODEL has.
struct ModelOptions {
  std::filesystem::path path;
  std::optional<std::filesystem::path> weights;
  /// Of a saved model. By default "predict" or "serving_default", or its only
  /// one.
  std::optional<std::string> signature;
  /// Which graph of a TensorFlow SavedModel.
  std::vector<std::string> tags;
  /// Any values of an imported graph. `run` also takes any model's outputs.
  std::vector<std::string> fetches;
  /// What layers compute in, if not what the model says.
  std::optional<DType> precision;
  std::optional<std::filesystem::path> profile;
  SessionOptions session;
  /// Without --device, a compiled program goes where it was compiled for.
  bool namesDevice = false;
  bool json = false;
};

/// What every command that takes a SOURCE has.
struct SourceOptions {
  std::string data;
  std::int64_t batch = kDefaultBatch;
  /// By default those that a saved model keeps, or else 1 and 0.
  std::optional<double> scale, offset;
  /// By default the model's input tells.
  std::optional<data::Layout> layout;
  std::optional<std::filesystem::path> vocabulary;
  bool skipBadExamples = false;
  /// The flags that `data::open` takes as they are.
  data::OpenOptions reading;
};

/// Flags that replace a model's compile settings. Each is a Keras name with
/// arguments, and may begin with "OUTPUT:".
struct ScoringOptions {
  std::vector<std::string> losses, metrics;
};

/// Which step of a model to compile, and for what sizes.
struct StepOptions {
  struct NamedShape {
    std::string name;
    Shape shape;
  };
  bool train = false;
  std::optional<std::int64_t> batch;
  std::vector<NamedShape> shapes;
  /// In place of the command's own. With `kUnknown`, all sizes may stay open.
  std::optional<std::int64_t> defaultBatch;
};

/// Who may connect, and over what.
struct ClusterFlags {
  distribute::ClusterOptions options;
  std::optional<std::filesystem::path> tokenFile;
};

enum class StrategyKind : std::uint8_t { Mirrored, AllReduce, ParameterServer };

struct RecoveryOptions {
  /// Without it, the loss of a peer is an error.
  std::optional<int> maxRestarts;
  /// Without it, the job needs all its workers.
  std::optional<int> minWorkers;
};

/// What every command that several workers can share has.
struct TeamOptions {
  /// By default it follows from the cluster.
  std::optional<StrategyKind> strategy;
  distribute::AllReduceOptions savings;
  RecoveryOptions recovery;
  ClusterFlags cluster;
};

enum class Architecture : std::uint8_t { Mlp, Cnn, MobileNetV2, Text };

struct NewOptions {
  std::optional<Architecture> architecture;
  /// The default depends on the architecture.
  std::optional<Shape> input;
  std::int64_t classes = 10;
  std::optional<std::filesystem::path> output;
};
void newCommand(const NewOptions &options);

struct CompileOptions {
  ModelOptions model;
  StepOptions step;
  std::optional<std::string> target;
  std::optional<Stage> stage;
  std::optional<std::filesystem::path> output;
};
void compileCommand(const CompileOptions &options);

struct RunOptions {
  ModelOptions model;
  std::vector<std::string> inputs;
  std::filesystem::path output;
  /// Where an imported graph runs, on the devices that it names.
  std::optional<std::filesystem::path> clusterFile;
  ClusterFlags cluster;
};
void runCommand(const RunOptions &options);

/// What to do when a score has not improved for some epochs.
struct PatienceOptions {
  /// By default "val_loss", or "loss" without validation data.
  std::optional<std::string> monitor;
  std::optional<std::int64_t> earlyStopping, plateau;
  bool restoreBest = false;
  double plateauFactor = nn::PlateauOptions().factor;
};

struct TrainOptions {
  ModelOptions model;
  TeamOptions team;
  SourceOptions source;
  std::optional<std::string> validation, validationLabels;
  /// That of a vocabulary to build from the data.
  std::optional<std::int64_t> vocabularySize;
  nn::FitOptions fit;
  ScoringOptions scoring;
  std::optional<nn::Optimizer> optimizer;
  std::optional<double> learningRate;
  double warmUpEpochs = 0;
  PatienceOptions patience;
  std::optional<std::filesystem::path> checkpointDir, logDir, csvLog;
  checkpoint::PeriodicOptions checkpoints;
  board::LogOptions log;
  std::optional<std::filesystem::path> save, saveWeights, saveVocabulary;
  std::optional<std::filesystem::path> exportDir;
};
void trainCommand(const TrainOptions &options);

struct EvalOptions {
  ModelOptions model;
  TeamOptions team;
  SourceOptions source;
  ScoringOptions scoring;
};
void evalCommand(const EvalOptions &options);

enum class Prediction : std::uint8_t { Scores, Class };

struct PredictOptions {
  ModelOptions model;
  TeamOptions team;
  SourceOptions source;
  Prediction prediction = Prediction::Scores;
  bool withLabels = false;
  std::optional<std::filesystem::path> output;
};
void predictCommand(const PredictOptions &options);

struct InspectOptions {
  ModelOptions model;
  StepOptions step;
  std::optional<std::string> target;
};
void inspectCommand(const InspectOptions &options);

struct BenchOptions {
  /// Its path may be the name of a workload.
  ModelOptions model;
  TeamOptions team;
  std::optional<nn::Mode> mode;
  std::optional<std::int64_t> batch;
  std::vector<StepOptions::NamedShape> shapes;
  double seconds = 3;
  std::optional<std::filesystem::path> from, output;
};
void benchCommand(const BenchOptions &options);

struct LaunchOptions {
  static constexpr int kMostTasks = 256;
  int minWorkers = 1, maxWorkers = 1, parameterServers = 0;
  bool hasEvaluator = false;
  /// By default, one for each worker that the job can do without.
  std::optional<int> maxRestarts;
  /// Whether `arguments` begin with a program, and not a command of Weft's.
  bool exec = false;
  std::vector<std::string> arguments;
};
/// Tells the workers of a job that has shrunk how many it had.
inline constexpr const char *kMaxWorkersVariable = "WEFT_MAX_WORKERS";
[[noreturn]] void launchCommand(const LaunchOptions &options);
/// What `launch` has mpirun start, to watch over one rank. It is not for users.
inline constexpr std::string_view kRankCommand = "launch-rank";
[[noreturn]] void rankCommand();

struct WorkerOptions {
  /// Without it, TF_CONFIG gives the cluster and the task.
  std::optional<std::filesystem::path> clusterFile;
  std::string job;
  int task = 0;
  SessionOptions session;
  ClusterFlags cluster;
};
void workerCommand(const WorkerOptions &options);

enum class DataAction : std::uint8_t { List, Prepare, Info };

struct DataOptions {
  DataAction action = DataAction::List;
  /// Perhaps with a split after a colon.
  std::string name;
  std::filesystem::path dataDir;
  bool json = false;
};
void dataCommand(const DataOptions &options);

void devicesCommand(bool json);
void opsCommand(bool json);

} // namespace weft::cli
