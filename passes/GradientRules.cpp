// Where it can, a rule uses the result `y` and not the operand `x`: `y` is
// stored anyway, and `x` can then stay inside its kernel.

#include "passes/GradientRules.h"

#include "passes/CustomGradients.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;

namespace weft::ir {
namespace {

/// Each call operator gives the gradient of one operand of its op.
struct Rules {
  Builder &b;
  /// The operand, and its number.
  Value x;
  unsigned which;
  Value y, dy;

  bool isLeft() const { return which == 0; }
  Value number(double value) const { return b.like(x, value); }
  Value is(Predicate predicate, Value value, double bound) const {
    return b.compare(predicate, value, number(bound));
  }

  //===--------------------------------------------------------------------===//
  // Elementwise ops
  //===--------------------------------------------------------------------===//

  Value operator()(NegOp) const { return b.neg(dy); }
  Value operator()(AbsOp) const {
    Value ifNotPositive = b.keepIf(is(Predicate::Lt, x, 0), b.neg(dy));
    return b.select(is(Predicate::Gt, x, 0), dy, ifNotPositive);
  }
  Value operator()(SqrtOp) const { return b.div(dy, b.add(y, y)); }
  Value operator()(ExpOp) const { return b.mul(dy, y); }
  Value operator()(Expm1Op) const { return b.mul(dy, b.exp(x)); }
  Value operator()(LogOp) const { return b.div(dy, x); }
  Value operator()(Log1pOp) const { return b.div(dy, b.add(x, number(1))); }
  Value operator()(SinOp) const { return b.mul(dy, b.infer<CosOp>(x)); }
  Value operator()(CosOp) const { return b.neg(b.mul(dy, b.infer<SinOp>(x))); }
  /// dx = dy (1 - y^2)
  Value operator()(TanhOp) const {
    Value square = b.mul(y, y);
    return b.mul(dy, b.sub(number(1), square));
  }
  /// dx = dy exp(-x^2) 2 / sqrt(pi)
  Value operator()(ErfOp) const {
    Value bell = b.exp(b.neg(b.mul(x, x)));
    return b.mul(dy, b.mul(bell, number(2 * std::numbers::inv_sqrtpi)));
  }
  /// dx = dy y (1 - y)
  Value operator()(SigmoidOp) const {
    return b.mul(dy, b.mul(y, b.sub(number(1), y)));
  }
  Value operator()(SoftplusOp) const {
    return b.mul(dy, b.infer<SigmoidOp>(x));
  }
  Value operator()(FloorOp) const { return {}; }
  Value operator()(RoundOp) const { return {}; }
  Value operator()(StopGradientOp) const { return {}; }
  Value operator()(RequireOp) const { return dy; }
  Value operator()(AgainOp) const { return dy; }
  Value operator()(CustomGradientOp op) const {
    unsigned input = which - op.getInputs().getBeginOperandIndex();
    return input < op.getInputs().size() ? applyCustomRule(b, op, input, dy)
                                         : Value();
  }
  Value operator()(ConvertOp) const { return b.convert(dy, elementOf(x)); }

  Value operator()(AddOp) const { return dy; }
  Value operator()(SubOp) const { return isLeft() ? dy : b.neg(dy); }
  Value operator()(MulOp op) const {
    return b.mul(dy, op->getOperand(1 - which));
  }
  /// For y = p / q: dp = dy / q, and dq = -dp y.
  Value operator()(DivOp op) const {
    Value dp = b.div(dy, op.getRhs());
    return isLeft() ? dp : b.neg(b.mul(dp, y));
  }
  /// For y = p - n q, with n a whole number: dq = -dy n.
  Value operator()(RemOp op) const {
    if (isLeft())
      return dy;
    return b.mul(dy, b.infer<RoundOp>(b.div(b.sub(y, op.getLhs()), x)));
  }
  /// For y = p^q: dp = dy q p^(q-1), and dq = dy y log(p). The guards give 0,
  /// and not NaN, for 0^0 and for a base with no logarithm.
  Value operator()(PowOp op) const {
    Value p = op.getLhs(), q = op.getRhs(), one = number(1);
    if (!isLeft())
      return b.mul(dy,
                   b.mul(y, b.log(b.select(is(Predicate::Gt, p, 0), p, one))));
    Value zeroExponent = is(Predicate::Eq, q, 0);
    Value singular = b.infer<AndOp>(zeroExponent, is(Predicate::Eq, p, 0));
    Value exponent = b.select(singular, one, b.sub(q, one));
    return b.mul(dy, b.mul(q, b.infer<PowOp>(p, exponent)));
  }
  /// For y = atan2(p, q): dp = dy q / (p^2 + q^2), and dq = -dy p / (the same).
  Value operator()(Atan2Op op) const {
    Value p = op.getLhs(), q = op.getRhs();
    Value pp = b.mul(p, p), qq = b.mul(q, q), squares = b.add(pp, qq);
    return b.mul(dy, b.div(isLeft() ? q : b.neg(p), squares));
  }
  /// A tie goes to the left, so max(0, x) has no gradient at 0.
  Value ofChosen(Value left) const {
    Value choseLeft = b.compare(Predicate::Eq, y, left);
    return isLeft() ? b.keepIf(choseLeft, dy) : b.zeroIf(choseLeft, dy);
  }
  Value operator()(MaxOp op) const { return ofChosen(op.getLhs()); }
  Value operator()(MinOp op) const { return ofChosen(op.getLhs()); }
  Value operator()(SelectOp op) const {
    return which == 1 ? b.keepIf(op.getCondition(), dy)
                      : b.zeroIf(op.getCondition(), dy);
  }

