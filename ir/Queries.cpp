#include "ir/Queries.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace weft::ir {

bool findsExtreme(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && isExtreme(reduce.getCombiner());
}

bool typesFit(Value a, Value b) {
  return elementOf(a) == elementOf(b) &&
         succeeded(verifyCompatibleShape(shapeOf(a), shapeOf(b)));
}

Value viewedBy(Value value) {
  while (value.getDefiningOp() && value.getDefiningOp()->hasTrait<View>())
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

bool isSplat(Value value) {
  SplatElementsAttr splat;
  return matchPattern(value, m_Constant(&splat));
}

Value beforeReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  return value;
}

bool holdsVariable(BlockArgument argument) {
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return bool(function.getArgAttr(argument.getArgNumber(), kVariableAttr));
}

bool holdsExamples(BlockArgument argument) {
  return isa<RankedTensorType>(argument.getType()) && rankOf(argument) > 0 &&
         !holdsVariable(argument);
}

} // namespace weft::ir
