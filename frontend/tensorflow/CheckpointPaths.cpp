#include "frontend/tensorflow/CheckpointPaths.h"

#include "frontend/tensorflow/Files.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"

#include <optional>

namespace weft::tensorflow {

namespace fs = std::filesystem;

namespace {

/// The file in a folder that names the latest checkpoint.
constexpr const char *kLatest = "checkpoint";

bool isFile(const fs::path &path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

std::optional<fs::path> prefixAt(fs::path path) {
  if (isFile(path / "variables/variables.index"))
    return path / "variables/variables";
  if (!isFile(path.native() + ".index") &&
      (path.extension() == ".index" ||
       path.extension().native().starts_with(".data-")))
    path.replace_extension();
  else if (isFile(path))
    return std::nullopt;
  if (isFile(path.native() + ".index"))
    return path;
  return std::nullopt;
}

} // namespace

bool isCheckpoint(const fs::path &path) {
  return prefixAt(path) || isFile(path / kLatest) ||
         (path.filename() == kLatest && isFile(path));
}

std::vector<fs::path> checkpointFiles(const fs::path &path) {
  fs::path prefix = fs::absolute(prefixOf(path));
  std::vector<fs::path> files = {prefix.native() + ".index",
                                 prefix.parent_path() / kLatest};
  std::error_code unlisted;
  for (const fs::path &file :
       fs::directory_iterator(prefix.parent_path(), unlisted))
    if (file.native().starts_with(prefix.native() + ".data-"))
      files.push_back(file);
  return files;
}

fs::path prefixOf(const fs::path &path) {
  if (std::optional<fs::path> prefix = prefixAt(path))
    return *prefix;
  if (!isCheckpoint(path))
    fail(ErrorCode::NotFound,
         "{0} is no TensorFlow checkpoint: there is no {0}.index",
         path.string());
  fs::path folder = isFile(path) ? path.parent_path() : path;
  fs::path file = fileInside(folder, kLatest);
  messages::CheckpointState state;
  within(file.string(), [&] { readMessage(file, state); });
  // The rest of the path is that of the machine which wrote it.
  const std::string &latest = state.model_checkpoint_path();
  return folder / latest.substr(latest.find_last_of("/\\") + 1);
}

} // namespace weft::tensorflow
