#include "ir/Queries.h"
#include "passes/Bodies.h"
#include "passes/Passes.h"
#include "passes/Placement.h"
#include "passes/Preconditions.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SIMPLIFYCONTROL
#include "passes/Passes.h.inc"

namespace {

/// An open body that makes its own constants and broadcasts, which then need no
/// memory, and can be folded.
OwnedBlock openWithConstants(Block &original) {
  OwnedBlock body = openBody(original);
  for (Operation &op : *body)
    for (OpOperand &operand : op.getOpOperands())
      if (Operation *source = operand.get().getDefiningOp();
          source && source->getBlock() != body.get() && isMadeWhereUsed(source))
        operand.set(OpBuilder(&op).clone(*source)->getResult(0));
  return body;
}

/// The results of an op that have uses, and a bit for each that has none.
struct Results {
  explicit Results(Operation *op) {
    for (Value result : op->getResults()) {
      unused.push_back(result.use_empty());
      if (!result.use_empty())
        used.push_back(result);
    }
  }

  SmallVector<Value> used;
  BitVector unused;
};

void inlineBranch(CondOp op, Region &taken) {
  OwnedBlock body = openBody(taken.front());
  op.replaceAllUsesWith(body->back().getOperands());
  body->back().erase();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body->getOperations());
  op.erase();
}

void simplifyCond(CondOp op) {
  if (isSplatOf(op.getCondition(), 1))
    return inlineBranch(op, op.getOnTrue());
  if (isSplatOf(op.getCondition(), 0))
    return inlineBranch(op, op.getOnFalse());
  Results results(op);
  auto open = [&](Region &branch) {
    OwnedBlock body = openWithConstants(branch.front());
    body->back().eraseOperands(results.unused);
    return body;
  };
  Builder b(op);
  CondOp simpler = buildCond(b, op.getCondition(), open(op.getOnTrue()),
                             open(op.getOnFalse()));
  for (auto [before, after] : llvm::zip(results.used, simpler.getResults()))
    before.replaceAllUsesWith(after);
  op.erase();
}

void removeEmptyScan(ScanOp op) {
  Builder b(op);
  for (auto [number, result] : llvm::enumerate(op.getResults()))
    result.replaceAllUsesWith(Roles(op).isCarry(number) ? op.getOperand(number)
                                                        : b.like(result, 0));
  op.erase();
}

void simplifyLoop(Operation *op) {
  OwnedBlock body = openWithConstants(op->getRegion(0).front());
  Roles roles(op);
  Builder first(op->getLoc(), &body->front());
  // The flag of a `while` stays a carry, whatever becomes of it.
  for (BlockArgument argument :
       body->getArguments().drop_front(isa<WhileOp>(op) ? 1 : 0)) {
    unsigned number = argument.getArgNumber();
    Value operand = op->getOperand(number);
    if (roles.isCarry(number) && body->back().getOperand(number) == argument) {
      argument.replaceAllUsesWith(operand);
      op->getResult(number).replaceAllUsesWith(operand);
    } else if (roles.isInput(number) && isSplat(operand)) {
      argument.replaceAllUsesWith(first.resize(operand, shapeOf(argument)));
    }
  }
  LoopDraft(*body, op).replace(op);
}

void simplifyMap(MapOp op) {
  Block &body = *op.getBody();
  Results results(op);
  body.back().eraseOperands(results.unused);
  eraseDeadOps(body);
  SmallVector<Value> operands;
  int64_t inputs = 0;
  for (BlockArgument argument : body.getArguments())
    if (!argument.use_empty()) {
      operands.push_back(op.getOperand(argument.getArgNumber()));
      inputs += argument.getArgNumber() < op.getInputCount() ? 1 : 0;
    }
  body.eraseArguments([](BlockArgument x) { return x.use_empty(); });
  Builder b(op);
  auto simpler = MapOp::create(b, ValueRange(results.used).getTypes(), operands,
                               op.getSteps(), inputs);
  simpler.getRegion().takeBody(op.getRegion());
  for (auto [before, after] : llvm::zip(results.used, simpler.getResults()))
    before.replaceAllUsesWith(after);
  op.erase();
}

/// Goes backwards, so that what one op drops lets an earlier one drop more.
void simplifyBody(Block &body) {
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(body))))
    if (isOpTriviallyDead(op) && !hasCheck(op))
      op->erase();
    else if (auto cond = dyn_cast<CondOp>(op))
      simplifyCond(cond);
    else if (auto scan = dyn_cast<ScanOp>(op); scan && scan.getSteps() == 0)
      removeEmptyScan(scan);
    else if (auto map = dyn_cast<MapOp>(op))
      simplifyMap(map);
    else if (isControl(op))
      simplifyLoop(op);
}

struct SimplifyControl : impl::SimplifyControlBase<SimplifyControl> {
  void runOnOperation() override {
    if (llvm::none_of(llvm::make_pointer_range(getOperation().getOps()),
                      isControl))
      return markAllAnalysesPreserved();
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoGradients})))
      return signalPassFailure();
    for (Block *body : allBodiesOf(getOperation()))
      simplifyBody(*body);
  }
};

} // namespace
} // namespace weft::ir
