// Putting models together, and calling them.

#include "weft/nn/Model.h"

#include "frontend/Access.h"
#include "frontend/AtLine.h"
#include "frontend/Call.h"
#include "frontend/nn/BeforeWeights.h"
#include "frontend/nn/HoldsModel.h"
#include "frontend/nn/Inventory.h"
#include "frontend/nn/Names.h"
#include "frontend/nn/Precision.h"
#include "frontend/nn/Shapes.h"
#include "frontend/nn/Wiring.h"
#include "runtime/Advice.h"
#include "weft/NameScope.h"

#include <set>

namespace weft::nn {

Model::Model(std::shared_ptr<Graph> graph) : graph(std::move(graph)) {}

/// Each layer once, and each with a name of its own.
static std::vector<LayerPtr> nameLayers(const std::vector<LayerPtr> &uses) {
  std::vector<LayerPtr> layers;
  std::set<const Layer *> seen;
  std::set<std::string> taken;
  for (const LayerPtr &layer : uses) {
    if (!layer)
      fail(ErrorCode::InvalidArgument, "a layer of the model is null");
    if (!seen.insert(layer.get()).second)
      continue;
    if (!layer->name.empty() && !taken.insert(layer->name).second)
      fail(ErrorCode::InvalidArgument,
           "two layers are named \"{}\"; each needs a name of its own",
           layer->name);
    layers.push_back(layer);
  }

  KindCounter counter;
  for (const LayerPtr &layer : layers)
    while (layer->name.empty())
      if (std::string name = counter.next(layer->kind()); !taken.contains(name))
        layer->name = name;
  return layers;
}

/// Gives each port with no name the first free one of `stem`, `stem_1`, ...
static void namePorts(std::vector<Port> &ports,
                      const std::function<std::string(std::size_t)> &stemOf) {
  std::set<std::string> taken;
  for (const Port &port : ports)
    if (!port.name.empty() && !taken.insert(port.name).second)
      fail(ErrorCode::InvalidArgument,
           "two of the model's inputs or outputs are named \"{}\"", port.name);
  for (std::size_t i = 0; i < ports.size(); ++i)
    if (ports[i].name.empty())
      ports[i].name = firstFreeName(stemOf(i), [&](const std::string &name) {
        return taken.insert(name).second;
      });
}

/// A layer makes its variables before it has a name of its own.
static void nameVariables(const Inventory &inventory) {
  std::set<std::string> taken;
  for (const Inventory::Item &item : inventory.weights()) {
    if (!taken.insert(item.path).second)
      fail(ErrorCode::InvalidArgument, "two weights are named \"{}\"",
           item.path);
    detail::Access::state(item.weight->variable).name = item.path;
  }
}

Model Model::functional(const std::vector<Symbol> &inputs,
                        const std::vector<Symbol> &outputs,
                        const std::vector<std::string> &outputNames) {
  if (outputs.empty())
    fail(ErrorCode::InvalidArgument, "a model needs at least one output");
  if (!outputNames.empty() && outputNames.size() != outputs.size())
    fail(ErrorCode::InvalidArgument, "the model has {} names for {} output(s)",
         outputNames.size(), outputs.size());
  auto graph =
      std::make_shared<Graph>(Graph{.kind = "Functional",
                                    .inputSymbols = inputs,
                                    .outputSymbols = outputs,
                                    .uses = usesBetween(inputs, outputs)});
  std::vector<LayerPtr> layers;
  std::ranges::transform(graph->uses, std::back_inserter(layers),
                         &Symbol::Use::layer);
  graph->layers = nameLayers(layers);

  for (const Symbol &input : inputs)
    graph->inputs.push_back({Wiring::useOf(input)->name, input.type()});
  namePorts(graph->inputs, [](std::size_t) { return "input_layer"; });
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    ArrayType type = outputs[i].type();
    if (isFloat(type.dtype))
      type.dtype = wideType(type.dtype);
    graph->outputs.push_back({outputNames.empty() ? "" : outputNames[i], type});
  }
  namePorts(graph->outputs,
            [&](std::size_t i) { return graph->sourceName(outputs[i]); });

  Inventory inventory(graph->layers);
  nameVariables(inventory);
  inventory.separateNewStreams();
  return Model(std::move(graph));
}

Model Model::sequential(const Shape &example,
                        const std::vector<LayerPtr> &layers) {
  return sequential(
      Port{"input_layer", {DType::F32, batchShape(kUnknown, example)}}, layers);
}

Model Model::sequential(const Port &input,
                        const std::vector<LayerPtr> &layers) {
  if (layers.empty())
    fail(ErrorCode::InvalidArgument, "a model needs at least one layer");
  nameLayers(layers); // Now, for the messages of errors.
  Symbol first = nn::input(input), last = first;
  for (const LayerPtr &layer : layers)
    last = layer(last);
  Model model = functional({first}, {last});
  model.graph->kind = "Sequential";
  return model;
}

static void requireInputCount(std::size_t wanted, std::size_t given) {
  if (given != wanted)
    fail(ErrorCode::InvalidArgument, "the model takes {} input(s), not {}",
         wanted, given);
}

