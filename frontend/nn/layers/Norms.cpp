#include "weft/nn/layers/Norms.h"

#include "frontend/nn/Precision.h"
#include "frontend/nn/layers/UnaryLayer.h"
#include "weft/GradientTape.h"

#include <cmath>

namespace weft::nn {

namespace {

/// Takes the means that a norm works with. They broadcast against the input.
using Average = std::function<Tensor(const Tensor &)>;

struct Moments {
  Tensor mean, variance;
};

Moments momentsInTwoPasses(const Tensor &x, const Average &average) {
  Tensor mean = average(x);
  return {mean, average(square(x - mean))};
}

/// E[x^2] - E[x]^2 would take one pass, but loses every digit where the mean is
/// far from zero. So squares are taken about a guess: the mean of every eighth
/// slice. That is never more than sqrt(7) deviations off, so the subtraction
/// costs at most three bits. Each example has its own guess, so that its sums
/// can be taken while it is still in the cache.
Moments momentsInOnePass(const Tensor &x, const Average &average,
                         const std::vector<std::int64_t> &spatial) {
  auto perExample = [&](const Tensor &values) {
    return mean(values, spatial, KeepDims::Yes);
  };
  std::vector<Range> sample(spatial.front() + 1);
  sample.back().step = 8;
  Tensor guess = perExample(slice(x, sample));
  // This comes first, so that the other sums can join its kernel.
  Tensor spread = perExample(square(x - guess)), own = perExample(x);
  Tensor mean = average(own);
  Tensor variance =
      average(relu(spread - square(own - guess)) + square(own - mean));
  // The gradient is the plain formula's, which needs `x` and no other tensor of
  // its size to be kept.
  Tensor plain = average(perExample(square(x))) - square(mean);
  return {mean, stopGradient(variance) + (plain - stopGradient(plain))};
}

/// The axes other than the batch and `channels`.
std::vector<std::int64_t> spatialAxesOf(const Tensor &x,
                                        std::int64_t channels) {
  std::vector<std::int64_t> axes;
  for (std::int64_t axis = 1; axis < x.rank(); ++axis)
    if (axis != channels)
      axes.push_back(axis);
  return axes;
}

Moments momentsOf(const Tensor &x, const Average &average,
                  const std::vector<std::int64_t> &spatial) {
  return spatial.empty() ? momentsInTwoPasses(x, average)
                         : momentsInOnePass(x, average, spatial);
}

/// What the norms share: a "gamma" and a "beta" over some axes.
template <typename Options> class Norm : public UnaryLayer {
protected:
  Norm(std::string kind, const Options &options, std::vector<std::int64_t> axes)
      : UnaryLayer(std::move(kind), kKeepsMask), options(options),
        givenAxes(std::move(axes)) {
    if (!std::isfinite(options.epsilon) || options.epsilon < 0)
      fail(ErrorCode::InvalidArgument,
           "epsilon must be finite and not negative, not {}", options.epsilon);
    addConfig({{"axis", Config::oneOrList(givenAxes)},
               {"epsilon", options.epsilon},
               {"center", options.center},
               {"scale", options.scale},
               {"beta_initializer", options.betaInitializer},
               {"gamma_initializer", options.gammaInitializer},
               {"beta_regularizer", options.betaRegularizer},
               {"gamma_regularizer", options.gammaRegularizer}});
  }

  void buildFor(const Shape &input) override {
    shape.clear();
    for (std::int64_t axis : axesOf(input))
      shape.push_back(channelsOf(input, axis));
    if (options.scale)
      addWeight("gamma", shape, options.gammaInitializer,
                options.gammaRegularizer);
    if (options.center)
      addWeight("beta", shape, options.betaInitializer,
                options.betaRegularizer);
  }

  /// The axes of the weights in `x`, once they are checked against it.
  std::vector<std::int64_t> weightAxes(const Tensor &x) const {
    std::vector<std::int64_t> axes = axesOf(x.shape());
    for (std::size_t i = 0; i < axes.size(); ++i)
      requireSameChannels(x.shape(), shape[i], axes[i]);
    return axes;
  }

  /// A weight, in the type of `x` and ready to broadcast against it.
  Tensor against(const Tensor &x, std::size_t index) const {
    Shape spread(x.rank(), 1);
    for (std::int64_t axis : weightAxes(x))
      spread[axis] = x.dim(axis);
    return reshape(weight(index, x.dtype()), spread);
  }

  Tensor timesGamma(const Tensor &y, const Tensor &x) const {
    return options.scale ? y * against(x, 0) : y;
  }
  Tensor plusBeta(const Tensor &y, const Tensor &x) const {
    return options.center ? y + against(x, options.scale ? 1 : 0) : y;
  }

  /// For weights that have no axis that the moments lack. All but one product
  /// and one sum are then small, and so is their backward pass.
  Tensor normalize(const Tensor &x, const Moments &moments) const {
    Tensor slope = timesGamma(rsqrt(moments.variance + options.epsilon), x);
    return x * slope + plusBeta(-moments.mean * slope, x);
  }

  Options options;
  /// Of each weight.
  Shape shape;

private:
  std::vector<std::int64_t> axesOf(const Shape &input) const {
    std::set<std::int64_t> axes;
    for (std::int64_t axis : givenAxes)
      axes.insert(exampleAxis(input, axis));
    if (axes.empty() || axes.size() != givenAxes.size())
      fail(ErrorCode::InvalidArgument, "it needs distinct axes, not [{}]",
           fmt::join(givenAxes, ","));
    return {axes.begin(), axes.end()};
  }

  std::vector<std::int64_t> givenAxes;
};

class BatchNorm final : public Norm<BatchNormOptions> {
public:
  explicit BatchNorm(const BatchNormOptions &settings)
      : Norm("BatchNormalization", settings, {settings.axis}) {
    if (!(options.momentum >= 0 && options.momentum <= 1))
      fail(ErrorCode::InvalidArgument,
           "the momentum must be from 0 to 1, not {}", options.momentum);
    addConfig(
        {{"momentum", options.momentum},
         {"moving_mean_initializer", options.movingMeanInitializer},
         {"moving_variance_initializer", options.movingVarianceInitializer}});
  }

private:
  void buildFor(const Shape &input) override {
    Norm::buildFor(input);
    addState("moving_mean", shape, options.movingMeanInitializer);
    addState("moving_variance", shape, options.movingVarianceInitializer);
  }

