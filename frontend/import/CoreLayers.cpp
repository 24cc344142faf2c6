// Dense layers, activations, norms, dropout, reshaping and merges.
#include "frontend/import/Initializers.h"
#include "frontend/import/Keras2Merge.h"
#include "frontend/import/LayerSettings.h"
#include "frontend/import/Types.h"
#include "weft/nn/Layers.h"

namespace weft::keras {
namespace {

template <auto Make> nn::LayerPtr readPlain(LayerSettings &) { return Make(); }

nn::LayerPtr readDense(LayerSettings &settings) {
  nn::DenseOptions options{.units = settings.require<std::int64_t>("units"),
                           .activation = settings.activation()};
  settings.readKernel(options);
  settings.readBias(options);
  return nn::dense(options);
}

nn::LayerPtr readRescaling(LayerSettings &settings) {
  return nn::rescaling(settings.require<Numbers>("scale"),
                       settings.get<Numbers>("offset", {0}));
}

nn::LayerPtr readNormalization(LayerSettings &settings) {
  auto statistic = [&](const std::string &key) -> std::optional<Array> {
    if (settings.take(key).is_null())
      return std::nullopt;
    return within(quote(key), [&] { return readConstant(settings.take(key)); });
  };
  return nn::normalization({.axes = settings.isNone("axis")
                                        ? Integers()
                                        : settings.get<Integers>("axis", {-1}),
                            .mean = statistic("mean"),
                            .variance = statistic("variance"),
                            .invert = settings.get("invert", false)});
}

/// Inference passes the images on, whatever the settings.
nn::LayerPtr readAugmentation(LayerSettings &settings) {
  for (const auto &[key, value] : settings.json().items())
    settings.take(key);
  settings.omissions.emplace_back("this augmentation");
  return nn::lambda([](const Tensor &x) { return cast(x, DType::F32); },
                    settings.kind);
}

nn::LayerPtr readActivityRegularization(LayerSettings &settings) {
  return nn::activityRegularization(
      nn::l1l2(settings.get("l1", 0.0), settings.get("l2", 0.0)));
}

nn::LayerPtr readActivation(LayerSettings &settings) {
  if (!settings.contains("activation"))
    fail(ErrorCode::InvalidArgument, "\"activation\" is missing");
  return nn::activation(settings.activation());
}

nn::LayerPtr readRelu(LayerSettings &settings) {
  return nn::reluLayer({.maxValue = settings.find<double>("max_value"),
                        .negativeSlope = settings.get("negative_slope", 0.0),
                        .threshold = settings.get("threshold", 0.0)});
}

nn::LayerPtr readThresholdedRelu(LayerSettings &settings) {
  return nn::reluLayer({.threshold = settings.get("theta", 1.0)});
}

nn::LayerPtr readLeakyRelu(LayerSettings &settings) {
  // Keras 2's name for the slope wins, as it does in Keras 3.
  return nn::leakyReluLayer(
      settings.get("alpha", settings.get("negative_slope", 0.3)));
}

nn::LayerPtr readPrelu(LayerSettings &settings) {
  nn::PreluOptions options{settings.get<Integers>("shared_axes", {})};
  settings.readWeight("alpha", options.alphaInitializer,
                      options.alphaRegularizer);
  return nn::prelu(options);
}

nn::LayerPtr readElu(LayerSettings &settings) {
  return nn::eluLayer(settings.get("alpha", 1.0));
}

nn::LayerPtr readSoftmax(LayerSettings &settings) {
  settings.ignore({"robust_masking"});
  return nn::softmaxLayer(settings.get<Integers>("axis", {-1}));
}

/// Keras 2 saves it as a list of one.
std::int64_t readAxis(LayerSettings &settings) {
  auto axes = settings.get<Integers>("axis", {-1});
  if (axes.size() != 1)
    fail(ErrorCode::Unsupported, "\"axis\" is [{}], and Weft takes only one",
         fmt::join(axes, ","));
  return axes.front();
}

template <typename Options>
Options withNormOptions(LayerSettings &settings, Options options) {
  options.epsilon = settings.get("epsilon", options.epsilon);
  options.center = settings.get("center", true);
  options.scale = settings.get("scale", true);
  settings.readWeight("beta", options.betaInitializer, options.betaRegularizer);
  settings.readWeight("gamma", options.gammaInitializer,
                      options.gammaRegularizer);
  return options;
}

nn::LayerPtr readBatchNorm(LayerSettings &settings) {
  // Statistics are over the global batch, whatever the number of workers.
  settings.ignore({"synchronized", "renorm_clipping", "renorm_momentum"});
  settings.requireNeutral("renorm", false);
  return nn::batchNormalization(withNormOptions<nn::BatchNormOptions>(
      settings, {.axis = readAxis(settings),
                 .momentum = settings.get("momentum", 0.99),
                 .movingMeanInitializer =
                     readInitializer(settings, "moving_mean_initializer", 0.0),
                 .movingVarianceInitializer = readInitializer(
                     settings, "moving_variance_initializer", 1.0)}));
}

nn::LayerPtr readLayerNorm(LayerSettings &settings) {
  settings.requireNeutral("rms_scaling", false);
  return nn::layerNormalization(withNormOptions<nn::LayerNormOptions>(
      settings, {.axes = settings.get<Integers>("axis", {-1})}));
}

nn::LayerPtr readGroupNorm(LayerSettings &settings) {
  return nn::groupNormalization(withNormOptions<nn::GroupNormOptions>(
      settings, {.groups = settings.get<std::int64_t>("groups", 32),
                 .axis = readAxis(settings)}));
}

nn::LayerPtr readUnitNorm(LayerSettings &settings) {
  return nn::unitNormalization(settings.get<Integers>("axis", {-1}));
}

nn::LayerPtr readGaussianNoise(LayerSettings &settings) {
  return nn::gaussianNoise(settings.require<double>("stddev"), settings.seed());
}

template <auto Make> nn::LayerPtr readDropout(LayerSettings &settings) {
  return Make(
      settings.require<double>("rate"),
      {.noiseShape = readShape(settings, "noise_shape").value_or(Shape()),
       .seed = settings.seed()});
}

template <auto Make> nn::LayerPtr readRate(LayerSettings &settings) {
  // It follows from the class.
  settings.ignore({"noise_shape"});
  return Make(settings.require<double>("rate"), settings.seed());
}

nn::LayerPtr readFlatten(LayerSettings &settings) { return nn::flatten(); }

nn::LayerPtr readReshape(LayerSettings &settings) {
  return nn::reshaping(settings.require<Integers>("target_shape"));
}

nn::LayerPtr readPermute(LayerSettings &settings) {
  return nn::permute(settings.require<Integers>("dims"));
}

nn::LayerPtr readRepeatVector(LayerSettings &settings) {
  return nn::repeatVector(settings.require<std::int64_t>("n"));
}

template <auto Make> nn::LayerPtr readMerge(LayerSettings &settings) {
  if (settings.dialect == Dialect::Keras2)
    return std::make_shared<Keras2Merge>(Make());
  return Make();
}

nn::LayerPtr readConcatenate(LayerSettings &settings) {
  auto axis = settings.get<std::int64_t>("axis", -1);
  if (settings.dialect == Dialect::Keras2)
    return std::make_shared<Keras2Merge>(nn::concatenate(axis), axis);
  return nn::concatenate(axis);
}

nn::LayerPtr readDot(LayerSettings &settings) {
  auto axes = settings.require<Integers>("axes");
  if (axes.empty() || axes.size() > 2)
    fail(ErrorCode::InvalidArgument, "\"axes\" must be one number or two");
  return nn::dot({axes.front(), axes.back(), settings.get("normalize", false)});
}

constexpr auto kKinds = std::to_array<LayerKind>({
    {"Dense", readDense},
    {"Identity", readPlain<nn::identity>},
    {"Rescaling", readRescaling},
    {"ActivityRegularization", readActivityRegularization},
    {"Activation", readActivation},
    {"ReLU", readRelu},
    {"ThresholdedReLU", readThresholdedRelu},
    {"LeakyReLU", readLeakyRelu},
    {"PReLU", readPrelu},
    {"ELU", readElu},
    {"Softmax", readSoftmax},
    {"BatchNormalization", readBatchNorm},
    {"LayerNormalization", readLayerNorm},
    {"GroupNormalization", readGroupNorm},
    {"UnitNormalization", readUnitNorm},
    {"Normalization", readNormalization},
    {"RandomBrightness", readAugmentation},
    {"RandomContrast", readAugmentation},
    {"RandomFlip", readAugmentation},
    {"RandomRotation", readAugmentation},
    {"RandomTranslation", readAugmentation},
    {"RandomZoom", readAugmentation},
    {"GaussianNoise", readGaussianNoise},
    {"GaussianDropout", readRate<nn::gaussianDropout>},
    {"AlphaDropout", readDropout<nn::alphaDropout>},
    {"Dropout", readDropout<nn::dropout>},
    {"SpatialDropout1D", readRate<nn::spatialDropout1d>},
    {"SpatialDropout2D", readRate<nn::spatialDropout2d>},
    {"SpatialDropout3D", readRate<nn::spatialDropout3d>},
    {"Flatten", readFlatten},
    {"Reshape", readReshape},
    {"Permute", readPermute},
    {"RepeatVector", readRepeatVector},
    {"Add", readMerge<nn::add>},
    {"Subtract", readMerge<nn::subtract>},
    {"Multiply", readMerge<nn::multiply>},
    {"Average", readMerge<nn::average>},
    {"Maximum", readMerge<nn::maximumLayer>},
    {"Minimum", readMerge<nn::minimumLayer>},
    {"Concatenate", readConcatenate},
    {"Dot", readDot},
});

} // namespace

std::span<const LayerKind> coreLayers() { return kKinds; }

} // namespace weft::keras
