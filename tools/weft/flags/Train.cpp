#include "runtime/Environment.h"
#include "tools/weft/flags/Definitions.h"
#include "tools/weft/flags/Shared.h"
#include "weft/import/Keras.h"

#include <ranges>

namespace weft::cli {

/// As in "0=1,1=4.5".
static void addClassWeights(std::map<std::int64_t, double> &weights,
                            const std::string &list) {
  for (auto part : std::views::split(list, ',')) {
    std::string_view entry(part.begin(), part.end());
    std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos)
      fail(ErrorCode::InvalidArgument,
           "\"{}\" is not a class and its weight, such as 1=4.5", entry);
    std::int64_t label = parseInteger(entry.substr(0, equals), 0);
    if (!weights.emplace(label, parseNonNegative(entry.substr(equals + 1)))
             .second)
      fail(ErrorCode::InvalidArgument, "class {} is given twice", label);
  }
}

/// As in "1epoch", "100steps" or "10s".
static void addPeriod(checkpoint::PeriodicOptions &options,
                      const std::string &period) {
  std::size_t digits =
      std::min(period.find_first_not_of("0123456789."), period.size());
  std::string number = period.substr(0, digits), unit = period.substr(digits);
  const std::map<std::string, double> secondsIn = {
      {"s", 1}, {"min", 60}, {"h", 3600}};
  if (unit == "epoch" || unit == "epochs")
    options.everyEpochs = parseInteger(number, 1);
  else if (unit == "step" || unit == "steps")
    options.everySteps = parseInteger(number, 1);
  else if (secondsIn.contains(unit) && parseNumber(number) > 0)
    options.everySeconds = parseNumber(number) * secondsIn.at(unit);
  else
    fail(ErrorCode::InvalidArgument,
         "\"{}\" is not a period, such as 1epoch, 100steps, 10s or 5min",
         period);
}

static std::optional<int> parseKeep(const std::string &value) {
  if (value == "all")
    return std::nullopt;
  return parseInteger(value, 1, INT_MAX);
}

static nn::Optimizer parseOptimizer(const std::string &value) {
  try {
    return keras::parseOptimizer(value);
  } catch (const Error &error) {
    if (value.find('(') == std::string::npos)
      throw;
    fail(error.code(),
         "{}; settings have Keras's names, as in 'adam(learning_rate=0.01)'",
         error.what());
  }
}

/// Keras's `validation_split` is a share of the training data.
static void refuseShare(const std::string &source) {
  std::error_code ignored;
  if (source.starts_with("0.") &&
      source.find_first_not_of("0123456789", 2) == std::string::npos &&
      !std::filesystem::exists(source, ignored))
    fail(ErrorCode::InvalidArgument,
         "{} is a share, and not a source; slice the data, as in --data "
         "'data.npz[:90%]' --validation 'data.npz[90%:]'",
         source);
}

static void addLengthOptions(CLI::App &app, nn::FitOptions &fit) {
  CLI::Option *epochs =
      addOption(app, "--epochs", "E", "Epochs in all (1)", count(fit.epochs));
  addOption(app, "--steps", "N", "Steps in all, in place of --epochs",
            count(fit.steps))
      ->excludes(epochs);
  addOption(app, "--steps-per-epoch", "N",
            "The length of an epoch (one pass over the data)",
            count(fit.stepsPerEpoch));
  app.add_flag_callback(
      "--no-shuffle", [&fit] { fit.shuffle = false; },
      "Take the examples in order");
  addOption(app, "--seed", "S", "For the order, dropout and first weights (0)",
            parsed(fit.seed, parseSeed));
}

static void addUpdateOptions(CLI::App &app, TrainOptions &options) {
  addScoringOptions(app, options.scoring);
  addOption(
      app, "--class-weight", "C=W,...",
      "Weights for the loss, by class; may repeat (1)",
      std::bind_front(addClassWeights, std::ref(options.fit.classWeights)))
      ->take_all();
  addOption(app, "--optimizer", "O",
            "As in sgd or 'adam(beta_1=0.5)' (the model's)",
            parsed(options.optimizer, parseOptimizer));
  addOption(app, "--learning-rate", "R", "In place of the optimizer's own",
            parsed(options.learningRate, parseNonNegative));
  addOption(app, "--warmup-epochs", "E",
            "Raise the rate to R, or from R to R times the workers",
            parsed(options.warmUpEpochs, parseNonNegative));
}

static void addPatienceOptions(CLI::App &app, PatienceOptions &options) {
  app.option_defaults()->group("When a score stops improving");
  addOption(app, "--monitor", "SCORE", "Which score (val_loss, or else loss)",
            text(options.monitor));
  CLI::Option *stopping =
      addOption(app, "--early-stopping", "E", "Stop after so many such epochs",
                count(options.earlyStopping));
  app.add_flag("--restore-best", options.restoreBest,
               "And end with the weights of the best epoch")
      ->needs(stopping);
  CLI::Option *plateau = addOption(app, "--plateau", "E",
                                   "Lower the rate after so many such epochs",
                                   count(options.plateau));
  addOption(app, "--plateau-factor", "F", "By this factor (0.1)",
            parsed(options.plateauFactor, parseFraction))
      ->needs(plateau);
}

