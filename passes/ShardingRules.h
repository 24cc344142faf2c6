#pragma once

#include "ir/Builder.h"

#include <optional>

namespace weft::ir {

/// Axes of an op that can be cut alike, so that each piece of the op needs only
/// the same piece of its operands.
struct Link {
  /// Nothing for an operand that every piece needs whole.
  llvm::SmallVector<std::optional<int64_t>, 3> operands;
  /// Nothing if the pieces give partial results, which `combiner` completes.
  std::optional<int64_t> result;
  Combiner combiner = Combiner::Sum;
};

/// Every way to cut `op` into `pieces` equal pieces. An axis that is in no link
/// mixes its elements. Sizes must be known.
llvm::SmallVector<Link> linksOf(mlir::Operation *op, int64_t pieces);

/// The first of `links` that cuts the result along `axis`.
std::optional<Link> linkGiving(llvm::ArrayRef<Link> links, int64_t axis);

/// Of some links of `op`, the one that leaves the most elements of its operands
/// cut as they are in `batchAxes`. Nothing if none leaves any operand so.
std::optional<Link>
followBatch(mlir::Operation *op, llvm::ArrayRef<Link> links,
            const llvm::DenseMap<mlir::Value, int64_t> &batchAxes);

/// Builds a piece of `op`, of this type, from the same piece of its operands.
mlir::Value copyAsPiece(Builder &b, mlir::Operation *op,
                        mlir::ValueRange operands, mlir::RankedTensorType type);

} // namespace weft::ir
