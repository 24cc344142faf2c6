// Ops that work element by element.

#include "frontend/ops/Moves.h"
#include "frontend/ops/Special.h"
#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"

#include <cmath>

namespace weft::tensorflow {

template <typename T> static Rule unary(Tensor (*function)(const T &)) {
  return [=](Op &op) { return function(op[0]); };
}

template <typename T>
static Rule binary(Tensor (*function)(const T &, const T &)) {
  return [=](Op &op) { return function(op[0], op[1]); };
}

/// Integers are whole already.
static Rule rounding(Tensor (*function)(const Operand &)) {
  return
      [=](Op &op) { return isFloat(op[0].dtype()) ? function(op[0]) : op[0]; };
}

static Tensor addAll(Op &op) {
  op.ignore({"shape"});
  Tensor total = op[0];
  for (const Tensor &term : op.tensors(1))
    total = total + term;
  return total;
}

static Tensor reciprocal(const Tensor &x) {
  return foreign::quotient(onesLike(x), x);
}

/// Unlike `floorDivide`, it rounds the quotient of floats twice.
static Tensor floorDiv(const Tensor &a, const Tensor &b) {
  return isFloat(a.dtype()) ? floor(a / b) : floorDivide(a, b);
}

static Tensor raise(const Tensor &base, const Tensor &exponent) {
  if (isFloat(base.dtype()))
    return pow(base, exponent);
  return ops::power(base, require(exponent, exponent >= 0,
                                  "Pow raises an integer to the power {}"));
}

// These are zero where one operand is. The other is replaced there too, so that
// it makes no gradient NaN.

static Tensor divNoNan(const Tensor &a, const Tensor &b) {
  return where(b == 0, 0, a / where(b == 0, 1, b));
}

static Tensor mulNoNan(const Tensor &a, const Tensor &b) {
  return where(b == 0, 0, a) * b;
}

template <typename F> static Rule unlessZero(F function) {
  return [=](Op &op) {
    Tensor isZero = op[0] == 0;
    return where(isZero, 0, function(op[0], where(isZero, 1, op[1])));
  };
}

static Tensor nextAfter(const Tensor &from, const Tensor &to) {
  DType word = from.dtype() == DType::F64 ? DType::I64 : DType::I32;
  Tensor one = ones({}, word), least = ops::bitcast(one, from.dtype());
  Tensor step = where((to > from) == (from > 0), one, -one);
  Tensor next =
      where(from == 0, where(to > 0, least, -least),
            ops::bitcast(ops::bitcast(from, word) + step, from.dtype()));
  return where(isNan(from), from, where(isNan(to) | (from == to), to, next));
}

static Tensor cross(Op &op) {
  Tensor a = op[0], b = op[1];
  if (fixedSize(a, -1) != 3 || fixedSize(b, -1) != 3)
    malformed("the last axis of each input must have size 3");
  auto turned = [](const Tensor &x, std::int64_t by) {
    return concat({ops::sliceAxis(x, -1, {by}), ops::sliceAxis(x, -1, {0, by})},
                  -1);
  };
  return turned(a, 1) * turned(b, 2) - turned(a, 2) * turned(b, 1);
}

static bool canBroadcast(const Tensor &a, const Tensor &b) {
  for (std::int64_t i = 1; i <= std::min(a.rank(), b.rank()); ++i)
    if (a.dim(-i) != b.dim(-i) && a.dim(-i) != 1 && b.dim(-i) != 1 &&
        a.dim(-i) != kUnknown && b.dim(-i) != kUnknown)
      return false;
  return true;
}

static Tensor equal(Op &op) {
  Tensor a = op[0], b = op[1];
  if (!op.get("incompatible_shape_error", true) && !canBroadcast(a, b))
    return Array::scalar(false);
  return a == b;
}

/// TensorFlow brings the amount within the width of the type.
static Rule shift(Tensor (*function)(const Tensor &, const Tensor &)) {
  return [=](Op &op) {
    return function(op[0], clip(op[1], 0, 8 * info(op[0].dtype()).bytes - 1));
  };
}

static Tensor convert(Op &op) {
  DType from = op[0].dtype(), to = op.get<DType>("DstT");
  if (op.get("Truncate", false) && isFloat(from) && isFloat(to) && from != to &&
      info(to).bytes <= info(from).bytes)
    fail(ErrorCode::Unsupported,
         "Weft does not implement Truncate, from {} to {}", info(from).name,
         info(to).name);
  if (!isFloat(from) || isFloat(to) || to == DType::Bool || to == DType::I32)
    return cast(op[0], to);
  // Out of range, TensorFlow defines nothing, but its CPU kernels wrap around.
  Tensor wrapped = cast(cast(op[0], DType::I64), to);
  return to == DType::U64 ? where(op[0] < 0, wrapped, cast(op[0], to))
                          : wrapped;
}

static Tensor checkNumerics(Op &op) {
  return require(op[0], isFinite(op[0]),
                 op.get<std::string>("message") + ": a tensor holds {}");
}

Rules arithmeticRules() {
  using T = const Tensor &;
  return {
      {"Add", binary(operator+)},
      {"AddV2", binary(operator+)},
      {"AddN", addAll},
      {"AccumulateNV2", addAll},
      {"Sub", binary(operator-)},
      {"Neg", unary(operator-)},
      {"Mul", binary(operator*)},
      {"MulNoNan", binary(mulNoNan)},
      {"Div", binary(foreign::quotient)},
      {"RealDiv", binary(foreign::quotient)},
      {"DivNoNan", binary(divNoNan)},
      {"FloorDiv", binary(floorDiv)},
      {"TruncateDiv", binary(ops::truncatedDivide)},
      {"Inv", unary(reciprocal)},
      {"Reciprocal", unary(reciprocal)},
      {"Mod", binary(ops::truncatedRemainder)},
      {"TruncateMod", binary(ops::truncatedRemainder)},
      {"FloorMod", binary(remainder)},
      {"Pow", binary(raise)},
      {"Square", unary(square)},
      {"SquaredDifference", [](Op &op) { return square(op[0] - op[1]); }},
      {"Sqrt", unary(sqrt)},
      {"Rsqrt", unary(rsqrt)},
      {"Xdivy", unlessZero([](T x, T y) { return x / y; })},
      {"Xlogy", unlessZero([](T x, T y) { return x * log(y); })},
      {"Xlog1py", unlessZero([](T x, T y) { return x * log1p(y); })},
      {"Cross", cross},

      {"Abs", unary(abs)},
      {"Sign", unary(sign)},
      {"Maximum", binary(maximum)},
      {"Minimum", binary(minimum)},
      {"ClipByValue",
       [](Op &op) { return maximum(minimum(op[0], op[2]), op[1]); }},
      {"Floor", rounding(floor)},
      {"Ceil", rounding(ceil)},
      {"Round", rounding(round)},
      {"Rint", rounding(round)},
      {"NextAfter", binary(nextAfter)},

      {"Exp", unary(exp)},
      {"Expm1", unary(expm1)},
      {"Log", unary(log)},
      {"Log1p", unary(log1p)},
      {"Sin", unary(sin)},
      {"Cos", unary(cos)},
      {"Tan", unary(ops::tan)},
      {"Asin", unary(ops::asin)},
      {"Acos", unary(ops::acos)},
      {"Atan", unary(ops::atan)},
      {"Atan2", binary(ops::atan2)},
      {"Sinh", unary(ops::sinh)},
      {"Cosh", unary(ops::cosh)},
      {"Tanh", unary(tanh)},
      {"Asinh", unary(ops::asinh)},
      {"Acosh", unary(ops::acosh)},
      {"Atanh", unary(ops::atanh)},
      {"Sigmoid", unary(sigmoid)},
      {"Erf", unary(erf)},
      {"Erfc", unary(ops::erfc)},
      {"Erfinv", unary(ops::erfinv)},
      {"Lgamma", unary(ops::lgamma)},
      {"Digamma",
       [](Op &op) {
         return where(op[0] == 0, -INFINITY, ops::digamma(op[0]));
       }},

      {"Equal", equal},
      {"NotEqual", [](Op &op) { return ~equal(op); }},
      {"ApproximateEqual",
       [](Op &op) { return abs(op[0] - op[1]) <= op.get("tolerance", 1e-5); }},
      {"Less", binary(operator<)},
      {"LessEqual", binary(operator<=)},
      {"Greater", binary(operator>)},
      {"GreaterEqual", binary(operator>=)},
      {"IsFinite", unary(isFinite)},
      {"IsInf", unary(ops::isInf)},
      {"IsNan", unary(isNan)},
      // A vector chooses among rows.
      {"Select",
       [](Op &op) {
         return where(leading(op[0], op[1].rank()), op[1], op[2]);
       }},
      {"SelectV2", [](Op &op) { return where(op[0], op[1], op[2]); }},

      {"LogicalAnd", binary(operator&)},
      {"LogicalOr", binary(operator|)},
      {"LogicalNot", unary(operator~)},
      {"BitwiseAnd", binary(operator&)},
      {"BitwiseOr", binary(operator|)},
      {"BitwiseXor", binary(operator^)},
      {"Invert", unary(operator~)},
      {"LeftShift", shift(ops::shiftLeft)},
      {"RightShift", shift(ops::shiftRight)},
      {"PopulationCount",
       [](Op &op) { return cast(ops::countBits(op[0]), DType::U8); }},

      {"Cast", convert},
      {"Bitcast",
       [](Op &op) { return ops::bitcast(op[0], op.get<DType>("type")); }},
      {"CheckNumerics", checkNumerics},
      {"CheckNumericsV2", checkNumerics},
      {"DeepCopy", [](Op &op) { return op[0]; }},
      {"GuaranteeConst", [](Op &op) { return op[0]; }},
  };
}

} // namespace weft::tensorflow
