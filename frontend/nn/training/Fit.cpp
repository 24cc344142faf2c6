// The training loop.
#include "frontend/AtLine.h"
#include "frontend/distribute/Agreement.h"
#include "frontend/nn/Names.h"
#include "frontend/nn/training/Bookmark.h"
#include "frontend/nn/training/Timetable.h"
#include "runtime/Advice.h"

#include <chrono>

namespace weft::nn {
namespace {

using Clock = std::chrono::steady_clock;
using Variables = std::vector<NamedVariable>;

constexpr std::string_view kValidation = "the validation data";

/// The two hooks of `FitOptions`.
class Reporter : public Callback {
public:
  explicit Reporter(const FitOptions &options) : options(options) {}

  void afterStep(Fit &fit) override {
    if (options.afterStep)
      options.afterStep(fit.progress());
  }
  void afterEpoch(Fit &fit) override {
    if (options.afterEpoch)
      options.afterEpoch(fit.progress());
  }

private:
  const FitOptions &options;
};

Scorer trainingScorer(const Model &model, const Training &training,
                      const data::Dataset &source, const FitOptions &options,
                      SourceLocation where) {
  Scorer scorer(model, objectivesOf(model, training), source.scaling,
                Mode::Training, where);
  scorer.weighClasses(options.classWeights);
  return scorer;
}

class Trainer final : public Fit {
public:
  /// Finds each mistake that shapes can show, and changes no variable.
  Trainer(const Session &session, const Model &model, const Training &training,
          const data::Dataset &source, const FitOptions &options,
          SourceLocation where)
      : device(session), options(options),
        updater(suitedTo(model, training.optimizer)),
        scorer(trainingScorer(model, training, source, options, where)),
        step(stepOf(session, model, minimizing(scorer, updater, where))),
        share(session, scorer, source, options.batch,
              options.shuffle ? std::optional(options.seed) : std::nullopt),
        scores(scorer, share.firstInputs()),
        timetable(options, share.batches()),
        bookmark(source, options, timetable.stepsPerEpoch(), scores),
        callbacks(options.callbacks) {
    std::vector<Variable> shared = model.trainableVariables();
    shared.push_back(updater.iterations());
    share.requireSameVariables(shared);
    if (const std::optional<data::Dataset> &held = options.validation)
      within(kValidation, [&] {
        validation.emplace(session,
                           Scorer(model, scorer.objectives(), held->scaling,
                                  Mode::Inference, where),
                           *held, options.batch);
      });
    if (std::ranges::count(callbacks, nullptr) > 0)
      fail(ErrorCode::InvalidArgument, "a callback is a null pointer");
    if (options.afterStep || options.afterEpoch)
      callbacks.push_back(std::make_shared<Reporter>(options));
    timetable.place(now, position);
  }

  std::vector<Progress> run() try {
    start();
    tell(&Callback::beforeTraining);
    Feed feed = share.deal(timetable.routeFrom(now.step, position));
    for (;;) {
      stopping = share.onAnyWorker(stopping);
      if (stopping || timetable.isOver(now.step, position))
        break;
      runEpoch(feed);
    }
    if (stopping)
      tell(&Callback::save);
    tell(&Callback::afterTraining);
    return std::move(history);
  } catch (...) {
    for (const CallbackPtr &callback : callbacks)
      callback->afterFailure();
    throw;
  }

  const Session &session() const override { return device; }
  const Model &model() const override { return scorer.model(); }
  const Optimizer &optimizer() const override { return updater; }
  const Progress &progress() const override { return now; }
  int rank() const override { return share.rank(); }
  int workers() const override { return share.workers(); }
  void stop() override { stopping = true; }
  bool isStopping() const override { return stopping; }

  std::vector<std::string> scoreNames() const override {
    std::vector<std::string> names;
    for (const Scorer::Entry &entry : scorer.entries())
      names.push_back(entry.name);
    if (validation)
      for (const Scorer::Entry &entry : scorer.entries())
        names.push_back("val_" + entry.name);
    return names;
  }

  Variables state() override {
    if (hasStarted)
      bookmark.write(now.step, position, scores);
    Variables all = learntState();
    std::ranges::copy(bookmark.variables(), std::back_inserter(all));
    std::ranges::copy(callbackState, std::back_inserter(all));
    return all;
  }

private:
  void tell(void (Callback::*hook)(Fit &)) {
    for (const CallbackPtr &callback : callbacks)
      std::invoke(hook, *callback, *this);
  }

