// The callbacks that watch a score.
#include "weft/nn/Callbacks.h"

#include "frontend/nn/training/Goal.h"
#include "frontend/nn/training/Settings.h"

#include <ranges>

namespace weft::nn {

double Progress::score(std::string_view name) const {
  auto found = std::ranges::find(scores, name, &Score::name);
  if (found == scores.end())
    fail(ErrorCode::NotFound, "there is no score named \"{}\"; there are {}",
         name, fmt::join(std::views::transform(scores, &Score::name), ", "));
  return found->value;
}

bool shouldRise(std::string_view name, Goal goal) {
  if (goal != Goal::Automatic)
    return goal == Goal::Maximize;
  // Namesakes end in "_1", "_2" and so on.
  std::string_view stem =
      name.substr(0, name.find_last_not_of("_0123456789") + 1);
  auto endsInAny = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
      return stem.ends_with(ending);
    });
  };
  if (endsInAny({"loss", "error", "crossentropy", "hinge", "divergence", "cosh",
                 "poisson", "mse", "mae", "mape", "msle", "false_positives",
                 "false_negatives"}))
    return false;
  if (endsInAny({"accuracy", "acc", "precision", "recall", "auc", "AUC",
                 "f1_score", "r2_score", "true_positives", "true_negatives"}))
    return true;
  fail(ErrorCode::InvalidArgument,
       "cannot tell whether \"{}\" should rise or fall; set the goal", name);
}

namespace {

/// A number that a callback remembers, and so a checkpoint too.
class Memo {
public:
  explicit Memo(const std::string &name)
      : variable(Array::zeros({}, DType::F64), name) {}

  double get() const { return variable.value().item<double>(); }
  void set(double value) const { variable.setValue(Array::scalar(value)); }
  /// Sets it, and gives its variable.
  NamedVariable startAt(double value) const {
    set(value);
    return {variable.name(), variable};
  }

private:
  Variable variable;
};

/// Follows one score from epoch to epoch.
class Monitor : public Callback {
public:
  Monitor(const std::string &kind, std::string score, Goal goal,
          double minDelta, std::int64_t patience)
      : best(kind + "/best"), waited(kind + "/wait"), score(std::move(score)),
        rises(shouldRise(this->score, goal)), minDelta(minDelta) {
    requireNonNegative("the least improvement", minDelta);
    requireAtLeast("the patience", patience, 0);
  }

  std::vector<NamedVariable> makeState(const Model &) override {
    return {best.startAt(rises ? -INFINITY : INFINITY), waited.startAt(0)};
  }

  /// A misspelt name should not cost an epoch.
  void beforeTraining(Fit &fit) override {
    std::vector<std::string> names = fit.scoreNames();
    if (std::ranges::count(names, score) == 0)
      fail(ErrorCode::InvalidArgument,
           "a callback monitors \"{}\", but the scores are {}; choose one of "
           "those{}",
           score, fmt::join(names, ", "),
           score.starts_with("val_") ? ", or give validation data" : "");
  }

  /// An epoch that was cut short does not count, so that a run in two parts is
  /// the same as a run in one.
  void afterEpoch(Fit &fit) final {
    if (fit.progress().epochIsComplete)
      see(fit.progress().score(score), fit);
  }

protected:
  virtual void see(double value, Fit &fit) = 0;

  /// Never for a NaN.
  bool beats(double value, double other) const {
    return rises ? value - minDelta > other : value + minDelta < other;
  }

  Memo best, waited;

private:
  std::string score;
  bool rises;
  double minDelta;
};

class EarlyStopping : public Monitor {
public:
  explicit EarlyStopping(const EarlyStoppingOptions &options)
      : Monitor("early_stopping", options.monitor, options.goal,
                options.minDelta, options.patience),
        options(options) {}

  std::vector<NamedVariable> makeState(const Model &model) override {
    std::vector<NamedVariable> state = Monitor::makeState(model);
    state.push_back(bestEpoch.startAt(0));
    state.push_back(hasStopped.startAt(0));
    weights.clear();
    if (options.restoreBestWeights)
      for (const auto &[name, variable] : model.variables()) {
        Variable copy(Array::zeros(variable.shape(), variable.dtype()),
                      "early_stopping/weights/" + name);
        weights.push_back({variable, copy});
        state.push_back({copy.name(), copy});
      }
    return state;
  }

