// Arithmetic, maths, logic and activations.

#include "frontend/onnx/ops/Rules.h"
#include "frontend/ops/Special.h"

#include <cmath>
#include <numbers>

namespace weft::onnx {

using foreign::Rule;

template <typename Argument> static Rule unary(Tensor (*function)(Argument)) {
  return [function](Op &op) { return function(op[0]); };
}

/// Before opset 7, the second operand broadcasts on request, from an axis.
static Tensor secondOperand(Op &op) {
  if (op.version() >= 7 || !op.get("broadcast", false))
    return op[1];
  std::int64_t rank = op[0].rank(), spare = rank - op[1].rank();
  return withTrailingAxes(
      op[1], spare - axisAmong(rank + 1, intOf(op, "axis", spare)));
}

template <typename Argument>
static Rule binary(Tensor (*function)(Argument, Argument)) {
  return [function](Op &op) { return function(op[0], secondOperand(op)); };
}

static Tensor fold(Op &op,
                   Tensor (*function)(const Operand &, const Operand &)) {
  Tensor total = op[0];
  for (const Tensor &next : op.tensors(1))
    total = function(total, next);
  return total;
}

static Tensor powRule(Op &op) {
  Tensor base = op[0], exponent = secondOperand(op);
  // Exporters write squares and cubes so, in layer norms and GELUs.
  std::optional known = foreign::knownValue(exponent);
  if (known && known->size() == 1 && known->rank() <= base.rank()) {
    auto power = known->item<double>();
    if (power == 2)
      return base * base;
    if (power == 3)
      return cast(widened(base) * widened(base) * widened(base), base.dtype());
  }
  return ops::power(base, exponent);
}

static Tensor clipRule(Op &op) {
  Tensor x = op[0];
  if (op.version() < 11) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    return clip(x, op.get("min", -kLargest), op.get("max", kLargest));
  }
  if (op.has(1))
    x = maximum(x, scalarOf(op[1]));
  return op.has(2) ? minimum(x, scalarOf(op[2])) : x;
}

static Tensor isInfRule(Op &op) {
  Tensor x = op[0];
  bool positive = op.get("detect_positive", true);
  bool negative = op.get("detect_negative", true);
  // Nothing equals NaN.
  return (x == (positive ? INFINITY : NAN)) |
         (x == (negative ? -INFINITY : NAN));
}

static Tensor dropoutMask(Op &op) {
  op.ignore({"seed"});
  bool isTraining = op.version() < 7 ? !op.get("is_test", false)
                                     : op.has(2) && op.known(2).item<bool>();
  if (isTraining &&
      (op.has(1) ? op.known(1).item<double>() : op.get("ratio", 0.5)) != 0)
    refuse("random dropout, which training_mode asks for,");
  op.ignore({"ratio"});
  if (op.has(1))
    op.ignoreInput(1);
  return cast(onesLike(op[0]), op.version() < 10 ? op[0].dtype() : DType::Bool);
}

/// Keeps the exponential of the unused side finite, for its gradient's sake.
static Tensor elu(const Tensor &x, double alpha) {
  return where(x < 0, alpha * expm1(minimum(x, 0)), x);
}

static Tensor hardSigmoid(const Tensor &x, double alpha, double beta) {
  return clip(alpha * x + beta, 0, 1);
}

static Tensor gelu(Op &op, const Tensor &x) {
  using namespace std::numbers;
  if (choose<bool>(op, "approximate", {{"none", false}, {"tanh", true}}))
    return 0.5 * x *
           (1 + tanh(sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x)));
  return 0.5 * x * (1 + erf(x * (1 / sqrt2)));
}

static Tensor swish(Op &op, const Tensor &x) {
  return x * sigmoid(op.get("alpha", 1.0) * x);
}

