#include "passes/SeparateUpdates.h"

#include "passes/Placement.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft::ir {

/// The elementwise ops from which `assign` gets its value, and their reads of
/// its variable since `previous` assigned that, in program order.
static SmallVector<Operation *> updateOf(AssignOp assign, Operation *previous) {
  llvm::SetVector<Operation *> found;
  auto consider = [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (op && (op->hasTrait<Elementwise>() ||
               (variableOf(op) == assign.getVariable() &&
                (!previous || previous->isBeforeInBlock(op)))))
      found.insert(op);
  };
  consider(assign.getValue());
  for (size_t next = 0; next < found.size(); ++next)
    llvm::for_each(found[next]->getOperands(), consider);

  SmallVector<Operation *> ordered = found.takeVector();
  llvm::sort(ordered, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *op : ordered)
    if (isa<ReadOp>(op) || llvm::any_of(op->getOperands(), [&](Value x) {
          return found.contains(x.getDefiningOp());
        }))
      found.insert(op);
  return found.takeVector();
}

void separateUpdates(Block &body) {
  DenseMap<Value, Operation *> lastAssign;
  for (AssignOp assign : body.getOps<AssignOp>()) {
    SmallVector<Operation *> update = updateOf(
        assign, std::exchange(lastAssign[assign.getVariable()], assign));
    OpBuilder b(assign);
    IRMapping copies;
    for (Operation *op : update)
      b.clone(*op, copies);
    assign.getValueMutable().set(copies.lookupOrDefault(assign.getValue()));
    for (Operation *op : llvm::reverse(update))
      if (op->use_empty())
        op->erase();
  }
}

} // namespace weft::ir