static void addSavingOptions(CLI::App &app, TrainOptions &options) {
  app.option_defaults()->group("Saving");
  addOption(app, "--save", "FILE",
            "The trained .weftmodel, .keras, .h5, .onnx or .so,\n"
            "or its weights as .safetensors or .npz",
            text(options.save));
  addOption(app, "--save-weights", "W.npz", "Where to write the new weights",
            text(options.saveWeights));
  addOption(app, "--save-vocabulary", "FILE",
            "Where to write the vocabulary, as .subwords",
            text(options.saveVocabulary));
  addOption(app, "--export-dir", "DIR",
            "At the end, write DIR/<time>/model.weftmodel",
            text(options.exportDir));
  CLI::Option *folder = addOption(app, "--checkpoint-dir", "DIR",
                                  "Save the job here, and resume it from here",
                                  text(options.checkpointDir));
  addOption(app, "--checkpoint-every", "P",
            "As in 100steps, 10s or 2epochs; may repeat (1epoch)",
            std::bind_front(addPeriod, std::ref(options.checkpoints)))
      ->take_all()
      ->needs(folder);
  addOption(app, "--keep", "K|all", "How many checkpoints stay (3)",
            parsed(options.checkpoints.keep, parseKeep))
      ->needs(folder);
}

static void addLoggingOptions(CLI::App &app, TrainOptions &options) {
  app.option_defaults()->group("Logging");
  CLI::Option *folder =
      addOption(app, "--log-dir", "DIR",
                "Where to write events for TensorBoard (YARNTF_TB_DIR)",
                text(options.logDir));
  addOption(app, "--log-steps", "N",
            "Steps between running scores; 0 for none (100)",
            count(options.log.scoreSteps, 0))
      ->needs(folder);
  addOption(app, "--log-histograms", "E",
            "Epochs between weights' histograms; 0 for none (1)",
            count(options.log.histogramEpochs, 0))
      ->needs(folder);
  app.add_flag("--log-each-worker", options.log.everyWorker,
               "Give each worker a folder, and not only the chief")
      ->needs(folder);
  addOption(app, "--csv-log", "FILE", "Where to write a row for each epoch",
            text(options.csvLog));

  if (std::string_view given = environment("YARNTF_TB_DIR"); !given.empty())
    options.logDir = given;
  // yarntf gives all tasks the same flags, but only its workers a folder.
  if (options.logDir || std::getenv("YARNTF_JOB_NAME"))
    for (CLI::Option *option : app.get_options())
      option->remove_needs(folder);
}

static void addRecoveryOptions(CLI::App &app, RecoveryOptions &options) {
  app.option_defaults()->group("When a peer is lost");
  CLI::Option *restarts =
      addOption(app, "--max-restarts", "R",
                "How often to resume from the last checkpoint (0)",
                count(options.maxRestarts, 0, INT_MAX))
          ->needs("--checkpoint-dir");
  addOption(app, "--min-workers", "N",
            "Go on with so few workers, and take in late ones (all)",
            count(options.minWorkers, 1, INT_MAX))
      ->needs(restarts);
}

void defineTrain(CLI::App &app, TrainOptions &options) {
  app.description("Train a model");
  app.footer("Example:\n"
             "  weft train model.json --data fashion_mnist:train --scale 1/255 "
             "--epochs 3 \\\n"
             "      --checkpoint-dir checkpoints --log-dir logs --save "
             "model.weftmodel");
  addSourceOptions(app, options.source);
  addOption(app, "--validation", "SOURCE", "Evaluate on this after each epoch",
            [&options](const std::string &value) {
              refuseShare(value);
              text(options.validation)(value);
            });
  addOption(app, "--validation-labels", "SOURCE", "As --labels, for that",
            text(options.validationLabels))
      ->needs("--validation");
  addOption(app, "--build-vocabulary", "N",
            "Learn at most so many subwords' ids from the data",
            count(options.vocabularySize, 257))
      ->excludes("--vocabulary");
  addLengthOptions(app, options.fit);
  addUpdateOptions(app, options);
  addModelOptions(app, options.model, kTrainableModel);
  addSavingOptions(app, options);
  addLoggingOptions(app, options);
  addPatienceOptions(app, options.patience);
  addTeamOptions(app, options.team, /*trains=*/true);
  addAllReduceOptions(app, options.team.savings);
  addRecoveryOptions(app, options.team.recovery);
}

} // namespace weft::cli
