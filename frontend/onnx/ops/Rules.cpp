#include "frontend/onnx/ops/Rules.h"

#include "frontend/foreign/Builder.h"
#include "frontend/onnx/Read.h"

#include <numeric>
#include <set>

namespace weft::onnx {

const Rules &rules() {
  static const Rules all = [] {
    Rules merged;
    for (auto *table :
         {attentionRules, controlRules, elementwiseRules, indexingRules,
          matrixRules, normalizationRules, quantizationRules, recurrentRules,
          reductionRules, resamplingRules, sequenceRules, shapeRules,
          signalRules, windowRules})
      merged.merge(table());
    return merged;
  }();
  return all;
}

void refuse(std::string_view what) {
  fail(ErrorCode::Unsupported, "{} is not supported", what);
}

void check(bool holds, std::string_view otherwise) {
  if (!holds)
    fail(ErrorCode::InvalidArgument, "{}", otherwise);
}

std::int64_t countOf(Op &op, std::string_view attribute,
                     std::optional<std::int64_t> fallback) {
  std::int64_t count = fallback ? intOf(op, attribute, *fallback)
                                : op.get<std::int64_t>(attribute);
  if (count < 1 || count > INT32_MAX)
    fail(ErrorCode::InvalidArgument, "{} is {}, but must be from 1 to 2^31 - 1",
         attribute, count);
  return count;
}

std::optional<Ints> listOf(Op &op, std::string_view attribute,
                           std::size_t input, std::int64_t since) {
  if (op.version() < since)
    return op.find<Ints>(attribute);
  return op.has(input) ? std::optional(op.ints(input)) : std::nullopt;
}

DType dtypeFor(std::int64_t code) {
  if (std::optional<DType> dtype = findDType(code))
    return *dtype;
  refuse("the element type " + elementName(code));
}

DType dtypeIn(Op &op, std::string_view attribute, DType fallback) {
  std::int64_t code = intOf(op, attribute, 0);
  return code == 0 ? fallback : dtypeFor(code);
}

Ints axesAmong(std::int64_t rank, Ints axes) {
  for (std::int64_t &axis : axes)
    axis = axisAmong(rank, axis);
  check(std::set(axes.begin(), axes.end()).size() == axes.size(),
        "an axis is named twice");
  return axes;
}

Ints axesFrom(std::int64_t first, std::int64_t end) {
  Ints axes(std::max<std::int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

std::int64_t knownSize(const Tensor &x, std::int64_t axis) {
  if (x.dim(axis) == kUnknown)
    refuse(
        fmt::format("an unknown size for axis {} of {}", axis, x.type().str()));
  return x.dim(axis);
}

Tensor withRank(const Tensor &x, std::int64_t rank) {
  if (x.rank() != rank)
    fail(ErrorCode::InvalidArgument, "{} must have {} axes", x.type().str(),
         rank);
  return x;
}

Tensor tensorIn(const Value &value) {
  return foreign::requireTensor(value, "what passes through its body");
}

static thread_local std::int64_t openRepetitions = 0, bodiesBuilt = 0;

Repetition::Repetition() {
  if (openRepetitions++ == 0)
    bodiesBuilt = 0;
}

Repetition::~Repetition() { --openRepetitions; }

Values Repetition::call(Op &op, const foreign::Graph &body, Values arguments) {
  if (++bodiesBuilt > kMostRepeats)
    fail(ErrorCode::ResourceExhausted,
         "it would have to be written out more than {} times", kMostRepeats);
  return op.call(body, std::move(arguments));
}

Tensor scalarOf(const Tensor &oneElement) {
  return oneElement.rank() == 0 ? oneElement : reshape(oneElement, {});
}

Tensor at(const Tensor &x, std::int64_t position, std::int64_t axis) {
  if (std::int64_t size = knownSize(x, axis); position >= size)
    fail(ErrorCode::InvalidArgument, "{} has no position {} along axis {}",
         x.type().str(), position, axis);
  return squeeze(ops::sliceAxis(x, axis, {position, position + 1}), axis);
}

Tensor withTrailingAxes(Tensor x, std::int64_t count) {
  for (; count > 0; --count)
    x = expandDims(x, -1);
  return x;
}

} // namespace weft::onnx
