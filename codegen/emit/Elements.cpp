#include "codegen/emit/Elements.h"

#include "ir/Queries.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace weft::codegen {

Value Elements::read(Value tensor, const Index &index) {
  std::pair key(index.position, index.lanes);
  if (Value value = known[tensor][key]; b.isVisible(value))
    return value;
  Value value = compute(tensor, index);
  return known[tensor][key] = value;
}

void Elements::define(Value root, const Index &index, Value elements) {
  known[root][{index.position, index.lanes}] =
      arithmeticOf(root).round(elements);
}

void Elements::writeResults(const Index &index) {
  // A result may lie over an input, so every load comes before the first store.
  Values results = llvm::map_to_vector(fusion.getYielded(), [&](Value result) {
    return arithmeticOf(result).toMemory(read(result, index));
  });
  for (auto [buffer, result] :
       llvm::zip(ArrayRef(buffers).take_back(results.size()), results))
    b.store(buffer, index.position, result);
}

void Elements::prefetch(Value tensor, const Affine &position) {
  if (auto input = dyn_cast<BlockArgument>(tensor))
    b.prefetch(buffers[input.getArgNumber()], position);
}

Value Elements::compute(Value tensor, const Index &index) {
  Arithmetic arithmetic = arithmeticOf(tensor);
  if (auto input = dyn_cast<BlockArgument>(tensor))
    return arithmetic.fromMemory(b.load(buffers[input.getArgNumber()],
                                        index.position, index.lanes,
                                        index.mask));

  Operation *op = tensor.getDefiningOp();
  if (op->hasTrait<ir::View>())
    return read(op->getOperand(0), throughView(b, op, index));
  if (op->hasTrait<ir::Elementwise>()) {
    Values operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return read(operand, index); });
    return arithmeticOf(op->getOperands().back()).apply(op, operands);
  }
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](ir::ConstantOp constant) {
        return arithmetic.constant(
            ir::splatValueOf(cast<DenseElementsAttr>(constant.getValue())),
            index.lanes);
      })
      .Case([&](ir::IotaOp) {
        return b.vector(index.position, arithmetic.registerType(index.lanes));
      })
      .Case<ir::PadOp, ir::ConcatOp, ir::FoldOp, ir::GatherOp>(
          [&](auto typed) { return compute(typed, index); })
      .DefaultUnreachable(
          "a root is read where its emitter has not defined it");
}

Value Elements::readWithin(Value tensor, Index index, ArrayRef<Bound> bounds,
                           Value otherwise) {
  if (llvm::any_of(bounds, [](const Bound &bound) {
        return bound.value.high() < 0 || bound.value.low() >= bound.size;
      }))
    return otherwise;

  auto conjoin = [&](Value &all, Value one) {
    all = all ? arith::AndIOp::create(b, all, one) : one;
  };
  Value anyLane, eachLane;
  for (const auto &[value, size] : bounds)
    if (value.low() < 0 || value.high() >= size)
      conjoin(value.varies() ? eachLane : anyLane, b.isWithin(value, size));
  if (!anyLane && !eachLane)
    return read(tensor, index);

  // The branch keeps what all lanes share, and so load with no mask, in bounds.
  if (eachLane) {
    conjoin(index.mask, eachLane);
    conjoin(anyLane, vector::ReductionOp::create(b, vector::CombiningKind::OR,
                                                 index.mask));
  }
  auto inside = [&]() -> Value {
    Value value = read(tensor, index);
    return eachLane ? arith::SelectOp::create(b, eachLane, value, otherwise)
                    : value;
  };
  return b.choose(anyLane, inside, otherwise);
}

Value Elements::compute(ir::PadOp pad, const Index &index) {
  ir::Ints from(ir::shapeOf(pad.getInput())), to(ir::shapeOf(pad)),
      lows(pad.getLow());
  // Lanes that span several pixels of a row take it as one axis, and so need no
  // dividing.
  while (to.size() > 1 && from.back() == to.back() && to.back() < index.lanes &&
         pad.getInterior()[to.size() - 2] == 0 && !index.coordinates) {
    int64_t size = to.back();
    for (ir::Ints *list : {&from, &to, &lows}) {
      list->pop_back();
      list->back() *= size;
    }
  }
  Coordinates where = index.coordinates ? *index.coordinates
                                        : b.delinearize(index.position, to);
  SmallVector<Bound> bounds;
  for (auto [coordinate, size, padded, low, interior] :
       llvm::zip(where, from, to, lows, pad.getInterior())) {
    if (size == padded)
      continue;
    auto [source, gap] = b.divide(coordinate - low, interior + 1);
    bounds.append({{source, size}, {gap, 1}});
    coordinate = source;
  }
  Index inside{linearize(where, from), index.lanes, index.mask};
  if (std::ssize(where) == ir::rankOf(pad))
    inside.coordinates = where;
  Value fill =
      arithmeticOf(pad).number(pad.getFill().convertToDouble(), index.lanes);
  return readWithin(pad.getInput(), inside, bounds, fill);
}

