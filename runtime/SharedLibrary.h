#pragma once

#include <string>

namespace weft {

/// A library that is found on the library path when it is first needed. It
/// stays loaded until the process ends.
class SharedLibrary {
public:
  /// Throws `NotFound` with the loader's reason, and `advice` after it.
  SharedLibrary(std::string file, const std::string &advice);

  /// Throws `NotFound` if the library lacks it.
  void *find(const char *name) const;

private:
  std::string file;
  void *handle;
};

} // namespace weft

/// The `extern "C"` function `name` of `library`, with its declared type.
#define WEFT_FIND(library, name)                                               \
  reinterpret_cast<decltype(&name)>((library).find(#name))

#define WEFT_QUOTE(name) #name
/// Declares a member that points to the function `name` of the member
/// `library`. Where the header renames it, as to `cuMemAlloc_v2`, so does this.
#define WEFT_IMPORT(name)                                                      \
  decltype(&::name) name =                                                     \
      reinterpret_cast<decltype(&::name)>(library.find(WEFT_QUOTE(name)))
