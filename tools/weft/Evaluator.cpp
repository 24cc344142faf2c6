#include "tools/weft/Evaluator.h"

#include "frontend/distribute/LauncherVariables.h"
#include "frontend/distribute/Tasks.h"
#include "frontend/nn/training/Bookmark.h"
#include "frontend/nn/training/Timetable.h"
#include "runtime/Advice.h"
#include "runtime/Timeouts.h"
#include "tools/common/Main.h"
#include "tools/weft/CheckpointWatch.h"
#include "tools/weft/Output.h"
#include "tools/weft/Parts.h"
#include "tools/weft/Trainee.h"

namespace weft::cli {
namespace {

using checkpoint::Contents;

/// No other launcher has evaluators.
bool hasTfConfig() { return distribute::launcher::isSet("TF_CONFIG"); }

nn::Scorer scorerOf(const Trainee &trainee, const data::Dataset &examples) {
  return {trainee.model(), trainee.objectives, examples.scaling,
          nn::Mode::Inference, kNoLine};
}

/// Tells what the workers would do if they resumed from a checkpoint. A mark in
/// the last one would not do, since a job may be run again for more steps.
class Itinerary {
public:
  Itinerary(const Session &session, const nn::Scorer &scorer,
            const TrainingData &data, bool stopsEarly)
      : share(session, scorer, data.examples, data.fit.batch),
        scores(scorer, share.firstInputs()),
        timetable(data.fit, share.batches()),
        bookmark(data.examples, data.fit, timetable.stepsPerEpoch(), scores) {
    state.add("", bookmark.variables());
    if (stopsEarly)
      state.add("callbacks/early_stopping/stopped", hasStopped);
  }

  /// Throws if they would refuse it, as one of other data.
  bool endsAt(const Contents &saved) {
    state.restore(saved, checkpoint::State::Extras::Ignore);
    std::int64_t step = 0;
    data::Position position;
    within(fmt::format("'{}' is of another job", saved.path.string()),
           [&] { bookmark.read(step, position, scores); });
    return timetable.isOver(step, position) ||
           hasStopped.value().item<double>() != 0;
  }

private:
  nn::Share share;
  nn::RunningScores scores;
  nn::Timetable timetable;
  nn::Bookmark bookmark;
  Variable hasStopped{Array::scalar(0.0), "stopped"};
  checkpoint::State state;
};

/// Standard output is the chief's, so scores go to standard error.
class ScoreLog {
public:
  explicit ScoreLog(const std::optional<std::filesystem::path> &logDir) {
    if (logDir)
      writer.emplace(*logDir / distribute::kEvaluator);
  }

  /// Withdraws what any earlier evaluator has written.
  void startAfresh() {
    if (writer)
      writer->discardFrom(0);
    lastStep = -1;
  }

  void add(std::int64_t step, std::vector<nn::Score> scores) {
    if (writer && step <= lastStep)
      writer->discardFrom(step);
    lastStep = step;
    for (auto &[name, value] : scores) {
      // With the tag that training has, they share a chart.
      if (writer)
        writer->scalar("epoch/" + name, value, step);
      name.insert(0, "val_");
    }
    fmt::print(stderr, "step {}  {}\n", step, formatScores(scores));
  }

private:
  std::optional<board::Writer> writer;
  /// An earlier evaluator may have got to any step.
  std::int64_t lastStep = INT64_MAX;
};

void follow(const TrainOptions &options) {
  if (namesParts(options.source.data) || namesParts(*options.validation))
    throw UsageError(
        "an evaluator has no rank, so it cannot follow a job whose "
        "data has a part for each {rank}");
  CheckpointWatch watch(options.checkpointDir.value(),
                        options.checkpoints.pattern,
                        timeoutOf(options.team.cluster.options));
  Team team = alone(options.model);
  Trainee trainee = loadTrainee(options);
  TrainingData data = openTrainingData(options, trainee, team);
  Itinerary itinerary(team.session, scorerOf(trainee, data.examples), data,
                      options.patience.earlyStopping.has_value());
  const data::Dataset &held = data.fit.validation.value();
  nn::Evaluation evaluation(team.session, scorerOf(trainee, held), held,
                            data.fit.batch);
  checkpoint::State weights;
  weights.add("", trainee.model().variables());

  std::optional<Contents> saved = watch.look();
  ScoreLog log(options.logDir);
  if (watch.isEmpty())
    log.startAfresh();
  fmt::print(stderr, "following the checkpoints in '{}'\n",
             options.checkpointDir->string());
  for (bool isLast = false; !isLast; saved.reset()) {
    if (!saved)
      saved = watch.await();
    weights.restore(*saved, checkpoint::State::Extras::Ignore);
    trainee.model().markRestored();
    isLast = itinerary.endsAt(*saved);
    log.add(saved->step, evaluation.run());
  }
}

} // namespace

bool isEvaluator() {
  auto membership =
      hasTfConfig() ? distribute::Membership::fromEnvironment() : std::nullopt;
  return membership && membership->task.job == distribute::kEvaluator;
}

bool mayHaveEvaluator(const TrainOptions &options) {
  return hasTfConfig() && options.checkpointDir && options.validation;
}

void evaluateCheckpoints(const TrainOptions &options) {
  distribute::Task task =
      distribute::Membership::fromEnvironment().value().task;
  if (!mayHaveEvaluator(options))
    fmt::print(stderr,
               "note: {} has no part in this without --checkpoint-dir and "
               "--validation, and ends\n",
               task.name());
  else if (task.index > 0)
    fmt::print(stderr, "note: {} leaves the checkpoints to task 0, and ends\n",
               task.name());
  else
    follow(options);
}

} // namespace weft::cli
