// What the readers of each family of layers share.
#pragma once

#include "frontend/import/Layers.h"
#include "frontend/nn/Omissions.h"
#include "weft/Ops.h"

#include <span>

namespace weft::keras {

/// The settings of one layer.
struct LayerSettings : Settings, Surroundings {
  nn::Activation activation(const std::string &key = "activation",
                            nn::Activation fallback = nn::Activation::Linear);
  std::optional<std::uint64_t> seed();
  Padding padding();

  /// Reads "<weight>_initializer", "<weight>_regularizer" and
  /// "<weight>_constraint". The first two keep their values if it has none.
  void readWeight(const std::string &weight, nn::Initializer &initializer,
                  nn::Regularizer &regularizer);
  template <typename Options> void readKernel(Options &options) {
    readWeight("kernel", options.kernelInitializer, options.kernelRegularizer);
  }
  template <typename Options> void readBias(Options &options) {
    options.useBias = get("use_bias", true);
    readWeight("bias", options.biasInitializer, options.biasRegularizer);
  }

  /// Its class.
  std::string kind;
  /// By the names of Weft's weights.
  std::map<std::string, nn::Constraint> constraints = {};
  std::vector<std::string> omissions = {};
};

struct LayerKind {
  std::string_view name;
  nn::LayerPtr (*read)(LayerSettings &);
};

/// Convolutions, pooling, padding, cropping and resampling.
std::span<const LayerKind> spatialLayers();
/// Embeddings, recurrent layers and attention.
std::span<const LayerKind> sequenceLayers();
/// Those that Keras 3 no longer has.
std::span<const LayerKind> retiredLayers();
/// The rest.
std::span<const LayerKind> coreLayers();

} // namespace weft::keras
