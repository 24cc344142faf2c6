#include "frontend/nn/layers/UnaryLayer.h"

#include "frontend/nn/Precision.h"

namespace weft::nn {

template <typename T> static const T &only(const std::vector<T> &inputs) {
  if (inputs.size() != 1)
    fail(ErrorCode::InvalidArgument, "it takes one input, not {}",
         inputs.size());
  return inputs.front();
}

void UnaryLayer::build(const std::vector<ArrayType> &inputs) {
  buildFor(withChannelsLast(only(inputs).shape));
}

std::vector<Features> UnaryLayer::call(const std::vector<Features> &inputs,
                                       const CallContext &context) const {
  if (layout != Layout::ChannelsFirst)
    return {compute(only(inputs), context)};
  Features input = withChannelsLast(only(inputs).value);
  input.mask = inputs.front().mask;
  Features output = compute(input, context);
  output.value = inOwnLayout(output.value);
  if (output.logits)
    output.logits = inOwnLayout(*output.logits);
  return {output};
}

Features UnaryLayer::activateInOwnLayout(Activation activation,
                                         const Tensor &x) const {
  if (activation != Activation::Softmax && activation != Activation::LogSoftmax)
    return activate(activation, x);
  Features result = activate(activation, inOwnLayout(x));
  result.value = withChannelsLast(result.value);
  if (result.logits)
    result.logits = withChannelsLast(*result.logits);
  return result;
}

namespace {
class WeightlessLayer final : public UnaryLayer {
public:
  WeightlessLayer(std::string kind, Traits traits, Formula formula)
      : UnaryLayer(std::move(kind), traits), formula(std::move(formula)) {}

private:
  Features compute(const Features &input,
                   const CallContext &context) const override {
    return formula(input, context);
  }

  Formula formula;
};
} // namespace

LayerPtr weightless(std::string kind, UnaryLayer::Traits traits,
                    Formula formula) {
  return std::make_shared<WeightlessLayer>(std::move(kind), traits,
                                           std::move(formula));
}

LayerPtr weightless(std::string kind, UnaryLayer::Traits traits,
                    std::function<Features(const Tensor &)> formula) {
  return weightless(std::move(kind), traits,
                    [formula = std::move(formula)](const Features &input,
                                                   const CallContext &) {
                      return formula(input.value);
                    });
}

Tensor alignedMask(const Features &input) {
  Tensor mask = input.mask.value();
  while (mask.rank() < input.value.rank())
    mask = expandDims(mask, -1);
  return mask;
}

Tensor dropOut(const Tensor &x, const Tensor &kept, double rate) {
  return where(kept, x * (1 / (1 - rate)), 0);
}

Tensor unitLength(const Tensor &x, const Axes &axes, double shortest) {
  Tensor wide = widen(x);
  Tensor squared = sum(square(wide), axes, KeepDims::Yes);
  return cast(wide * rsqrt(maximum(squared, shortest * shortest)), x.dtype());
}

Draw asDraw(const Initializer &initializer) {
  if (const auto *draw = std::get_if<Draw>(&initializer))
    return *draw;
  return [value = std::get<double>(initializer)](
             const Shape &shape, const Random &) { return full(shape, value); };
}

} // namespace weft::nn
