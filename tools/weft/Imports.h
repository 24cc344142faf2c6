// Opening ONNX's and TensorFlow's graphs, as the flags ask.
#pragma once

#include "tools/weft/Commands.h"
#include "tools/weft/OutputChecks.h"
#include "weft/import/Imported.h"

namespace weft::cli {

using ImportPtr = std::shared_ptr<const foreign::Import>;

/// With --signature, --tags, --fetch and --weights added to `wanted`. It may
/// have ops that Weft lacks. Throws if one of `outputs` would replace a file of
/// it.
ImportPtr openImport(const ModelOptions &options, ImportOptions wanted = {},
                     Paths outputs = {});

/// The inputs. One whose rank the file leaves open takes that of its --shape.
std::vector<Port> inputsOf(const foreign::Import &import,
                           const StepOptions &options);

} // namespace weft::cli
