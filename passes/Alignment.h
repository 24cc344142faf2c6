#pragma once

#include "ir/Ops.h"

namespace weft::ir {

/// A cache line, and the widest vector. A GPU's kernels and libraries assume
/// that every buffer starts at a multiple of it.
inline constexpr int64_t kBufferAlignment = 64;

inline int64_t alignedBytesOf(mlir::Value value) {
  return llvm::divideCeilSigned(bytesOf(value), kBufferAlignment) *
         kBufferAlignment;
}

} // namespace weft::ir
