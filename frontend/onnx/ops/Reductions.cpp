// Reductions, running totals, softmax and losses.

#include "frontend/onnx/ops/Rules.h"
#include "frontend/ops/Indexing.h"
#include "frontend/ops/Ordering.h"
#include "frontend/ops/Special.h"

namespace weft::onnx {

using foreign::Rule;

/// A reduction that needs floats gets integers as f64, and is then truncated.
enum class Needs : bool { Numbers, Floats };

template <typename Argument>
static Rule reducing(Tensor (*reduce)(Argument, const Axes &, KeepDims),
                     Needs needs = Needs::Numbers) {
  return [=](Op &op) {
    std::int64_t since = op.node().op == "ReduceSum" ? 13 : 18;
    Ints axes = listOf(op, "axes", 1, since).value_or(Ints());
    bool noneIsNone = op.get("noop_with_empty_axes", false);
    Tensor x = op[0];
    if (needs == Needs::Floats)
      x = isFloat(x.dtype()) ? widened(x) : cast(x, DType::F64);
    return cast(reduce(x, axes.empty() && !noneIsNone ? Axes() : Axes(axes),
                       KeepDims{op.get("keepdims", true)}),
                op[0].dtype());
  };
}

static Tensor sumOfSizes(const Tensor &x, const Axes &axes, KeepDims keep) {
  return sum(abs(x), axes, keep);
}

static Tensor sumOfSquares(const Tensor &x, const Axes &axes, KeepDims keep) {
  return sum(square(x), axes, keep);
}

static Tensor length(const Tensor &x, const Axes &axes, KeepDims keep) {
  return sqrt(sumOfSquares(x, axes, keep));
}

static Tensor logOfSum(const Tensor &x, const Axes &axes, KeepDims keep) {
  return log(sum(x, axes, keep));
}

using AlongAxis = Tensor (*)(const Operand &, std::int64_t);

static Rule locating(AlongAxis locate) {
  return [locate](Op &op) {
    Tensor x = op[0];
    std::int64_t axis = axisAmong(x.rank(), intOf(op, "axis", 0));
    Tensor found = op.get("select_last_index", false)
                       ? axisSize(x, axis) - 1 - locate(reverse(x, axis), axis)
                       : locate(x, axis);
    return op.get("keepdims", true) ? expandDims(found, axis) : found;
  };
}

static Tensor hardmax(const Operand &scores, std::int64_t axis) {
  Tensor blank = zerosLike(scores);
  Tensor positions =
      withTrailingAxes(axisPositions(scores, axis), blank.rank() - axis - 1);
  return cast(expandDims(argmax(scores, axis), axis) == positions,
              blank.dtype());
}

/// Before opset 13, these work on all axes from theirs on, as one.
static Rule normalizing(AlongAxis normalize) {
  return [normalize](Op &op) {
    Tensor x = op[0];
    bool merges = op.version() < 13;
    std::int64_t axis = axisAmong(x.rank(), intOf(op, "axis", merges ? 1 : -1));
    if (!merges || axis == x.rank() - 1)
      return normalize(x, axis);
    return foreign::reshapeAs(
        normalize(ops::mergeAxes(x, axis, x.rank()), axis),
        foreign::shapeOf(x));
  };
}

static Tensor negativeLogLikelihood(Op &op, const Tensor &logProbabilities) {
  Tensor labels = cast(op[1], DType::I64);
  std::optional ignored = op.find<std::int64_t>("ignore_index");
  Tensor counts =
      ignored ? labels != *ignored : cast(onesLike(labels), DType::Bool);
  labels = where(counts, labels, 0);

  Tensor picked = widened(
      squeeze(ops::takeAlong(logProbabilities, expandDims(labels, 1), 1), 1));
  Tensor weights = op.has(2) ? where(counts, widened(gather(op[2], labels)), 0)
                             : cast(counts, picked.dtype());
  Tensor losses = where(counts, -picked * weights, 0);
  return cast(choose<Tensor>(op, "reduction",
                             {{"mean", sum(losses) / sum(weights)},
                              {"sum", sum(losses)},
                              {"none", losses}}),
              logProbabilities.dtype());
}

Rules reductionRules() {
  return {
      {"ArgMax", locating(argmax)},
      {"ArgMin", locating(argmin)},
      {"CumProd", foreign::running(ops::Running::Product)},
      {"CumSum", foreign::running(ops::Running::Sum)},
      {"Hardmax", normalizing(hardmax)},
      {"LogCumSumExp",
       [](Op &op) {
         return ops::cumulative(ops::Running::LogSumExp, op[0],
                                intOf(op, "axis", 0));
       }},
      {"LogSoftmax", normalizing(logSoftmax)},
      {"NegativeLogLikelihoodLoss",
       [](Op &op) { return negativeLogLikelihood(op, op[0]); }},
      {"ReduceL1", reducing(sumOfSizes)},
      {"ReduceL2", reducing(length, Needs::Floats)},
      {"ReduceLogSum", reducing(logOfSum, Needs::Floats)},
      {"ReduceLogSumExp", reducing(ops::logSumExp, Needs::Floats)},
      {"ReduceMax", reducing(max)},
      {"ReduceMean", reducing(mean, Needs::Floats)},
      {"ReduceMin", reducing(min)},
      {"ReduceProd", reducing(prod)},
      {"ReduceSum", reducing(sum)},
      {"ReduceSumSquare", reducing(sumOfSquares)},
      {"Softmax", normalizing(softmax)},
      {"SoftmaxCrossEntropyLoss",
       [](Op &op) {
         Tensor logs = logSoftmax(op[0], 1);
         return std::vector{negativeLogLikelihood(op, logs), logs};
       }},
  };
}

} // namespace weft::onnx
