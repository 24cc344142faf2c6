// Optimizers, with Keras 3's formulas and defaults.
#pragma once

#include "weft/GradientTape.h"
#include "weft/nn/Schedules.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weft::nn {

namespace detail {
struct Recipe;
} // namespace detail

/// What a limit on gradients applies to.
enum class Clip : std::uint8_t {
  Value,      ///< Each element.
  Norm,       ///< Each variable's gradient.
  GlobalNorm, ///< All of a step's gradients, as one vector.
};

struct LossScaling {
  double initialScale = 32768;
  /// After so many finite steps in a row, the scale doubles.
  std::int64_t growthSteps = 2000;
};

/// Turns gradients into updates. Copies are the same optimizer.
class Optimizer {
public:
  /// Adds one step to the graph, and returns the number of steps after it. In
  /// `jit` the step always runs; under `Session::run`, fetch the result.
  Tensor minimize(const GradientTape &tape, const Tensor &loss,
                  const std::vector<Variable> &variables) const;
  /// The same, from the gradients of `scaleLoss(loss)`.
  Tensor apply(const std::vector<Gradient> &gradients) const;
  /// `loss` itself, unless the optimizer has loss scaling.
  Tensor scaleLoss(const Tensor &loss) const;

  // Each of these gives an optimizer that shares this one's variables. Whatever
  // the order of the calls, a step does these things in the order below.

  /// Passes each gradient through `transform`, before any earlier transform.
  [[nodiscard]] Optimizer
  withGradients(std::function<Tensor(const Tensor &)> transform) const;
  /// Keeps f16 gradients from rounding to zero. A step whose gradients are not
  /// finite is skipped, is not counted, and halves the scale.
  [[nodiscard]] Optimizer
  withLossScaling(const LossScaling &scaling = {}) const;
  /// Updates once in `steps`, by the mean of their gradients.
  [[nodiscard]] Optimizer withAccumulation(std::int64_t steps) const;
  [[nodiscard]] Optimizer withClipping(Clip what, double limit) const;
  /// Multiplies the rate by `schedule`, and by any earlier schedule.
  [[nodiscard]] Optimizer withSchedule(Schedule schedule) const;
  /// Shrinks each variable by `decay` times the rate, unless its name contains
  /// one of `except`, such as "bias".
  [[nodiscard]] Optimizer
  withWeightDecay(double decay, std::vector<std::string> except = {}) const;

  /// Keras's name for it, such as "adam".
  const std::string &name() const;
  /// An f32 scalar, before any schedule. Changing it compiles nothing.
  const Variable &learningRate() const;
  void setLearningRate(double rate) const;
  /// The rate of the next step, with the schedules.
  double currentRate() const;
  /// The number of steps taken, whether they updated or accumulated: an i64
  /// scalar.
  const Variable &iterations() const;
  /// An f32 scalar, if it has loss scaling.
  std::optional<Variable> lossScale() const;
  /// What it keeps for `variable`, such as Adam's two moments.
  std::vector<Variable> slots(const Variable &variable) const;

  /// All that it needs to go on training `variables`, before the first step
  /// too: "<prefix>/iterations", "<prefix>/<variable>/<slot>" and so on.
  std::vector<NamedVariable>
  state(const std::vector<NamedVariable> &variables,
        const std::string &prefix = "optimizer") const;

private:
  friend struct detail::Recipe;
  explicit Optimizer(std::shared_ptr<const detail::Recipe> recipe);
  std::shared_ptr<const detail::Recipe> recipe;
};

struct SgdOptions {
  double learningRate = 0.01;
  double momentum = 0;
  bool nesterov = false;
};
Optimizer sgd(const SgdOptions &options = {});

struct AdagradOptions {
  double learningRate = 0.001;
  double initialAccumulator = 0.1;
  /// Added inside the root.
  double epsilon = 1e-7;
};
Optimizer adagrad(const AdagradOptions &options = {});

struct RmspropOptions {
  double learningRate = 0.001;
  double rho = 0.9;
  double momentum = 0;
  /// Added inside the root.
  double epsilon = 1e-7;
  /// Divides by the gradient's deviation, and not by its root mean square.
  bool centered = false;
};
Optimizer rmsprop(const RmspropOptions &options = {});

struct AdamOptions {
  double learningRate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  /// Added to the root of the second moment, before its bias is corrected.
  double epsilon = 1e-7;
  /// Divides by the largest second moment so far.
  bool amsgrad = false;
  /// Adds `epsilon` after the correction instead, as the paper and PyTorch do.
  bool correctsEpsilon = false;
};
Optimizer adam(const AdamOptions &options = {});
/// Adam `withWeightDecay`.
Optimizer adamW(const AdamOptions &options = {}, double weightDecay = 0.004);

} // namespace weft::nn
