#include "runtime/Files.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/io/LocalFiles.h"
#include "runtime/io/RemoteFiles.h"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace fs = std::filesystem;

namespace weft {
namespace {

bool isAbandoned(const fs::path &draft) {
  constexpr std::time_t kSecondsToLock = 60;
  FileDescriptor file(
      open(draft.c_str(), O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0)
    return false;
  // A writer takes the lock before it writes.
  bool mayBeNew = status.st_size == 0 &&
                  std::time(nullptr) - status.st_mtime < kSecondsToLock;
  return !mayBeNew && flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

} // namespace

FileDescriptor::~FileDescriptor() {
  if (*this)
    close(number);
}

bool FileDescriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t count =
        TEMP_FAILURE_RETRY(::write(number, bytes.data(), bytes.size()));
    if (count < 0)
      return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

InputFile::InputFile(const fs::path &path)
    : path(path),
      file(isUrl(path.native())
               ? remoteFiles().openCopy(path)
               : FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC))) {
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0)
    failToRead(path, errno);
  if (S_ISDIR(status.st_mode))
    failToRead(path, EISDIR);
  if (S_ISREG(status.st_mode))
    fileSize = status.st_size;
}

std::size_t InputFile::read(std::span<std::byte> buffer) {
  std::size_t done = 0;
  while (done < buffer.size()) {
    ssize_t count = TEMP_FAILURE_RETRY(
        ::read(file.get(), &buffer[done], buffer.size() - done));
    if (count < 0)
      failToRead(path, errno);
    if (count == 0)
      break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

std::string InputFile::readUpTo(std::size_t limit) {
  std::string contents;
  std::size_t done = 0;
  // With a byte to spare, one read takes a regular file and finds its end.
  for (std::size_t room = fileSize.value_or(4096) + 1;
       done == contents.size() && done < limit; room *= 2) {
    contents.resize(std::min(room, limit));
    done += read(std::as_writable_bytes(std::span(contents)).subspan(done));
  }
  contents.resize(done);
  return contents;
}

std::string InputFile::readRest() {
  return fileSize ? readUpTo(SIZE_MAX) : drain(file, path);
}

std::string readFile(const fs::path &path) {
  return InputFile(path).readRest();
}

void writeFile(const fs::path &path, std::span<const std::string_view> parts,
               Durability durability) {
  std::unique_ptr<OutputFile> file =
      isUrl(path.native()) ? remoteFiles().create(path)
                           : std::make_unique<LocalOutput>(path, durability);
  for (std::string_view part : parts)
    file->write(part);
  file->commit();
}

void checkWritable(const fs::path &path) {
  if (isUrl(path.native()))
    remoteFiles().checkWritable(path);
  else
    LocalOutput::check(path);
}

bool isDraft(const fs::path &path) {
  return isDraftName(path.filename().native());
}

void removeAbandonedDrafts(const fs::path &folder) {
  if (isUrl(folder.native()))
    return remoteFiles().removeAbandonedDrafts(folder);
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored))
    if (isDraft(*entry) && isAbandoned(*entry))
      fs::remove(*entry, ignored);
}

std::optional<std::filesystem::path> dumpFolder(std::string_view name) {
  fs::path root = environment("WEFT_DUMP");
  if (root.empty())
    return std::nullopt;
  fs::path folder = root / name;
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    fail(ErrorCode::Io, "cannot make '{}' for WEFT_DUMP: {}", folder.string(),
         error.message());
  return folder;
}

} // namespace weft
