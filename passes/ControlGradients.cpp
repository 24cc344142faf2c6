// The gradient of a `cond` is a `cond`, and that of a scan is a scan in the
// other direction. So both have gradients of every order.

#include "passes/Bodies.h"
#include "passes/Differentiate.h"
#include "passes/Placement.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft::ir {
namespace {

using Cotangents = SmallVector<Cotangent>;

SmallVector<Value> varyingCaptures(Operation *op,
                                   const DenseSet<Value> &varying) {
  Roles roles(op);
  llvm::SetVector<Value> captures;
  for (OpOperand &operand :
       roles.operands.drop_front(roles.carries + roles.inputs))
    if (varying.contains(operand.get()))
      captures.insert(operand.get());
  return captures.takeVector();
}

/// The branch that was taken runs again, so nothing is kept for the other.
FailureOr<Cotangents> pullBackCond(Builder &b, CondOp op, ArrayRef<Value> dys,
                                   const DenseSet<Value> &varying) {
  SmallVector<Value> sources = varyingCaptures(op, varying);
  SmallVector<OwnedBlock, 2> bodies;
  for (Block *branch : bodiesOf(op)) {
    Operation *exit = &bodies.emplace_back(openBody(*branch))->back();
    Cotangents seeds;
    for (auto [y, dy] : llvm::zip(exit->getOperands(), dys))
      if (dy)
        seeds.emplace_back(y, dy);
    auto found = propagateGradients(exit, seeds, sources);
    if (failed(found))
      return failure();
    for (auto [source, gradient] : llvm::zip(sources, *found))
      if (!gradient)
        gradient = Builder(b.getLoc(), exit).like(source, 0);
    exit->setOperands(*found);
  }
  CondOp backward = buildCond(b, op.getCondition(), std::move(bodies[0]),
                              std::move(bodies[1]));
  Cotangents parts;
  for (auto [source, gradient] : llvm::zip(sources, backward.getResults()))
    parts.emplace_back(source, gradient);
  return parts;
}

/// One step of a scan, followed in the same block by its backward pass.
struct Step {
  OwnedBlock body;
  /// The last op that is not of the backward pass.
  Operation *boundary = nullptr;
  /// For each value that the step yields, a new argument or null.
  SmallVector<Value> seeds;
  /// Of the carries, the rows and the captures.
  DenseMap<Value, Value> gradients;

  bool isBackward(Value value) const {
    Operation *op = value.getDefiningOp();
    if (!op)
      return llvm::is_contained(seeds, value);
    return op->getBlock() == body.get() && boundary->isBeforeInBlock(op);
  }
};

/// The arguments of an open body that vary in some step, and such captures.
SmallVector<Value> sourcesOf(ScanOp op, Block &body,
                             const DenseSet<Value> &varying) {
  llvm::SetVector<Value> sources(llvm::from_range,
                                 varyingCaptures(op, varying));
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), op.getOperands()))
    if (varying.contains(operand))
      sources.insert(argument);
  for (bool grows = true; std::exchange(grows, false);) {
    DenseSet<Value> reached = findVarying(&body.back(), sources.getArrayRef());
    for (size_t carry = 0; carry < op.getCarryCount(); ++carry)
      if (reached.contains(body.back().getOperand(carry)))
        grows |= sources.insert(body.getArgument(carry));
  }
  return sources.takeVector();
}

/// A carry that gets a gradient passes it to the step before, so it needs a
/// seed too. The others get none, since a zero could meet an infinite
/// derivative.
FailureOr<Step> differentiateStep(ScanOp op, SmallVector<bool> isSeeded,
                                  const DenseSet<Value> &varying) {
  Step step;
  step.body = openBody(*op.getBody());
  Block &body = *step.body;
  SmallVector<Value> sources = sourcesOf(op, body, varying);
  Builder b(op.getLoc(), &body.back());
  step.boundary =
      b.splat(RankedTensorType::get({}, b.getI1Type()), 0).getDefiningOp();
  Cotangents seeds;
  for (auto [y, seeded] : llvm::zip(body.back().getOperands(), isSeeded)) {
    step.seeds.push_back(seeded ? body.addArgument(y.getType(), op.getLoc())
                                : nullptr);
    if (seeded)
      seeds.emplace_back(y, step.seeds.back());
  }
  auto found = propagateGradients(&body.back(), seeds, sources);
  if (failed(found))
    return failure();
  for (auto [source, gradient] : llvm::zip(sources, *found))
    step.gradients[source] = gradient;

  bool grows = false;
  for (size_t carry = 0; carry < op.getCarryCount(); ++carry)
    if (step.gradients.lookup(body.getArgument(carry)))
      grows |= !std::exchange(isSeeded[carry], true);
  if (grows)
    return differentiateStep(op, isSeeded, varying);
  return std::move(step);
}

/// Makes two scans of a step: the forward one again, and the backward one.
class ScanGradient {
public:
  ScanGradient(Builder &b, ScanOp op, Step &step)
      : b(b), inside(b.getLoc(), &step.body->back()), op(op), step(step),
        forward(*step.body, op),
        backward(*step.body, op.getStepsAttr().getInt(),
                 -op.getDirectionAttr().getInt()),
        changing(forward.findChanging()) {}

