#pragma once

#include "runtime/SharedLibrary.h"

namespace weft {

/// One of Weft's own libraries, which lies beside the runtime. As a static of
/// the function that needs it, it costs other processes nothing.
class LazyLibrary : public SharedLibrary {
public:
  /// `user` is what needs it, for the error if it is missing.
  LazyLibrary(const char *file, const char *user);
};

} // namespace weft
