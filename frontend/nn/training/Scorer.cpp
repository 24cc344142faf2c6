#include "frontend/nn/training/Scorer.h"

#include "frontend/Recompiles.h"
#include "frontend/nn/BeforeWeights.h"
#include "frontend/nn/Names.h"
#include "frontend/nn/training/Arrange.h"
#include "frontend/nn/training/Labels.h"
#include "frontend/nn/training/Settings.h"
#include "runtime/Advice.h"
#include "weft/NameScope.h"

namespace weft::nn {

std::vector<Objective> forEachOutput(const Model &model,
                                     const std::optional<Loss> &loss,
                                     const std::vector<Metric> &metrics) {
  std::vector<Objective> objectives;
  for (const Port &output : model.outputs())
    objectives.push_back(
        {.output = output.name, .loss = loss, .metrics = metrics});
  return objectives;
}

std::vector<Objective> objectivesOf(const Model &model,
                                    const Training &training) {
  if (training.objectives.empty())
    return forEachOutput(model, training.loss, training.metrics);
  if (training.loss.measure || !training.metrics.empty())
    fail(ErrorCode::InvalidArgument,
         "give either a loss and metrics for all outputs, or objectives, and "
         "not both");
  return training.objectives;
}

Forward forwardScaled(const Model &model, std::vector<Tensor> inputs,
                      data::Scaling scaling, Mode mode, SourceLocation where) {
  BeforeWeights tracing;
  const std::vector<Port> &ports = model.inputs();
  if (scaling.scale == 1 && scaling.offset == 0)
    return model.forward(inputs, mode, where);
  auto takesFloats = [](const Port &port) { return isFloat(port.type.dtype); };
  if (std::ranges::none_of(ports, takesFloats))
    fail(ErrorCode::InvalidArgument,
         "the model's input \"{}\" is {}, so its examples cannot be scaled",
         ports.front().name, ports.front().type.str());
  for (std::size_t i = 0; i < std::min(inputs.size(), ports.size()); ++i)
    if (takesFloats(ports[i]))
      inputs[i] = cast(inputs[i], DType::F32) * scaling.scale + scaling.offset;
  return model.forward(inputs, mode, where);
}

Scorer::Scorer(Model model, std::vector<Objective> objectives,
               data::Scaling scaling, Mode mode, SourceLocation where)
    : network(std::move(model)), goals(std::move(objectives)), scaling(scaling),
      mode(mode), where(where) {
  for (const Objective &goal : goals) {
    outputIndex(network, goal.output);
    if (std::ranges::count(goals, goal.output, &Objective::output) > 1)
      fail(ErrorCode::InvalidArgument, "the output \"{}\" has two objectives",
           goal.output);
    if (!std::isfinite(goal.weight))
      fail(ErrorCode::InvalidArgument,
           "the weight of the output \"{}\" must be finite, not {}",
           goal.output, goal.weight);
    for (const Metric &metric : goal.metrics)
      if (!metric.measure && !(metric.tally && metric.finish))
        fail(ErrorCode::InvalidArgument, "the metric \"{}\" has no formula",
             metric.name);
  }
  std::ranges::sort(goals, {}, [&](const Objective &goal) {
    return outputIndex(network, goal.output);
  });
  nameEntries();
  if (results.empty())
    fail(ErrorCode::InvalidArgument, "there is no loss or metric to evaluate");
}

bool Scorer::hasLoss() const {
  return std::ranges::any_of(
      goals, [](const Objective &goal) { return goal.loss.has_value(); });
}

void Scorer::nameEntries() {
  auto isTaken = [&](const std::string &name) {
    return std::ranges::count(results, name, &Entry::name) > 0;
  };
  if (hasLoss())
    results.push_back({"loss"});
  bool hasSeveral = network.outputs().size() > 1;
  for (const Objective &goal : goals) {
    std::string prefix = hasSeveral ? goal.output + '_' : "";
    if (goal.loss && hasSeveral)
      results.push_back({prefix + "loss"});
    for (const Metric &metric : goal.metrics) {
      std::string stem = prefix + metric.name;
      if (metric.isWeighted && isTaken(stem))
        stem = prefix + "weighted_" + metric.name;
      results.push_back({firstFreeName(stem, std::not_fn(isTaken)),
                         metric.measure ? nullptr : metric.finish});
    }
  }
}

void Scorer::weighClasses(const std::map<std::int64_t, double> &weights) {
  if (weights.empty())
    return;
  if (goals.size() != 1)
    fail(ErrorCode::InvalidArgument,
         "class weights are for a model with one objective; give sample "
         "weights for each output instead");
  const Shape &shape =
      network.outputs()[outputIndex(network, goals[0].output)].type.shape;
  // A single score tells two classes apart.
  std::int64_t classes =
      shape.size() > 1 ? std::max<std::int64_t>(shape.back(), 2) : 2;
  classWeights.assign(classes + 1, 1);
  for (auto [label, weight] : weights) {
    if (label < 0 || label >= classes)
      fail(
          ErrorCode::InvalidArgument,
          "there is a weight for class {}, but the model's classes are 0 to {}",
          label, classes - 1);
    requireNonNegative(fmt::format("the weight of class {}", label), weight);
    classWeights[label] = static_cast<float>(weight);
  }
}

Tensor Scorer::classWeightsOf(const Tensor &labels,
                              const Tensor &scores) const {
  Tensor numbers = labels;
  if (labels.rank() > 1 && labels.dim(-1) == 1)
    numbers = squeeze(labels, -1);
  else if (labels.rank() > 1 && labels.rank() == scores.rank())
    numbers = argmax(cast(labels, DType::F32));
  numbers =
      cast(isFloat(numbers.dtype()) ? round(numbers) : numbers, DType::I64);
  // A label that is no class is for the loss to name.
  std::int64_t other = std::ssize(classWeights) - 1;
  return gather(
      Array({other + 1}, classWeights),
      weft::where((numbers >= 0) & (numbers < other), numbers, other));
}

static Tensor scoreOf(const Metric &metric, const Tensor &labels,
                      const Features &predictions,
                      const std::optional<Tensor> &weights) {
  NameScope scope(metric.name);
  Judged batch =
      judge(labels, predictions, metric.isWeighted ? weights : std::nullopt);
  if (!metric.measure) {
    Tensor tally = metric.tally(batch.labels, batch.predictions, batch.weights);
    return tally.dtype() == DType::F64 ? tally : cast(tally, DType::F32);
  }
  Tensor values =
      cast(metric.measure(batch.labels, batch.predictions), DType::F32);
  if (!batch.weights)
    return mean(values);
  Tensor spread = spreadOver(values, *batch.weights);
  return stack({sum(weigh(spread, values)), sum(spread)});
}

std::vector<Tensor> Scorer::operator()(const std::vector<Tensor> &batch) const {
  NameScope caller("", where);
  std::size_t inputs = network.inputs().size(), count = goals.size();
  bool hasWeights = batch.size() == inputs + (2 * count);
  if (!hasWeights && batch.size() != inputs + count)
    fail(ErrorCode::InvalidArgument,
         "a step takes {} array(s) of examples, {} of labels and perhaps {} of "
         "sample weights, and gets {} input(s)",
         inputs, count, count, batch.size());
  Forward forward = forwardScaled(
      network, {batch.begin(), batch.begin() + std::ssize(network.inputs())},
      scaling, mode, where);

  std::vector<Tensor> scores;
  std::optional<Tensor> total;
  bool hasSeveral = forward.outputs.size() > 1;
  auto addScores = [&](const Objective &goal, const Tensor &labels,
                       std::optional<Tensor> weights) {
    const Features &predictions =
        forward.outputs[outputIndex(network, goal.output)];
    if (!classWeights.empty())
      weights =
          combineWeights(weights, classWeightsOf(labels, predictions.value));
    if (goal.loss) {
      NameScope scope("loss");
      Tensor loss =
          cast((*goal.loss)(labels, predictions, weights), DType::F32);
      if (hasSeveral)
        scores.push_back(loss);
      Tensor part = goal.weight == 1 ? loss : loss * goal.weight;
      total = total ? *total + part : part;
    }
    for (const Metric &metric : goal.metrics)
      scores.push_back(within(metric.name, [&] {
        return scoreOf(metric, labels, predictions, weights);
      }));
  };
  for (std::size_t i = 0; i < count; ++i) {
    auto add = [&] {
      addScores(goals[i], batch[inputs + i],
                hasWeights ? std::optional(batch[inputs + count + i])
                           : std::nullopt);
    };
    if (hasSeveral)
      within(fmt::format("the output \"{}\"", goals[i].output), add);
    else
      add();
  }

  if (total)
    scores.insert(scores.begin(),
                  forward.penalty ? *total + *forward.penalty : *total);
  return scores;
}

Function stepOf(const Session &session, const Model &model,
                Function::Body body) {
  std::vector<std::string> names;
  std::ranges::transform(model.inputs(), std::back_inserter(names),
                         &Port::name);
  auto withWeights = [=](const std::vector<Tensor> &inputs) {
    if (!BeforeWeights::isActive())
      model.requireWeights();
    return body(inputs);
  };
  return withInputNames(session.function(withWeights), std::move(names));
}

Optimizer suitedTo(const Model &model, const Optimizer &optimizer) {
  bool usesF16 =
      model.precision() == DType::F16 ||
      std::ranges::any_of(model.allLayers(), [](const LayerPtr &layer) {
        return layer->precision == DType::F16;
      });
  return usesF16 && !optimizer.lossScale() ? optimizer.withLossScaling()
                                           : optimizer;
}

Function::Body minimizing(const Scorer &scorer, const Optimizer &optimizer,
                          SourceLocation where) {
  std::vector<Variable> variables = scorer.model().trainableVariables();
  if (variables.empty())
    fail(ErrorCode::InvalidArgument,
         "the model has no trainable weights, so there is nothing to train; "
         "add a layer with weights, or make one trainable");
  if (!scorer.hasLoss())
    fail(ErrorCode::InvalidArgument,
         "no output has a loss, so there is nothing to train for");
  return [=](const std::vector<Tensor> &batch) {
    NameScope caller("", where);
    GradientTape tape;
    std::vector<Tensor> scores = scorer(batch);
    optimizer.minimize(tape, scores.front(), variables);
    scorer.model().applyConstraints();
    return scores;
  };
}

} // namespace weft::nn
