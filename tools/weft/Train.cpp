#include "frontend/distribute/ShardedState.h"
#include "frontend/foreign/Import.h"
#include "runtime/Fail.h"
#include "runtime/Timeouts.h"
#include "tools/common/Main.h"
#include "tools/weft/Evaluator.h"
#include "tools/weft/Export.h"
#include "tools/weft/Heartbeat.h"
#include "tools/weft/Output.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Parts.h"
#include "tools/weft/Saving.h"
#include "tools/weft/Scoring.h"
#include "tools/weft/Sources.h"
#include "tools/weft/TrainCallbacks.h"
#include "tools/weft/Trainee.h"
#include "weft/Npy.h"

#include <fmt/ranges.h>

#include <cmath>

namespace fs = std::filesystem;

namespace weft::cli {

static nn::Optimizer chooseOptimizer(const TrainOptions &options,
                                     const keras::ModelFile &file) {
  std::optional<nn::Optimizer> optimizer =
      options.optimizer ? options.optimizer : file.optimizer();
  if (!optimizer)
    fail(ErrorCode::InvalidArgument,
         "{} names no optimizer; give one, as in --optimizer adam",
         options.model.path.string());
  if (options.learningRate)
    optimizer->setLearningRate(*options.learningRate);
  return *optimizer;
}

/// Workers that share each batch go from the rate to a multiple of it. Where
/// that would change nothing, the rate rises from near zero.
static nn::Schedule warmUp(const TrainOptions &options, std::int64_t examples,
                           const Team &team) {
  std::int64_t stepsInEpoch = options.fit.stepsPerEpoch.value_or(
      (examples - 1) / options.source.batch + 1);
  constexpr double kMostSteps = 1e18;
  double length = std::min(
      std::ceil(options.warmUpEpochs * static_cast<double>(stepsInEpoch)),
      kMostSteps);
  auto steps = static_cast<std::int64_t>(length);
  if (team.fullSize > 1 && !sharingOf(team.session).takesTurns)
    return nn::warmUpForWorkers(steps, team.fullSize);
  return nn::warmUp(steps, /*from=*/1 / (length + 1));
}

static void report(const TrainOptions &options,
                   const std::vector<nn::Progress> &history) {
  if (history.empty()) {
    fmt::print(stderr, "note: the checkpoint leaves no steps to take\n");
    return;
  }
  const nn::Progress &last = history.back();
  if (last.epoch < last.epochs)
    fmt::print(stderr, "note: stopped early, after epoch {}{}\n", last.epoch,
               options.patience.restoreBest
                   ? "; --save and --save-weights get the weights of the best "
                     "epoch, and checkpoints keep the last"
                   : "");
  if (!options.model.json)
    fmt::print("{}\n", formatScores(last.scores));
}

/// Finds what would otherwise show only after training, or never.
static void checkImported(const TrainOptions &options, const nn::Model &model) {
  std::vector<Tensor> inputs;
  for (const auto &[name, type] : model.inputs())
    inputs.push_back(placeholder(type, name, kNoLine));
  std::vector<nn::Features> outputs;
  try {
    outputs = model.call(inputs, nn::Mode::Inference, kNoLine);
  } catch (const Error &error) {
    if (options.exportDir ||
        (options.save && options.save->extension() != ".safetensors" &&
         options.save->extension() != ".npz"))
      fail(error.code(),
           "{} cannot leave this graph's sizes open, so save its weights "
           "alone: {}",
           options.exportDir ? "--export-dir" : "--save", error.what());
  }
  for (const std::string &flag : options.scoring.losses) {
    auto [output, loss] = splitOutput(flag);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      if (const std::string &name = model.outputs()[i].name;
          output.value_or(name) == name && !outputs[i].logits &&
          loss.find("crossentropy") != loss.npos &&
          loss.find("from_logits") == loss.npos)
        fmt::print(stderr,
                   "note: \"{}\" does not come from a softmax or a sigmoid; if "
                   "it holds logits, give the loss (from_logits=true)\n",
                   name);
  }
}

/// Which weights train is partly a guess, so users get to check it.
static void noteWeights(const foreign::Import &import) {
  std::int64_t weights = 0, numbers = 0;
  for (std::size_t i = 0; i < import.variables.size(); ++i)
    if (import.isTrainable[i]) {
      ++weights;
      numbers += import.variables[i].variable.value().size();
    }
  fmt::print(stderr,
             "note: training {} weight{}, with {} of the graph's {} "
             "stored numbers\n",
             weights, weights == 1 ? "" : "s", formatCount(numbers),
             formatCount(import.parameterCount()));
  if (std::vector<std::string_view> shared = import.sharedNames();
      !shared.empty())
    fmt::print(stderr,
               "note: several nodes share each of these weights, which stay "
               "tied, though the exporter may have merged them only for being "
               "equal: {:.1000}\n",
               fmt::to_string(fmt::join(shared, ", ")));
}

static void saveVocabulary(const TrainOptions &options,
                           const data::Dataset &source, const Team &team) {
  if (!source.encoder)
    fail(ErrorCode::InvalidArgument, "--save-vocabulary: {} has no text",
         options.source.data);
  if (team.isChief())
    source.encoder->save(options.saveVocabulary.value());
}

static void saveResults(const TrainOptions &options, const Trainee &trainee,
                        const ModelDetails &details,
                        const nn::Training &training) {
  if (options.save)
    save(*options.save, trainee.scored, details, training);
  if (options.saveWeights)
    saveNpz(*options.saveWeights, trainee.model().weights());
  if (options.exportDir)
    fmt::print(stderr, "exported '{}'\n",
               exportModel(*options.exportDir, trainee.scored, details));
}

static void train(const TrainOptions &options, const Team &team) {
  Paths inputs = inputsOf(options);
  Paths outputs = {options.save, options.saveWeights, options.saveVocabulary,
                   options.csvLog, options.model.profile};
  if (team.isChief())
    checkOutputs(outputs, inputs);
  if (team.isChief() && options.exportDir)
    checkExportDir(*options.exportDir, outputs);
  Trainee trainee = loadTrainee(options, outputs);
  const nn::Model &model = trainee.model();
  nn::Training training = {.optimizer = chooseOptimizer(options, trainee.file),
                           .objectives = trainee.objectives};
  if (team.isChief() && trainee.import) {
    checkImported(options, model);
    noteWeights(*trainee.import);
  }
  if (options.save && team.isChief())
    checkSavable(*options.save, trainee.scored, training);
  // It shares the optimizer's state, but not this run's warm-up.
  const nn::Training lasting = training;

  std::optional<Heartbeat> heartbeat;
  if (team.isChief() && mayHaveEvaluator(options))
    heartbeat.emplace(*options.checkpointDir,
                      timeoutOf(options.team.cluster.options));
  auto [source, fit, details] = openTrainingData(options, trainee, team);
  // It is saved first, since checkpoints are of no use without it.
  if (options.saveVocabulary)
    saveVocabulary(options, source, team);
  if (options.warmUpEpochs > 0)
    training.optimizer = training.optimizer.withSchedule(
        warmUp(options, examplesInAll(source), team));
  fit.callbacks = makeCallbacks(options, model, training, team);
  std::vector<nn::Progress> history =
      onData("training", options.model, options.source, [&] {
        return nn::fit(team.session, model, training, source, fit, kNoLine);
      });
  distribute::gatherIfChiefWishes(
      team.session,
      options.save && savedFormatOf(*options.save) == SavedFormat::Keras);

  if (!team.isChief())
    return;
  saveResults(options, trainee, details, lasting);
  report(options, history);
}

static void checkUsage(const TrainOptions &options) {
  auto hasExtension = [](const std::optional<fs::path> &path,
                         std::initializer_list<const char *> extensions) {
    return path && std::ranges::count(extensions, path->extension()) > 0;
  };
  if (options.save && !savedFormatOf(*options.save))
    throw UsageError(fmt::format("--save writes {}, and {} is none of these",
                                 savedExtensions(), options.save->string()));
  if (hasExtension(options.saveWeights,
                   {".h5", ".keras", ".safetensors", ".weftmodel"}))
    throw UsageError(
        fmt::format("--save-weights writes an .npz, not {}; --save writes that",
                    options.saveWeights->extension().string()));
  if (options.team.recovery.minWorkers &&
      (namesParts(options.source.data) ||
       namesParts(options.validation.value_or(""))))
    throw UsageError("--min-workers does not go with data that has a part for "
                     "each {rank}: a lost worker's would be left out");
  const PatienceOptions &patience = options.patience;
  if (patience.monitor && !patience.earlyStopping && !patience.plateau)
    throw UsageError("--monitor requires --early-stopping or --plateau");
}

void trainCommand(const TrainOptions &options) {
  checkUsage(options);
  if (isEvaluator())
    return evaluateCheckpoints(options);
  workInTeam(options.checkpointDir ? Purpose::TrainingWithCheckpoints
                                   : Purpose::Training,
             options.model, options.team, std::bind_front(train, options));
}

} // namespace weft::cli
