// Finds the kernels that can run on a few examples at a time, and changes
// nothing.
#pragma once

#include "passes/FusionPlan.h"
#include "passes/ShardingRules.h"

namespace weft::ir {

/// A tensor, and the axis along which it is cut into tiles, unless it is whole.
struct Cut {
  mlir::Value value;
  std::optional<int64_t> axis;

  /// Whether each tile is one run of the tensor's memory.
  bool isContiguous() const {
    return !axis || product(shapeOf(value).take_front(*axis)) == 1;
  }
  bool operator==(const Cut &) const = default;
};

/// The part of a kernel that can run tile by tile.
struct Stage {
  const Kernel *kernel;
  llvm::SmallVector<Cut> inputs;
  /// Of a result with no axis, each tile gives a part.
  llvm::SmallVector<Cut> results;
  /// The number of tiles must divide this.
  int64_t examples = 0;
  /// Between two stages of one phase, nothing needs the whole batch.
  int64_t phase = 0;
  /// If not 0, it is cheap, and with so many such stages its results can be
  /// made again from one tensor.
  int64_t repeats = 0;
};

class Stages {
public:
  explicit Stages(mlir::Block &body);

  /// By phase, and each after those that it reads from.
  llvm::ArrayRef<Stage> inOrder() const { return stages; }
  /// The stage that gives these very tiles, or null.
  const Stage *producerOf(Cut cut) const;
  /// Whether the tiles had better be made again than read from memory.
  bool isRepeatable(Cut cut) const;
  /// The number of kernels, and of other ops, that read `value` from memory.
  int64_t readersOf(mlir::Value value) const { return readers.lookup(value); }

  /// How `op` gives tiles along `axis`, if it can.
  static std::optional<Link> linkTo(mlir::Operation *op, int64_t axis);
  /// How `op` combines the examples, or null if it does not.
  const Link *partialLinkOf(mlir::Operation *op) const {
    auto found = partialLinks.find(op);
    return found == partialLinks.end() ? nullptr : &found->second;
  }

private:
  void proposeAxes(mlir::Operation *op);
  std::optional<Stage> cut(const Kernel &kernel) const;
  void visitInOrder(mlir::Block &body);
  void add(const Kernel &kernel);
  int64_t countRepeats(const Stage &stage) const;

  FusionPlan plan;
  llvm::DenseMap<mlir::Value, int64_t> batchAxes, readers;
  llvm::DenseMap<mlir::Operation *, Link> partialLinks;
  /// The first phase in which all of each value is at hand.
  llvm::DenseMap<mlir::Value, int64_t> wholeFrom;
  std::vector<Stage> stages;
  llvm::DenseMap<mlir::Value, size_t> producers;
};

} // namespace weft::ir
