#include "frontend/foreign/Import.h"

#include "frontend/Trace.h"
#include "frontend/foreign/Builder.h"
#include "frontend/foreign/Terminals.h"
#include "frontend/foreign/Trainable.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Advice.h"
#include "weft/DeviceScope.h"

#include <fmt/ranges.h>

#include <ranges>
#include <utility>

namespace weft::foreign {

static std::vector<std::string> namesOf(const std::vector<Terminal> &list) {
  auto names = std::views::transform(list, &Terminal::name);
  return {names.begin(), names.end()};
}

Import::Import(std::string path, File read, const ImportOptions &options)
    : source(std::move(path)), file(std::move(read)),
      keepsDevices(options.keepDevices) {
  within(source, [&] {
    chooseTerminals(file.graph, options);
    survey.emplace(file.graph);
    if (!schedule().outer.empty())
      fail(ErrorCode::InvalidArgument, "nothing defines the value {:.200?}",
           schedule().outer.front());
    dropUnneededInputs(options);
    missing = survey->missingFrom(*file.rules);
    storeWeights(options.trainable);
  });
  if (options.trainable && missing.empty())
    freezeWhatMustBeKnown();
  listVariables();
  inputNames = namesOf(inputs());
  outputNames = namesOf(outputs());
}

/// The file's own function keeps all its inputs, for those who go by position.
void Import::dropUnneededInputs(const ImportOptions &options) {
  std::vector<Terminal> &all = file.graph.inputs;
  auto isUnneeded = [&](const Terminal &input) {
    return !schedule().used.contains(input.value) &&
           (!options.outputs.empty() || !options.inputs.empty() ||
            std::holds_alternative<Unsupported>(input.element));
  };
  all.erase(std::remove_if(all.begin() + std::ssize(options.inputs), all.end(),
                           isUnneeded),
            all.end());
}

void Import::storeWeights(bool trainable) {
  const std::vector<const Weight *> &weights = schedule().weights;
  std::vector<bool> chosen = trainable ? chooseTrainable(schedule())
                                       : std::vector<bool>(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    Weight &weight = file.graph.weights[weights[i] - file.graph.weights.data()];
    std::optional<DeviceScope> device;
    if (keepsDevices && !weight.device.empty())
      device.emplace(weight.device);
    auto *array = std::get_if<Array>(&weight.contents);
    if (array && (chosen[i] || weight.isState))
      stored.push_back({Variable(*array, weight.name), chosen[i]});
    else
      stored.push_back({constantOf(weight)});
    // Both have made a copy.
    if (array)
      parameters += std::exchange(*array, {}).size();
  }
}

/// Only a trial shows that a float weight decides a shape, as a resize's scales
/// do. Any other error is left for the first real trace to report.
void Import::freezeWhatMustBeKnown() {
  for (bool froze = true; std::exchange(froze, false);) {
    Knowledge knowledge;
    Trace apart;
    try {
      walk(standIns(1, kProbeSize));
    } catch (const Error &) {
      for (const Variable &wanted : knowledge.wantedVariables())
        for (std::size_t i = 0; i < stored.size(); ++i) {
          const auto *variable = std::get_if<Variable>(&stored[i].contents);
          if (!variable || !variable->is(wanted) ||
              schedule().weights[i]->isState)
            continue;
          stored[i] = {Value(Tensor(wanted.value()))};
          froze = true;
        }
    }
  }
}

void Import::listVariables() {
  for (std::size_t i = 0; i < stored.size(); ++i)
    if (const auto *variable = std::get_if<Variable>(&stored[i].contents)) {
      variables.push_back({variable->name(), *variable});
      isTrainable.push_back(stored[i].isTrainable);
    } else {
      constantNames.insert(schedule().weights[i]->name);
    }
}

std::vector<std::string_view> Import::sharedNames() const {
  std::unordered_map<std::string_view, std::int64_t> reads;
  for (const Node *node : schedule().nodes)
    if (node->op != "Shape" && node->op != "Size")
      for (const std::string &input : node->inputs)
        ++reads[input];
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < stored.size(); ++i)
    if (const Weight &weight = *schedule().weights[i];
        stored[i].isTrainable && !weight.isTrainable && reads[weight.value] > 1)
      names.push_back(weight.name);
  return names;
}

