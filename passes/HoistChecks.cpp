// Every op is defined for every input, so a body may go on after a failed
// check, as a step on a GPU does.

#include "passes/Bodies.h"
#include "passes/Passes.h"
#include "passes/Placement.h"
#include "passes/Preconditions.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_HOISTCHECKS
#include "passes/Passes.h.inc"

namespace {

struct Check {
  Value condition, culprit;
  StringAttr message;
  Location location;

  void assertAt(Builder &b) const {
    AssertOp::create(b, location, condition, culprit, message);
  }
};

SmallVector<Check> takeChecks(Block &body) {
  SmallVector<Check> checks;
  for (AssertOp op : llvm::make_early_inc_range(body.getOps<AssertOp>())) {
    checks.push_back(
        {op.getCondition(), op.getCulprit(), op.getMessageAttr(), op.getLoc()});
    op.erase();
  }
  return checks;
}

Value allHold(Builder &b, ArrayRef<Check> checks) {
  return b.allOf(llvm::map_to_vector(checks, std::mem_fn(&Check::condition)));
}

/// Keeps each step's outcome, and looks at the first step that has failed.
void hoistFromScan(Builder &after, ScanOp scan, LoopDraft &loop,
                   MutableArrayRef<Check> checks) {
  if (scan.getSteps() == 0)
    return;
  auto inOrder = [&](Value row) {
    Value all = loop.stack(row);
    return scan.getDirection() == 1 ? all
                                    : after.infer<ReverseOp>(all, Ints{0});
  };
  for (Check &check : checks) {
    check.condition = inOrder(check.condition);
    check.culprit = inOrder(check.culprit);
  }
  Value first = after.infer<ArgReduceOp>(
      Combiner::Min, after.convert(allHold(after, checks), after.getI32Type()),
      Ints{0});
  for (Check &check : checks) {
    check.condition = after.infer<GatherOp>(check.condition, first);
    check.culprit = after.infer<GatherOp>(check.culprit, first);
    check.assertAt(after);
  }
}

/// Ends the loop at a failure, and looks at its last step.
void hoistFromWhile(Builder &after, Builder inside, LoopDraft &loop,
                    MutableArrayRef<Check> checks) {
  Value &goesOn = loop.carries.front().next;
  goesOn = inside.infer<AndOp>(goesOn, allHold(inside, checks));
  auto lastOf = [&](Value x) {
    return loop.addCarry(inside.like(x, 1), loop.addParameter(x.getType()), x);
  };
  for (Check &check : checks) {
    check.condition = lastOf(check.condition);
    check.culprit = lastOf(check.culprit);
    check.assertAt(after);
  }
}

void hoistFromLoop(Operation *op) {
  OwnedBlock body = openBody(op->getRegion(0).front());
  SmallVector<Check> checks = takeChecks(*body);
  LoopDraft loop(*body, op);
  {
    PlaceNewOps beside(op->getNextNode(), deviceOf(op));
    Builder after(op->getLoc(), op->getNextNode());
    if (auto scan = dyn_cast<ScanOp>(op))
      hoistFromScan(after, scan, loop, checks);
    else
      hoistFromWhile(after, Builder(&body->back()), loop, checks);
  }
  loop.replace(op);
}

/// Each branch says that the other's checks hold.
void hoistFromCond(CondOp op) {
  std::array bodies = {openBody(op.getOnTrue().front()),
                       openBody(op.getOnFalse().front())};
  SmallVector<Check> checks;
  for (const OwnedBlock &owner : bodies)
    for (const Check &check : takeChecks(*owner)) {
      checks.push_back(check);
      for (const OwnedBlock &body : bodies)
        for (Value x : {check.condition, check.culprit})
          cast<YieldOp>(body->back())
              .getValuesMutable()
              .append(body == owner ? x : Builder(&body->back()).like(x, 1));
    }
  PlaceNewOps inItsPlace(op, deviceOf(op));
  Builder b(op);
  ValueRange results = buildCond(b, op.getCondition(), std::move(bodies[0]),
                                 std::move(bodies[1]))
                           .getResults();
  op.replaceAllUsesWith(results.take_front(op.getNumResults()));
  results = results.drop_front(op.getNumResults());
  for (auto [number, check] : llvm::enumerate(checks)) {
    check.condition = results[2 * number];
    check.culprit = results[(2 * number) + 1];
    check.assertAt(b);
  }
}

struct HoistChecks : impl::HoistChecksBase<HoistChecks> {
  void runOnOperation() override {
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoGradients})))
      return signalPassFailure();
    for (Operation *op :
         llvm::filter_to_vector(allOpsOf(getOperation()), isControl)) {
      if (llvm::all_of(bodiesOf(op), [](Block *body) {
            return body->getOps<AssertOp>().empty();
          }))
        continue;
      if (auto cond = dyn_cast<CondOp>(op)) {
        hoistFromCond(cond);
        cond.erase();
      } else {
        hoistFromLoop(op);
      }
    }
  }
};

} // namespace
} // namespace weft::ir
