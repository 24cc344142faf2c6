// Each op's constraints and result type. Numbers are those of Ops.td.

#include "ir/Ops.h"
#include "ir/Queries.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace weft::ir {

using Inferred = FailureOr<RankedTensorType>;

static constexpr int64_t kUnknown = ShapedType::kDynamic;

/// No size, stride or amount of padding is larger, so that sums of them cannot
/// overflow. It is far past any machine's memory.
static constexpr int64_t kMaxElements = int64_t{1} << 44;

static bool fits(int64_t a, int64_t b) {
  return a == b || a == kUnknown || b == kUnknown;
}

static int64_t merge(int64_t a, int64_t b) { return a == kUnknown ? b : a; }

static bool allWithin(IntsRef list, int64_t low, int64_t high = kMaxElements) {
  return llvm::all_of(list, [&](int64_t n) { return low <= n && n <= high; });
}

static bool areRisingAxes(IntsRef axes, int64_t rank) {
  return allWithin(axes, 0, rank - 1) &&
         llvm::is_sorted(axes, std::less_equal<>());
}

static bool areDistinctAxes(Ints axes, int64_t rank) {
  llvm::sort(axes);
  return areRisingAxes(axes, rank);
}

bool isTooLarge(IntsRef shape) {
  double elements = 1;
  for (int64_t size : shape)
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
  return elements > kMaxElements;
}

/// a * b, or some value past the limit of sizes.
static int64_t boundedProduct(int64_t a, int64_t b) {
  return std::min(llvm::checkedMul(a, b).value_or(INT64_MAX), 2 * kMaxElements);
}

static LogicalResult requireAxes(Operation *op, IntsRef axes, Value of) {
  if (areRisingAxes(axes, rankOf(of)))
    return success();
  return op->emitOpError() << "has axes [" << axes
                           << "], which are not rising axes of "
                           << describe(typeOf(of)) << " (1)";
}

static LogicalResult requireSizes(Operation *op, ValueRange sizes) {
  RankedTensorType type = typeOf(op->getResult(0));
  if (type.getNumDynamicDims() == sizes.size())
    return success();
  return op->emitOpError() << "has " << sizes.size() << " sizes for "
                           << describe(type) << " (1)";
}

/// The number of windows that fit along an axis.
static int64_t countWindows(int64_t size, int64_t taps, int64_t stride,
                            int64_t dilation) {
  if (size == kUnknown)
    return kUnknown;
  int64_t span = boundedProduct(taps - 1, dilation) + 1;
  return size < span ? 0 : (size - span) / stride + 1;
}

LogicalResult verifyShapeRule(Operation *op) {
  for (Value operand : op->getOperands())
    if (isTooLarge(shapeOf(operand)))
      return op->emitOpError("has an operand of more than 2^44 elements");
  if (isTooLarge(shapeOf(op->getResult(0))))
    return op->emitOpError("would give more than 2^44 elements");
  Inferred inferred = cast<ShapeRule>(op).inferType();
  if (failed(inferred))
    return failure();
  RankedTensorType declared = typeOf(op->getResult(0));
  if (declared != *inferred)
    return op->emitOpError()
           << "gives " << describe(*inferred) << ", not " << describe(declared);
  return success();
}

//===----------------------------------------------------------------------===//
// Elementwise ops and composites
//===----------------------------------------------------------------------===//

static FailureOr<Ints> commonShape(Operation *op) {
  Ints shape(shapeOf(op->getOperand(0)));
  for (Value operand : op->getOperands()) {
    if (failed(verifyCompatibleShape(shape, shapeOf(operand))))
      return op->emitOpError()
             << "cannot combine " << describe(typeOf(op->getOperand(0)))
             << " with " << describe(typeOf(operand)) << " (1)";
    for (auto [size, other] : llvm::zip(shape, shapeOf(operand)))
      size = merge(size, other);
  }
  return shape;
}

