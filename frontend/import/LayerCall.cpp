#include "frontend/import/LayerCall.h"

#include "weft/nn/layers/Core.h"

namespace weft::keras {
namespace {

/// Turns arguments into symbols.
struct Binder {
  std::optional<nn::Symbol> optional(const Json &argument) const {
    if (argument.is_null())
      return std::nullopt;
    return one(argument);
  }

  nn::Symbol one(const Json &argument) const {
    if (std::optional<std::size_t> index = tensorIndex(argument))
      return tensors[*index];
    fail(ErrorCode::Unsupported,
         "it is called with {} where Weft takes the output of a layer",
         quote(argument));
  }

  /// Lists and dicts are flattened, and a null keeps its place.
  void flatten(const Json &argument,
               std::vector<std::optional<nn::Symbol>> &symbols) const {
    if (!argument.is_structured())
      return symbols.push_back(optional(argument));
    for (const Json &item : argument)
      flatten(item, symbols);
  }

  Arguments arguments;
  const std::vector<nn::Symbol> &tensors;
};

void bindInputs(Binder &binder, LayerCall &call) {
  Arguments &arguments = binder.arguments;
  std::vector<std::optional<nn::Symbol>> inputs;
  binder.flatten(arguments.next({"inputs", "sequences", "x"}), inputs);
  binder.flatten(arguments.next({"initial_state"}), inputs);
  for (const std::optional<nn::Symbol> &input : inputs)
    if (input)
      call.inputs.push_back(*input);
  binder.flatten(arguments.keywords.take("mask"), call.options.masks);
  while (!call.options.masks.empty() && !call.options.masks.back())
    call.options.masks.pop_back();
}

void bindAttention(Binder &binder, LayerCall &call) {
  Arguments &arguments = binder.arguments;
  Settings &keywords = arguments.keywords;
  nn::Symbol query = binder.one(arguments.next({"query"}));
  nn::Symbol value = binder.one(arguments.next({"value"}));
  std::optional<nn::Symbol> key = binder.optional(arguments.next({"key"}));
  call.inputs = {query, value, key.value_or(value)};
  if (auto pairs = binder.optional(keywords.take("attention_mask")))
    call.inputs.push_back(*pairs);
  for (const char *mask : {"query_mask", "value_mask", "key_mask"})
    call.options.masks.push_back(binder.optional(keywords.take(mask)));
  if (!key && !call.options.masks[2])
    call.options.masks[2] = call.options.masks[1];
}

/// Whether a saved `training` holds when Keras trains the model.
bool keepsItsMode(const std::string &kind, Dialect dialect) {
  // For these layers it has no default, so a user must have passed it.
  if (dialect == Dialect::Unstated)
    return isModelClass(kind) || kind == "BatchNormalization";
  return dialect != Dialect::EarlyKeras3;
}

/// The first input, with the mask of the second if there is one.
std::vector<nn::Features> replaceMask(const std::vector<nn::Features> &inputs) {
  nn::Features result = inputs.front();
  result.mask = inputs.size() > 1 ? inputs[1].mask : std::nullopt;
  return {result};
}

} // namespace

LayerCall::LayerCall(const std::string &kind, const Node &node,
                     const std::vector<nn::Symbol> &tensors, Dialect dialect) {
  Binder binder{Arguments(node), tensors};
  if (kind == "MultiHeadAttention")
    bindAttention(binder, *this);
  else
    bindInputs(binder, *this);
  Settings &keywords = binder.arguments.keywords;
  if (kind.ends_with("Attention"))
    flags = {keywords.get("use_causal_mask", false),
             keywords.get("return_attention_scores", false)};
  const Json &training = keywords.take("training");
  if (!training.is_null() && keepsItsMode(kind, dialect))
    options.mode = Settings::convert<bool>("training", training)
                       ? nn::Mode::Training
                       : nn::Mode::Inference;
  binder.arguments.finish();
  bypassesMask = node.isFromKeras3 && takesStates(kind) && inputs.size() > 1 &&
                 options.masks.empty();
}

std::vector<nn::Symbol> LayerCall::applyTo(const nn::LayerPtr &layer) const {
  if (!bypassesMask)
    return layer.apply(inputs, options);
  std::vector<nn::Symbol> unmasked = inputs;
  unmasked.front() = nn::lambda(replaceMask, kDropMask)(inputs.front());
  std::vector<nn::Symbol> outputs = layer.apply(unmasked, options);
  for (nn::Symbol &output : outputs)
    if (output.shape().size() == inputs.front().shape().size())
      output = nn::lambda(replaceMask, kRestoreMask)({output, inputs.front()});
  return outputs;
}

bool isModelClass(std::string_view kind) {
  // A functional model's class was "Model" until Keras 2.3.
  return kind == "Sequential" || kind == "Functional" || kind == "Model";
}

bool isRecurrent(std::string_view kind) {
  return kind == "LSTM" || kind == "GRU" || kind == "SimpleRNN" ||
         kind == "RNN" || kind.starts_with("ConvLSTM");
}

bool takesStates(std::string_view kind) {
  return isRecurrent(kind) || kind == "Bidirectional";
}

} // namespace weft::keras
