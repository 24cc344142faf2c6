#pragma once

#include "runtime/capi/Model.h"

namespace weft::capi {

/// Loads the compiler's library, unless the model is compiled already.
std::unique_ptr<Model> open(const std::filesystem::path &path,
                            const Options &options);

} // namespace weft::capi
