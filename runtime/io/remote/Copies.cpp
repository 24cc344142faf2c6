#include "runtime/io/remote/Copies.h"

#include "runtime/Fail.h"
#include "runtime/io/RemoteFiles.h"

#include <fcntl.h>
#include <mutex>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft::remote {
namespace {

std::string hashOf(std::string_view text) {
  XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// Each URL has a folder, with one file that is named after its version.
Copy cachedCopy(const std::string &cache, const File &file,
                const Status &version) {
  std::string folder = pathIn(cache, hashOf(file.url));
  std::string path = pathIn(folder, hashOf(version.tag));
  auto isThere = [&] {
    std::optional<FileInfo> info = fileInfo(path);
    return info && info->size == version.size.value_or(info->size);
  };
  if (isThere())
    return {path};

  createFolder(cache);
  // Others may have no right to the file. A failure shows when it is written.
  mkdir(folder.c_str(), S_IRWXU);
  // Whoever comes second waits for the first's copy. Where there are no locks,
  // both fetch it, and one whole copy replaces the other.
  FileDescriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX));
  if (isThere())
    return {path};
  removeAbandonedDrafts(folder);
  std::unique_ptr<OutputFile> output = OutputFile::create(path);
  file.read(version, 0, kToTheEnd,
            [&](std::string_view piece, auto) { output->write(piece); });
  output->commit();
  for (const FileInfo &other : listFolder(folder))
    if (other.path != path && !isDraft(other.path))
      removeFile(other.path);
  return {path};
}

/// The last one is kept, since a file is often opened first to see its kind.
std::shared_ptr<const ScratchFile> scratchCopy(const File &file,
                                               const Status &version) {
  static std::mutex mutex;
  static struct {
    std::string url;
    Status version;
    std::shared_ptr<const ScratchFile> copy;
  } last;
  if (std::scoped_lock lock(mutex);
      last.url == file.url && last.version.isSameVersion(version))
    return last.copy;
  std::shared_ptr<ScratchFile> copy = Scratch().create(shown(file.url));
  file.read(version, 0, kToTheEnd, [&](std::string_view piece, auto) {
    copy->append(std::as_bytes(std::span(piece)));
  });
  if (std::scoped_lock lock(mutex); version.isCacheable)
    last = {file.url, version, copy};
  return copy;
}

} // namespace

Copy copyOf(const File &file, const Status &version) {
  if (std::string cache = cacheFolder(); !cache.empty() && version.isCacheable)
    return cachedCopy(cache, file, version);
  std::shared_ptr<const ScratchFile> copy = scratchCopy(file, version);
  return {copy->alias(), copy};
}

} // namespace weft::remote
