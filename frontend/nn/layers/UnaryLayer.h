// What most layers are made from.
#pragma once

#include "frontend/nn/layers/Checks.h"
#include "frontend/nn/layers/StandardLayer.h"

namespace weft::nn {

/// A layer from one tensor to one. It always computes with channels last.
class UnaryLayer : public StandardLayer {
protected:
  using StandardLayer::StandardLayer;

  virtual void buildFor(const Shape &input) {}
  virtual Features compute(const Features &input,
                           const CallContext &context) const = 0;

  /// Weight number `index`, as `dtype`.
  Tensor weight(std::size_t index, DType dtype) const {
    return cast(weights()[index].variable, dtype);
  }
  /// Adds a last weight of `size`, if the options have a bias.
  template <typename Options>
  void addBias(const Options &options, std::int64_t size) {
    if (options.useBias)
      addWeight("bias", {size}, options.biasInitializer,
                options.biasRegularizer);
  }
  /// activation(product + bias).
  template <typename Options>
  Features finish(const Options &options, const Tensor &product) const {
    return activateInOwnLayout(
        options.activation,
        options.useBias
            ? product + weight(weights().size() - 1, product.dtype())
            : product);
  }

  /// As in Keras, a softmax is along the axis that the layer gives last.
  Features activateInOwnLayout(Activation activation, const Tensor &x) const;

private:
  void build(const std::vector<ArrayType> &inputs) final;
  std::vector<Features> call(const std::vector<Features> &inputs,
                             const CallContext &context) const final;
};

constexpr UnaryLayer::Traits kKeepsMask{.keepsMask = true};
/// Indices and other wide values pass such a layer unrounded.
constexpr UnaryLayer::Traits kOnlyMoves{.castsInputs = false};

using Formula = std::function<Features(const Features &, const CallContext &)>;
LayerPtr weightless(std::string kind, UnaryLayer::Traits traits,
                    Formula formula);
LayerPtr weightless(std::string kind, UnaryLayer::Traits traits,
                    std::function<Features(const Tensor &)> formula);

/// Finite, so that a softmax of nothing but such logits is not NaN.
constexpr double kMaskedLogit = -1e9;

/// The mask of `input`, with axes of 1 up to the rank of its value.
Tensor alignedMask(const Features &input);

/// Zeros where `kept` is false, and the rest scaled up to keep the mean.
Tensor dropOut(const Tensor &x, const Tensor &kept, double rate);

/// `x` over its Euclidean norm along `axes`, or over `shortest` if that is
/// more.
Tensor unitLength(const Tensor &x, const Axes &axes, double shortest);

/// A constant as a draw, or the draw itself.
Draw asDraw(const Initializer &initializer);

} // namespace weft::nn
