#pragma once

#include "ir/Ops.h"

namespace weft::ir {

/// Builds ops as formulas, with the result types that their shape rules give.
/// Where a helper takes a shape, or makes a constant, sizes must be known.
class Builder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Value = mlir::Value;

  /// Builds just before `op`, with its location.
  explicit Builder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// For an op whose operands and attributes give its result type. If they do
  /// not fit, this reports an error and the op does not verify.
  template <typename Op, typename... Args> Value infer(Args &&...args) {
    auto op = Op::create(*this, mlir::RankedTensorType::get({}, getI1Type()),
                         std::forward<Args>(args)...);
    if (auto type = op.inferType(); succeeded(type))
      op->getResult(0).setType(*type);
    return op;
  }

  /// Builds `op` again on other operands. With no `type`, the result keeps its
  /// own.
  Value copy(mlir::Operation *op, mlir::ValueRange operands,
             mlir::Type type = {});

  Value splat(mlir::RankedTensorType type, double number);
  /// A constant that is a splat, in another shape.
  Value resize(Value splat, IntsRef shape);
  /// What a reduction of no elements gives.
  Value identity(Combiner combiner, mlir::RankedTensorType type);
  Value like(Value model, double number) {
    return splat(typeOf(model), number);
  }

  Value neg(Value x) { return infer<NegOp>(x); }
  Value exp(Value x) { return infer<ExpOp>(x); }
  Value log(Value x) { return infer<LogOp>(x); }
  Value add(Value a, Value b) { return infer<AddOp>(a, b); }
  Value sub(Value a, Value b) { return infer<SubOp>(a, b); }
  Value mul(Value a, Value b) { return infer<MulOp>(a, b); }
  Value div(Value a, Value b) { return infer<DivOp>(a, b); }
  Value compare(Predicate predicate, Value a, Value b) {
    return infer<CompareOp>(predicate, a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return infer<SelectOp>(condition, a, b);
  }
  /// Whether they all hold. There must be at least one.
  Value allOf(mlir::ValueRange conditions);
  /// `x` where `condition` holds, and 0 elsewhere.
  Value keepIf(Value condition, Value x) {
    return select(condition, x, like(x, 0));
  }
  Value zeroIf(Value condition, Value x) {
    return select(condition, like(x, 0), x);
  }
  Value convert(Value x, mlir::Type element);

  Value iota(IntsRef shape, mlir::Type element);
  Value broadcast(Value x, IntsRef shape, IntsRef axes);
  Value reshape(Value x, IntsRef shape);
  Value transpose(Value x, IntsRef order) {
    return infer<TransposeOp>(x, order);
  }
  /// Replaces `axis` by axes of these sizes.
  Value splitAxis(Value x, int64_t axis, IntsRef sizes);
  Value slice(Value x, IntsRef starts, IntsRef stops, IntsRef steps = {});
  /// Takes all of the other axes.
  Value sliceAlong(Value x, int64_t axis, int64_t start, int64_t size);
  Value pad(Value x, double fill, IntsRef low, IntsRef high,
            IntsRef interior = {});
  WindowAttr window(IntsRef axes, IntsRef sizes, IntsRef strides,
                    IntsRef dilations);
  Value fold(Value taps, IntsRef shape, WindowAttr window);

  /// The result has `count` rows.
  Value scatter(Combiner combiner, Value rows, Value indices, int64_t count);

  Value reduce(Combiner combiner, Value x, IntsRef axes) {
    return infer<ReduceOp>(combiner, x, axes);
  }
  /// Repeats `reduced` along the `axes` that it lost, to the shape of `model`.
  Value unreduce(Value reduced, Value model, IntsRef axes);
  /// Gives each element the reduction of the slice that it is in.
  Value reduceInPlace(Combiner combiner, Value x, IntsRef axes) {
    return unreduce(reduce(combiner, x, axes), x, axes);
  }
  Value dot(const DotSide &left, const DotSide &right);

  Value allReduce(Combiner combiner, Value x, MemberAttr member) {
    return infer<AllReduceOp>(combiner, x, member);
  }
};

} // namespace weft::ir
