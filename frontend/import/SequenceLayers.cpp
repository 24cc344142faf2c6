// Embeddings, recurrent layers and attention.
#include "frontend/import/LayerCall.h"
#include "frontend/import/LayerSettings.h"
#include "runtime/Advice.h"
#include "weft/nn/Layers.h"

#include <cstring>

namespace weft::keras {
namespace {

nn::LayerPtr readEmbedding(LayerSettings &settings) {
  nn::EmbeddingOptions options{
      .inputDim = settings.require<std::int64_t>("input_dim"),
      .outputDim = settings.require<std::int64_t>("output_dim"),
      .maskZero = settings.get("mask_zero", false)};
  settings.readWeight("embeddings", options.embeddingsInitializer,
                      options.embeddingsRegularizer);
  settings.ignore({"input_length"});
  settings.requireNeutral("sparse", false);
  return nn::embedding(options);
}

nn::LayerPtr readMasking(LayerSettings &settings) {
  return nn::masking(settings.get("mask_value", 0.0));
}

/// What every recurrent layer has. `size` is its key for the units.
nn::RecurrentOptions readRecurrence(LayerSettings &settings,
                                    const std::string &size) {
  nn::RecurrentOptions options{
      .units = settings.require<std::int64_t>(size),
      .activation = settings.activation("activation", nn::Activation::Tanh),
      .returnSequences = settings.get("return_sequences", false),
      .returnState = settings.get("return_state", false),
      .goBackwards = settings.get("go_backwards", false),
      .zeroOutputForMask = settings.get("zero_output_for_mask", false),
      .dropout = settings.get("dropout", 0.0),
      .recurrentDropout = settings.get("recurrent_dropout", 0.0),
      .seed = settings.seed()};
  if (settings.get("stateful", false)) {
    if (settings.batch == kUnknown)
      fail(ErrorCode::InvalidArgument,
           "it is \"stateful\", so the model's input must give a batch size");
    options.statefulBatch = settings.batch;
  }
  if (settings.kind != "SimpleRNN")
    options.recurrentActivation =
        settings.activation("recurrent_activation", nn::Activation::Sigmoid);
  if (settings.kind.find("LSTM") != std::string::npos)
    options.unitForgetBias = settings.get("unit_forget_bias", true);
  // Until Keras 2.1.4 there was only the other kind.
  if (settings.kind == "GRU")
    options.resetAfter =
        settings.get("reset_after", settings.dialect != Dialect::Keras2);
  settings.readKernel(options);
  settings.readWeight("recurrent", options.recurrentInitializer,
                      options.recurrentRegularizer);
  settings.readBias(options);
  settings.requireNeutral("time_major", false);
  // These only choose among ways to compute the same thing, or repeat a shape.
  settings.ignore({"unroll", "implementation", "use_cudnn", "input_length"});
  return options;
}

template <auto Make> nn::LayerPtr readRecurrent(LayerSettings &settings) {
  return Make(readRecurrence(settings, "units"));
}

template <auto Make> nn::LayerPtr readConvLstm(LayerSettings &settings) {
  return Make(readRecurrence(settings, "filters"),
              {settings.require<Integers>("kernel_size"),
               settings.get<Integers>("strides", {1}), settings.padding(),
               settings.get<Integers>("dilation_rate", {1})});
}

/// An RNN around one of Keras's cells is the layer of that name.
nn::LayerPtr readRnn(LayerSettings &settings) {
  Object cell =
      within("\"cell\"", [&] { return Object(settings.take("cell")); });
  if (!cell.is({"LSTMCell", "GRUCell", "SimpleRNNCell"}))
    fail(ErrorCode::Unsupported,
         "its cell is a {}, and Weft takes an LSTMCell, a GRUCell or a "
         "SimpleRNNCell",
         quote(cell.kind));
  Json merged = cell.settings.json();
  for (const auto &[key, value] : settings.json().items())
    merged[key] = settings.take(key);
  merged.erase("cell");
  merged.erase("dtype");
  cell.kind.resize(cell.kind.size() - std::strlen("Cell"));
  cell.settings = Settings(merged);
  nn::LayerPtr layer = readLayer(cell, settings);
  settings.constraints = layer->constraints;
  settings.omissions = nn::Omissions::of(*layer);
  return layer;
}

nn::LayerPtr readTimeDistributed(LayerSettings &settings) {
  return nn::timeDistributed(settings.wrapped);
}

nn::LayerPtr readDirection(LayerSettings &settings, const std::string &key) {
  return within(quote(key), [&] {
    Object object(settings.take(key));
    if (!isRecurrent(object.kind))
      fail(ErrorCode::Unsupported,
           "it is a {}, and Weft takes a recurrent layer", quote(object.kind));
    // It computes in the type of the layer around it.
    object.settings.ignore({"dtype"});
    return readLayer(object, settings);
  });
}

nn::LayerPtr readBidirectional(LayerSettings &settings) {
  using enum nn::MergeMode;
  nn::BidirectionalOptions options{settings.choose<nn::MergeMode>(
      "merge_mode",
      {{"concat", Concat}, {"sum", Sum}, {"mul", Multiply}, {"ave", Average}})};
  if (settings.isNone("merge_mode"))
    options.merge = None;
  if (!settings.take("backward_layer").is_null())
    options.backward = readDirection(settings, "backward_layer");
  return nn::bidirectional(readDirection(settings, "layer"), options);
}

nn::LayerPtr readAttention(LayerSettings &settings) {
  nn::AttentionOptions options{
      .heads = settings.require<std::int64_t>("num_heads"),
      .keyDim = settings.require<std::int64_t>("key_dim"),
      .valueDim = settings.find<std::int64_t>("value_dim"),
      .outputShape = settings.get<Integers>("output_shape", {}),
      .dropout = settings.get("dropout", 0.0),
      .causal = settings.flags.causal,
      .returnScores = settings.flags.returnScores,
      .seed = settings.seed()};
  settings.readKernel(options);
  settings.readBias(options);
  settings.requireNeutral("attention_axes", Json::array({1}));
  settings.requireNeutral("use_gate", false);
  settings.ignore({"query_shape", "key_shape", "value_shape", "flash_attention",
                   "softmax_robust_masking"});
  return nn::multiHeadAttention(options);
}

nn::LayerPtr readPlainAttention(LayerSettings &settings) {
  using enum nn::Match;
  bool isAdditive = settings.kind == "AdditiveAttention";
  auto match = settings.choose<nn::Match>("score_mode",
                                          {{"dot", Dot}, {"concat", Concat}});
  // Until Keras 2.10, being causal was a setting.
  return nn::attention(
      {.match = isAdditive ? Additive : match,
       .useScale = settings.get("use_scale", isAdditive),
       .dropout = settings.get("dropout", 0.0),
       .causal = settings.get("causal", false) || settings.flags.causal,
       .returnScores = settings.flags.returnScores,
       .seed = settings.seed()});
}

constexpr auto kKinds = std::to_array<LayerKind>({
    {"Embedding", readEmbedding},
    {"Masking", readMasking},
    {"LSTM", readRecurrent<nn::lstm>},
    {"GRU", readRecurrent<nn::gru>},
    {"SimpleRNN", readRecurrent<nn::simpleRnn>},
    {"RNN", readRnn},
    {"ConvLSTM1D", readConvLstm<nn::convLstm1d>},
    {"ConvLSTM2D", readConvLstm<nn::convLstm2d>},
    {"ConvLSTM3D", readConvLstm<nn::convLstm3d>},
    {"TimeDistributed", readTimeDistributed},
    {"Attention", readPlainAttention},
    {"AdditiveAttention", readPlainAttention},
    {"Bidirectional", readBidirectional},
    {"MultiHeadAttention", readAttention},
});

} // namespace

std::span<const LayerKind> sequenceLayers() { return kKinds; }

} // namespace weft::keras
