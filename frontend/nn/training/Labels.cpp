#include "frontend/nn/training/Labels.h"

#include "frontend/nn/Precision.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Fail.h"

namespace weft::nn {

[[noreturn]] static void failToFit(const Tensor &labels, const Tensor &scores,
                                   std::string_view advice) {
  fail(ErrorCode::InvalidArgument,
       "labels of shape {} do not fit predictions of shape {}; {}",
       describe(labels.shape()), describe(scores.shape()), advice);
}

Aligned align(const Tensor &labels, const Features &predictions,
              std::string_view advice) {
  Aligned both{cast(labels, predictions.value.dtype()), predictions};
  Tensor &y = both.labels;
  Features &p = both.predictions;
  // A batch of numbers is a batch of predictions, and not a single one.
  if (y.rank() == 1)
    y = expandDims(y, -1);
  if (p.value.rank() == 1)
    p = {expandDims(p.value, -1),
         p.logits ? std::optional(expandDims(*p.logits, -1)) : std::nullopt};

  if (y.rank() == p.value.rank() + 1 && y.dim(-1) == 1)
    y = squeeze(y, -1);
  else if (p.value.rank() == y.rank() + 1 && p.value.dim(-1) == 1)
    p = squeeze(p.value, -1);
  if (y.rank() == 0 || !compatible(y.shape(), p.value.shape()))
    failToFit(labels, predictions.value, advice);
  return both;
}

std::int64_t classesOf(const Tensor &scores) {
  if (scores.rank() == 0 || scores.dim(-1) == kUnknown)
    fail(ErrorCode::InvalidArgument,
         "predictions of shape {} have no last axis of known size for the "
         "classes",
         describe(scores.shape()));
  return scores.dim(-1);
}

Tensor labelledClass(const Tensor &labels, const Tensor &scores) {
  std::int64_t classes = classesOf(scores);
  Tensor numbers = labels.rank() == scores.rank() && labels.dim(-1) == 1
                       ? squeeze(labels, -1)
                       : labels;
  if (!compatible(numbers.shape(),
                  {scores.shape().begin(), scores.shape().end() - 1}))
    failToFit(labels, scores,
              "it takes one class number for each prediction, and one-hot rows "
              "need the form without \"sparse\"");
  if (numbers.dtype() == DType::Bool)
    numbers = cast(numbers, DType::I32);
  return oneHot(numbers, classes, DType::Bool);
}

Aligned alignRows(const Tensor &labels, const Features &predictions) {
  return align(labels, predictions,
               "it takes one-hot rows, and class numbers need the \"sparse\" "
               "form");
}

Tensor requireBinary(const Tensor &labels) {
  return require(labels, (labels >= 0) & (labels <= 1),
                 "the label {} is out of range: binary labels are from 0 to 1");
}

Axes leadingAxes(const Tensor &x) { return axisRange(0, x.rank() - 1); }

Tensor weigh(const Tensor &weight, const Tensor &value) {
  return weight * where(weight == 0, 0, value);
}

Tensor divideOrZero(const Tensor &total, const Tensor &count) {
  return where(count == 0, 0, total / where(count == 0, 1, count));
}

Tensor spreadOver(const Tensor &values, const Tensor &weights) {
  Tensor spread = cast(weights, values.dtype());
  while (spread.rank() > values.rank() && spread.dim(-1) == 1)
    spread = squeeze(spread, -1);
  while (spread.rank() < values.rank())
    spread = expandDims(spread, -1);

  bool fits = spread.rank() == values.rank();
  for (std::int64_t axis = 0; fits && axis < values.rank(); ++axis)
    fits = (axis > 0 && spread.dim(axis) == 1) ||
           compatible({spread.dim(axis)}, {values.dim(axis)});
  if (!fits)
    fail(ErrorCode::InvalidArgument,
         "weights or a mask of shape {} do not fit values of shape {}; it "
         "takes one for each example, or for each prediction",
         describe(weights.shape()), describe(values.shape()));
  return spread * onesLike(values);
}

Tensor combineWeights(const std::optional<Tensor> &first,
                      const Tensor &second) {
  if (!first)
    return second;
  bool isFiner = first->rank() > second.rank();
  Tensor fine = cast(isFiner ? *first : second, DType::F32);
  return fine * spreadOver(fine, isFiner ? second : *first);
}

Judged judge(const Tensor &labels, const Features &predictions,
             const std::optional<Tensor> &weights) {
  Judged batch{labels, predictions, weights};
  batch.predictions.value = widen(predictions.value);
  if (predictions.logits)
    batch.predictions.logits = widen(*predictions.logits);
  // A column of weights has one for each example.
  if (weights && weights->rank() == 2 && weights->dim(1) == 1)
    batch.weights = squeeze(*weights, 1);
  if (predictions.mask)
    batch.weights = combineWeights(batch.weights, *predictions.mask);

  // Otherwise `align` would take all steps of a sequence for one prediction.
  const Tensor &scores = predictions.value;
  if (batch.weights && batch.weights->rank() > 1 &&
      scores.rank() == labels.rank() + 1 && scores.dim(-1) == 1)
    batch.labels = expandDims(labels, -1);
  return batch;
}

} // namespace weft::nn
