// An op's stage is the most crossings between devices on any path from it to
// the end of the step. So a stage needs only higher ones on other devices.

#include "passes/Passes.h"
#include "passes/Placement.h"
#include "passes/Preconditions.h"

#include <map>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_STAGESERVERS
#include "passes/Passes.h.inc"

namespace {

using Stages = DenseMap<Operation *, int64_t>;

bool isOnServer(Operation *op) {
  return !isMadeWhereUsed(op) &&
         isServer(
             DeviceName::parse(deviceOf(op).strref()).value_or(DeviceName()));
}

Stages findStages(Block &body) {
  Stages stages;
  auto raise = [](int64_t &stage, int64_t least) {
    stage = std::max(stage, least);
  };
  /// The highest stages that come later in the program.
  DenseMap<Value, int64_t> laterAssign, laterAccess;
  /// Even a check after the last assignment must arrive before it.
  int64_t laterOrdered = 1;

  for (Operation &op : llvm::reverse(body.without_terminator())) {
    int64_t stage = stages.lookup(&op);
    if (Value variable = variableOf(&op)) {
      raise(stage, (isa<ReadOp>(op) ? laterAssign : laterAccess)[variable]);
      raise(laterAccess[variable], stage);
      if (isa<AssignOp>(op)) {
        laterAssign[variable] = stage;
        // The checks before it must have arrived.
        raise(laterOrdered, stage + 1);
      }
    } else if (isOrdered(&op)) {
      stage = laterOrdered = std::max(stage, laterOrdered);
    }
    stages[&op] = stage;

    for (Value operand : op.getOperands()) {
      if (Operation *producer = operand.getDefiningOp())
        raise(stages[producer], stage);
      Value origin = isMadeWhereUsed(&op) ? nullptr : originOf(operand);
      if (Operation *source = origin ? origin.getDefiningOp() : nullptr;
          source && deviceOf(source) != deviceOf(&op))
        raise(stages[source], stage + 1);
    }
  }
  return stages;
}

/// Each stage of a server that assigns repeats the checks of higher stages.
void repeatChecks(Block &body, Stages &stages) {
  auto checks = llvm::to_vector(body.getOps<AssertOp>());
  DenseSet<std::pair<Attribute, int64_t>> done;
  for (AssignOp assign : body.getOps<AssignOp>()) {
    int64_t stage = stages[assign];
    if (!isOnServer(assign) || !done.insert({deviceOf(assign), stage}).second)
      continue;
    for (AssertOp check : checks)
      if (stages[check] > stage) {
        Operation *repeat = OpBuilder(body.getTerminator()).clone(*check);
        repeat->setAttr(kDeviceAttr, deviceOf(assign));
        stages[repeat] = stage;
      }
  }
}

struct StageServers : impl::StageServersBase<StageServers> {
  void runOnOperation() override {
    if (failed(verifyGraph(getOperation(), {Need::KnownSizes, Need::NoGradients,
                                            Need::Placed})))
      return signalPassFailure();
    Block &body = getOperation().front();
    Stages stages = findStages(body);
    repeatChecks(body, stages);

    std::multimap<int64_t, Operation *, std::greater<>> order;
    for (Operation &op : body.without_terminator())
      order.emplace(stages[&op], &op);
    for (auto [stage, op] : order) {
      op->moveBefore(body.getTerminator());
      if (isOnServer(op))
        op->setAttr(kStageAttr, mlir::Builder(op).getI64IntegerAttr(stage));
    }
  }
};

} // namespace
} // namespace weft::ir
