#include "frontend/nn/Precision.h"
#include "frontend/nn/training/Recipe.h"
#include "frontend/nn/training/Settings.h"
#include "weft/Ops.h"
#include "weft/Session.h"

namespace weft::nn {

using detail::Recipe;

Optimizer makeOptimizer(double learningRate, Rule rule) {
  auto variables = std::make_shared<OptimizerVariables>(rule.name);
  Optimizer optimizer = Recipe::wrap({std::move(rule), std::move(variables)});
  optimizer.setLearningRate(learningRate);
  return optimizer;
}

Optimizer::Optimizer(std::shared_ptr<const Recipe> recipe)
    : recipe(std::move(recipe)) {}

Tensor Optimizer::minimize(const GradientTape &tape, const Tensor &loss,
                           const std::vector<Variable> &variables) const {
  return apply(tape.gradients(scaleLoss(loss), variables));
}

Tensor Optimizer::apply(const std::vector<Gradient> &gradients) const {
  return recipe->step(gradients);
}

Tensor Optimizer::scaleLoss(const Tensor &loss) const {
  if (!recipe->lossScaling)
    return loss;
  DType wide = wideType(loss.dtype());
  return cast(loss, wide) * cast(recipe->lossScale(), wide);
}

static Optimizer changed(Recipe recipe,
                         const std::function<void(Recipe &)> &change) {
  change(recipe);
  return Recipe::wrap(std::move(recipe));
}

Optimizer Optimizer::withGradients(
    std::function<Tensor(const Tensor &)> transform) const {
  return changed(*recipe, [&](Recipe &next) {
    next.transforms.insert(next.transforms.begin(), std::move(transform));
  });
}

Optimizer Optimizer::withLossScaling(const LossScaling &scaling) const {
  requirePositive("the initial loss scale", scaling.initialScale);
  requireAtLeast("the loss scale's growth steps", scaling.growthSteps, 1);
  return changed(*recipe, [&](Recipe &next) { next.lossScaling = scaling; });
}

Optimizer Optimizer::withAccumulation(std::int64_t steps) const {
  requireAtLeast("the steps of gradient accumulation", steps, 1);
  return changed(*recipe, [&](Recipe &next) { next.accumulation = steps; });
}

Optimizer Optimizer::withClipping(Clip what, double limit) const {
  requirePositive("the limit of clipping", limit);
  return changed(*recipe, [&](Recipe &next) { next.clipping = {what, limit}; });
}

Optimizer Optimizer::withSchedule(Schedule schedule) const {
  if (!schedule)
    fail(ErrorCode::InvalidArgument, "the schedule is an empty function");
  return changed(*recipe, [&](Recipe &next) {
    next.schedules.push_back(std::move(schedule));
  });
}

Optimizer Optimizer::withWeightDecay(double decay,
                                     std::vector<std::string> except) const {
  requireNonNegative("weight decay", decay);
  return changed(*recipe, [&](Recipe &next) {
    next.weightDecay = decay;
    next.undecayed = std::move(except);
  });
}

const std::string &Optimizer::name() const { return recipe->rule.name; }

const Variable &Optimizer::learningRate() const {
  return recipe->variables->learningRate;
}

void Optimizer::setLearningRate(double rate) const {
  requireNonNegative("the learning rate", rate);
  learningRate().setValue(Array::full({}, rate));
}

double Optimizer::currentRate() const {
  Array rate = learningRate().value();
  if (!recipe->schedules.empty())
    rate = Session({.device = "interpreter", .threads = 1})
               .eval(recipe->scheduled(rate, iterations().value()));
  return rate.item<double>();
}

const Variable &Optimizer::iterations() const {
  return recipe->variables->iterations;
}

std::optional<Variable> Optimizer::lossScale() const {
  if (!recipe->lossScaling)
    return std::nullopt;
  return recipe->lossScale();
}

std::vector<Variable> Optimizer::slots(const Variable &variable) const {
  std::vector<Variable> slots;
  for (const Rule::Slot &slot : recipe->rule.slots)
    slots.push_back(recipe->variables->slot(variable, slot));
  return slots;
}

std::vector<NamedVariable>
Optimizer::state(const std::vector<NamedVariable> &variables,
                 const std::string &prefix) const {
  std::vector<NamedVariable> state;
  auto add = [&](const std::string &name, const Variable &variable) {
    state.push_back({fmt::format("{}/{}", prefix, name), variable});
  };
  add("iterations", iterations());
  add("learning_rate", learningRate());
  if (recipe->lossScaling) {
    add("loss_scale", recipe->lossScale());
    add("finite_steps", recipe->finiteSteps());
  }
  for (const auto &[name, variable] : variables) {
    // It could not be trained, like the count of a random stream.
    if (!isFloat(variable.dtype()))
      continue;
    for (const Rule::Slot &slot : recipe->rule.slots)
      add(name + '/' + slot.name, recipe->variables->slot(variable, slot));
    if (recipe->accumulation > 1)
      add(name + "/gradient_sum", recipe->accumulator(variable));
  }
  return state;
}

} // namespace weft::nn
