// Listing, initialising and setting a model's weights.

#include "frontend/nn/Inventory.h"
#include "frontend/nn/Names.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Advice.h"
#include "weft/nn/Model.h"

namespace weft::nn {

bool Model::hasWeights() const { return Inventory(layers()).isInitialized(); }

void Model::requireWeights() const {
  if (!hasWeights())
    fail(ErrorCode::InvalidArgument,
         "the model has no weights: train it, load some or initialise it, with "
         "fit, setWeights or initialize");
}

void Model::markRestored() const {
  Inventory inventory(layers());
  inventory.markInitialized();
  inventory.markSeeded();
}

void Model::reseed(std::uint64_t seed) const {
  Inventory(layers()).reseed(seed);
}

void Model::initialize(const Session &session, std::uint64_t seed) const {
  // All the draws go into one graph, since each graph costs a compilation.
  Random random(seed);
  std::vector<NamedArray> values;
  std::vector<std::string> drawnNames;
  std::vector<Tensor> draws;
  bool startsOver = hasWeights();
  for (const auto &[path, weight, trainable, initialized, frozen] :
       Inventory(layers()).weights()) {
    if (initialized && (frozen || weight->isAdopted || !startsOver)) {
      values.push_back({path, weight->variable.value()});
      continue;
    }
    const Shape &shape = weight->variable.shape();
    if (const auto *constant = std::get_if<double>(&weight->initializer)) {
      values.push_back({path, Array::full(shape, *constant)});
      continue;
    }
    draws.push_back(within(path, [&] {
      return std::get<Draw>(weight->initializer)(shape, random);
    }));
    drawnNames.push_back(path);
  }
  if (!draws.empty()) {
    std::vector<Array> drawn = session.run({}, draws);
    for (std::size_t i = 0; i < drawn.size(); ++i)
      values.push_back({drawnNames[i], drawn[i]});
  }
  setWeights(values);
  reseed(seed);
}

std::vector<NamedVariable> Model::variables() const {
  std::vector<NamedVariable> named;
  for (const Inventory::Item &item : Inventory(layers()).weights())
    named.push_back({item.path, item.weight->variable});
  return named;
}

std::vector<Variable> Model::trainableVariables() const {
  std::vector<Variable> trainable;
  for (const Inventory::Item &item : Inventory(layers()).weights())
    if (item.trainable)
      trainable.push_back(item.weight->variable);
  return trainable;
}

/// "kernel" also stands for "query/kernel".
static bool isNamed(const Weight &weight, const std::string &name) {
  return weight.name == name || weight.name.ends_with('/' + name);
}

void Model::applyConstraints() const {
  Inventory inventory(layers());
  std::set<const Weight *> updated;
  for (const Inventory::Item &item : inventory.weights())
    if (item.trainable)
      updated.insert(item.weight);
  for (const LayerPtr &layer : inventory.layers())
    for (const auto &[name, constraint] : layer->constraints) {
      if (std::ranges::none_of(layer->weights(), [&](const Weight &weight) {
            return isNamed(weight, name);
          }))
        fail(ErrorCode::InvalidArgument,
             "{} has a constraint on \"{}\", and no such weight",
             describe(*layer), name);
      for (const Weight &weight : layer->weights())
        if (constraint && isNamed(weight, name) && updated.contains(&weight))
          weight.variable.assign(constraint(weight.variable));
    }
}

std::vector<NamedVariable> Model::state() const {
  std::vector<NamedVariable> all = variables();
  std::ranges::move(Inventory(layers()).randomState(), std::back_inserter(all));
  return all;
}

std::vector<NamedArray> Model::weights() const {
  std::vector<NamedArray> values;
  for (const auto &[name, variable] : variables())
    values.push_back({name, variable.value()});
  return values;
}

void Model::setWeights(const std::vector<NamedArray> &weights) const {
  std::map<std::string, Array> unused;
  for (const auto &[name, array] : weights)
    if (!unused.emplace(name, array).second)
      fail(ErrorCode::InvalidArgument, "\"{}\" is given twice", name);

  std::vector<std::pair<Variable, Array>> assignments;
  std::vector<std::string> faults;
  for (const auto &[name, variable] : variables()) {
    auto given = unused.extract(name);
    if (!given)
      faults.push_back(fmt::format("\"{}\" is missing", name));
    else if (given.mapped().shape() != variable.shape())
      faults.push_back(fmt::format("\"{}\" has shape {} where the model has {}",
                                   name, describe(given.mapped().shape()),
                                   describe(variable.shape())));
    else
      assignments.emplace_back(variable,
                               given.mapped().astype(variable.dtype()));
  }
  for (const auto &[name, array] : unused)
    faults.push_back(fmt::format("\"{}\" is not in the model", name));

  if (!faults.empty()) {
    constexpr std::size_t kShown = 6;
    if (std::size_t count = faults.size(); count > kShown + 1) {
      faults.resize(kShown);
      faults.push_back(fmt::format("and {} more", count - kShown));
    }
    fail(ErrorCode::InvalidArgument,
         "the weights do not fit: {}; take them from a model with the same "
         "layers and names",
         fmt::join(faults, "; "));
  }
  for (const auto &[variable, array] : assignments)
    variable.setValue(array);
  Inventory(layers()).markInitialized();
}

} // namespace weft::nn