  Cotangents build(ArrayRef<Value> dys, const DenseSet<Value> &varying) {
    Operation *previous = b.getInsertionPoint()->getPrevNode();
    Cotangents parts;
    // A use keeps what stands for a result.
    auto give = [&](Value x, Value gradient) {
      parts.emplace_back(x, b.reshape(gradient, shapeOf(x)));
    };
    for (auto [carry, seed, dy] : llvm::zip(forward.carries, step.seeds, dys)) {
      if (!seed)
        continue;
      Value last =
          backward.addCarry(orZero(dy, seed), seed,
                            orZero(step.gradients.lookup(carry.current), seed));
      if (varying.contains(carry.initial))
        give(carry.initial, last);
    }
    for (size_t output = op.getCarryCount(); output < dys.size(); ++output)
      if (dys[output])
        backward.inputs.push_back({step.seeds[output], dys[output]});
    for (auto [row, all] : forward.inputs)
      if (Value gradient = step.gradients.lookup(row))
        give(all, backward.stack(gradient));
    for (Value capture : varyingCaptures(op, varying))
      if (Value gradient = step.gradients.lookup(capture))
        give(capture, sumOverSteps(gradient));

    offerForwardValues();
    Builder beforeItsUsers(b.getLoc(), previous->getNextNode());
    backward.build(beforeItsUsers);
    rebuildForward();
    return parts;
  }

private:
  Value orZero(Value gradient, Value model) {
    return gradient ? gradient : inside.like(model, 0);
  }

  Value stack(Value row) {
    return (step.isBackward(row) ? backward : forward).stack(row);
  }

  /// Whether keeping `row` for all steps costs no more than the forward pass.
  bool isWorthStacking(Value row) const {
    return (step.isBackward(row) || changing.contains(row)) &&
           !isa_and_present<BroadcastOp, UnfoldOp>(row.getDefiningOp());
  }

  static bool isLinear(Operation *op) {
    if (auto reduce = dyn_cast<ReduceOp>(op))
      return reduce.getCombiner() == Combiner::Sum;
    if (auto pad = dyn_cast<PadOp>(op))
      return pad.getFill().isZero();
    return isa<AddOp, NegOp, ConvertOp, ReshapeOp, TransposeOp>(op) &&
           isa<FloatType>(elementOf(op->getOperand(0)));
  }

  Value sumOverSteps(Value term) {
    if (!sums.contains(term))
      sums.insert({term, buildSum(term)});
    return sums.at(term);
  }

  /// Does after the loop what it can. A weight's gradient is then one large
  /// contraction and not many small ones, and replicas can share the loop.
  Value buildSum(Value term) {
    Operation *source = step.isBackward(term) ? term.getDefiningOp() : nullptr;
    auto after = [&] {
      Builder there = b;
      there.setLoc(source->getLoc());
      return there;
    };
    if (source && isLinear(source)) {
      auto operands = llvm::map_to_vector(
          source->getOperands(), [&](Value x) { return sumOverSteps(x); });
      return b.copy(source, operands);
    }
    if (auto scatter = dyn_cast_if_present<ScatterOp>(source);
        scatter && scatter.getCombiner() == Combiner::Sum)
      return after().scatter(Combiner::Sum, stack(scatter.getRows()),
                             stack(scatter.getIndices()), shapeOf(term)[0]);
    if (auto dot = dyn_cast_if_present<DotOp>(source);
        dot && isWorthStacking(dot.getLhs()) && isWorthStacking(dot.getRhs()))
      return after().dot(overSteps(dot.getLeft()), overSteps(dot.getRight()));

    Value wide = inside.convert(term, accumulatorOf(elementOf(term)));
    Value total = backward.addParameter(wide.getType());
    return b.convert(backward.addCarry(inside.like(total, 0), total,
                                       inside.add(total, wide)),
                     elementOf(term));
  }

  DotSide overSteps(DotSide side) {
    side.value = stack(side.value);
    for (int64_t &axis : llvm::concat<int64_t>(side.batch, side.contracting))
      ++axis;
    side.contracting.insert(side.contracting.begin(), 0);
    return side;
  }

  /// The backward scan takes those that it needs. It makes views for itself.
  void offerForwardValues() {
    auto offer = [&](Value row) {
      if (changing.contains(row))
        backward.inputs.push_back({row, forward.stack(row)});
    };
    llvm::for_each(llvm::to_vector(step.body->getArguments()), offer);
    for (Operation &inner :
         llvm::make_range(step.body->begin(), step.boundary->getIterator()))
      if (!inner.hasTrait<View>())
        llvm::for_each(inner.getResults(), offer);
  }

  void rebuildForward() {
    llvm::erase_if(forward.checks, [&](Operation *check) {
      return step.boundary->isBeforeInBlock(check);
    });
    PlaceNewOps inItsPlace(op, deviceOf(op));
    Builder there(op);
    Operation *loop = forward.build(there);
    if (Attribute block = op->getAttr(kRecomputeAttr); block && loop)
      loop->setAttr(kRecomputeAttr, block);
  }

  /// These build after the backward scan, and in its body.
  Builder &b;
  Builder inside;
  ScanOp op;
  Step &step;
  LoopDraft forward, backward;
  DenseSet<Value> changing;
  DenseMap<Value, Value> sums;
};

} // namespace

FailureOr<Cotangents> pullBackControl(Builder &b, Operation *op,
                                      ArrayRef<Value> dys,
                                      const DenseSet<Value> &varying) {
  if (auto cond = dyn_cast<CondOp>(op))
    return pullBackCond(b, cond, dys, varying);
  auto scan = dyn_cast<ScanOp>(op);
  if (!scan)
    return op->emitOpError("has no gradient, since its number of steps depends "
                           "on data; use scan, or stopGradient");
  FailureOr<Step> step =
      differentiateStep(scan,
                        SmallVector<bool>(llvm::map_range(
                            dys, [](Value dy) { return bool(dy); })),
                        varying);
  if (failed(step))
    return failure();
  return ScanGradient(b, scan, *step).build(dys, varying);
}

} // namespace weft::ir
