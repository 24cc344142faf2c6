#include "passes/Batching.h"

#include "passes/Bodies.h"
#include "passes/Placement.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::ir {

Value moveAxis(Builder &b, Value x, int64_t from, int64_t to) {
  Ints order = otherAxes(rankOf(x), from);
  order.insert(order.begin() + to, from);
  return b.transpose(x, order);
}

static Value moveToEnd(Builder &b, Value x, int64_t axis) {
  return moveAxis(b, x, axis, rankOf(x) - 1);
}

static Ints andThen(IntsRef list, int64_t last) {
  return join(list, Ints{last});
}

Value Batcher::allOf(Builder &b, Value value) const {
  if (varies(value))
    return batched.lookup(value);
  return b.broadcast(value, andThen(shapeOf(value), cases),
                     axisRange(0, rankOf(value)));
}

/// For an op whose attributes name no axis from the end.
Value Batcher::copy(Builder &b, Operation *op) const {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return allOf(b, operand); });
  Value result = op->getResult(0);
  return b.copy(op, operands,
                typeOf(result).clone(andThen(shapeOf(result), cases)));
}

/// The factor that varies goes on the right, whose free axes come last.
Value Batcher::rebuild(Builder &b, DotOp op) const {
  DotSide left = op.getLeft(), right = op.getRight();
  int64_t batch = std::ssize(left.batch), rank = rankOf(op);
  bool leftVaries = varies(left.value), rightVaries = varies(right.value);
  for (DotSide *side : {&left, &right}) {
    if (leftVaries && rightVaries)
      side->batch.push_back(rankOf(side->value));
    side->value = batched.lookupOrDefault(side->value);
  }
  if (!leftVaries)
    return b.dot(left, right);
  if (rightVaries)
    return moveToEnd(b, b.dot(left, right), batch);
  int64_t split = batch + std::ssize(right.free());
  return b.transpose(b.dot(right, left),
                     join(axisRange(0, batch), axisRange(split, rank),
                          axisRange(batch, split), Ints{rank}));
}

Value Batcher::rebuild(Builder &b, GatherOp op) const {
  Value rows = b.infer<GatherOp>(batched.lookupOrDefault(op.getInput()),
                                 batched.lookupOrDefault(op.getIndices()));
  return varies(op.getIndices()) ? moveToEnd(b, rows, rankOf(op.getIndices()))
                                 : rows;
}

/// The cases become the minor part of an axis that only one factor and the
/// result have: the batch, the channels or the outputs. Groups stay whole.
Value Batcher::rebuildConvolution(Builder &b, Operation *op) const {
  unsigned which = varies(op->getOperand(0)) ? 0 : 1;
  int64_t last = rankOf(op->getResult(0)) - 1, from = last, to = last;
  if (which == 0 && isa<ConvFilterGradOp>(op))
    to = last - 1;
  else if (which == 0)
    from = to = 0;
  else if (isa<ConvInputGradOp>(op))
    from = last - 1;

  auto widened = [&](Value single, int64_t axis) {
    Ints shape(shapeOf(single));
    shape[axis] *= cases;
    return shape;
  };
  Value factor = op->getOperand(which), result = op->getResult(0);
  Value merged =
      b.reshape(moveAxis(b, batched.lookup(factor), last + 1, from + 1),
                widened(factor, from));
  Operation *all = b.clone(*op);
  all->setOperand(which, merged);
  all->getResult(0).setType(typeOf(result).clone(widened(result, to)));
  return moveToEnd(
      b, b.splitAxis(all->getResult(0), to, {shapeOf(result)[to], cases}),
      to + 1);
}

