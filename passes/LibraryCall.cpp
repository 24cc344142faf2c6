#include "passes/LibraryCall.h"

using namespace mlir;

namespace weft::ir {

/// The vector that `value` repeats along all axes but its last, or null.
static Value asBias(Value value) {
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  if (!broadcast || broadcast.getAxes() != IntsRef(rankOf(value) - 1) ||
      sizeOf(broadcast.getInput()) != shapeOf(value).back())
    return {};
  return broadcast.getInput();
}

std::optional<LibraryCall> matchLibraryCall(Value result) {
  LibraryCall call{};
  for (Value value = result; value == result || value.hasOneUse();) {
    Operation *op = value.getDefiningOp();
    if (isa_and_present<ReshapeOp>(op)) {
      value = op->getOperand(0);
    } else if (isa_and_present<MaxOp>(op) && !call.rectifies && !call.bias &&
               isSplatOf(op->getOperand(0), 0)) {
      call.rectifies = true;
      value = op->getOperand(1);
    } else if (isa_and_present<AddOp>(op) && !call.bias &&
               llvm::any_of(op->getOperands(), asBias)) {
      unsigned side = asBias(op->getOperand(1)) ? 1 : 0;
      call.bias = asBias(op->getOperand(side));
      value = op->getOperand(1 - side);
    } else if (op && rootKind(op) == FusionKind::Contraction) {
      call.contraction = op;
      bool takesEpilogue = isa<DotOp>(op) && elementOf(value).isF32();
      if (((call.bias || call.rectifies) && !takesEpilogue) ||
          (call.bias && sizeOf(call.bias) != shapeOf(value).back()))
        break;
      return call;
    } else {
      break;
    }
  }
  return std::nullopt;
}

} // namespace weft::ir
