#include "frontend/nn/Wiring.h"

#include "frontend/nn/Names.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Fail.h"
#include "weft/Ops.h"

#include <atomic>
#include <set>

namespace weft::nn {

const ArrayType &Symbol::type() const { return use->outputs[output].type; }

std::vector<Symbol> Wiring::add(Symbol::Use use) {
  static std::atomic<std::uint64_t> count = 0;
  use.sequence = ++count;
  auto shared = std::make_shared<const Symbol::Use>(std::move(use));
  std::vector<Symbol> symbols;
  while (symbols.size() < shared->outputs.size())
    symbols.push_back({shared, symbols.size()});
  return symbols;
}

std::vector<Symbol> sourcesOf(const Symbol::Use &use) {
  std::vector<Symbol> sources = use.inputs;
  for (const std::optional<Symbol> &mask : use.options.masks)
    if (mask)
      sources.push_back(*mask);
  return sources;
}

std::vector<UsePtr> usesBetween(const std::vector<Symbol> &inputs,
                                std::vector<Symbol> outputs) {
  std::set<UsePtr> seen;
  for (const Symbol &input : inputs) {
    const UsePtr &use = Wiring::useOf(input);
    if (use->layer)
      fail(ErrorCode::InvalidArgument,
           "a model's inputs come from `input`, and one comes from {}",
           describe(*use->layer));
    if (!seen.insert(use).second)
      fail(ErrorCode::InvalidArgument, "the model has one input twice");
  }

  std::vector<UsePtr> uses;
  while (!outputs.empty()) {
    Symbol symbol = outputs.back();
    outputs.pop_back();
    const UsePtr &use = Wiring::useOf(symbol);
    if (!seen.insert(use).second)
      continue;
    if (!use->layer)
      fail(ErrorCode::InvalidArgument,
           "the outputs depend on an input{} of {} that is not among the "
           "model's; add it to the inputs",
           use->name.empty() ? "" : " \"" + use->name + '"',
           symbol.type().str());
    uses.push_back(use);
    std::ranges::copy(sourcesOf(*use), std::back_inserter(outputs));
  }
  std::ranges::sort(uses, {}, &Symbol::Use::sequence);
  return uses;
}

std::vector<Features>
evaluate(const Symbol::Use &use,
         const std::function<Features(const Symbol &)> &valueOf,
         CallContext context) {
  std::vector<Features> arguments;
  std::ranges::transform(use.inputs, std::back_inserter(arguments), valueOf);
  for (std::size_t i = 0; i < use.options.masks.size(); ++i)
    if (const std::optional<Symbol> &mask = use.options.masks[i])
      arguments[i].mask = cast(valueOf(*mask).value, DType::Bool);
  context.mode = use.options.mode.value_or(context.mode);
  return (*use.layer)(std::move(arguments), context);
}

static ArrayType withBatch(ArrayType type, std::int64_t batch) {
  if (type.shape.empty())
    fail(ErrorCode::InvalidArgument,
         "a model's inputs and its layers' outputs need a batch axis");
  type.shape.front() = batch;
  return type;
}

Symbol input(const Port &port) {
  ArrayType type = withBatch(port.type, kUnknown);
  for (std::int64_t size : type.shape)
    if (size < 1 && size != kUnknown)
      fail(ErrorCode::InvalidArgument, "the input \"{}\" has a size of {}",
           port.name, size);
  return Wiring::add({.name = port.name, .outputs = {{type}}}).front();
}

Symbol input(const Shape &example, std::string name) {
  return input(
      Port{std::move(name), {DType::F32, batchShape(kUnknown, example)}});
}

/// The batch is known so that a layer can flatten examples whose size is not.
static Features standInFor(const Symbol &symbol) {
  const auto &[type, mask] =
      Wiring::useOf(symbol)->outputs[Wiring::outputOf(symbol)];
  Features features = placeholder(withBatch(type, 1), "input");
  if (mask)
    features.mask = placeholder(withBatch(*mask, 1), "mask");
  return features;
}

static void requireLayer(const LayerPtr &layer) {
  if (!layer)
    fail(ErrorCode::InvalidArgument, "a layer of the model is null");
}

std::vector<Symbol> LayerPtr::apply(const std::vector<Symbol> &inputs,
                                    const UseOptions &options) const {
  requireLayer(*this);
  if (options.masks.size() > inputs.size())
    fail(ErrorCode::InvalidArgument, "{} has {} masks for {} input(s)",
         describe(**this), options.masks.size(), inputs.size());
  // A first call builds the layer and gives its types.
  Symbol::Use use{.layer = *this, .inputs = inputs, .options = options};
  for (const Features &result : evaluate(use, standInFor, Mode::Inference)) {
    use.outputs.push_back({withBatch(result.value.type(), kUnknown)});
    if (result.mask)
      use.outputs.back().mask = result.mask->type();
  }
  return Wiring::add(std::move(use));
}

Symbol LayerPtr::operator()(const std::vector<Symbol> &inputs,
                            const UseOptions &options) const {
  std::vector<Symbol> outputs = apply(inputs, options);
  if (outputs.size() != 1)
    fail(ErrorCode::InvalidArgument,
         "{} has {} outputs where one is needed; `apply` gives them all",
         describe(**this), outputs.size());
  return outputs.front();
}

Symbol LayerPtr::operator()(const Symbol &input,
                            const UseOptions &options) const {
  return (*this)(std::vector{input}, options);
}

LayerPtr LayerPtr::named(std::string name) const {
  requireLayer(*this);
  get()->name = std::move(name);
  return *this;
}

std::vector<Features> Model::Graph::run(const std::vector<Features> &arguments,
                                        const CallContext &context) const {
  std::map<UsePtr, std::vector<Features>> values;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    values[Wiring::useOf(inputSymbols[i])] = {arguments[i]};
  auto valueOf = [&](const Symbol &symbol) {
    return values.at(Wiring::useOf(symbol)).at(Wiring::outputOf(symbol));
  };
  for (const UsePtr &use : uses)
    values.emplace(use, evaluate(*use, valueOf, context));

  std::vector<Features> results;
  std::ranges::transform(outputSymbols, std::back_inserter(results), valueOf);
  return results;
}

const std::string &Model::Graph::sourceName(const Symbol &symbol) const {
  const UsePtr &use = Wiring::useOf(symbol);
  if (use->layer)
    return use->layer->name;
  auto position = std::ranges::find(inputSymbols, use, Wiring::useOf);
  return inputs[position - inputSymbols.begin()].name;
}

} // namespace weft::nn
