#include "runtime/LazyLibrary.h"

#include <dlfcn.h>
#include <filesystem>
#include <fmt/format.h>

namespace weft {

static std::filesystem::path runtimePath() {
  Dl_info runtime;
  dladdr(reinterpret_cast<void *>(&runtimePath), &runtime);
  return runtime.dli_fname;
}

LazyLibrary::LazyLibrary(const char *file, const char *user)
    : SharedLibrary(runtimePath().replace_filename(file),
                    fmt::format("{} needs this part of Weft", user)) {}

} // namespace weft