Value Elements::compute(ir::ConcatOp concat, const Index &index) {
  Coordinates where = index.coordinatesIn(b, concat);
  Affine &along = where[concat.getAxis()];
  Value result = arithmeticOf(concat).number(0, index.lanes);
  for (Value input : concat.getInputs()) {
    int64_t size = ir::shapeOf(input)[concat.getAxis()];
    result = readWithin(input, index.movedTo(input, where), Bound{along, size},
                        result);
    along = along - size;
  }
  return result;
}

/// Each element gathers from the windows that cover it, latest first. No two
/// lanes or threads add to one place, so the order of the sum is fixed.
Value Elements::compute(ir::FoldOp fold, const Index &index) {
  constexpr int64_t kUnrolledWindows = 4;
  ir::WindowAttr window = fold.getWindow();
  Value taps = fold.getInput();
  Arithmetic arithmetic = arithmeticOf(fold);
  Coordinates element = index.coordinatesIn(b, fold);
  ir::Ints coverings;
  for (auto [i, stride] : llvm::enumerate(window.getStrides()))
    coverings.push_back(llvm::divideCeilSigned(window.getSpan(i), stride));

  Value zero = arithmetic.number(0, index.lanes);
  auto readTap = [&](ArrayRef<Affine> windowsBack) {
    Coordinates where = element;
    SmallVector<Bound> bounds;
    for (auto [i, axis, stride, back] :
         llvm::enumerate(window.getAxes(), window.getStrides(), windowsBack)) {
      auto [latest, distance] = b.divide(element[axis], stride);
      auto [tap, gap] =
          b.divide(distance + back * stride, window.getDilations()[i]);
      where[axis] = latest - back;
      where.push_back(tap);
      bounds.append({{where[axis], ir::shapeOf(taps)[axis]},
                     {tap, window.getSizes()[i]},
                     {gap, 1}});
    }
    return readWithin(taps, index.movedTo(taps, where), bounds, zero);
  };
  if (!window.overlaps())
    return readTap(Coordinates(coverings.size()));
  auto addTap = [&](ArrayRef<Affine> windowsBack, Values total) -> Values {
    return {
        arithmetic.combine(ir::Combiner::Sum, total[0], readTap(windowsBack))};
  };
  return arithmetic.round(
      b.nest(coverings, {zero}, addTap, kUnrolledWindows).front());
}

Affine Elements::readRows(Value indices, const Index &index, int64_t rows) {
  bool varies = index.position.varies();
  Arithmetic wide(b, b.getI64Type());
  Value row = arithmeticOf(indices).convert(
      read(indices, varies ? index : Index{index.position}), wide);
  for (auto [combiner, bound] : {std::pair(ir::Combiner::Max, int64_t{0}),
                                 std::pair(ir::Combiner::Min, rows - 1)})
    row = wide.combine(combiner, row,
                       wide.number(static_cast<double>(bound), lanesOf(row)));
  if (!varies)
    row = arith::IndexCastOp::create(b, b.getIndexType(),
                                     vector::ExtractOp::create(b, row, 0));
  return b.counter(row, 0, rows - 1);
}

Value Elements::compute(ir::GatherOp gather, const Index &index) {
  ir::IntsRef shape = ir::shapeOf(gather.getInput());
  int64_t width = ir::product(shape.drop_front());
  auto [number, column] = b.divide(index.position, width);
  Affine row = readRows(gather.getIndices(), {number, index.lanes, index.mask},
                        shape[0]);
  return read(gather.getInput(),
              {row * width + column, index.lanes, index.mask});
}

SmallVector<Operation *> opsNeedingCoordinates(ir::FusionOp fusion) {
  SmallVector<Operation *> ops;
  llvm::SetVector<Value> inPlace(llvm::from_range, fusion.getYielded());
  for (size_t next = 0; next < inPlace.size(); ++next) {
    Operation *op = inPlace[next].getDefiningOp();
    if (!op || isa<ir::ConstantOp, ir::IotaOp>(op))
      continue;
    if (ir::keepsPositions(op))
      inPlace.insert_range(op->getOperands());
    else
      ops.push_back(op);
  }
  return ops;
}

SmallVector<Type> bufferTypesOf(ir::FusionOp fusion) {
  ImplicitLocOpBuilder b(fusion.getLoc(), fusion.getContext());
  SmallVector<Type> types;
  for (Value tensor :
       llvm::concat<Value>(fusion.getInputs(), fusion.getOutputs()))
    types.push_back(MemRefType::get(
        ir::sizeOf(tensor), Arithmetic(b, ir::elementOf(tensor)).memoryType()));
  return types;
}

} // namespace weft::codegen
