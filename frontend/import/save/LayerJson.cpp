#include "frontend/import/save/LayerJson.h"

#include "frontend/nn/Omissions.h"
#include "frontend/nn/layers/StandardLayer.h"

namespace weft::keras {

constexpr std::array kCallKeys{"use_causal_mask", "return_attention_scores"};

Json objectJson(const std::string &module, const std::string &kind,
                Json config) {
  return {
      {"module", module}, {"class_name", kind}, {"config", std::move(config)}};
}

static bool isExpressible(const Json &value) {
  return !value.is_discarded() &&
         (!value.is_structured() ||
          std::all_of(value.begin(), value.end(), isExpressible));
}

void requireExpressible(const Json &config) {
  for (const auto &[key, value] : config.items())
    if (!isExpressible(value))
      fail(ErrorCode::Unsupported, "Keras has no way to describe its \"{}\"",
           key);
}

static const nn::StandardLayer &asStandard(const nn::Layer &layer) {
  if (!nn::Omissions::of(layer).empty())
    fail(ErrorCode::Unsupported,
         "Weft does not implement {}, so it cannot save it",
         nn::Omissions::of(layer).front());
  const auto *standard = dynamic_cast<const nn::StandardLayer *>(&layer);
  if (!standard || !standard->config)
    fail(ErrorCode::Unsupported, "Keras 3 has no such layer");
  return *standard;
}

/// Weft's layers, and Keras 2's, take some settings that Keras 3's refuse.
static void requireKeras3Takes(const std::string &kind, const Json &config) {
  auto exceedsOne = [&](const char *key) {
    return config.contains(key) &&
           std::ranges::any_of(Settings::convert<Numbers>(key, config[key]),
                               [](double x) { return x > 1; });
  };
  auto refuse = [](const char *what) {
    fail(ErrorCode::Unsupported, "Keras 3 does not take {}", what);
  };
  if (exceedsOne("strides") && exceedsOne("dilation_rate"))
    refuse("both \"strides\" and a \"dilation_rate\"");
  if (exceedsOne("stddev"))
    refuse("a \"stddev\" above 1");
  if (kind == "SeparableConv1D" && config["padding"] == "causal")
    refuse("\"causal\" padding here");
}

static void addConstraints(const nn::Layer &layer, Json &config) {
  for (const auto &[weight, constraint] : layer.constraints) {
    std::string stem = weight.substr(0, weight.rfind("_kernel"));
    if (weight == "kernel" && layer.kind().starts_with("Depthwise"))
      stem = "depthwise";
    if (!config.contains(stem + "_initializer") &&
        std::ranges::count(layer.weights(), weight, &nn::Weight::name) == 0)
      fail(ErrorCode::Unsupported, "Keras has no constraint on its \"{}\"",
           weight);
    if (constraint)
      config[stem + "_constraint"] = nn::Config(constraint).json();
  }
}

static void addActivityPenalty(const nn::Layer &layer, Json &config) {
  if (!layer.activityRegularizer)
    return;
  Json penalty = nn::Config(layer.activityRegularizer).json();
  if (layer.kind() == "ActivityRegularization" && penalty.is_object())
    config.update(penalty["config"]);
  else
    config["activity_regularizer"] = penalty;
}

Json ownSettings(const nn::Layer &layer) {
  const nn::StandardLayer &standard = asStandard(layer);
  Json config = nn::Config::settings(*standard.config).json();
  for (const char *key : kCallKeys)
    config.erase(key);
  // Keras 2 knows no layout of these two.
  bool isImplied =
      layer.kind() == "ZeroPadding1D" || layer.kind() == "Resizing";
  if (standard.layout == nn::Layout::ChannelsFirst)
    config["data_format"] = "channels_first";
  else if (standard.layout == nn::Layout::ChannelsLast && !isImplied)
    config["data_format"] = "channels_last";
  // Here, None is not the default.
  if (layer.kind() == "Bidirectional")
    config.emplace("merge_mode", nullptr);
  addConstraints(layer, config);
  addActivityPenalty(layer, config);
  requireExpressible(config);
  requireKeras3Takes(layer.kind(), config);
  return config;
}

Json callSettings(const nn::Layer &layer) {
  Json keywords = Json::object();
  if (!layer.kind().ends_with("Attention"))
    return keywords;
  Json config = nn::Config::settings(*asStandard(layer).config).json();
  for (const char *key : kCallKeys)
    if (config[key] == true)
      keywords[key] = true;
  return keywords;
}

} // namespace weft::keras