  Moments batchMoments(const Features &input, const Tensor &x) const {
    std::vector<std::int64_t> spatial = spatialAxesOf(x, weightAxes(x).front());
    Average average = [&](const Tensor &values) {
      if (options.perReplica)
        return replicaMean(mean(values, spatial, KeepDims::Yes));
      return mean(values, batchShape(0, spatial), KeepDims::Yes);
    };
    if (!input.mask)
      return momentsOf(x, average, spatial);
    Tensor mask = alignedMask(input);
    Tensor share = average(cast(mask, x.dtype()));
    return momentsInTwoPasses(x, [&](const Tensor &values) {
      return average(where(mask, values, 0)) / where(share > 0, share, 1);
    });
  }

  /// Replicas' own statistics count by their numbers of examples.
  void track(std::size_t index, const Tensor &statistic) const {
    const Variable &moving = weights()[index].variable;
    Tensor target = cast(reshape(mean(statistic, 0), shape), DType::F32);
    moving.assign(moving * options.momentum +
                  stopGradient(target) * (1 - options.momentum));
  }

  Features compute(const Features &input,
                   const CallContext &context) const override {
    Tensor x = widen(input.value);
    std::size_t movingMean = weights().size() - 2,
                movingVariance = movingMean + 1;
    bool learns = context.mode == Mode::Training && !context.frozen;
    Moments moments =
        learns ? batchMoments(input, x)
               : Moments{against(x, movingMean), against(x, movingVariance)};
    if (learns) {
      track(movingMean, moments.mean);
      track(movingVariance, moments.variance);
    }
    return cast(normalize(x, moments), context.dtype);
  }
};

class LayerNorm final : public Norm<LayerNormOptions> {
public:
  explicit LayerNorm(const LayerNormOptions &settings)
      : Norm("LayerNormalization", settings, settings.axes) {}

private:
  Features compute(const Features &input,
                   const CallContext &context) const override {
    Tensor x = widen(input.value);
    Axes axes = weightAxes(x);
    Tensor centred = x - mean(x, axes, KeepDims::Yes);
    Tensor variance = mean(square(centred), axes, KeepDims::Yes);
    Tensor standard = centred * rsqrt(variance + options.epsilon);
    return cast(plusBeta(timesGamma(standard, x), x), context.dtype);
  }
};

class GroupNorm final : public Norm<GroupNormOptions> {
public:
  explicit GroupNorm(const GroupNormOptions &settings)
      : Norm("GroupNormalization", settings, {settings.axis}) {
    if (options.groups != -1)
      requirePositive("groups", options.groups);
    addConfig({{"groups", options.groups}});
  }

private:
  void buildFor(const Shape &input) override {
    Norm::buildFor(input);
    if (options.groups != -1 && shape.front() % options.groups != 0)
      fail(ErrorCode::InvalidArgument, "{} groups must divide its {} channels",
           options.groups, shape.front());
  }

  /// Gives each channel the mean of its group's `means`, whose spatial sizes
  /// are 1. Reshaping these, and not the input, keeps its passes simple.
  Tensor poolGroups(const Tensor &means) const {
    if (options.groups == -1 || options.groups == shape.front())
      return means;
    Tensor grouped = reshape(
        means, {means.dim(0), options.groups, shape.front() / options.groups});
    return reshape(mean(grouped, -1, KeepDims::Yes) + zerosLike(grouped),
                   means.shape());
  }

  Features compute(const Features &input,
                   const CallContext &context) const override {
    Tensor x = widen(input.value);
    std::vector<std::int64_t> spatial = spatialAxesOf(x, weightAxes(x).front());
    auto average = [&](const Tensor &values) {
      return poolGroups(mean(values, spatial, KeepDims::Yes));
    };
    return cast(normalize(x, momentsOf(x, average, spatial)), context.dtype);
  }
};

} // namespace

LayerPtr batchNormalization(const BatchNormOptions &options) {
  return std::make_shared<BatchNorm>(options);
}

LayerPtr layerNormalization(const LayerNormOptions &options) {
  return std::make_shared<LayerNorm>(options);
}

LayerPtr groupNormalization(const GroupNormOptions &options) {
  return std::make_shared<GroupNorm>(options);
}

LayerPtr instanceNormalization(GroupNormOptions options) {
  options.groups = -1;
  return groupNormalization(options);
}

LayerPtr unitNormalization(const std::vector<std::int64_t> &axes) {
  auto compute = [=](const Tensor &x) {
    return unitLength(x, axes, /*shortest=*/1e-12);
  };
  return configured(weightless("UnitNormalization", kKeepsMask, compute),
                    {{"axis", Config::oneOrList(axes)}});
}

} // namespace weft::nn
