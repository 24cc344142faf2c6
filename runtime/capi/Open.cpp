#include "runtime/capi/Open.h"

#include "runtime/Fail.h"
#include "runtime/LazyLibrary.h"
#include "runtime/ProgramFile.h"
#include "runtime/io/FileSystem.h"

namespace weft::capi {

static const LazyLibrary &compilerFor(const std::filesystem::path &path) try {
  static const LazyLibrary library(WEFT_COMPILER_LIBRARY, "such a model");
  return library;
} catch (const Error &error) {
  fail(ErrorCode::Unsupported,
       "'{}' is not a compiled .weft file, so it needs Weft's compiler; "
       "install that, or make a .weft with `weft compile` ({})",
       path.string(), error.what());
}

std::unique_ptr<Model> open(const std::filesystem::path &path,
                            const Options &options) {
  if (path.extension() == ".weft" || looksLikeProgram(path))
    return openProgram(path, options);
  // A slip in the name is no reason to ask for the compiler.
  if (!isUrl(path.native()) && !fileInfo(path))
    fail(ErrorCode::NotFound, "there is no file '{}'", path.string());
  std::unique_ptr<Model> model;
  WEFT_FIND(compilerFor(path), weftOpenModel)(path, options, model);
  return model;
}

} // namespace weft::capi