void Import::requireSupported() const {
  if (!missing.empty())
    fail(ErrorCode::Unsupported,
         "{}: Weft does not implement the op{} {:.4000}", source,
         missing.size() == 1 ? "" : "s",
         fmt::to_string(fmt::join(std::views::keys(missing), ", ")));
  if (outputs().empty())
    fail(ErrorCode::InvalidArgument,
         "{}: the graph names no output; say what to fetch", source);
  for (const Terminal &input : inputs())
    if (const auto *type = std::get_if<Unsupported>(&input.element))
      fail(ErrorCode::Unsupported,
           "{}: the input {:.200?} is not supported: {}", source, input.name,
           type->what);
}

std::vector<Port> Import::inputPorts() const {
  std::vector<Port> ports;
  for (const Terminal &input : inputs()) {
    const auto *dtype = std::get_if<DType>(&input.element);
    if (!dtype || !input.shape)
      fail(ErrorCode::Unsupported,
           "{}: this needs the rank and the type of each input, and {:.200?} "
           "is {}",
           source, input.name, describeType(input));
    ports.push_back({input.name, {*dtype, *input.shape}});
  }
  return ports;
}

void Import::requireFit(const std::vector<Tensor> &given) const {
  if (given.size() != inputs().size())
    fail(ErrorCode::InvalidArgument,
         "the graph takes {} input(s) ({}), but is given {}", inputs().size(),
         fmt::join(inputNames, ", "), given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Terminal &input = inputs()[i];
    const auto *dtype = std::get_if<DType>(&input.element);
    if ((dtype && *dtype != given[i].dtype()) ||
        (input.shape && !nn::compatible(*input.shape, given[i].shape())))
      fail(ErrorCode::InvalidArgument,
           "the input {:.200?} is {}, but is given {}", input.name,
           describeType(input), given[i].type().str());
  }
}

std::vector<Tensor> Import::walk(const std::vector<Tensor> &given) const {
  requireFit(given);
  Values weights;
  for (const Stored &weight : stored) {
    const auto *variable = std::get_if<Variable>(&weight.contents);
    if (!variable)
      weights.push_back(std::get<Value>(weight.contents));
    else if (schedule().weights[weights.size()]->isState)
      weights.emplace_back(std::in_place_type<std::any>, *variable);
    else
      weights.emplace_back(Tensor(*variable));
  }

  Builder builder(*survey, *file.rules, keepsDevices);
  std::vector<Tensor> results;
  for (const Value &value :
       builder.build(file.graph, Values(given.begin(), given.end()), weights)) {
    const Terminal &output = outputs()[results.size()];
    // The file knows better what a value of the format's own is.
    const auto *type = std::get_if<Unsupported>(&output.element);
    Tensor result = requireTensor(
        type && std::holds_alternative<std::any>(value) ? Value(*type) : value,
        fmt::format("the output {:.200?}", output.name));
    results.push_back(
        builder.effects().empty() ? result : after(builder.effects(), result));
  }
  return results;
}

std::vector<Tensor> Import::build(const std::vector<Tensor> &given,
                                  const Knowledge &) const {
  return within(
      source, [&] { return precomputed.settle([&] { return walk(given); }); });
}

std::vector<Tensor> Import::standIns(std::int64_t batch,
                                     std::int64_t other) const {
  std::vector<Tensor> tensors;
  for (auto [name, type] : inputPorts()) {
    if (!type.shape.empty() && type.shape.front() == kUnknown)
      type.shape.front() = batch;
    std::ranges::replace(type.shape, kUnknown, other);
    tensors.push_back(within(source, [&] { return placeholder(type, name); }));
  }
  return tensors;
}

std::vector<ArrayType> Import::probe(std::int64_t batch,
                                     std::int64_t other) const {
  std::vector<Tensor> given = standIns(batch, other);
  Knowledge knowledge;
  Trace apart; // Its effects are no part of a function around it.
  std::vector<ArrayType> types;
  for (const Tensor &result : within(source, [&] { return walk(given); }))
    types.push_back(result.type());
  return types;
}

} // namespace weft::foreign