Inferred inferElementwiseType(Operation *op) {
  FailureOr<Ints> shape = commonShape(op);
  if (failed(shape))
    return failure();
  ValueRange data = op->getOperands().drop_front(isa<SelectOp>(op) ? 1 : 0);
  Type element = elementOf(data.front());
  if (elementOf(data.back()) != element)
    return op->emitOpError() << "mixes the element types " << element << " and "
                             << elementOf(data.back()) << " (2)";
  if (isa<CompareOp>(op))
    element = IntegerType::get(op->getContext(), 1);
  if (isa<ConvertOp>(op))
    element = elementOf(op->getResult(0));
  return RankedTensorType::get(*shape, element);
}

Inferred RequireOp::inferType() {
  if (failed(commonShape(*this)))
    return failure();
  return typeOf(getInput());
}

Inferred AgainOp::inferType() { return typeOf(getInput()); }

Inferred CustomGradientOp::inferType() {
  if (!typesFit(getValue(), getSeed()))
    return emitOpError("needs a seed of the value's type (1)");
  for (auto [input, gradient] : llvm::zip(getInputs(), getGradients()))
    if (!typesFit(input, gradient))
      return emitOpError() << "has a rule that gives "
                           << describe(typeOf(gradient)) << " for an input of "
                           << describe(typeOf(input)) << " (2)";
  return typeOf(getValue());
}

template <typename Op> static Inferred inferNormalized(Op op) {
  if (failed(requireAxes(op, op.getAxisAttr().getInt(), op.getInput())))
    return failure();
  return typeOf(op.getInput());
}

Inferred SoftmaxOp::inferType() { return inferNormalized(*this); }
Inferred LogSoftmaxOp::inferType() { return inferNormalized(*this); }
Inferred ReplicaMeanOp::inferType() { return inferNormalized(*this); }

//===----------------------------------------------------------------------===//
// Sources and views
//===----------------------------------------------------------------------===//

Inferred IotaOp::inferType() {
  if (failed(requireSizes(*this, getSizes())))
    return failure();
  return typeOf(getResult());
}

Inferred DimOp::inferType() {
  if (failed(requireAxes(*this, getAxisAttr().getInt(), getInput())))
    return failure();
  return RankedTensorType::get({}, IntegerType::get(getContext(), 64));
}

Inferred BroadcastOp::inferType() {
  if (failed(requireSizes(*this, getSizes())))
    return failure();
  IntsRef from = shapeOf(getInput()), to = shapeOf(getResult());
  if (getAxes().size() != from.size() ||
      !areRisingAxes(getAxes(), std::ssize(to)))
    return emitOpError() << "needs a rising axis of the result for each of "
                         << describe(typeOf(getInput())) << " (2)";
  for (auto [size, axis] : llvm::zip(from, getAxes()))
    if (size != 1 && !fits(size, to[axis]))
      return emitOpError() << "cannot stretch " << describe(typeOf(getInput()))
                           << " to " << describe(typeOf(getResult())) << " (3)";
  return typeOf(getInput()).clone(to);
}

Inferred ReshapeOp::inferType() {
  if (failed(requireSizes(*this, getSizes())))
    return failure();
  RankedTensorType from = typeOf(getInput()), to = typeOf(getResult());
  if (from.hasStaticShape() && to.hasStaticShape() &&
      from.getNumElements() != to.getNumElements())
    return emitOpError() << "cannot make " << describe(to) << " from the "
                         << from.getNumElements() << " elements of "
                         << describe(from) << " (2)";
  return from.clone(to.getShape());
}

Inferred TransposeOp::inferType() {
  int64_t rank = rankOf(getInput());
  if (std::ssize(getOrder()) != rank ||
      !areDistinctAxes(Ints(getOrder()), rank))
    return emitOpError() << "has the order [" << getOrder()
                         << "], which does not name each axis of "
                         << describe(typeOf(getInput())) << " once (1)";
  return typeOf(getInput()).clone(pick(shapeOf(getInput()), getOrder()));
}

Inferred ReverseOp::inferType() {
  if (failed(requireAxes(*this, getAxes(), getInput())))
    return failure();
  return typeOf(getInput());
}

