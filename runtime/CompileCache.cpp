// An entry is one file, which appears by a rename and is checksummed, so
// processes need no lock. Its modification time is the time of its last use.
#include "runtime/CompileCache.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"
#include "runtime/ProgramFile.h"

#include <cctype>
#include <ctime>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace weft {
namespace {

constexpr std::uint64_t kDefaultCapacity = std::uint64_t{256} << 20;
constexpr std::string_view kExtension = ".weftcache";
/// The mean number of sweeps while as many bytes are stored as the cache holds.
constexpr std::uint64_t kSweeps = 64;
/// A draft this old was left by a process that was killed.
constexpr std::time_t kDraftSeconds = 3600;

/// Empty if the user has no home.
fs::path configuredFolder() {
  if (fs::path folder = environment("WEFT_CACHE_DIR"); !folder.empty())
    return folder;
  // The XDG specification says to ignore a relative path.
  if (fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute())
    return base / "weft";
  fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "weft";
}

std::uint64_t configuredCapacity() {
  std::string_view text = environment("WEFT_CACHE_SIZE");
  if (text.empty())
    return kDefaultCapacity;
  if (std::optional<std::uint64_t> bytes = readSize(text))
    return *bytes;
  fail(ErrorCode::InvalidArgument,
       "WEFT_CACHE_SIZE is '{}'; give a size such as 500M or 2G, or 0 for no "
       "cache",
       text);
}

bool isKey(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char digit) {
    return std::isxdigit(digit) != 0;
  });
}

/// Entries are code: whoever can write one can run it as this user.
bool isPrivate(const fs::path &path, mode_t kind) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 &&
         (status.st_mode & S_IFMT) == kind && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void createPrivateFolders(const fs::path &folder) {
  if (folder.has_relative_path() && access(folder.c_str(), F_OK) != 0) {
    createPrivateFolders(folder.parent_path());
    mkdir(folder.c_str(), S_IRWXU);
  }
}

void markUsed(const fs::path &entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

} // namespace

CompileCache CompileCache::open() {
  return {configuredFolder(), configuredCapacity()};
}

CompileCache::CompileCache(fs::path folder, std::uint64_t capacity)
    : folder(std::move(folder)), capacity(capacity) {}

fs::path CompileCache::entryPath(std::string_view hexKey) const {
  if (!isKey(hexKey))
    fail(ErrorCode::Internal, "the cache key '{}' is not hexadecimal", hexKey);
  return folder / fmt::format("{}{}", hexKey, kExtension);
}

bool CompileCache::isUsable() const {
  return capacity != 0 && isPrivate(folder, S_IFDIR);
}

std::optional<proto::Executable>
CompileCache::find(std::string_view hexKey) const {
  fs::path entry = entryPath(hexKey);
  if (!isUsable() || !isPrivate(entry, S_IFREG))
    return std::nullopt;
  markUsed(entry);
  try {
    return readExecutable(entry);
  } catch (const Error &) {
    return std::nullopt;
  }
}

void CompileCache::store(std::string_view hexKey,
                         const proto::Executable &executable) const {
  fs::path entry = entryPath(hexKey);
  std::uint64_t bytes = kProgramHeaderBytes + executable.ByteSizeLong();
  if (bytes > capacity)
    return;
  createPrivateFolders(folder);
  if (!isUsable())
    return;
  // A link or a pipe in the entry's place would be written through.
  unlink(entry.c_str());
  try {
    writeExecutable(entry, executable, Durability::Disposable);
  } catch (const Error &) {
    return;
  }
  chmod(entry.c_str(), S_IRUSR | S_IWUSR);
  markUsed(entry);
  // A sweep visits every entry, and a full cache has tens of thousands. The key
  // draws the lot, since processes share no count.
  if (std::hash<std::string_view>()(hexKey) % (capacity / kSweeps + 1) < bytes)
    evict();
}

void CompileCache::evict() const {
  struct Entry {
    std::pair<std::time_t, long> lastUse;
    std::uint64_t bytes;
    fs::path path;
  };
  // Other processes add and remove entries meanwhile, so any step may fail.
  std::vector<Entry> entries;
  std::error_code ignored;
  for (fs::directory_iterator file(folder, ignored), end; file != end;
       file.increment(ignored)) {
    const fs::path &path = file->path();
    struct stat status = {};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    if (isDraft(path) && std::time(nullptr) - status.st_mtime > kDraftSeconds)
      unlink(path.c_str());
    if (path.extension() == kExtension && isKey(path.stem().native()))
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                         static_cast<std::uint64_t>(status.st_size),
                         path});
  }
  std::ranges::sort(entries, std::greater<>(), &Entry::lastUse);
  std::uint64_t total = 0;
  for (const Entry &entry : entries) {
    total += entry.bytes;
    if (total > capacity)
      unlink(entry.path.c_str());
  }
}

} // namespace weft
