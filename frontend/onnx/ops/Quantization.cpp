// Casts and quantisation.

#include "frontend/onnx/ops/Rules.h"
#include "frontend/ops/Special.h"

#include <cmath>

namespace weft::onnx {
namespace {

/// A tensor of an element type that may be narrower than its own.
struct Typed {
  Tensor values;
  std::int64_t code;
};

} // namespace

static Typed typedInput(Op &op, std::size_t input) {
  Value value = op.value(input);
  if (const auto *typed = findIn<Typed>(value))
    return *typed;
  return {op[input], elementCode(op[input].dtype())};
}

/// The nearest float of that type, with ties to even.
static Tensor roundTo(Op &op, const NarrowType &type, const Tensor &given) {
  using enum NarrowType::Kind;
  Tensor x = cast(given, DType::F32);
  Tensor power = ops::bitcast(
      ops::bitcast(minimum(abs(x), type.largest), DType::U32) & 0x7f800000,
      DType::F32);
  Tensor step = maximum(power, std::ldexp(1.0, 1 - type.exponentBias)) *
                std::ldexp(1.0, -type.fractionBits);
  Tensor y = round(x / step) * step;
  if (type.kind == UnsignedZero)
    y = where(y == 0, 0, y);
  if (!op.get("saturate", true))
    return where(abs(y) > type.largest,
                 y * (type.kind == Float ? INFINITY : NAN), y);
  y = clip(y, type.least, type.largest);
  return type.kind == UnsignedZero && op.version() < 24
             ? where(isFinite(x), y, NAN)
             : y;
}

static Values castTo(Op &op, const Tensor &x, std::int64_t code) {
  // These bear only on 8-bit floats.
  op.ignore({"saturate", "round_mode"});
  const NarrowType *narrow = findNarrowType(code);
  if (!narrow)
    return {cast(x, dtypeFor(code))};
  if (narrow->kind != NarrowType::Kind::Integer)
    return {std::any(Typed{roundTo(op, *narrow, x), code})};
  Tensor whole = isFloat(x.dtype()) ? cast(x, DType::I64) : x;
  Tensor wrapped =
      ((cast(whole, DType::I8) - narrow->least) & ((1 << narrow->bits) - 1)) +
      narrow->least;
  return {std::any(Typed{cast(wrapped, narrow->heldAs), code})};
}

/// A scale or zero point for the whole of `x`, each slice or each block.
static Tensor spreadOver(Op &op, const Tensor &x, const Tensor &parameter) {
  std::int64_t axis = intOf(op, "axis", 1), block = intOf(op, "block_size", 0);
  if (parameter.rank() == 0 || parameter.shape() == Shape{1})
    return scalarOf(parameter);
  axis = axisAmong(x.rank(), axis);
  if (block == 0)
    return withTrailingAxes(withRank(parameter, 1), x.rank() - axis - 1);
  return gather(withRank(parameter, x.rank()),
                floorDivide(axisPositions(x, axis), countOf(op, "block_size")),
                axis);
}

static Values quantizeLinearRule(Op &op) {
  op.ignore({"saturate"});
  DType precision = dtypeIn(
      op, "precision", isFloat(op[1].dtype()) ? op[1].dtype() : DType::F32);
  Tensor x = cast(op[0], precision);
  Tensor y = widened(x / spreadOver(op, x, cast(op[1], precision)));

  std::int64_t code = intOf(op, "output_dtype", 0);
  Tensor zero = zeros({}, y.dtype());
  if (op.has(2)) {
    Typed given = typedInput(op, 2);
    check(code == 0 || code == given.code,
          "output_dtype is not the type of its zero point");
    code = given.code;
    zero = spreadOver(op, x, cast(given.values, y.dtype()));
  }
  const NarrowType *narrow = findNarrowType(code);
  if (!narrow)
    return {cast(round(y) + zero, code == 0 ? DType::U8 : dtypeFor(code))};
  if (narrow->kind == NarrowType::Kind::Integer)
    return castTo(op, clip(round(y) + zero, narrow->least, narrow->largest),
                  code);
  return castTo(op, y + zero, code);
}

static Tensor dequantizeLinearRule(Op &op) {
  Tensor x = cast(typedInput(op, 0).values, DType::F32), scale = op[1];
  if (op.has(2))
    x = x - spreadOver(op, x, cast(typedInput(op, 2).values, DType::F32));
  return cast(x * spreadOver(op, x, cast(scale, DType::F32)),
              dtypeIn(op, "output_dtype", scale.dtype()));
}

static Results dynamicQuantizeLinearRule(Op &op) {
  Tensor x = op[0], low = minimum(min(x), 0), high = maximum(max(x), 0);
  Tensor scale = where(low == high, 1, (high - low) / 255);
  Tensor zero = round(clip(-low / scale, 0, 255));
  return std::vector{cast(round(x / scale) + zero, DType::U8), scale,
                     cast(zero, DType::U8)};
}

/// A vector of parameters goes along the axis that has `axesAfter` after it.
static Tensor along(const Tensor &parameter, std::int64_t axesAfter) {
  if (parameter.shape() == Shape{1})
    return scalarOf(parameter);
  return withTrailingAxes(parameter, parameter.rank() == 1 ? axesAfter : 0);
}

/// An integer input, less its zero point.
static Tensor centred(Op &op, std::size_t input, std::size_t zeroPoint,
                      std::int64_t axesAfter) {
  Tensor x = cast(op[input], DType::I32);
  return op.has(zeroPoint)
             ? x - along(cast(op[zeroPoint], DType::I32), axesAfter)
             : x;
}

/// The result of a QLinear op, whose channels or columns are last in `totals`.
static Tensor requantize(Op &op, const Tensor &totals) {
  auto asFloat = [&](int i, int axesAfter) {
    return along(cast(op[i], DType::F32), axesAfter);
  };
  Tensor scale = asFloat(1, 1) * asFloat(4, 0) / asFloat(6, 1);
  return cast(round(cast(totals, DType::F32) * scale) + asFloat(7, 1),
              op[7].dtype());
}

static Tensor integerConvolution(Op &op, std::size_t zeroPoint,
                                 std::size_t filter,
                                 std::size_t filterZeroPoint) {
  return convolution(
      op, centred(op, 0, zeroPoint, op[0].rank() - 2),
      centred(op, filter, filterZeroPoint, op[filter].rank() - 1));
}

Rules quantizationRules() {
  return {
      {"Cast",
       [](Op &op) {
         return castTo(op, typedInput(op, 0).values,
                       op.get<std::int64_t>("to"));
       }},
      {"CastLike",
       [](Op &op) {
         return castTo(op, typedInput(op, 0).values, typedInput(op, 1).code);
       }},
      {"ConvInteger",
       [](Op &op) {
         return ops::fromChannelsLast(integerConvolution(op, 2, 1, 3));
       }},
      {"DequantizeLinear", dequantizeLinearRule},
      {"DynamicQuantizeLinear", dynamicQuantizeLinearRule},
      {"MatMulInteger",
       [](Op &op) {
         return matmul(centred(op, 0, 2, 1), centred(op, 1, 3, 0));
       }},
      {"QLinearConv",
       [](Op &op) {
         Tensor totals = integerConvolution(op, 2, 3, 5);
         return ops::fromChannelsLast(
             requantize(op, op.has(8) ? totals + op[8] : totals));
       }},
      {"QLinearMatMul",
       [](Op &op) {
         return requantize(op,
                           matmul(centred(op, 0, 2, 1), centred(op, 3, 5, 0)));
       }},
      {"QuantizeLinear", quantizeLinearRule},
  };
}

} // namespace weft::onnx
