#pragma once

#include "weft/Array.h"

#include <dlpack/dlpack.h>

namespace weft {

DLDataType dlpackType(DType dtype);

/// As `Array::fromDLPack`, for memory that stays the caller's.
Array borrow(const DLTensor &tensor);

} // namespace weft
