#include "ir/Builder.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/Replicas.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_GUARDUPDATES
#include "passes/Passes.h.inc"

namespace {

/// Makes each update a choice between the new contents and the old.
void guard(Operation *exit, ArrayRef<AssertOp> checks) {
  Builder b(exit);
  Value allHold = b.allOf(llvm::map_to_vector(
      checks, [](AssertOp check) -> Value { return check.getCondition(); }));
  for (OpOperand &result : exit->getOpOperands())
    if (Value variable = variableUpdatedBy(result);
        variable && sizeOf(variable) > 0 && !isEarlyUpdate(result))
      result.set(b.select(b.broadcast(allHold, shapeOf(variable), {}),
                          result.get(), variable));
}

/// Updates stay the last results.
void returnChecks(func::FuncOp function, ArrayRef<AssertOp> checks) {
  Operation *exit = function.front().getTerminator();
  unsigned position =
      llvm::count_if(exit->getOpOperands(), std::not_fn(variableUpdatedBy));
  SmallVector<Value> values;
  SmallVector<DictionaryAttr> marks;
  mlir::Builder b(function);
  for (AssertOp check : checks) {
    values.append({check.getCondition(), check.getCulprit()});
    marks.append({b.getDictionaryAttr(
                      NamedAttribute(kCheckAttr, check.getMessageAttr())),
                  b.getDictionaryAttr({})});
    check.erase();
  }
  exit->insertOperands(position, values);
  SmallVector<DictionaryAttr> all;
  function.getAllResultAttrs(all);
  all.insert(all.begin() + position, marks.begin(), marks.end());
  function.setType(
      b.getFunctionType(function.getArgumentTypes(), exit->getOperandTypes()));
  function.setAllResultAttrs(all);
}

struct GuardUpdates : impl::GuardUpdatesBase<GuardUpdates> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(verifyGraph(function, Need::KnownSizes)))
      return signalPassFailure();
    auto checks = llvm::to_vector(function.getOps<AssertOp>());
    if (checks.empty())
      return;
    guard(function.front().getTerminator(), checks);
    returnChecks(function, checks);
  }
};

} // namespace
} // namespace weft::ir