Inferred SliceOp::inferType() {
  Ints shape(shapeOf(getInput()));
  if (!llvm::all_equal({shape.size(), getStarts().size(), getStops().size(),
                        getSteps().size()}))
    return emitOpError() << "needs one range for each axis of "
                         << describe(typeOf(getInput())) << " (1)";
  if (!allWithin(getSteps(), 1))
    return emitOpError() << "has the steps [" << getSteps()
                         << "], which must be from 1 to 2^44 (2)";
  for (auto [axis, size, stop, step] :
       llvm::enumerate(shape, getStops(), getSteps())) {
    if (size == kUnknown)
      continue;
    int64_t end = std::clamp<int64_t>(stop < 0 ? stop + size : stop, 0, size);
    size = countWindows(end - getFirst(axis), 1, step, 1);
  }
  return typeOf(getInput()).clone(shape);
}

static Inferred inferUnfolded(Operation *op, Value value, WindowAttr window) {
  if (failed(requireAxes(op, window.getAxes(), value)))
    return failure();
  for (IntsRef list :
       {window.getSizes(), window.getStrides(), window.getDilations()})
    if (list.size() != window.getAxes().size() || !allWithin(list, 1))
      return op->emitOpError(
          "needs a positive size, stride and dilation for each axis (2)");
  Ints shape(shapeOf(value));
  for (auto [axis, taps, stride, dilation] :
       llvm::zip(window.getAxes(), window.getSizes(), window.getStrides(),
                 window.getDilations()))
    shape[axis] = countWindows(shape[axis], taps, stride, dilation);
  return typeOf(value).clone(join(shape, window.getSizes()));
}

Inferred UnfoldOp::inferType() {
  return inferUnfolded(*this, getInput(), getWindow());
}

Inferred FoldOp::inferType() {
  Inferred unfolded = inferUnfolded(*this, getResult(), getWindow());
  if (failed(unfolded))
    return failure();
  if (*unfolded != getInput().getType() || !unfolded->hasStaticShape())
    return emitOpError() << "needs an input of " << describe(*unfolded)
                         << ", with known sizes (3)";
  return typeOf(getResult());
}

Inferred PadOp::inferType() {
  Ints shape(shapeOf(getInput()));
  if (!llvm::all_equal({shape.size(), getLow().size(), getHigh().size(),
                        getInterior().size()}))
    return emitOpError() << "needs amounts for each axis of "
                         << describe(typeOf(getInput())) << " (1)";
  // The gradient steps by one more than the interior.
  if (!allWithin(join(getLow(), getHigh()), 0) ||
      !allWithin(getInterior(), 0, kMaxElements - 1))
    return emitOpError("needs amounts from 0 to 2^44 (2)");
  for (auto [size, low, high, interior] :
       llvm::zip(shape, getLow(), getHigh(), getInterior()))
    if (size != kUnknown)
      size +=
          low + high + boundedProduct(std::max<int64_t>(size - 1, 0), interior);
  return typeOf(getInput()).clone(shape);
}

Inferred ConcatOp::inferType() {
  if (getInputs().empty())
    return emitOpError("needs an input (1)");
  int64_t axis = getAxisAttr().getInt();
  Value first = getInputs().front();
  if (failed(requireAxes(*this, axis, first)))
    return failure();
  Ints shape(shapeOf(first));
  for (Value input : getInputs().drop_front()) {
    Ints others = otherAxes(rankOf(first), axis);
    if (elementOf(input) != elementOf(first) ||
        rankOf(input) != rankOf(first) ||
        failed(verifyCompatibleShape(pick(shape, others),
                                     pick(shapeOf(input), others))))
      return emitOpError() << "cannot join " << describe(typeOf(first))
                           << " and " << describe(typeOf(input))
                           << " along axis " << axis << " (2)";
    for (int64_t other : others)
      shape[other] = merge(shape[other], shapeOf(input)[other]);
    int64_t added = shapeOf(input)[axis];
    shape[axis] = shape[axis] == kUnknown || added == kUnknown
                      ? kUnknown
                      : shape[axis] + added;
  }
  return typeOf(first).clone(shape);
}

