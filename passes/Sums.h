// Adds, moves and removes the all-reduces that sum over a step's replicas.
#pragma once

#include "ir/Builder.h"

namespace weft::ir {

/// The all-reduce that gives `x`, if that is a sum, or null.
AllReduceOp sumThatGives(mlir::Value x);

/// `x` on the first member, and 0 on the others.
mlir::Value onTheFirst(Builder b, mlir::Value x, MemberAttr member);

/// A weight that is used twice has two partial gradients. Their sum is sent
/// once.
void addBeforeSumming(mlir::Block &body);

/// Does so for all that puts a gradient together from its pieces, which leaves
/// each sum in the layout of the variable that it is for.
void assembleBeforeSumming(mlir::Block &body);

/// Replicas with different shards get different kernels, which may add in
/// another order, and their variables would drift apart. So each sum that all
/// would compute for themselves comes from the first.
void takeSumsFromTheFirst(mlir::Block &body, MemberAttr member);

/// Undoes that for a `total` which has come to be an all-reduce's result.
void trustOnEveryReplica(mlir::Value total);

} // namespace weft::ir