Activation activationNamed(
    std::string_view name,
    const std::function<double(std::string_view, double)> &parameter) {
  using X = const Tensor &;
  auto alpha = [&](double fallback) { return parameter("alpha", fallback); };
  auto beta = [&](double fallback) { return parameter("beta", fallback); };
  if (name == "Relu")
    return [](X x) { return relu(x); };
  if (name == "Tanh")
    return [](X x) { return tanh(x); };
  if (name == "Sigmoid")
    return [](X x) { return sigmoid(x); };
  if (name == "Softplus")
    return [](X x) { return softplus(x); };
  if (name == "Softsign")
    return [](X x) { return x / (1 + abs(x)); };
  if (name == "Elu")
    return [a = alpha(1)](X x) { return elu(x, a); };
  if (name == "LeakyRelu")
    return [a = alpha(0.01F)](X x) { return where(x < 0, a * x, x); };
  if (name == "ThresholdedRelu")
    return [a = alpha(1)](X x) { return where(x > a, x, 0); };
  if (name == "HardSigmoid")
    return
        [a = alpha(0.2F), b = beta(0.5)](X x) { return hardSigmoid(x, a, b); };
  if (name == "Affine")
    return [a = alpha(1), b = beta(0)](X x) { return a * x + b; };
  if (name == "ScaledTanh")
    return [a = alpha(1), b = beta(1)](X x) { return a * tanh(b * x); };
  return nullptr;
}

/// A formula of the first input, which is worked out in at least f32.
static Rule formula(Tensor (*function)(Op &, const Tensor &)) {
  return [function](Op &op) {
    return cast(function(op, widened(op[0])), op[0].dtype());
  };
}

static Tensor activate(Op &op, const Tensor &x) {
  return activationNamed(op.node().op,
                         [&](std::string_view name, double fallback) {
                           return op.get(name, fallback);
                         })(x);
}

static Tensor selu(Op &op, const Tensor &x) {
  bool isFirst = op.version() < 6;
  return op.get<double>("gamma", isFirst ? 1.0507F : 1.05070102F) *
         elu(x, op.get<double>("alpha", isFirst ? 1.6732F : 1.67326319F));
}

static Tensor celu(Op &op, const Tensor &x) {
  double alpha = op.get("alpha", 1.0);
  return where(x < 0, alpha * expm1(minimum(x, 0) / alpha), x);
}

static Tensor shrink(Op &op, const Tensor &given) {
  Tensor x = isFloat(given.dtype()) ? given : cast(given, DType::F64);
  double bias = op.get("bias", 0.0), limit = op.get("lambd", 0.5);
  return where(x < -limit, x + bias, where(x > limit, x - bias, 0));
}

static Tensor preluRule(Op &op) {
  Tensor x = op[0], slope = op[1];
  // Before opset 7, a vector has one slope for each channel.
  if (op.version() < 7 && slope.rank() == 1)
    slope = withTrailingAxes(slope, x.rank() - 2);
  return where(x < 0, slope * x, x);
}

static Tensor bitCastRule(Op &op) {
  DType to = dtypeFor(op.get<std::int64_t>("to"));
  check(info(to).bytes == info(op[0].dtype()).bytes,
        "the types must be equally wide");
  return ops::bitcast(op[0], to);
}