static Inferred inferGathered(Operation *op, Value table, Value indices) {
  if (failed(requireAxes(op, 0, table)))
    return failure();
  return typeOf(table).clone(
      join(shapeOf(indices), shapeOf(table).drop_front()));
}

Inferred GatherOp::inferType() {
  return inferGathered(*this, getInput(), getIndices());
}

Inferred ScatterOp::inferType() {
  if (failed(requireSizes(*this, getSizes())))
    return failure();
  Inferred gathered = inferGathered(*this, getResult(), getIndices());
  if (failed(gathered))
    return failure();
  if (gathered->getElementType() != elementOf(getRows()) ||
      !llvm::equal(gathered->getShape(), shapeOf(getRows()), fits))
    return emitOpError() << "needs rows of " << describe(*gathered) << " (2)";
  return typeOf(getResult());
}

//===----------------------------------------------------------------------===//
// Reductions and contractions
//===----------------------------------------------------------------------===//

static Inferred inferReduced(Operation *op, Value input, IntsRef axes) {
  if (failed(requireAxes(op, axes, input)))
    return failure();
  return typeOf(input).clone(
      pick(shapeOf(input), otherAxes(rankOf(input), axes)));
}

/// The same, for an op that picks one element by its position.
static Inferred inferChosen(Operation *op, Value input, IntsRef axes) {
  Inferred reduced = inferReduced(op, input, axes);
  if (failed(reduced))
    return failure();
  Ints sizes = pick(shapeOf(input), axes);
  if (ShapedType::isStaticShape(sizes) &&
      !allWithin(product(sizes), 1, INT32_MAX))
    return op->emitOpError()
           << "needs from 1 to 2^31 - 1 elements along axes [" << axes
           << "] of " << describe(typeOf(input)) << " (3)";
  return reduced;
}

Inferred ReduceOp::inferType() {
  if (elementOf(getInput()).isInteger(1) && !isExtreme(getCombiner()))
    return emitOpError("takes only the max or min of bools (2)");
  return inferReduced(*this, getInput(), getAxes());
}

Inferred ArgReduceOp::inferType() {
  if (!isExtreme(getCombiner()))
    return emitOpError("finds only a max or min (2)");
  Inferred chosen = inferChosen(*this, getInput(), getAxes());
  if (failed(chosen))
    return failure();
  return chosen->clone(IntegerType::get(getContext(), 32));
}

Inferred FirstMaxOp::inferType() {
  return inferChosen(*this, getInput(), getAxes());
}

Inferred MixOp::inferType() {
  if (failed(requireAxes(*this, getAxes(), getInput())))
    return failure();
  IntsRef matrix = getMatrix().getType().getShape();
  Ints shape(shapeOf(getInput()));
  if (getAxes().empty() || matrix.size() != 2 ||
      llvm::any_of(getAxes(),
                   [&](int64_t axis) { return shape[axis] != matrix[1]; }))
    return emitOpError("needs an axis, and a column of its matrix for each "
                       "element of that (2)");
  for (int64_t axis : getAxes())
    shape[axis] = matrix[0];
  return typeOf(getInput()).clone(shape);
}

Inferred DotOp::inferType() {
  DotSide left = getLeft(), right = getRight();
  auto error = [&] {
    return emitOpError() << "cannot multiply " << describe(typeOf(getLhs()))
                         << " by " << describe(typeOf(getRhs())) << ": ";
  };
  if (elementOf(getLhs()) != elementOf(getRhs()))
    return error() << "their element types differ (1)";
  Ints leftAxes = join(left.batch, left.contracting);
  Ints rightAxes = join(right.batch, right.contracting);
  if (!areDistinctAxes(leftAxes, rankOf(getLhs())) ||
      !areDistinctAxes(rightAxes, rankOf(getRhs())))
    return error() << "it needs distinct axes of each (2)";
  if (left.batch.size() != right.batch.size() ||
      leftAxes.size() != rightAxes.size())
    return error() << "their axes do not pair up (3)";
  Ints paired;
  for (auto [a, b] : llvm::zip(pick(shapeOf(getLhs()), leftAxes),
                               pick(shapeOf(getRhs()), rightAxes))) {
    if (!fits(a, b))
      return error() << "sizes " << a << " and " << b << " differ (3)";
    paired.push_back(merge(a, b));
  }
  paired.truncate(left.batch.size());
  return typeOf(getLhs()).clone(join(paired,
                                     pick(shapeOf(getLhs()), left.free()),
                                     pick(shapeOf(getRhs()), right.free())));
}