  //===--------------------------------------------------------------------===//
  // Ops that move elements: each gradient is the adjoint move
  //===--------------------------------------------------------------------===//

  Value operator()(BroadcastOp op) const {
    Ints kept;
    for (auto [size, axis] : llvm::zip(shapeOf(x), op.getAxes()))
      if (size == shapeOf(y)[axis])
        kept.push_back(axis);
    return b.reshape(b.reduce(Combiner::Sum, dy, otherAxes(rankOf(y), kept)),
                     shapeOf(x));
  }
  Value operator()(ReshapeOp) const { return b.reshape(dy, shapeOf(x)); }
  Value operator()(TransposeOp op) const {
    return b.transpose(dy, invertPermutationVector(op.getOrder()));
  }
  Value operator()(ReverseOp op) const {
    return b.infer<ReverseOp>(dy, op.getAxes());
  }
  static int64_t spanOf(int64_t count, int64_t step) {
    return count == 0 ? 0 : (count - 1) * step + 1;
  }
  Value operator()(SliceOp op) const {
    Ints low, high, interior;
    for (auto [axis, step] : llvm::enumerate(op.getSteps())) {
      low.push_back(op.getFirst(axis));
      high.push_back(shapeOf(x)[axis] - low.back() -
                     spanOf(shapeOf(y)[axis], step));
      interior.push_back(step - 1);
    }
    return b.pad(dy, 0, low, high, interior);
  }
  Value operator()(PadOp op) const {
    Ints stops, steps;
    for (auto [size, low, interior] :
         llvm::zip(shapeOf(x), op.getLow(), op.getInterior())) {
      steps.push_back(interior + 1);
      stops.push_back(low + spanOf(size, steps.back()));
    }
    return b.slice(dy, op.getLow(), stops, steps);
  }
  Value operator()(ConcatOp op) const {
    int64_t axis = op.getAxisAttr().getInt(), start = 0;
    for (Value earlier : op.getInputs().take_front(which))
      start += shapeOf(earlier)[axis];
    return b.sliceAlong(dy, axis, start, shapeOf(x)[axis]);
  }
  Value operator()(GatherOp op) const {
    return b.scatter(Combiner::Sum, dy, op.getIndices(), shapeOf(x)[0]);
  }
  Value operator()(UnfoldOp op) const {
    return b.fold(dy, shapeOf(x), op.getWindow());
  }
  Value operator()(FoldOp op) const {
    return b.infer<UnfoldOp>(dy, op.getWindow());
  }

  //===--------------------------------------------------------------------===//
  // Reductions
  //===--------------------------------------------------------------------===//

