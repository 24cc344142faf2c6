// Each tensor is summed up by its largest magnitude, which is NaN if any
// element is. Composites are still whole here, so what overflows harmlessly
// inside a sigmoid is not seen.

#include "ir/Builder.h"
#include "ir/Control.h"
#include "ir/Origin.h"
#include "ir/Queries.h"
#include "passes/Passes.h"
#include "passes/Placement.h"
#include "passes/Preconditions.h"

#include <limits>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_CHECKNUMERICS
#include "passes/Passes.h.inc"

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What an op only moves or chooses is as finite as it was, and a pad's fill or
/// the extreme of nothing is infinite on purpose.
bool mayBeToBlame(Operation *op) {
  return isa<ShapeRule>(op) && isa<FloatType>(elementOf(op->getResult(0))) &&
         !op->hasTrait<View>() && !findsExtreme(op) &&
         !isa<PadOp, ConcatOp, GatherOp, SelectOp, MaxOp, MinOp, FirstMaxOp,
              NegOp, AbsOp, StopGradientOp, RequireOp>(op);
}

std::string prefixOf(const Origin &origin) {
  if (!origin.where)
    return "";
  return (origin.where.getFilename().strref() + ":" +
          Twine(origin.where.getLine()) + ": ")
      .str();
}

/// As in "train.cpp:42: the gradient of softmax (its op mul) gives {} in the
/// layer "head"".
std::string blame(Operation *op) {
  Origin origin = Origin::of(op->getLoc());
  std::string own = op->getName().stripDialect().str();
  std::string subject = origin.function.empty() ? own : origin.function.str();
  if (origin.isGradient)
    subject = "the gradient of " + subject;
  if (subject != own)
    subject += " (its op " + own + ")";
  std::string text = prefixOf(origin) + subject + " gives {}";
  if (!origin.scope.empty())
    text += " in \"" + origin.scope.str() + "\"";
  return text;
}

class Checker {
public:
  explicit Checker(func::FuncOp function) : function(function) {}

  void run() {
    SmallVector<Operation *> ops = allOpsOf(function);
    Operation *first = &function.front().front();
    for (BlockArgument input : function.getArguments())
      if (isa<RankedTensorType>(input.getType())) {
        PlaceNewOps beside(first, deviceOf(&function.front().back()));
        requireNoNan(Builder(input.getLoc(), first), input, "input", input);
      }
    DenseSet<Value> known;
    for (Operation *op : ops) {
      if (auto assign = dyn_cast<AssignOp>(op))
        known.insert(assign.getVariable());
      auto read = dyn_cast<ReadOp>(op);
      if (read ? !known.insert(read.getVariable()).second : !mayBeToBlame(op))
        continue;
      PlaceNewOps beside(op->getNextNode(), deviceOf(op));
      Builder after(op->getLoc(), op->getNextNode());
      if (read)
        requireNoNan(after, read, "variable", read.getVariable());
      else
        requireNoWorse(after, op);
    }
  }

private:
  static Value largest(Builder &b, Value x) {
    return b.convert(b.reduce(Combiner::Max, x, axisRange(0, rankOf(x))),
                     b.getF64Type());
  }

  static Value isNan(Builder &b, Value x) {
    return b.compare(Predicate::Ne, x, x);
  }

  Value magnitudeOf(Builder &b, Value x) {
    while (
        isa_and_present<BroadcastOp, ReshapeOp, TransposeOp>(x.getDefiningOp()))
      x = x.getDefiningOp()->getOperand(0);
    if (isSplat(x))
      x = b.resize(x, {});
    Value &magnitude = magnitudes[x];
    if (!magnitude)
      magnitude = largest(b, b.infer<AbsOp>(x));
    return magnitude;
  }

  /// An infinity that comes from outside may be a mask.
  void requireNoNan(Builder b, Value x, StringRef kind, Value argument) {
    if (!isa<FloatType>(elementOf(x)))
      return;
    unsigned number = cast<BlockArgument>(argument).getArgNumber();
    auto name = function.getArgAttrOfType<StringAttr>(number, kNameAttr);
    Value magnitude = magnitudeOf(b, x);
    AssertOp::create(b, b.compare(Predicate::Eq, magnitude, magnitude),
                     b.like(magnitude, std::nan("")),
                     prefixOf(Origin::of(argument.getLoc())) +
                         "there is a {} in the " + kind.str() + " \"" +
                         (name ? name.str() : std::to_string(number)) + "\"");
  }

  void requireNoWorse(Builder &b, Operation *op) {
    Value result = op->getResult(0), after = magnitudeOf(b, result);
    Value before = b.like(after, 0), infinity = b.like(after, kInfinity);
    for (Value operand : op->getOperands())
      if (isa<FloatType>(elementOf(operand)))
        before = b.infer<MaxOp>(before, magnitudeOf(b, operand));
    Value isFinite = b.compare(Predicate::Lt, after, infinity);
    Value isNoWorse = b.compare(Predicate::Eq, after, before);
    Value wasNan = isNan(b, before);
    Value holds = b.infer<OrOp>(isFinite, b.infer<OrOp>(isNoWorse, wasNan));

    Value isPositive = b.compare(Predicate::Eq, largest(b, result), infinity);
    Value signedInfinity = b.select(isPositive, infinity, b.neg(infinity));
    Value nan = b.like(after, std::nan(""));
    AssertOp::create(b, holds, b.select(isNan(b, after), nan, signedInfinity),
                     blame(op));
  }

  func::FuncOp function;
  DenseMap<Value, Value> magnitudes;
};

struct CheckNumerics : impl::CheckNumericsBase<CheckNumerics> {
  void runOnOperation() override {
    if (!getOperation()->removeAttr(kCheckNumericsAttr))
      return markAllAnalysesPreserved();
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoGradients})))
      return signalPassFailure();
    Checker(getOperation()).run();
  }
};

} // namespace
} // namespace weft::ir
