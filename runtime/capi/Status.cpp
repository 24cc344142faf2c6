#include "runtime/capi/Status.h"

#include "weft/Error.h"

#include <cstdio>
#include <system_error>

namespace weft::capi {
namespace {

/// Not a string, since it must work with no memory left, and in `atexit`.
thread_local char lastError[4096];

weft_status statusOf(ErrorCode code) {
  switch (code) {
  case ErrorCode::InvalidArgument:
    return WEFT_INVALID_ARGUMENT;
  case ErrorCode::OutOfRange:
    return WEFT_OUT_OF_RANGE;
  case ErrorCode::NotFound:
    return WEFT_NOT_FOUND;
  case ErrorCode::Unsupported:
    return WEFT_UNSUPPORTED;
  case ErrorCode::Io:
    return WEFT_IO_ERROR;
  case ErrorCode::ResourceExhausted:
    return WEFT_RESOURCE_EXHAUSTED;
  case ErrorCode::Unavailable:
    return WEFT_UNAVAILABLE;
  case ErrorCode::PermissionDenied:
    return WEFT_PERMISSION_DENIED;
  case ErrorCode::Internal:
    break;
  }
  return WEFT_INTERNAL_ERROR;
}

} // namespace

weft_status reportException(const char *function) noexcept {
  auto report = [&](weft_status status, const char *message) {
    std::snprintf(lastError, sizeof lastError, "%s: %s", function, message);
    return status;
  };
  try {
    throw;
  } catch (const Error &error) {
    return report(statusOf(error.code()), error.what());
  } catch (const std::bad_alloc &) {
    return report(WEFT_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::system_error &error) {
    return report(WEFT_IO_ERROR, error.what());
  } catch (const std::exception &error) {
    return report(WEFT_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(WEFT_INTERNAL_ERROR, "a bug in Weft: an unknown exception");
  }
}

} // namespace weft::capi

const char *weft_last_error() { return weft::capi::lastError; }
