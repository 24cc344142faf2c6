#pragma once

#include "ir/Ops.h"

namespace weft::ir {

/// Other workers may change a server's variable while a step runs. So an update
/// gets its own copy of whatever it shares with the rest of the step, and can
/// then read and write in one go.
void separateUpdates(mlir::Block &body);

} // namespace weft::ir