class Model::Nested final : public Layer, public HoldsModel {
public:
  explicit Nested(std::shared_ptr<Graph> model)
      : Layer(model->kind, {.castsInputs = false}), graph(std::move(model)) {
    for (const LayerPtr &layer : graph->layers)
      addLayer(layer);
    if (graph->precision != DType::F32)
      precision = graph->precision;
  }

  Model model() const override { return Model(graph); }

private:
  std::vector<Features> call(const std::vector<Features> &inputs,
                             const CallContext &context) const override {
    requireInputCount(graph->inputs.size(), inputs.size());
    std::vector<Features> arguments = inputs;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto &[port, type] = graph->inputs[i];
      Tensor &x = arguments[i].value;
      x = fitExamples(x, port, type.shape);
      if (!isFloat(x.dtype()) || !isFloat(type.dtype))
        x = cast(x, type.dtype);
    }
    return graph->run(arguments, context);
  }

  std::shared_ptr<Graph> graph;
};

LayerPtr Model::asLayer(std::string name) const {
  return LayerPtr(std::make_shared<Nested>(graph)).named(std::move(name));
}

const std::vector<Port> &Model::inputs() const { return graph->inputs; }
const std::vector<Port> &Model::outputs() const { return graph->outputs; }
const std::vector<LayerPtr> &Model::layers() const { return graph->layers; }

std::vector<LayerPtr> Model::allLayers() const {
  return Inventory(layers()).layers();
}

LayerPtr Model::layer(std::string_view name) const {
  for (const LayerPtr &candidate : allLayers())
    if (candidate->name == name)
      return candidate;
  std::vector<std::string> names;
  for (const LayerPtr &each : allLayers())
    names.push_back(each->name);
  fail(ErrorCode::NotFound,
       "the model has no layer named \"{}\"; choose from {:.500}", name,
       fmt::to_string(fmt::join(names, ", ")));
}

const std::vector<Symbol> &Model::inputSymbols() const {
  return graph->inputSymbols;
}

const std::vector<Symbol> &Model::outputSymbols() const {
  return graph->outputSymbols;
}

Symbol Model::outputOf(std::string_view layerName) const {
  for (const UsePtr &use : graph->uses)
    if (use->layer->name == layerName)
      return Wiring::firstOutput(use);
  fail(ErrorCode::NotFound, "the model itself uses no layer named \"{}\"",
       layerName);
}

void Model::setPrecision(DType dtype) const {
  if (!isFloat(dtype))
    fail(ErrorCode::InvalidArgument, "a model computes in floats, not in {}",
         info(dtype).name);
  graph->precision = dtype;
}

DType Model::precision() const { return graph->precision; }

/// Adds the layers' penalties to `penalties`, unless it is null.
static CallContext contextOf(const Model &model, Mode mode,
                             std::vector<Tensor> *penalties) {
  if (!BeforeWeights::isActive())
    model.requireWeights();
  CallContext context(mode);
  context.dtype = model.precision();
  context.penalties = penalties;
  return context;
}

static std::vector<Features> fitInputs(const std::vector<Port> &ports,
                                       const std::vector<Tensor> &inputs) {
  requireInputCount(ports.size(), inputs.size());
  std::vector<Features> fitted;
  for (const auto &[name, type] : ports)
    fitted.emplace_back(
        cast(fitExamples(inputs[fitted.size()], name, type.shape), type.dtype));
  return fitted;
}

static std::vector<Features> widenOutputs(std::vector<Features> outputs) {
  for (Features &output : outputs)
    output.value = widen(output.value);
  return outputs;
}

std::vector<Features> Model::call(const std::vector<Tensor> &inputs, Mode mode,
                                  SourceLocation where) const {
  NameScope scope("", where);
  return atLine(where, [&] {
    return widenOutputs(graph->run(fitInputs(graph->inputs, inputs),
                                   contextOf(*this, mode, nullptr)));
  });
}

Forward Model::forward(const std::vector<Tensor> &inputs, Mode mode,
                       SourceLocation where) const {
  NameScope scope("", where);
  std::vector<Tensor> penalties;
  Forward result{atLine(where, [&] {
    return widenOutputs(graph->run(fitInputs(graph->inputs, inputs),
                                   contextOf(*this, mode, &penalties)));
  })};
  for (const Inventory::Item &item : Inventory(layers()).weights())
    if (item.trainable && item.weight->regularizer) {
      NameScope ofWeight(item.path);
      penalties.push_back(item.weight->regularizer(item.weight->variable));
    }
  for (const Tensor &penalty : penalties) {
    if (penalty.rank() != 0)
      fail(ErrorCode::InvalidArgument, "a regulariser gives {}, not a scalar",
           penalty.type().str());
    Tensor term = cast(penalty, DType::F32);
    result.penalty = result.penalty ? *result.penalty + term : term;
  }
  return result;
}

Tensor Model::operator()(const Tensor &input, Mode mode,
                         SourceLocation where) const {
  if (outputs().size() != 1)
    fail(ErrorCode::InvalidArgument,
         "{}the model has {} outputs; `call` gives them all", prefixOf(where),
         outputs().size());
  return call({input}, mode, where).front().value;
}

} // namespace weft::nn
