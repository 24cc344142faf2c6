// Decides which results go to memory, and changes nothing.
#pragma once

#include "ir/Ops.h"

namespace weft::ir {

/// Of a kernel's ops and inputs together. This bounds the time that LLVM takes,
/// and a kernel's parameters.
inline constexpr size_t kMaxKernelSize = 256;

/// Every other op is computed inside its readers, which repeats no more than a
/// little work. If `forLibraries`, each contraction is a `LibraryCall`.
llvm::DenseSet<mlir::Operation *> chooseStoredOps(mlir::Block &body,
                                                  bool forLibraries);

/// Whether `op` is elementwise, and takes about one instruction.
inline bool isCheap(mlir::Operation *op) {
  return llvm::isa<AddOp, SubOp, MulOp, NegOp, MaxOp, MinOp, CompareOp, AndOp,
                   OrOp, SelectOp, ConvertOp>(op);
}

/// What a CPU's kernel writes for `dot`: a transpose that is its only use, or
/// else its own result.
mlir::Value writtenResultOf(DotOp dot);

/// Whether `op` is a transpose that its `dot`'s kernel does as it writes.
bool laysOutDot(mlir::Operation *op, bool forLibraries);

} // namespace weft::ir
