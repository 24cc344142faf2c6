// The graph of an optimizer's step. Each stage adds nothing unless it was asked
// for, so a plain update fuses into the kernel that makes its gradient.
#include "frontend/nn/training/Recipe.h"

#include "frontend/Access.h"
#include "frontend/nn/Precision.h"
#include "runtime/Fail.h"
#include "weft/DeviceScope.h"
#include "weft/NameScope.h"
#include "weft/Ops.h"

namespace weft::nn {

using detail::Recipe;

OptimizerVariables::OptimizerVariables(const std::string &name)
    : learningRate(Array::zeros({}), name + "/learning_rate"),
      iterations(Array::zeros({}, DType::I64), name + "/iteration"),
      optimizerName(name) {}

Variable OptimizerVariables::keep(const Variable &owner, const Rule::Slot &slot,
                                  DType dtype) {
  using weft::detail::Access;
  std::scoped_lock lock(mutex);
  std::pair<const void *, std::string> key(&Access::state(owner), slot.name);
  if (auto found = kept.find(key); found != kept.end())
    return found->second.slot;

  // It goes beside its variable, wherever it is first asked for.
  DeviceScope unplaced = DeviceScope::none();
  // A worker that is to hold a part of it must not first hold all.
  Variable made = Access::filled(
      {dtype, owner.shape()}, slot.initial,
      owner.is(iterations)
          ? fmt::format("{}/{}", optimizerName, slot.name)
          : fmt::format("{}/{}/{}", optimizerName, owner.name(), slot.name));
  Access::state(made).isSlot = !owner.is(iterations);
  // Workers may come to their variables' slots in different orders.
  Access::state(made).identity =
      fmt::format("{}/{}/{}", Access::state(iterations).identity,
                  Access::state(owner).identity, slot.name);
  kept.emplace(key, Kept{owner, made});
  return made;
}

Variable OptimizerVariables::slot(const Variable &variable,
                                  const Rule::Slot &slot) {
  return keep(variable, slot, variable.dtype());
}

Variable OptimizerVariables::scalar(const std::string &name, double initial,
                                    DType dtype) {
  return keep(iterations, {name, initial}, dtype);
}

Variable Recipe::lossScale() const {
  return variables->scalar("loss_scale",
                           lossScaling.value_or(LossScaling()).initialScale,
                           DType::F32);
}

Variable Recipe::finiteSteps() const {
  return variables->scalar("finite_steps", 0, DType::I64);
}

Variable Recipe::accumulator(const Variable &variable) const {
  return variables->slot(variable, {"gradient_sum"});
}

Tensor Recipe::scheduled(const Tensor &rate, const Tensor &steps) const {
  Tensor result = rate;
  for (const Schedule &schedule : schedules) {
    Tensor factor = schedule(cast(steps, DType::F64));
    if (factor.rank() != 0)
      fail(ErrorCode::InvalidArgument, "a schedule must give a scalar, not {}",
           factor.type().str());
    result = result * cast(factor, rate.dtype());
  }
  return result;
}

namespace {

/// A condition that some steps do not meet, or else none.
class Gate {
public:
  void narrow(const Tensor &condition) {
    open = open ? *open & condition : condition;
  }
  Tensor choose(const Tensor &next, const Tensor &same) const {
    return open ? where(*open, next, same) : next;
  }

private:
  std::optional<Tensor> open;
};

class StepBuilder {
public:
  StepBuilder(const Recipe &recipe, std::vector<Gradient> gradients)
      : recipe(recipe), gradients(std::move(gradients)) {}

  Tensor build() {
    if (recipe.lossScaling)
      unscale(*recipe.lossScaling);

    const Variable &iterations = recipe.variables->iterations;
    Tensor before = iterations;
    Tensor steps = iterations.assign(gate.choose(before + 1, before));
    Tensor updates = recipe.accumulation > 1 ? accumulate(before) : steps;
    if (recipe.clipping)
      clipGradients(*recipe.clipping);

    Tensor rate = recipe.scheduled(recipe.variables->learningRate, before);
    Rule::Pace pace = recipe.rule.pace
                          ? recipe.rule.pace(rate, cast(updates, DType::F32))
                          : Rule::Pace{rate};
    for (const Gradient &gradient : gradients)
      update(gradient, rate, pace);
    return after(effects, steps);
  }

private:
  /// Shuts the gate on an overflow, and moves the scale.
  void unscale(const LossScaling &options) {
    Variable scale = recipe.lossScale(), streak = recipe.finiteSteps();
    Tensor finite = ones({}, DType::Bool);
    for (auto &[variable, gradient] : gradients) {
      finite = finite & all(isFinite(gradient));
      gradient = cast(widen(gradient) / cast(scale, wideType(gradient.dtype())),
                      gradient.dtype());
    }
    gate.narrow(finite);

    Tensor grows = streak + 1 >= options.growthSteps;
    Tensor grown = where(grows & isFinite(scale * 2), scale * 2, scale);
    // Without a floor, a run of NaNs would take the scale to zero for good.
    Tensor halved = maximum(scale * 0.5, std::min(options.initialScale, 1.0));
    effects.push_back(scale.assign(where(finite, grown, halved)));
    effects.push_back(streak.assign(where(finite & ~grows, streak + 1, 0)));
  }

