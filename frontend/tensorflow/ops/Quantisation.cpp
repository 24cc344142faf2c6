// Ops that round floats as quantising them would, and leave them floats.

#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"
#include "weft/GradientTape.h"

#include <cmath>

namespace weft::tensorflow {

/// The values of `rounded`, with the gradient of `exact`.
static Tensor straightThrough(const Tensor &rounded, const Tensor &exact) {
  return stopGradient(rounded) + (exact - stopGradient(exact));
}

/// Rounds to evenly spaced levels, which are nudged so that zero is one of
/// them.
static Tensor fakeQuantise(Op &op, const Tensor &low, const Tensor &high) {
  auto bits = op.get<std::int64_t>("num_bits", 8);
  if (bits < 2 || bits > 16)
    malformed("num_bits must be from 2 to 16, not {}", bits);
  int first = op.get("narrow_range", false) ? 1 : 0, last = (1 << bits) - 1;
  Tensor step = (high - low) / (last - first);
  Tensor perUnit = (last - first) / (high - low);
  Tensor zero = floor(clip(first - low / step, first, last) + 0.5);
  Tensor least = (first - zero) * step;
  Tensor clipped = clip(op[0], least, (last - zero) * step);
  Tensor level =
      floor((clipped - least) * perUnit - floor(0.5 - least * perUnit) + 0.5);
  return where((low == 0) & (high == 0), 0,
               straightThrough(level * step, clipped));
}

static Tensor fakeQuantiseByInputs(Op &op) {
  return fakeQuantise(op, op[1], op[2]);
}

/// Input `input`, or else that end of the data: one for all, or for each slice
/// along `axis`.
static Tensor rangeEnd(Op &op, std::size_t input, bool isGiven) {
  Tensor x = op[0], given = op[input];
  Ints others;
  auto axis = op.get<std::int64_t>("axis", -1);
  if (axis != -1)
    given = leading(given, x.rank() - axisAmong(x.rank(), axis));
  for (std::int64_t other = 0; other < x.rank(); ++other)
    if (axis == -1 || other != axisAmong(x.rank(), axis))
      others.push_back(other);
  return isGiven ? given : (input == 1 ? min : max)(x, others, KeepDims::Yes);
}

/// Rounds to the multiples of the least step at which the range fits the bits.
static Tensor quantiseAndBack(Op &op) {
  bool isV3 = op.has(3), isGiven = op.get("range_given", isV3);
  bool isSigned = op.get("signed_input", true);
  bool isNarrow = op.get("narrow_range", false);
  std::int64_t bits =
      isV3 ? op.integer(3) : op.get<std::int64_t>("num_bits", 8);
  if (bits < 2 || bits > 61)
    malformed("num_bits must be from 2 to 61, not {}", bits);
  double last = std::ldexp(1, static_cast<int>(bits) - isSigned) - 1;
  double first = !isSigned ? 0 : isNarrow ? -last : -last - 1;
  Tensor low = rangeEnd(op, 1, isGiven), high = rangeEnd(op, 2, isGiven);
  Tensor most = highestOf(low.dtype());
  Tensor byLow = where(first * low > 0, first / low, most);
  Tensor byHigh = where(high > 0, last / high, most);
  Tensor step = where(byLow < byHigh, low / first, high / last);
  Tensor x = isGiven ? clip(op[0], first * step, last * step) : op[0];
  Tensor scaled = x * minimum(byLow, byHigh);
  bool roundsUp = choice<bool>(op, "round_mode", "HALF_TO_EVEN",
                               {{"HALF_TO_EVEN", false}, {"HALF_UP", true}});
  return straightThrough(
      (roundsUp ? floor(scaled + 0.5) : round(scaled)) * step, x);
}

Rules quantisationRules() {
  return {
      {"FakeQuantWithMinMaxArgs",
       [](Op &op) {
         return fakeQuantise(op, full({}, op.get("min", -6.0)),
                             full({}, op.get("max", 6.0)));
       }},
      {"FakeQuantWithMinMaxVars", fakeQuantiseByInputs},
      {"FakeQuantWithMinMaxVarsPerChannel", fakeQuantiseByInputs},
      {"QuantizeAndDequantizeV2", quantiseAndBack},
      {"QuantizeAndDequantizeV3", quantiseAndBack},
      {"QuantizeAndDequantizeV4", quantiseAndBack},
  };
}

} // namespace weft::tensorflow
