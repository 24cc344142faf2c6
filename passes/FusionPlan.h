// Decides which ops make up each kernel, and changes nothing.
#pragma once

#include "ir/Control.h"
#include "ir/Queries.h"

#include "llvm/ADT/SetVector.h"

#include <deque>

namespace weft::ir {

/// The longest chain of producers before a kernel or an ordered op, and then a
/// kernel's number. All that it must follow has a lower rank.
using Rank = std::pair<int64_t, int64_t>;

struct Kernel {
  FusionKind kind = FusionKind::Loop;
  /// The ops whose results it could store, in program order.
  llvm::SmallVector<mlir::Operation *> members;
  /// Those, and every op that it computes on the way to them.
  llvm::SmallSetVector<mlir::Operation *, 16> ops;
  /// What it reads from memory.
  llvm::SmallSetVector<mlir::Value, 8> inputs;
  Rank rank;
};

class FusionPlan {
public:
  /// If `forLibraries`, each contraction is a `LibraryCall`.
  FusionPlan(mlir::Block &body, bool forLibraries);

  /// In the order of their first members.
  const std::deque<Kernel> &getKernels() const { return kernels; }
  /// Null for an argument or a constant.
  const Kernel *producerOf(mlir::Value value) const {
    return kernelOf.lookup(value.getDefiningOp());
  }
  /// Of an op that stands apart.
  Rank rankOf(mlir::Operation *op) const { return orderedRanks.at(op); }

private:
  /// What one stored op computes and reads, before kernels are merged.
  struct Expression;

  FusionKind kindOf(mlir::Operation *stored) const;
  Expression expressionOf(mlir::Operation *stored) const;
  Rank rankOfProducer(mlir::Value value) const;
  Kernel *findHost(const Expression &expression, mlir::Value last) const;
  bool completesCall(const Kernel &call, mlir::Operation *stored) const;
  void place(mlir::Operation *stored);

  bool forLibraries;
  llvm::DenseSet<mlir::Operation *> storedOps;
  std::deque<Kernel> kernels;
  llvm::DenseMap<mlir::Operation *, Kernel *> kernelOf;
  /// Of the ops that stand apart.
  llvm::DenseMap<mlir::Operation *, Rank> orderedRanks;
  /// The kernels that another reader of each value could join.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Kernel *>> siblingsOf;
};

/// Whether `op` runs between kernels, in its place among the others that do.
inline bool standsApart(mlir::Operation *op) {
  return isOrdered(op) || isControl(op);
}

} // namespace weft::ir
