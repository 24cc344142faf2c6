#include "ir/Builder.h"

#include "ir/interpreter/Literal.h"

using namespace mlir;

namespace weft::ir {

Value Builder::copy(Operation *op, ValueRange operands, Type type) {
  Operation *twin = clone(*op);
  twin->setOperands(operands);
  if (type)
    twin->getResult(0).setType(type);
  return twin->getResult(0);
}

Value Builder::splat(RankedTensorType type, double number) {
  Scalar element = convertScalar(Scalar::ofReal(number), getF64Type(),
                                 type.getElementType());
  return ConstantOp::create(*this, splatAttr(type, element));
}

Value Builder::resize(Value splat, IntsRef shape) {
  auto elements =
      cast<DenseElementsAttr>(splat.getDefiningOp<ConstantOp>().getValue());
  return ConstantOp::create(*this,
                            elements.resizeSplat(typeOf(splat).clone(shape)));
}

Value Builder::identity(Combiner combiner, RankedTensorType type) {
  return ConstantOp::create(
      *this, splatAttr(type, identityOf(combiner, type.getElementType())));
}

Value Builder::allOf(ValueRange conditions) {
  Value all = conditions.front();
  for (Value condition : conditions.drop_front())
    all = infer<AndOp>(all, condition);
  return all;
}

Value Builder::convert(Value x, Type element) {
  if (elementOf(x) == element)
    return x;
  return ConvertOp::create(*this, typeOf(x).clone(element), x);
}

Value Builder::iota(IntsRef shape, Type element) {
  return IotaOp::create(*this, RankedTensorType::get(shape, element),
                        ValueRange());
}

Value Builder::broadcast(Value x, IntsRef shape, IntsRef axes) {
  return BroadcastOp::create(*this, typeOf(x).clone(shape), x, ValueRange(),
                             axes);
}

Value Builder::reshape(Value x, IntsRef shape) {
  return ReshapeOp::create(*this, typeOf(x).clone(shape), x, ValueRange());
}

Value Builder::splitAxis(Value x, int64_t axis, IntsRef sizes) {
  IntsRef shape = shapeOf(x);
  return reshape(
      x, join(shape.take_front(axis), sizes, shape.drop_front(axis + 1)));
}

Value Builder::slice(Value x, IntsRef starts, IntsRef stops, IntsRef steps) {
  return infer<SliceOp>(x, starts, stops,
                        steps.empty() ? Ints(starts.size(), 1) : Ints(steps));
}

Value Builder::sliceAlong(Value x, int64_t axis, int64_t start, int64_t size) {
  Ints starts(rankOf(x), 0), stops(shapeOf(x));
  starts[axis] = start;
  stops[axis] = start + size;
  return slice(x, starts, stops);
}

Value Builder::pad(Value x, double fill, IntsRef low, IntsRef high,
                   IntsRef interior) {
  return infer<PadOp>(x, APFloat(fill), low, high,
                      interior.empty() ? Ints(low.size(), 0) : Ints(interior));
}

WindowAttr Builder::window(IntsRef axes, IntsRef sizes, IntsRef strides,
                           IntsRef dilations) {
  return WindowAttr::get(getContext(), axes, sizes, strides, dilations);
}

Value Builder::fold(Value taps, IntsRef shape, WindowAttr window) {
  return FoldOp::create(*this, typeOf(taps).clone(shape), taps, window);
}

Value Builder::scatter(Combiner combiner, Value rows, Value indices,
                       int64_t count) {
  Ints shape = join(Ints{count}, shapeOf(rows).drop_front(rankOf(indices)));
  return ScatterOp::create(*this, typeOf(rows).clone(shape), combiner, rows,
                           indices, ValueRange());
}

Value Builder::unreduce(Value reduced, Value model, IntsRef axes) {
  return broadcast(reduced, shapeOf(model), otherAxes(rankOf(model), axes));
}

Value Builder::dot(const DotSide &left, const DotSide &right) {
  return infer<DotOp>(left.value, right.value, left.batch, right.batch,
                      left.contracting, right.contracting);
}

} // namespace weft::ir