  /// Moves `value` along `axis`, forwards if `distance` is positive, and fills
  /// what it leaves with ones.
  Value shift(Value value, int64_t axis, int64_t distance) const {
    Ints low(rankOf(value), 0), high = low, stops(shapeOf(value));
    (distance > 0 ? low : high)[axis] = std::abs(distance);
    stops[axis] += high[axis];
    return b.slice(b.pad(value, 1, low, high), high, stops);
  }
  /// The product of the other elements along `axis`, in log2(size) steps.
  /// Dividing y by x would fail at a zero.
  Value productOfOthers(Value value, int64_t axis) const {
    Value before = shift(value, axis, 1), after = shift(value, axis, -1);
    for (int64_t reach = 1; reach < shapeOf(value)[axis] - 1; reach *= 2) {
      before = b.mul(before, shift(before, axis, reach));
      after = b.mul(after, shift(after, axis, -reach));
    }
    return b.mul(before, after);
  }
  Value ofProduct(Value factors, IntsRef axes) const {
    if (axes.empty())
      return dy;
    int64_t axis = axes.back();
    Value outer =
        ofProduct(b.reduce(Combiner::Prod, factors, axis), axes.drop_back());
    Value spread = b.unreduce(outer, factors, axis);
    return b.mul(spread, productOfOthers(factors, axis));
  }
  /// The elements that tie for the extreme share equally. There may be more of
  /// them than an f16 can count. `sum` goes from the shape of `x` to that of
  /// `y`, and `spread` back.
  Value ofExtreme(Value total, llvm::function_ref<Value(Value)> sum,
                  llvm::function_ref<Value(Value)> spread) const {
    Type wide = accumulatorOf(elementOf(x));
    Value ties = b.convert(b.compare(Predicate::Eq, x, spread(y)), wide);
    Value count = sum(ties);
    Value share = b.div(b.convert(total, wide), count);
    return b.convert(b.mul(ties, spread(share)), elementOf(x));
  }
  Value operator()(ReduceOp op) const {
    IntsRef axes = op.getAxes();
    if (op.getCombiner() == Combiner::Sum)
      return b.unreduce(dy, x, axes);
    if (op.getCombiner() == Combiner::Prod)
      return ofProduct(x, axes);
    return ofExtreme(
        dy, [&](Value ties) { return b.reduce(Combiner::Sum, ties, axes); },
        [&](Value reduced) { return b.unreduce(reduced, x, axes); });
  }
  /// Gives each row what `combiner` makes of all `rows` with its index.
  Value amongPeers(ScatterOp op, Combiner combiner, Value rows) const {
    return b.infer<GatherOp>(
        b.scatter(combiner, rows, op.getIndices(), shapeOf(y)[0]),
        op.getIndices());
  }
  /// Zeros are kept out of the division. A lone zero among the others stays a
  /// factor, for the next derivative.
  Value productOfPeers(ScatterOp op) const {
    auto sumOfOthers = [&](Value rows) {
      return b.sub(amongPeers(op, Combiner::Sum, rows), rows);
    };
    Value isZero = is(Predicate::Eq, x, 0), one = number(1);
    Value factors = b.select(isZero, one, x);
    Value others = b.div(amongPeers(op, Combiner::Prod, factors), factors);
    Value zeros = sumOfOthers(b.convert(isZero, elementOf(x)));
    Value lone = sumOfOthers(b.keepIf(isZero, x));
    lone = b.keepIf(is(Predicate::Eq, zeros, 1), lone);
    return b.mul(others, b.select(is(Predicate::Eq, zeros, 0), one, lone));
  }
  Value operator()(ScatterOp op) const {
    auto spread = [&](Value table) {
      return b.infer<GatherOp>(table, op.getIndices());
    };
    if (op.getCombiner() == Combiner::Sum)
      return spread(dy);
    if (op.getCombiner() == Combiner::Prod) {
      Value others = productOfPeers(op);
      return b.mul(spread(dy), others);
    }
    auto count = [&](Value ties) {
      Value sums =
          b.scatter(Combiner::Sum, ties, op.getIndices(), shapeOf(y)[0]);
      return b.infer<MaxOp>(sums, b.like(sums, 1));
    };
    return ofExtreme(dy, count, spread);
  }
  Value operator()(FirstMaxOp op) const {
    IntsRef axes = op.getAxes();
    Value first = b.infer<ArgReduceOp>(Combiner::Max, x, axes);
    // It is kept from the forward pass, in a byte if that will do.
    if (product(pick(shapeOf(x), axes)) <= INT8_MAX)
      first = b.convert(first, b.getI8Type());
    Value positions = b.broadcast(
        b.iota(pick(shapeOf(x), axes), elementOf(first)), shapeOf(x), axes);
    Value isFirst =
        b.compare(Predicate::Eq, positions, b.unreduce(first, x, axes));
    return b.keepIf(isFirst, b.unreduce(dy, x, axes));
  }
  /// Averaging is its own adjoint.
  Value operator()(ReplicaMeanOp op) const {
    return b.infer<ReplicaMeanOp>(dy, op.getAxis());
  }
  /// dx = y (dy - sum(dy y))
  Value operator()(SoftmaxOp op) const {
    Value mean =
        b.reduceInPlace(Combiner::Sum, b.mul(dy, y), op.getAxisAttr().getInt());
    return b.mul(y, b.sub(dy, mean));
  }
  /// dx = dy - exp(y) sum(dy)
  Value operator()(LogSoftmaxOp op) const {
    Value total = b.reduceInPlace(Combiner::Sum, dy, op.getAxisAttr().getInt());
    return b.sub(dy, b.mul(b.exp(y), total));
  }

