#include "tools/common/MissingFiles.h"

#include "runtime/Fail.h"
#include "runtime/io/FileSystem.h"
#include "tools/common/Spelling.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace fs = std::filesystem;

namespace weft::cli {

static std::string adviceOnReading(const fs::path &path) {
  std::vector<std::string> neighbours;
  std::error_code ignored;
  for (const fs::directory_entry &entry :
       fs::directory_iterator("." / path.parent_path(), ignored))
    if (entry.path().filename() != path.filename())
      neighbours.push_back(entry.path().filename());
  std::ranges::sort(neighbours);
  if (auto meant = closest(path.filename().native(), neighbours))
    return fmt::format("did you mean '{}'?",
                       (path.parent_path() / *meant).string());
  if (path.is_absolute())
    return "check the path";
  return fmt::format("check the path, which starts from '{}'",
                     fs::current_path(ignored).string());
}

/// The path may be all of `value`, or come after "NAME=" or before a slice.
static std::vector<std::string> pathsIn(const std::string &value) {
  if (isUrl(value))
    return {};
  return {value, value.substr(value.find('=') + 1),
          value.substr(0, value.rfind('['))};
}

void explainMissingFiles(const std::vector<Argument> &arguments,
                         const std::function<void()> &work) {
  try {
    work();
  } catch (const Error &error) {
    auto failedTo = [&](std::string_view verb, const std::string &path) {
      return error.what() == fmt::format("cannot {} '{}': {}", verb, path,
                                         std::strerror(ENOENT));
    };
    for (const auto &[name, value] : arguments)
      for (const std::string &path : pathsIn(value)) {
        if (failedTo("read", path))
          fail(error.code(), "{}: {}; {}", name, error.what(),
               adviceOnReading(path));
        if (failedTo("write", path) && fs::path(path).has_parent_path())
          fail(error.code(), "{}: {}; make the folder '{}' first", name,
               error.what(), fs::path(path).parent_path().string());
      }
    throw;
  }
}

} // namespace weft::cli