/// Null for what has no rule. A backward pass is linear in its seed, so only
/// the rule of a custom gradient can come to that.
Value Batcher::rebuild(Builder &b, Operation *op) const {
  auto input = [&] { return allOf(b, op->getOperand(0)); };
  Ints shape = andThen(shapeOf(op->getResult(0)), cases);
  int64_t rank = rankOf(op->getOperand(0));
  bool allVary = llvm::all_of(op->getOperands(),
                              [&](Value operand) { return varies(operand); });
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](BroadcastOp view) {
        return b.broadcast(input(), shape,
                           andThen(view.getAxes(), rankOf(view)));
      })
      .Case([&](TransposeOp view) {
        return b.transpose(input(), andThen(view.getOrder(), rank));
      })
      .Case([&](SliceOp view) {
        return b.slice(input(), andThen(view.getStarts(), 0),
                       andThen(view.getStops(), cases),
                       andThen(view.getSteps(), 1));
      })
      .Case([&](PadOp pad) {
        return b.pad(input(), pad.getFill().convertToDouble(),
                     andThen(pad.getLow(), 0), andThen(pad.getHigh(), 0),
                     andThen(pad.getInterior(), 0));
      })
      .Case([&](UnfoldOp view) {
        return moveToEnd(b, b.infer<UnfoldOp>(input(), view.getWindow()), rank);
      })
      .Case([&](FoldOp fold) {
        return b.fold(moveAxis(b, input(), rank, rankOf(fold)), shape,
                      fold.getWindow());
      })
      .Case([&](GatherOp gather) {
        return allVary ? Value() : rebuild(b, gather);
      })
      .Case([&](ScatterOp scatter) -> Value {
        if (varies(scatter.getIndices()))
          return {};
        return b.scatter(scatter.getCombiner(), input(), scatter.getIndices(),
                         shape[0]);
      })
      .Case([&](DotOp dot) { return rebuild(b, dot); })
      .Case<ConvOp, ConvInputGradOp, ConvFilterGradOp>([&](Operation *) {
        return allVary ? Value() : rebuildConvolution(b, op);
      })
      .Case<ShapeRule, Collective>([&](Operation *) { return copy(b, op); })
      .Default(Value());
}

/// All carries and results get the cases. All cases must take the same path.
LogicalResult Batcher::batchControl(Builder &b, Operation *op) {
  Roles roles(op);
  auto operands = llvm::to_vector(op->getOperands());
  for (auto [number, operand] : llvm::enumerate(operands))
    if (roles.isCarry(number) || varies(operand))
      operand = allOf(b, operand);
  Operation *all = b.clone(*op);
  all->setOperands(operands);

  for (Block *body : bodiesOf(all)) {
    Batcher inner(cases);
    SmallVector<Operation *> single(llvm::make_pointer_range(*body));
    unsigned count = body->getNumArguments();
    for (auto [number, type] : llvm::enumerate(argumentTypesOf(all))) {
      Value before = body->getArgument(number);
      Value after = body->addArgument(type, before.getLoc());
      if (type == before.getType())
        before.replaceAllUsesWith(after);
      else
        inner.map(before, after);
    }
    Operation *exit = single.pop_back_val();
    for (Operation *each : single)
      if (failed(inner.batch(each)))
        return failure();
    Builder end(exit);
    for (OpOperand &result : exit->getOpOperands())
      result.set(inner.allOf(end, result.get()));
    for (Operation *each : llvm::reverse(single))
      if (inner.replaces(each))
        each->erase();
    body->eraseArguments(0, count);
  }
  for (auto [result, type] : llvm::zip(all->getResults(), resultTypesOf(all)))
    result.setType(type);
  batched.map(op->getResults(), all->getResults());
  return success();
}

bool Batcher::replaces(Operation *op) const {
  return llvm::any_of(op->getOperands(), [&](Value x) { return varies(x); });
}

LogicalResult Batcher::batch(Operation *op) {
  if (!replaces(op))
    return success();
  Builder b(op);
  PlaceNewOps beside(op, deviceOf(op));
  if (isa<ScanOp>(op) || (isa<CondOp>(op) && !varies(op->getOperand(0))))
    return batchControl(b, op);
  Value all = op->getNumResults() == 1 ? rebuild(b, op) : Value();
  if (!all)
    return op->emitOpError(
        "cannot be computed for all rows of a Jacobian at once");
  map(op->getResult(0), all);
  return success();
}

} // namespace weft::ir
