// The tables of ONNX's ops, and what their rules share.
#pragma once

#include "frontend/foreign/Common.h"
#include "frontend/foreign/Known.h"
#include "frontend/foreign/Op.h"
#include "frontend/onnx/Elements.h"
#include "frontend/ops/Moves.h"
#include "frontend/ops/Sliding.h"
#include "runtime/Fail.h"

namespace weft::onnx {

using foreign::axisAmong;
using foreign::findIn;
using foreign::Ints;
using foreign::Op;
using foreign::Results;
using foreign::Rules;
using foreign::Value;
using foreign::Values;
using foreign::valuesOf;
using foreign::widened;

Rules attentionRules();
Rules controlRules();
Rules elementwiseRules();
Rules indexingRules();
Rules matrixRules();
Rules normalizationRules();
Rules quantizationRules();
Rules recurrentRules();
Rules reductionRules();
Rules resamplingRules();
Rules sequenceRules();
Rules shapeRules();
Rules signalRules();
Rules windowRules();

/// For what is valid, and not implemented.
[[noreturn]] void refuse(std::string_view what);
/// For what the specification forbids.
void check(bool holds, std::string_view otherwise);

inline std::int64_t intOf(Op &op, std::string_view attribute,
                          std::int64_t fallback) {
  return op.get<std::int64_t>(attribute, fallback);
}
/// An attribute that counts something, from 1 to 2^31 - 1.
std::int64_t countOf(Op &op, std::string_view attribute,
                     std::optional<std::int64_t> fallback = std::nullopt);

/// What a string attribute stands for. The first choice is the default.
template <typename T>
T choose(Op &op, std::string_view attribute,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::optional given = op.find<std::string>(attribute);
  for (const auto &[name, meaning] : choices)
    if (!given || given == name)
      return meaning;
  refuse(fmt::format("the {} {:?}", attribute, *given));
}

/// A list that was an attribute, and is an input from opset `since` on.
std::optional<Ints> listOf(Op &op, std::string_view attribute,
                           std::size_t input, std::int64_t since);

DType dtypeFor(std::int64_t code);
/// The type that an attribute names, if it is there and not zero.
DType dtypeIn(Op &op, std::string_view attribute, DType fallback);

/// As `axisAmong`, for several, which must differ.
Ints axesAmong(std::int64_t rank, Ints axes);
Ints axesFrom(std::int64_t first, std::int64_t end);
std::int64_t knownSize(const Tensor &x, std::int64_t axis);
Tensor withRank(const Tensor &x, std::int64_t rank);

/// A result of a subgraph, which is refused if it is anything else.
Tensor tensorIn(const Value &value);

/// For the steps of a loop that is written out, and the length of a sequence.
inline constexpr std::int64_t kMostRepeats = 4096;

/// Counts a body that is built again for each step or element, for as long as
/// it lives, so that nested ones cannot take for ever.
class Repetition {
public:
  Repetition();
  Repetition(const Repetition &) = delete;
  ~Repetition();

  Values call(Op &op, const foreign::Graph &body, Values arguments);
};

Tensor scalarOf(const Tensor &oneElement);
/// The slice at a position along an axis, without that axis.
Tensor at(const Tensor &x, std::int64_t position, std::int64_t axis = 0);
/// `x` with as many more axes of size 1 at its end.
Tensor withTrailingAxes(Tensor x, std::int64_t count);

/// An activation whose parameters have been chosen, or null for another name.
/// `parameter` gives "alpha" or "beta", or else the default that it is handed.
using Activation = std::function<Tensor(const Tensor &)>;
Activation activationNamed(
    std::string_view name,
    const std::function<double(std::string_view, double)> &parameter);

/// Conv of any numbers, with the node's attributes. It takes ONNX's layouts,
/// and gives channels last.
Tensor convolution(Op &op, const Tensor &x, const Tensor &filter);

} // namespace weft::onnx
