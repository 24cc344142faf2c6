// What an `Optimizer` is made of.
#pragma once

#include "frontend/nn/training/Rule.h"

#include <map>
#include <mutex>

namespace weft::nn {

/// The variables of an optimizer, which its `with...` forms share.
class OptimizerVariables {
public:
  explicit OptimizerVariables(const std::string &name);

  /// What the optimizer keeps as `slot` for `variable`, made at the first call.
  Variable slot(const Variable &variable, const Rule::Slot &slot);
  /// A scalar of its own, likewise.
  Variable scalar(const std::string &name, double initial, DType dtype);

  const Variable learningRate, iterations;

private:
  struct Kept {
    /// Its identity is the key, so it must not be freed and made again.
    Variable owner;
    Variable slot;
  };
  Variable keep(const Variable &owner, const Rule::Slot &slot, DType dtype);

  std::string optimizerName;
  std::mutex mutex;
  std::map<std::pair<const void *, std::string>, Kept> kept;
};

struct detail::Recipe {
  struct Clipping {
    Clip what;
    double limit;
  };

  static const Recipe &of(const Optimizer &optimizer) {
    return *optimizer.recipe;
  }
  static Optimizer wrap(Recipe recipe) {
    return Optimizer(std::make_shared<Recipe>(std::move(recipe)));
  }

  Rule rule;
  std::shared_ptr<OptimizerVariables> variables;
  std::vector<std::function<Tensor(const Tensor &)>> transforms = {};
  std::optional<LossScaling> lossScaling = std::nullopt;
  std::int64_t accumulation = 1;
  std::optional<Clipping> clipping = std::nullopt;
  std::vector<Schedule> schedules = {};
  double weightDecay = 0;
  std::vector<std::string> undecayed = {};

  // Those below need `lossScaling`, or an `accumulation` above 1.
  Variable lossScale() const;
  Variable finiteSteps() const;
  Variable accumulator(const Variable &variable) const;

  /// `rate` with the schedules, after `steps` steps.
  Tensor scheduled(const Tensor &rate, const Tensor &steps) const;
  /// Builds one step, and returns the number of steps after it.
  Tensor step(std::vector<Gradient> gradients) const;
};

} // namespace weft::nn
