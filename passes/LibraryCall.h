#pragma once

#include "ir/Ops.h"

namespace weft::ir {

/// What one call of a GPU's library computes: a contraction, and after an f32
/// `dot` a bias and a ReLU.
struct LibraryCall {
  mlir::Operation *contraction;
  /// A vector to add to each row, or null.
  mlir::Value bias = {};
  bool rectifies = false;
};

/// The call that gives `result`, if nothing else needs a value on the way.
std::optional<LibraryCall> matchLibraryCall(mlir::Value result);

} // namespace weft::ir
