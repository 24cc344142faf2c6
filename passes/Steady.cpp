#include "passes/Steady.h"

#include "ir/Queries.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace weft::ir {

DenseSet<Value> findSteady(Block &body) {
  if (!isa<func::FuncOp>(body.getParentOp()))
    return {};
  DenseSet<Value> steady;
  for (BlockArgument argument : body.getArguments())
    if (holdsVariable(argument))
      steady.insert(argument);
  if (steady.size() == body.getNumArguments())
    return {};
  for (OpOperand &result : body.getTerminator()->getOpOperands())
    if (Value variable = variableUpdatedBy(result))
      steady.erase(variable);
  for (Operation &op : body)
    if (isa<ShapeRule, ConstantOp, FusionOp>(op) &&
        llvm::all_of(op.getOperands(),
                     [&](Value x) { return steady.contains(x); }))
      steady.insert_range(op.getResults());
  return steady;
}

} // namespace weft::ir
