// The files behind a SOURCE, which no output may replace.
#pragma once

#include "tools/weft/Commands.h"
#include "tools/weft/OutputChecks.h"

namespace weft::cli {

/// The files that the flags name or match, and `others`, for `checkOutputs`.
Paths inputsOf(const SourceOptions &options, Paths others = {});

} // namespace weft::cli
