// What the passes share about a placed graph.
#pragma once

#include "ir/DeviceName.h"
#include "ir/Ops.h"

namespace weft::ir {

/// Null if it has none.
inline mlir::StringAttr deviceOf(mlir::Operation *op) {
  return op->getAttrOfType<mlir::StringAttr>(kDeviceAttr);
}

/// Whether the device is there to hold variables.
inline bool isServer(const DeviceName &device) { return device.job == "ps"; }

/// The variable that `op` reads or assigns, or null.
inline mlir::Value variableOf(mlir::Operation *op) {
  return llvm::isa<ReadOp, AssignOp>(op) ? op->getOperand(0) : nullptr;
}

/// Whether `op` is cheaper to repeat on each device than to send.
inline bool isMadeWhereUsed(mlir::Operation *op) {
  return llvm::isa<ConstantOp, IotaOp, BroadcastOp>(op);
}

/// What a device needs to make `value`: that itself, or what it repeats. It is
/// null if any device can make it from nothing.
inline mlir::Value originOf(mlir::Value value) {
  while (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast.getInput();
  mlir::Operation *op = value.getDefiningOp();
  return op && isMadeWhereUsed(op) ? nullptr : value;
}

/// Puts the ops that are built just before `position`, until the end of the
/// scope, on `device`. If that is null, it does nothing.
class PlaceNewOps {
public:
  PlaceNewOps(mlir::Operation *position, mlir::StringAttr device)
      : position(position), previous(position->getPrevNode()), device(device) {}
  PlaceNewOps(const PlaceNewOps &) = delete;
  ~PlaceNewOps() {
    for (mlir::Operation *op = position->getPrevNode();
         device && op != previous; op = op->getPrevNode())
      op->setAttr(kDeviceAttr, device);
  }

private:
  mlir::Operation *position, *previous;
  mlir::StringAttr device;
};

} // namespace weft::ir
