// From exceptions to statuses.
#pragma once

#include "weft/c_api.h"

namespace weft::capi {

/// Gives the status of the exception that is being handled, and makes its
/// message this thread's last error.
weft_status reportException(const char *function) noexcept;

template <typename Body>
weft_status guarded(const char *function, const Body &body) noexcept {
  try {
    body();
    return WEFT_OK;
  } catch (...) {
    return reportException(function);
  }
}

} // namespace weft::capi
