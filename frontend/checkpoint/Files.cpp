#include "frontend/checkpoint/Files.h"

#include "frontend/checkpoint/Sealed.h"
#include "runtime/ToNumber.h"
#include "runtime/io/FileSystem.h"

namespace fs = std::filesystem;

namespace weft::checkpoint {

static constexpr Format kFormat{"checkpoint", /*version=*/1};

void logToStderr(const std::string &line) {
  std::fputs((line + '\n').c_str(), stderr);
}

void write(const Contents &contents,
           const std::function<void()> &beforeRenaming) {
  if (contents.step < 0)
    fail(ErrorCode::InvalidArgument,
         "cannot write '{}': its step, {}, is negative", contents.path.string(),
         contents.step);
  writeSealed(contents.path, kFormat,
              {.arrays = contents.arrays,
               .fields = {{"step", std::to_string(contents.step)}},
               .notes = contents.notes},
              beforeRenaming);
}

static Contents readOne(const fs::path &path) {
  Sealed file = readSealed(path, kFormat);
  std::int64_t step =
      file.version == 0 ? 0 : numberField<std::int64_t>(path, file, "step");
  if (step < 0)
    fail(ErrorCode::InvalidArgument, "'{}' is damaged: its step is negative",
         path.string());
  return {path, file.version, step, std::move(file.arrays),
          std::move(file.notes)};
}

/// Only damage is passed over. To go on after any other error, such as a
/// missing permission, would throw good work away.
static void passOver(const Error &error, const Log &log) {
  if (error.code() != ErrorCode::InvalidArgument)
    throw error;
  if (log)
    log(fmt::format("warning: {}; passing over it", error.what()));
}

static std::int64_t claimedStep(const fs::path &path) {
  if (auto step = toNumber<std::int64_t>(peekField(path, "step").value_or("")))
    return *step;
  fail(ErrorCode::InvalidArgument,
       "'{}' is damaged, or is not a checkpoint: it has no step",
       path.string());
}

std::vector<Listed> list(const fs::path &folder, const NameFilter &counts,
                         const Log &log) {
  std::vector<fs::path> paths;
  for (const FileInfo &entry : listFolder(folder))
    // What seems empty may be a link to a file that is gone.
    if (!entry.isFolder && counts(std::string(fileName(entry.path))) &&
        (entry.size > 0 || fileInfo(entry.path)))
      paths.emplace_back(entry.path);

  std::vector<Listed> files;
  for (const fs::path &path : paths)
    try {
      files.push_back({path, claimedStep(path)});
    } catch (const Error &failure) {
      passOver(failure, log);
    }
  std::ranges::sort(files, std::greater(), [](const Listed &file) {
    return std::tie(file.step, file.path);
  });
  return files;
}

static Latest readFirstWhole(const std::vector<Listed> &files, const Log &log) {
  Latest latest;
  for (const Listed &file : files)
    try {
      latest.contents = readOne(file.path);
      break;
    } catch (const Error &error) {
      passOver(error, log);
      latest.damaged.push_back(file.path);
    }
  return latest;
}

Latest findLatest(const fs::path &folder, const NameFilter &counts,
                  const Log &log) {
  // A job that is still training removes a file once it has a later one.
  for (int triesLeft = 8;; --triesLeft)
    try {
      return readFirstWhole(list(folder, counts, log), log);
    } catch (const Error &error) {
      if (error.code() != ErrorCode::NotFound || triesLeft == 0)
        throw;
    }
}

Contents read(const fs::path &path, const Log &log) {
  if (!fileInfo(path).value_or(FileInfo()).isFolder)
    return readOne(path);
  auto isCheckpoint = [](const std::string &name) {
    return name.ends_with(kExtension) && !name.starts_with('.');
  };
  Latest latest = findLatest(path, isCheckpoint, log);
  if (!latest.contents)
    fail(ErrorCode::NotFound,
         "'{}' holds no whole checkpoint; give a folder that training has "
         "saved one in, or a checkpoint's own file",
         path.string());
  return std::move(*latest.contents);
}

} // namespace weft::checkpoint