  /// The model's and the optimizer's.
  Variables learntState() const {
    Variables all = model().state(), trained;
    std::vector<Variable> trainable = model().trainableVariables();
    for (const NamedVariable &each : all)
      if (std::ranges::any_of(trainable, [&](const Variable &variable) {
            return variable.is(each.variable);
          }))
        trained.push_back(each);
    std::ranges::copy(updater.state(trained), std::back_inserter(all));
    return all;
  }

  void makeCallbackState() {
    auto isFree = [&](const std::string &name) {
      return std::ranges::count(callbackState, name, &NamedVariable::name) == 0;
    };
    for (const CallbackPtr &callback : callbacks)
      for (const auto &[stem, variable] : callback->makeState(model()))
        callbackState.push_back(
            {firstFreeName("callbacks/" + stem, isFree), variable});
  }

  /// Starts afresh, or from what the chief's callbacks restore.
  void start() {
    makeCallbackState();
    if (!model().hasWeights())
      model().initialize(device, options.seed);
    else if (updater.iterations().value().item<std::int64_t>() == 0)
      model().reseed(options.seed);

    tell(&Callback::restore);
    share.copyFromChief(bookmark.variables());
    bookmark.read(now.step, position, scores);
    if (now.step > 0) {
      share.copyFromChief(callbackState);
      // Parameter servers get these from the chief.
      if (!share.takesTurns() && share.workers() > 1)
        share.copyFromChief(learntState());
    }
    if (share.takesTurns() && !isChief()) {
      // Its scores and its random numbers must not repeat another worker's.
      scores.reset();
      model().reseed(options.seed + (now.step * workers()) + rank());
    }
    timetable.place(now, position);
    scores.report(now.scores);
    hasStarted = true;
  }

  void runEpoch(Feed &feed) {
    epochStart = Clock::now();
    timetable.placeBeforeStep(now, position);
    if (now.stepInEpoch == 0)
      scores.reset();
    report();
    tell(&Callback::beforeEpoch);
    stopping = share.onAnyWorker(stopping);

    bool wasStopped = share.onAnyWorker(!runSteps(feed));
    now.scores = scores.overAllWorkers(share);
    if (validation && !wasStopped)
      for (const Score &score :
           within(kValidation, [&] { return validation->run(); }))
        now.scores.push_back({"val_" + score.name, score.value});
    now.seconds = seconds();
    if (now.stepInEpoch > 0)
      history.push_back(now);
    if (wasStopped) {
      stop();
      return;
    }
    tell(&Callback::afterEpoch);
    tell(&Callback::save);
  }

  /// Returns whether it reached the end of the epoch.
  bool runSteps(Feed &feed) {
    while (now.stepInEpoch != now.stepsInEpoch) {
      if (stopping) {
        share.leave();
        return false;
      }
      const data::Batch &batch = feed.next();
      try {
        if (batch.isOwn)
          scores.add(feed.call(step), batch.examples);
      } catch (const distribute::MemberLeft &) {
        return false;
      }
      ++now.step;
      position = batch.end;
      timetable.place(now, position);
      if (!batch.isOwn || callbacks.empty())
        continue;
      report();
      tell(&Callback::afterStep);
      if (now.stepInEpoch != now.stepsInEpoch)
        tell(&Callback::save);
    }
    return true;
  }

  void report() {
    scores.report(now.scores);
    now.seconds = seconds();
  }
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - epochStart).count();
  }

  const Session &device;
  const FitOptions &options;
  Optimizer updater;
  Scorer scorer;
  Function step;
  Share share;
  RunningScores scores;
  Timetable timetable;
  Bookmark bookmark;
  std::optional<Evaluation> validation;
  std::vector<CallbackPtr> callbacks;
  Variables callbackState;

  Progress now;
  data::Position position;
  std::vector<Progress> history;
  Clock::time_point epochStart;
  bool hasStarted = false, stopping = false;
};

} // namespace

std::vector<Progress> fit(const Session &session, const Model &model,
                          const Training &training, const data::Dataset &source,
                          const FitOptions &options, SourceLocation where) {
  return atLine(where, [&] {
    return Trainer(session, model, training, source, options, where).run();
  });
}

} // namespace weft::nn