  void beforeTraining(Fit &fit) override {
    Monitor::beforeTraining(fit);
    if (hasStopped.get() != 0)
      fit.stop();
  }

  void afterTraining(Fit &) override {
    if (bestEpoch.get() > 0)
      for (const auto &[current, copy] : weights)
        current.setValue(copy.value());
  }

private:
  void see(double value, Fit &fit) override {
    std::int64_t epoch = fit.progress().epoch;
    if (epoch <= options.startFromEpoch)
      return;
    waited.set(waited.get() + 1);
    if (beats(value, best.get())) {
      best.set(value);
      bestEpoch.set(static_cast<double>(epoch));
      for (const auto &[current, copy] : weights)
        copy.setValue(current.value());
      if (!options.baseline || beats(value, *options.baseline))
        waited.set(0);
    } else if (waited.get() >= static_cast<double>(options.patience)) {
      hasStopped.set(1);
      fit.stop();
    }
  }

  struct Kept {
    Variable current, copy;
  };

  EarlyStoppingOptions options;
  Memo bestEpoch{"early_stopping/best_epoch"};
  Memo hasStopped{"early_stopping/stopped"};
  std::vector<Kept> weights;
};

class Plateau : public Monitor {
public:
  explicit Plateau(const PlateauOptions &options)
      : Monitor("plateau", options.monitor, options.goal, options.minDelta,
                options.patience),
        options(options) {
    if (!(options.factor >= 0 && options.factor < 1))
      fail(ErrorCode::InvalidArgument,
           "a plateau's factor must be at least 0 and below 1, not {}",
           options.factor);
    requireAtLeast("the cooldown", options.cooldown, 0);
    requireNonNegative("the least learning rate", options.minRate);
  }

  std::vector<NamedVariable> makeState(const Model &model) override {
    std::vector<NamedVariable> state = Monitor::makeState(model);
    state.push_back(cooling.startAt(0));
    return state;
  }

private:
  void see(double value, Fit &fit) override {
    // All workers step at the chief's rate, and under parameter servers each
    // would lower the same variable again.
    if (!fit.isChief())
      return;
    if (cooling.get() > 0)
      cooling.set(cooling.get() - 1);
    if (beats(value, best.get())) {
      best.set(value);
      waited.set(0);
    } else if (cooling.get() == 0) {
      waited.set(waited.get() + 1);
      if (waited.get() >= static_cast<double>(options.patience))
        lowerRate(fit.optimizer());
    }
  }

  void lowerRate(const Optimizer &optimizer) {
    auto rate = optimizer.learningRate().value().item<double>();
    if (rate <= static_cast<float>(options.minRate))
      return;
    optimizer.setLearningRate(std::max(rate * options.factor, options.minRate));
    cooling.set(static_cast<double>(options.cooldown));
    waited.set(0);
  }

  PlateauOptions options;
  Memo cooling{"plateau/cooldown"};
};

class TerminateOnNan : public Callback {
  /// The loss is a mean over the epoch, which one bad step spoils.
  void afterStep(Fit &fit) override {
    const Progress &now = fit.progress();
    if (double loss = now.scores.front().value; !std::isfinite(loss))
      fail(ErrorCode::OutOfRange,
           "the loss is {} at step {}, in epoch {}; a lower learning rate or "
           "clipping may help, and checking numerics finds the op",
           std::isnan(loss) ? "NaN" : "infinite", now.step, now.epoch);
  }
};

} // namespace

CallbackPtr earlyStopping(const EarlyStoppingOptions &options) {
  return std::make_shared<EarlyStopping>(options);
}

CallbackPtr reduceOnPlateau(const PlateauOptions &options) {
  return std::make_shared<Plateau>(options);
}

CallbackPtr terminateOnNan() { return std::make_shared<TerminateOnNan>(); }

} // namespace weft::nn
