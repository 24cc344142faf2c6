// What passes and emitters ask of ops and values.
#pragma once

#include "ir/Ops.h"

namespace weft::ir {

inline bool isExtreme(Combiner combiner) {
  return combiner == Combiner::Max || combiner == Combiner::Min;
}

/// Whether `op` is a `reduce` that finds a max or a min.
bool findsExtreme(mlir::Operation *op);

/// Whether `op` is a `conv`, or either adjoint.
inline bool isConvolution(mlir::Operation *op) {
  return llvm::isa<ConvOp, ConvInputGradOp, ConvFilterGradOp>(op);
}

/// Whether `op` reads each operand at the position, in row-major order, of the
/// element that it computes.
inline bool keepsPositions(mlir::Operation *op) {
  return op->hasTrait<Elementwise>() || llvm::isa<ReshapeOp>(op);
}

/// Whether the two may have one type, once all sizes are known.
bool typesFit(mlir::Value a, mlir::Value b);

/// Whether `value` is a constant whose elements are all the same.
bool isSplat(mlir::Value value);

/// What `value` is a view of, or else `value`.
mlir::Value viewedBy(mlir::Value value);

/// What `value` is a reshape of, or else `value`.
mlir::Value beforeReshapes(mlir::Value value);

/// Whether a function's argument is the contents of a lowered variable.
bool holdsVariable(mlir::BlockArgument argument);

/// Whether it is an input with a first axis, which is then the batch.
bool holdsExamples(mlir::BlockArgument argument);

} // namespace weft::ir