  //===--------------------------------------------------------------------===//
  // Contractions
  //===--------------------------------------------------------------------===//

  /// For y = p q: dp = dy q^T, and dq = p^T dy.
  Value operator()(DotOp op) const {
    DotSide own = isLeft() ? op.getLeft() : op.getRight();
    DotSide other = isLeft() ? op.getRight() : op.getLeft();
    int64_t batch = std::ssize(own.batch);
    int64_t split = batch + std::ssize(op.getLeft().free());
    DotSide factor(other.value, other.batch, other.free());
    DotSide gradient(dy, axisRange(0, batch),
                     isLeft() ? axisRange(split, rankOf(y))
                              : axisRange(batch, split));
    // Our contracted axes come back in the order of their partners.
    Ints pairs = axisRange(0, std::ssize(own.contracting));
    llvm::sort(pairs, [&](int64_t i, int64_t j) {
      return other.contracting[i] < other.contracting[j];
    });
    Ints contracted = pick(own.contracting, pairs);
    Value product =
        isLeft() ? b.dot(gradient, factor) : b.dot(factor, gradient);
    Ints axes = isLeft() ? join(own.batch, own.free(), contracted)
                         : join(own.batch, contracted, own.free());
    return b.transpose(product, invertPermutationVector(axes));
  }

  // A convolution and its two adjoints are each other's gradients.
  template <typename Op> Value conv(Value p, Value q, ConvAttr geometry) const {
    return Op::create(b, x.getType(), p, q, geometry);
  }
  Value operator()(ConvOp op) const {
    return isLeft()
               ? conv<ConvInputGradOp>(dy, op.getFilter(), op.getGeometry())
               : conv<ConvFilterGradOp>(op.getInput(), dy, op.getGeometry());
  }
  Value operator()(ConvInputGradOp op) const {
    return isLeft()
               ? conv<ConvOp>(dy, op.getFilter(), op.getGeometry())
               : conv<ConvFilterGradOp>(dy, op.getOutput(), op.getGeometry());
  }
  Value operator()(ConvFilterGradOp op) const {
    return isLeft()
               ? conv<ConvInputGradOp>(op.getOutput(), dy, op.getGeometry())
               : conv<ConvOp>(op.getInput(), dy, op.getGeometry());
  }

  //===--------------------------------------------------------------------===//
  // Collectives: an operand gets the gradients of all members that use it
  //===--------------------------------------------------------------------===//

  Value operator()(AllReduceOp op) const {
    auto sum = [&](Value each) {
      return b.allReduce(Combiner::Sum, each, op.getMember());
    };
    if (op.getCombiner() == Combiner::Sum)
      return sum(dy);
    return ofExtreme(sum(dy), sum, std::identity());
  }
  /// The others' zeros are built from the sum too, so that all members take
  /// part in a higher derivative.
  Value operator()(CollectiveBroadcastOp op) const {
    bool isRoot = op.getRootAttr().getInt() == op.getMember().getRank();
    Value total = b.allReduce(Combiner::Sum, dy, op.getMember());
    return b.keepIf(b.splat(typeOf(x).clone(b.getI1Type()), isRoot ? 1 : 0),
                    total);
  }
  Value operator()(AllGatherOp op) const {
    return b.infer<ReduceScatterOp>(dy, op.getMember());
  }
  Value operator()(ReduceScatterOp op) const {
    return b.infer<AllGatherOp>(dy, op.getMember());
  }
  Value operator()(BarrierOp) const { return dy; }
};

/// Finds the rule for `op` among all of the dialect's ops that have one.
template <typename... Ops>
FailureOr<Value> applyRule(const Rules &rules, Operation *op) {
  std::optional<Value> gradient;
  auto tryAs = [&](auto typed) {
    if constexpr (std::is_invocable_v<Rules, decltype(typed)>)
      if (typed)
        gradient = rules(typed);
  };
  (tryAs(dyn_cast<Ops>(op)), ...);
  if (!gradient)
    return op->emitOpError("has no gradient");
  return *gradient;
}

} // namespace

FailureOr<Value> pullBack(Builder &builder, OpOperand &operand, Value dy) {
  Operation *op = operand.getOwner();
  return applyRule<
#define GET_OP_LIST
#include "ir/Ops.cpp.inc"
      >({builder, operand.get(), operand.getOperandNumber(), op->getResult(0),
         dy},
        op);
}

} // namespace weft::ir
