// A replica's branch or loop can hold no collective. Most that it would need
// can wait until it has ended.
#pragma once

#include "ir/Builder.h"

#include <optional>

namespace weft::ir {

/// For each result of a control op, what completes it, if it is partial.
using Completions = llvm::SmallVector<std::optional<Combiner>>;

/// Takes out of the bodies of `op` each all-reduce that is only yielded, or
/// added to a carry. Gives nothing if other collectives are left.
std::optional<Completions> leaveResultsPartial(mlir::Operation *op,
                                               MemberAttr member);

} // namespace weft::ir