  /// Shuts the gate on all but the last step of a round. Returns the number of
  /// the update that this step makes or prepares.
  Tensor accumulate(const Tensor &stepsBefore) {
    std::int64_t round = recipe.accumulation;
    Tensor isLast = remainder(stepsBefore, round) == round - 1;
    for (auto &[variable, gradient] : gradients) {
      Variable accumulator = recipe.accumulator(variable);
      Tensor earlier = accumulator, total = earlier + gradient;
      effects.push_back(
          accumulator.assign(gate.choose(where(isLast, 0, total), earlier)));
      gradient = total / round;
    }
    gate.narrow(isLast);
    return floorDivide(stepsBefore, round) + 1;
  }

  void clipGradients(const Recipe::Clipping &clipping) {
    double limit = clipping.limit;
    // An infinite norm gives NaN, so that a diverged run shows.
    auto shrinkage = [&](const Tensor &squares) {
      Tensor norm = sqrt(squares);
      return where(isFinite(norm), limit / maximum(norm, limit), NAN);
    };
    std::optional<Tensor> shared;
    if (clipping.what == Clip::GlobalNorm) {
      Tensor squares = zeros({});
      for (const auto &[variable, gradient] : gradients)
        squares = squares + cast(sum(square(widen(gradient))), DType::F32);
      shared = shrinkage(squares);
    }
    for (auto &[variable, gradient] : gradients) {
      if (clipping.what == Clip::Value) {
        gradient = clip(gradient, -limit, limit);
        continue;
      }
      Tensor factor =
          shared ? *shared : shrinkage(sum(square(widen(gradient))));
      gradient = gradient * cast(factor, gradient.dtype());
    }
  }

  void update(const Gradient &gradient, const Tensor &rate, Rule::Pace pace) {
    const Variable &variable = gradient.variable;
    DType dtype = variable.dtype();
    pace.rate = cast(pace.rate, dtype);
    if (pace.epsilonFactor)
      pace.epsilonFactor = cast(*pace.epsilonFactor, dtype);

    std::vector<Variable> slots;
    for (const Rule::Slot &slot : recipe.rule.slots)
      slots.push_back(recipe.variables->slot(variable, slot));
    std::vector<Tensor> values(slots.begin(), slots.end());
    Tensor descent = recipe.rule.descend(gradient.value, pace, values);
    for (std::size_t i = 0; i < slots.size(); ++i)
      assignIfOpen(slots[i], values[i]);

    Tensor value = variable;
    if (decays(variable))
      value = value - value * cast(rate * recipe.weightDecay, dtype);
    assignIfOpen(variable, value - descent);
  }

  bool decays(const Variable &variable) const {
    return recipe.weightDecay != 0 &&
           std::ranges::none_of(recipe.undecayed, [&](const std::string &part) {
             return variable.name().find(part) != std::string::npos;
           });
  }

  void assignIfOpen(const Variable &variable, const Tensor &next) {
    effects.push_back(variable.assign(gate.choose(next, variable)));
  }

  const Recipe &recipe;
  std::vector<Gradient> gradients;
  Gate gate;
  std::vector<Tensor> effects;
};

} // namespace

Tensor Recipe::step(std::vector<Gradient> gradients) const {
  // From the last to the first, which is how the backward pass makes them.
  for (std::size_t i = gradients.size(); i-- > 0;)
    for (const auto &transform : transforms)
      gradients[i].value = transform(gradients[i].value);

  // Check first, so that a mistake leaves no half of a step in the graph.
  for (const auto &[variable, gradient] : gradients)
    if (!isFloat(variable.dtype()) || gradient.type() != variable.type())
      fail(ErrorCode::InvalidArgument,
           "cannot update the variable \"{}\" of type {} by a gradient of type "
           "{}: they must be floats of one type and shape",
           variable.name(), variable.type().str(), gradient.type().str());

  // Updates go beside their variables.
  DeviceScope unplaced = DeviceScope::none();
  NameScope scope(rule.name);
  return StepBuilder(*this, std::move(gradients)).build();
}

} // namespace weft::nn
