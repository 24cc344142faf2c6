// The reduction of a loss, and all formulas but those of Crossentropies.cpp.
#include "weft/nn/Losses.h"

#include "frontend/nn/Config.h"
#include "frontend/nn/training/Labels.h"
#include "frontend/nn/training/Settings.h"
#include "runtime/Advice.h"

#include <numbers>

namespace weft::nn {

Tensor Loss::operator()(const Tensor &labels, const Features &predictions,
                        const std::optional<Tensor> &weights) const {
  if (!measure)
    fail(ErrorCode::InvalidArgument,
         "the loss has no formula; set one, such as meanSquaredError()");
  return within(name, [&] {
    Judged batch = judge(labels, predictions, weights);
    Tensor values = measure(batch.labels, batch.predictions);
    if (!batch.weights)
      return reduction == Reduction::Sum ? sum(values) : mean(values);

    Tensor spread = spreadOver(values, *batch.weights);
    Tensor weighed = weigh(spread, values);
    if (reduction == Reduction::Sum)
      return sum(weighed);
    if (reduction == Reduction::WeightedMean)
      return divideOrZero(sum(weighed), sum(spread));
    if (!predictions.mask)
      return mean(weighed);
    return divideOrZero(sum(weighed),
                        sum(spreadOver(values, *predictions.mask)));
  });
}

/// A loss whose formula takes labels `y` and predictions `p` of one shape.
static Loss
lossOf(std::string name, Config note, Reduction reduction,
       std::function<Tensor(const Tensor &y, const Tensor &p)> formula) {
  Measure measure = [formula = std::move(formula)](
                        const Tensor &labels, const Features &predictions) {
    auto [y, p] = align(labels, predictions);
    return formula(y, p.value);
  };
  return {std::move(name), noted(std::move(note), measure), reduction};
}

Loss klDivergence(Reduction reduction) {
  return lossOf("kl_divergence", Config::object("KLDivergence"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  Tensor wanted = clip(y, kEpsilon, 1);
                  return sum(wanted * log(wanted / clip(p, kEpsilon, 1)), -1);
                });
}

Loss poisson(Reduction reduction) {
  return lossOf("poisson", Config::object("Poisson"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  return mean(p - y * log(p + kEpsilon), -1);
                });
}

/// How far `p` falls short of a margin of 1 on its label's side.
static Tensor shortfall(const Tensor &y, const Tensor &p) {
  return maximum(1 - where(y == 0, -1, y) * p, 0);
}

Loss hinge(Reduction reduction) {
  return lossOf("hinge", Config::object("Hinge"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  return mean(shortfall(y, p), -1);
                });
}

Loss squaredHinge(Reduction reduction) {
  return lossOf("squared_hinge", Config::object("SquaredHinge"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  return mean(square(shortfall(y, p)), -1);
                });
}

Loss categoricalHinge(Reduction reduction) {
  return lossOf("categorical_hinge", Config::object("CategoricalHinge"),
                reduction, [](const Tensor &y, const Tensor &p) {
                  return maximum(max((1 - y) * p, -1) - sum(y * p, -1) + 1, 0);
                });
}

Loss meanSquaredError(Reduction reduction) {
  return lossOf(
      "mean_squared_error", Config::object("MeanSquaredError"), reduction,
      [](const Tensor &y, const Tensor &p) { return mean(square(p - y), -1); });
}

Loss meanAbsoluteError(Reduction reduction) {
  return lossOf(
      "mean_absolute_error", Config::object("MeanAbsoluteError"), reduction,
      [](const Tensor &y, const Tensor &p) { return mean(abs(p - y), -1); });
}

Loss meanAbsolutePercentageError(Reduction reduction) {
  return lossOf("mean_absolute_percentage_error",
                Config::object("MeanAbsolutePercentageError"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  return 100 * mean(abs(p - y) / maximum(abs(y), kEpsilon), -1);
                });
}

Loss meanSquaredLogarithmicError(Reduction reduction) {
  return lossOf("mean_squared_logarithmic_error",
                Config::object("MeanSquaredLogarithmicError"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  return mean(square(log1p(maximum(p, kEpsilon)) -
                                     log1p(maximum(y, kEpsilon))),
                              -1);
                });
}

Loss huber(double delta, Reduction reduction) {
  requirePositive("Huber's delta", delta);
  return lossOf("huber_loss", Config::object("Huber", {{"delta", delta}}),
                reduction, [=](const Tensor &y, const Tensor &p) {
                  Tensor distance = abs(p - y);
                  return mean(where(distance <= delta, 0.5 * square(p - y),
                                    delta * (distance - 0.5 * delta)),
                              -1);
                });
}

Loss logCosh(Reduction reduction) {
  return lossOf("log_cosh", Config::object("LogCosh"), reduction,
                [](const Tensor &y, const Tensor &p) {
                  Tensor error = p - y;
                  return mean(error + softplus(-2 * error) - std::numbers::ln2,
                              -1);
                });
}

static Tensor direction(const Tensor &x) {
  return x *
         rsqrt(maximum(sum(square(x), -1, KeepDims::Yes), kEpsilon * kEpsilon));
}

Loss cosineSimilarity(Reduction reduction) {
  return lossOf("cosine_similarity", Config::object("CosineSimilarity"),
                reduction, [](const Tensor &y, const Tensor &p) {
                  return -sum(direction(y) * direction(p), -1);
                });
}

} // namespace weft::nn