static Inferred inferConvolved(Operation *op, RankedTensorType input,
                               Value filter, ConvAttr conv) {
  auto error = [&] {
    return op->emitOpError() << "cannot convolve " << describe(input)
                             << " with " << describe(typeOf(filter)) << ": ";
  };
  if (input.getElementType() != elementOf(filter))
    return error() << "their element types differ (1)";
  size_t spatial = conv.getStrides().size();
  IntsRef taps = shapeOf(filter);
  Ints shape(input.getShape());
  if (shape.size() != spatial + 2 || taps.size() != spatial + 2 ||
      !llvm::all_equal({spatial, conv.getDilations().size(),
                        conv.getLow().size(), conv.getHigh().size()}))
    return error() << "it needs two axes more than its " << spatial
                   << " spatial ones, and geometry for each of those (2)";
  if (!allWithin(join(conv.getStrides(), conv.getDilations()), 1) ||
      !allWithin(join(conv.getLow(), conv.getHigh()), 0) ||
      !allWithin(conv.getGroups(), 1))
    return error() << "strides, dilations and groups must be positive, and "
                      "padding not negative (3)";
  if (!typeOf(filter).hasStaticShape() || !allWithin(taps.drop_back(2), 1))
    return error() << "the filter needs a known shape, and a tap (4)";
  if (!fits(shape.back(), boundedProduct(taps[spatial], conv.getGroups())) ||
      taps.back() % conv.getGroups() != 0)
    return error() << "the channels do not agree with " << conv.getGroups()
                   << (conv.getGroups() == 1 ? " group" : " groups") << " (5)";
  for (size_t i = 0; i < spatial; ++i)
    if (int64_t &size = shape[i + 1]; size != kUnknown)
      size += conv.getLow()[i] + conv.getHigh()[i];
  if (isTooLarge(shape))
    return error() << "the padded input has more than 2^44 elements";
  for (size_t i = 0; i < spatial; ++i)
    shape[i + 1] = countWindows(shape[i + 1], taps[i], conv.getStrides()[i],
                                conv.getDilations()[i]);
  shape.back() = taps.back();
  return input.clone(shape);
}

Inferred ConvOp::inferType() {
  return inferConvolved(*this, typeOf(getInput()), getFilter(), getGeometry());
}

template <typename Op>
static LogicalResult requireAdjoint(Op op, RankedTensorType input,
                                    Value filter) {
  Inferred output = inferConvolved(op, input, filter, op.getGeometry());
  if (failed(output))
    return failure();
  if (*output != op.getOutput().getType() ||
      llvm::is_contained(input.getShape().drop_front(), kUnknown))
    return op.emitOpError() << "needs an output of " << describe(*output)
                            << ", with known sizes (6)";
  return success();
}

Inferred ConvInputGradOp::inferType() {
  Ints shape(shapeOf(getResult()));
  if (!shape.empty() && shape[0] == kUnknown && rankOf(getOutput()) > 0)
    shape[0] = shapeOf(getOutput())[0];
  RankedTensorType input = typeOf(getResult()).clone(shape);
  if (failed(requireAdjoint(*this, input, getFilter())))
    return failure();
  return input;
}

Inferred ConvFilterGradOp::inferType() {
  if (failed(requireAdjoint(*this, typeOf(getInput()), getResult())))
    return failure();
  return typeOf(getResult());
}

} // namespace weft::ir
