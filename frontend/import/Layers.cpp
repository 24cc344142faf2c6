#include "frontend/import/Layers.h"

#include "frontend/import/Initializers.h"
#include "frontend/import/LayerSettings.h"
#include "frontend/import/Support.h"
#include "frontend/nn/Names.h"
#include "runtime/Advice.h"
#include "weft/nn/layers/Convolutions.h"

namespace weft::keras {

nn::Activation LayerSettings::activation(const std::string &key,
                                         nn::Activation fallback) {
  const Json &value = take(key);
  if (value.is_null())
    return contains(key) ? nn::Activation::Linear : fallback;
  Object function = within(quote(key), [&] { return Object(value); });
  // The name under which tf.nn.softmax is saved.
  if (function.kind == "softmax_v2")
    return nn::Activation::Softmax;
  bool isLegacy =
      dialect == Dialect::Keras2 ||
      (value.contains("module") && value["module"] == nn::kLegacyBackend);
  if (function.kind == "hard_sigmoid" && isLegacy)
    return nn::Activation::Keras2HardSigmoid;
  if (value.contains("config") && value["config"].is_object())
    fail(ErrorCode::Unsupported,
         "its activation is a {} layer; give that a place of its own in the "
         "model",
         quote(function.kind));
  return nn::activationNamed(function.kind);
}

std::optional<std::uint64_t> LayerSettings::seed() {
  const Json &value = take("seed");
  if (value.is_number_integer())
    return value.get<std::uint64_t>();
  return find<std::int64_t>("seed");
}

Padding LayerSettings::padding() {
  return choose<Padding>("padding", {{"valid", Padding::Valid},
                                     {"same", Padding::Same},
                                     {"VALID", Padding::Valid},
                                     {"SAME", Padding::Same}});
}

void LayerSettings::readWeight(const std::string &weight,
                               nn::Initializer &initializer,
                               nn::Regularizer &regularizer) {
  initializer = readInitializer(*this, weight + "_initializer", initializer);
  regularizer = readRegularizer(*this, weight + "_regularizer");
  std::string key = weight + "_constraint";
  if (take(key).is_null())
    return;
  // A DepthwiseConv's "kernel" has the settings of a "depthwise_kernel".
  std::string name = weight;
  if (weight == "depthwise" && take("filters").is_null())
    name = "kernel";
  else if (weight == "recurrent" || weight.ends_with("wise"))
    name += "_kernel";
  if (std::optional<nn::Constraint> constraint = readConstraint(take(key)))
    constraints[name] = *constraint;
  else
    omissions.push_back(key);
}

static auto families() {
  return std::array{coreLayers(), spatialLayers(), sequenceLayers(),
                    retiredLayers()};
}

std::vector<std::string> layerNames() {
  std::set<std::string> names{"Functional", "InputLayer", "Sequential"};
  for (auto family : families())
    for (const LayerKind &kind : family)
      names.emplace(kind.name);
  return {names.begin(), names.end()};
}

static const LayerKind &findKind(const std::string &name) {
  if (name == "Lambda")
    fail(ErrorCode::Unsupported,
         "a Lambda layer is Python, and Weft runs no code from a model");
  if (name == "InputLayer")
    fail(ErrorCode::InvalidArgument, "an InputLayer can only come first");
  for (auto family : families())
    for (const LayerKind &kind : family)
      if (kind.name == name)
        return kind;
  fail(ErrorCode::Unsupported, "unknown layer {}; Weft has {}", quote(name),
       fmt::join(layerNames(), ", "));
}

/// Names go into messages, and into the names of files in an archive.
std::string readName(Settings &settings, const std::string &fallback) {
  std::string name = settings.get("name", fallback);
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    fail(ErrorCode::InvalidArgument, "its name has a control character");
  return name;
}

nn::LayerPtr readLayer(Object &object, const Surroundings &surroundings) {
  LayerSettings settings{object.settings, surroundings, object.kind};
  nn::LayerPtr layer = findKind(object.kind).read(settings);
  layer->name = readName(settings, "");
  layer->trainable = settings.get("trainable", true);
  nn::Omissions::of(*layer) = settings.omissions;
  // Keras allows a constraint on a weight that the layer goes without.
  for (auto [weight, key] :
       {std::pair("bias", "use_bias"), std::pair("beta", "center"),
        std::pair("gamma", "scale")})
    if (settings.constraints.contains(weight) && !settings.get(key, true))
      settings.constraints.erase(weight);
  layer->constraints = settings.constraints;
  if (settings.choose<bool>(
          "data_format", {{"channels_last", false}, {"channels_first", true}}))
    nn::channelsFirst(layer);
  if (nn::Regularizer penalty =
          readRegularizer(settings, "activity_regularizer"))
    layer->activityRegularizer = penalty;

  // Only the first layer's input shape means anything.
  settings.ignore({"batch_input_shape", "input_shape", "input_dim"});
  settings.requireNeutral("autocast", true);
  settings.finish();
  return layer;
}

} // namespace weft::keras
