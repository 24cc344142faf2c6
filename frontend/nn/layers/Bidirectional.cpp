#include "frontend/nn/Names.h"
#include "frontend/nn/Omissions.h"
#include "frontend/nn/layers/RecurrentLayer.h"
#include "runtime/Fail.h"

namespace weft::nn {

namespace {

const RecurrentLayer &asRecurrent(const LayerPtr &layer) {
  const auto *recurrent = dynamic_cast<const RecurrentLayer *>(layer.get());
  if (!recurrent)
    fail(ErrorCode::InvalidArgument,
         "a Bidirectional takes an LSTM, a GRU, a SimpleRNN or a ConvLSTM, not "
         "{}",
         layer ? describe(*layer) : "null");
  return *recurrent;
}

/// Masked steps give zeros, since the two ways would repeat different outputs.
LayerPtr copyOf(const RecurrentLayer &model, std::string name, bool turned) {
  RecurrentOptions options = model.options;
  options.zeroOutputForMask = options.returnSequences;
  options.goBackwards ^= turned;
  LayerPtr copy = model.remake(options);
  copy->trainable = model.trainable;
  copy->recompute = model.recompute;
  copy->precision = model.precision;
  copy->activityRegularizer = model.activityRegularizer;
  copy->constraints = model.constraints;
  Omissions::of(*copy) = Omissions::of(model);
  return copy.named(std::move(name));
}

class Bidirectional final : public StandardLayer {
public:
  Bidirectional(const RecurrentLayer &forward,
                const BidirectionalOptions &options)
      : StandardLayer("Bidirectional"), merge(options.merge),
        givesSequences(forward.options.returnSequences) {
    constexpr std::array kModes{"concat", "sum", "mul", "ave"};
    addConfig({{"merge_mode",
                merge == MergeMode::None
                    ? Config(std::nullopt)
                    : Config(kModes.at(static_cast<std::size_t>(merge)))}});
    std::string stem = nameOf(forward);
    if (stem.starts_with("forward_"))
      stem.erase(0, std::size("forward"));
    addLayer(copyOf(forward, "forward_" + stem, /*turned=*/false));
    if (!options.backward) {
      addLayer(copyOf(forward, "backward_" + stem, /*turned=*/true));
      return;
    }
    const RecurrentLayer &backward = asRecurrent(options.backward);
    if (backward.options.goBackwards == forward.options.goBackwards ||
        backward.options.returnSequences != givesSequences ||
        backward.options.returnState != forward.options.returnState)
      fail(ErrorCode::InvalidArgument,
           "the two layers of a Bidirectional must go opposite ways, and agree "
           "on returning sequences and states");
    addLayer(copyOf(backward,
                    backward.name.empty() ? "backward_" + nameOf(backward)
                                          : backward.name,
                    /*turned=*/false));
  }

private:
  std::vector<Features> combine(const Tensor &a, const Tensor &b) const {
    switch (merge) {
    case MergeMode::Concat:
      return {concat({a, b}, -1)};
    case MergeMode::Sum:
      return {a + b};
    case MergeMode::Multiply:
      return {a * b};
    case MergeMode::Average:
      return {(a + b) / 2};
    case MergeMode::None:
      break;
    }
    return {a, b};
  }

  std::vector<Features> call(const std::vector<Features> &inputs,
                             const CallContext &context) const override {
    auto split = static_cast<std::ptrdiff_t>(
        std::min(1 + asRecurrent(sublayers()[0]).stateCount, inputs.size()));
    std::vector<Features> ahead(inputs.begin(), inputs.begin() + split);
    std::vector<Features> behind{inputs.front()};
    behind.insert(behind.end(), inputs.begin() + split, inputs.end());
    ahead = (*sublayers()[0])(ahead, context);
    behind = (*sublayers()[1])(behind, context);

    const Tensor &back = behind[0].value;
    std::vector<Features> outputs =
        combine(ahead[0].value, givesSequences ? reverse(back, 1) : back);
    for (Features &output : outputs)
      output.mask = ahead[0].mask;
    outputs.insert(outputs.end(), ahead.begin() + 1, ahead.end());
    outputs.insert(outputs.end(), behind.begin() + 1, behind.end());
    return outputs;
  }

  MergeMode merge;
  bool givesSequences;
};

} // namespace

LayerPtr bidirectional(const LayerPtr &forward,
                       const BidirectionalOptions &options) {
  return std::make_shared<Bidirectional>(asRecurrent(forward), options);
}

} // namespace weft::nn