Rules elementwiseRules() {
  using X = const Tensor &;
  using Any = const Operand &;
  return {
      {"Abs", unary<Any>(abs)},
      {"Acos", unary(ops::acos)},
      {"Acosh", unary(ops::acosh)},
      {"Add", binary<Any>(weft::operator+)},
      {"And", binary<Any>(weft::operator&)},
      {"Asin", unary(ops::asin)},
      {"Asinh", unary(ops::asinh)},
      {"Atan", unary(ops::atan)},
      {"Atanh", unary(ops::atanh)},
      {"BitCast", bitCastRule},
      {"BitShift",
       [](Op &op) {
         op.get<std::string>("direction");
         return choose<decltype(&ops::shiftLeft)>(
             op, "direction",
             {{"LEFT", ops::shiftLeft}, {"RIGHT", ops::shiftRight}})(op[0],
                                                                     op[1]);
       }},
      {"BitwiseAnd", binary<Any>(weft::operator&)},
      {"BitwiseNot", unary<Any>(weft::operator~)},
      {"BitwiseOr", binary<Any>(weft::operator|)},
      {"BitwiseXor", binary<Any>(weft::operator^)},
      {"Ceil", unary<Any>(ceil)},
      {"Celu", formula(celu)},
      {"Clip", clipRule},
      {"Cos", unary<Any>(cos)},
      {"Cosh", unary(ops::cosh)},
      {"Div", binary(foreign::quotient)},
      {"Dropout", [](Op &op) { return std::vector{op[0], dropoutMask(op)}; }},
      {"Elu", formula(activate)},
      {"Equal", binary<Any>(weft::operator==)},
      {"Erf", unary<Any>(erf)},
      {"Exp", unary<Any>(exp)},
      {"Expm1", unary<Any>(expm1)},
      {"Floor", unary<Any>(floor)},
      {"GeGLU",
       formula([](Op &op, X x) { return gelu(op, x) * widened(op[1]); })},
      {"Gelu", formula(gelu)},
      {"Greater", binary<Any>(weft::operator>)},
      {"GreaterOrEqual", binary<Any>(weft::operator>=)},
      {"HardSigmoid", formula(activate)},
      {"HardSwish",
       formula([](Op &, X x) { return x * hardSigmoid(x, 1.0 / 6, 0.5); })},
      {"IsInf", isInfRule},
      {"IsNaN", unary<Any>(isNan)},
      {"LeakyRelu", formula(activate)},
      {"Less", binary<Any>(weft::operator<)},
      {"LessOrEqual", binary<Any>(weft::operator<=)},
      {"Log", unary<Any>(log)},
      {"Log1p", unary<Any>(log1p)},
      {"Max", [](Op &op) { return fold(op, maximum); }},
      {"Mean",
       [](Op &op) { return fold(op, weft::operator+) / op.inputCount(); }},
      {"Min", [](Op &op) { return fold(op, minimum); }},
      {"Mish", formula([](Op &, X x) { return x * tanh(softplus(x)); })},
      {"Mod",
       [](Op &op) {
         return op.get("fmod", false) ? ops::truncatedRemainder(op[0], op[1])
                                      : remainder(op[0], op[1]);
       }},
      {"Mul", binary<Any>(weft::operator*)},
      {"Neg", unary<Any>(weft::operator-)},
      {"Not", unary<Any>(weft::operator~)},
      {"Or", binary<Any>(weft::operator|)},
      {"PRelu", preluRule},
      {"Pow", powRule},
      {"Reciprocal", [](Op &op) { return 1 / op[0]; }},
      {"Relu", unary<Any>(relu)},
      {"Round", unary<Any>(round)},
      {"Selu", formula(selu)},
      {"Shrink", formula(shrink)},
      {"Sigmoid", unary<Any>(sigmoid)},
      {"Sign", unary<Any>(sign)},
      {"Sin", unary<Any>(sin)},
      {"Sinh", unary(ops::sinh)},
      {"Softplus", unary<Any>(softplus)},
      {"Softsign", formula(activate)},
      {"Sqrt", unary<Any>(sqrt)},
      {"Sub", binary<Any>(weft::operator-)},
      {"Sum", [](Op &op) { return fold(op, weft::operator+); }},
      {"SwiGLU",
       formula([](Op &op, X x) { return swish(op, x) * widened(op[1]); })},
      {"Swish", formula(swish)},
      {"Tan", unary(ops::tan)},
      {"Tanh", unary<Any>(tanh)},
      {"ThresholdedRelu", formula(activate)},
      {"Where", [](Op &op) { return where(op[0], op[1], op[2]); }},
      {"Xor", binary<Any>(weft::operator^)},
  };
}

} // namespace weft::onnx
