#include "frontend/nn/Precision.h"
#include "frontend/nn/layers/UnaryLayer.h"
#include "weft/nn/layers/Attention.h"

namespace weft::nn {

namespace {

class PlainAttention final : public StandardLayer {
public:
  explicit PlainAttention(const PlainAttentionOptions &options)
      : StandardLayer(options.match == Match::Additive ? "AdditiveAttention"
                                                       : "Attention"),
        options(options) {
    requireRate(options.dropout);
    if (options.dropout > 0)
      addRandom(options.seed);
    addConfig({{"use_scale", options.useScale},
               {"dropout", options.dropout},
               {"seed", options.seed},
               {"use_causal_mask", options.causal},
               {"return_attention_scores", options.returnScores}});
    if (options.match == Match::Concat)
      addConfig({{"score_mode", "concat"}});
  }

private:
  void build(const std::vector<ArrayType> &inputs) override {
    if (options.useScale && options.match == Match::Additive)
      addWeight("scale", {channelsOf(inputs.front().shape)}, glorotUniform());
    else if (options.useScale)
      addWeight("scale", {}, 1.0);
    if (options.match == Match::Concat)
      addWeight("concat_score_weight", {}, 1.0);
  }

  Tensor scaled(const Tensor &x) const {
    return options.useScale ? x * cast(weights()[0].variable, x.dtype()) : x;
  }

  Tensor scoresOf(const Tensor &query, const Tensor &key) const {
    if (options.match == Match::Dot)
      return scaled(
          widen(matmul(query, swapAxes(key, key.rank() - 2, key.rank() - 1))));
    Tensor pairs = widen(expandDims(query, -2) + expandDims(key, -3));
    if (options.match == Match::Additive)
      return sum(scaled(tanh(pairs)), -1);
    return cast(weights().back().variable, pairs.dtype()) *
           sum(tanh(scaled(pairs)), -1);
  }

  Tensor sharesOf(const Tensor &scores, const Features &value) const {
    std::optional<Tensor> allowed;
    if (value.mask)
      allowed = expandDims(*value.mask, -2);
    if (options.causal) {
      Tensor isPast =
          expandDims(axisPositions(scores, -2), 1) >= axisPositions(scores, -1);
      allowed = allowed ? *allowed & isPast : isPast;
    }
    if (!allowed)
      return softmax(scores);
    return where(*allowed, softmax(where(*allowed, scores, kMaskedLogit)), 0);
  }

  std::vector<Features> call(const std::vector<Features> &inputs,
                             const CallContext &context) const override {
    if (inputs.size() != 2 && inputs.size() != 3)
      fail(ErrorCode::InvalidArgument,
           "it takes a query, a value and perhaps a key, not {} input(s)",
           inputs.size());
    const Features &query = inputs[0], &value = inputs[1];
    const Tensor &key = inputs.back().value;
    requireSameChannels(key.shape(), channelsOf(query.value.shape()));
    Tensor shares = sharesOf(scoresOf(query.value, key), value);
    if (context.mode == Mode::Training && options.dropout > 0)
      shares = dropOut(shares, random().bernoulli(shares, 1 - options.dropout),
                       options.dropout);

    Features output = matmul(cast(shares, context.dtype), value.value);
    output.mask = query.mask;
    if (output.mask)
      output.value = where(alignedMask(output), output.value, 0);
    if (options.returnScores)
      return {output, shares};
    return {output};
  }

  PlainAttentionOptions options;
};

} // namespace

LayerPtr attention(const PlainAttentionOptions &options) {
  return std::make_shared<PlainAttention>(options);
}

} // namespace weft::nn
