#include "tools/weft/Export.h"

#include "runtime/Advice.h"
#include "runtime/io/LocalFiles.h"
#include "runtime/io/RemoteFiles.h"
#include "tools/weft/Saving.h"

#include <ctime>

namespace fs = std::filesystem;

namespace weft::cli {
namespace {

constexpr const char *kModelName = "model.weftmodel";

/// An export, in a hidden folder beside the others until it is whole.
class Draft {
public:
  Draft(const fs::path &folder, const std::string &name)
      : folder(folder), name(name),
        hidden(folder / (".export" + newDraftName())) {}
  Draft(const Draft &) = delete;
  ~Draft() {
    for (const fs::path &path : {model(), hidden / name, hidden})
      try {
        if (isUrl(path.native()))
          removeFile(path);
        else
          fs::remove(path);
      } catch (const std::exception &) {
        // The error that led here says more, and what is left is hidden.
        break;
      }
  }

  fs::path model() const { return hidden / name / kModelName; }

  /// Returns false if another job has taken the name meanwhile.
  bool publish() const {
    if (isUrl(folder.native()))
      return remoteFiles().moveInto(hidden / name, folder);
    // No folder that holds anything is ever renamed over.
    if (rename((hidden / name).c_str(), (folder / name).c_str()) != 0) {
      if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR)
        return false;
      failToWrite(folder / name, errno);
    }
    syncFolderOf(folder / name);
    return true;
  }

private:
  const fs::path folder;
  const std::string name;
  const fs::path hidden;
};

/// `folder` itself, or else the one in which it would be made.
fs::path nearestExisting(fs::path folder) {
  std::error_code ignored;
  while (!fs::exists(fs::symlink_status(folder, ignored)) &&
         folder.has_relative_path())
    folder = folder.parent_path();
  return folder;
}

} // namespace

void checkExportDir(const fs::path &folder, const Paths &files) {
  auto asFolder = [](const fs::path &path) {
    return (fs::absolute(path) / "").lexically_normal().string();
  };
  within(fmt::format("--export-dir '{}'", folder.string()), [&] {
    for (const std::optional<fs::path> &file : files)
      if (file && asFolder(folder).starts_with(asFolder(*file)))
        fail(ErrorCode::InvalidArgument, "another flag names '{}' as a file",
             file->string());
    fs::path existing =
        isUrl(folder.native()) ? folder : nearestExisting(folder);
    checkWritable(existing / newDraftName());
  });
}

std::string exportModel(const fs::path &folder, const keras::ModelFile &file,
                        const ModelDetails &details) {
  for (std::time_t second = std::time(nullptr);; ++second) {
    std::string name = std::to_string(second);
    if (fileInfo(folder / name))
      continue;
    Draft draft(folder, name);
    createFolder(draft.model().parent_path());
    save(draft.model(), file, details);
    if (draft.publish())
      return folder / name / kModelName;
  }
}

} // namespace weft::cli
