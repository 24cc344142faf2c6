#include "runtime/io/LocalFiles.h"

#include "runtime/Fail.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace weft {
namespace {

[[noreturn]] void failAsChanged(const std::string &path) {
  fail(ErrorCode::Io, "cannot read '{}': it has changed since it was opened",
       path);
}

FileDescriptor openToRead(const std::string &path, struct stat &status) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fstat(file.get(), &status) != 0)
    failToRead(path, errno);
  return file;
}

/// Descriptors are numbered from the lowest that is free, so a high number
/// shows that few are left.
bool canSpare(const FileDescriptor &file) {
  constexpr int kAlwaysSpare = 32;
  rlimit limit = {};
  return file.get() < kAlwaysSpare ||
         (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
          static_cast<rlim_t>(file.get()) < limit.rlim_cur / 2);
}

/// It keeps its descriptor if that can be spared, and else opens one for each
/// read. Either way a read takes no lock.
class RegularFile : public RandomAccessFile {
public:
  RegularFile(std::string name, FileDescriptor file, const struct stat &status)
      : name(std::move(name)), identity(status) {
    if (canSpare(file))
      kept.emplace(std::move(file));
  }

  const std::string &path() const override { return name; }
  std::uint64_t size() const override { return identity.size; }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    checkRange(*this, offset, buffer.size());
    if (kept)
      return readAt(*kept, name, offset, buffer);
    struct stat status = {};
    FileDescriptor file = openToRead(name, status);
    if (Identity(status) != identity)
      failAsChanged(name);
    readAt(file, name, offset, buffer);
  }

private:
  struct Identity {
    explicit Identity(const struct stat &status)
        : inode(status.st_ino), size(status.st_size),
          seconds(status.st_mtim.tv_sec), nanoseconds(status.st_mtim.tv_nsec) {}
    bool operator==(const Identity &) const = default;

    std::uint64_t inode, size;
    std::int64_t seconds, nanoseconds;
  };

  std::string name;
  Identity identity;
  std::optional<FileDescriptor> kept;
};

class DrainedPipe : public RandomAccessFile {
public:
  DrainedPipe(const std::string &path, const FileDescriptor &pipe)
      : name(path), contents(drain(pipe, path)) {}

  const std::string &path() const override { return name; }
  std::uint64_t size() const override { return contents.size(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    checkRange(*this, offset, buffer.size());
    contents.copy(reinterpret_cast<char *>(buffer.data()), buffer.size(),
                  offset);
  }

private:
  std::string name, contents;
};

} // namespace

void failToRead(const std::string &path, int cause) {
  fail(cause == ENOENT ? ErrorCode::NotFound : ErrorCode::Io,
       "cannot read '{}': {}", path, std::generic_category().message(cause));
}

void checkRange(const RandomAccessFile &file, std::uint64_t offset,
                std::size_t count) {
  if (offset > file.size() || count > file.size() - offset)
    fail(ErrorCode::InvalidArgument,
         "'{}' is cut off: it has {} bytes, and {} are needed from byte {}",
         file.path(), file.size(), count, offset);
}

void readAt(const FileDescriptor &file, const std::string &path,
            std::uint64_t offset, std::span<std::byte> buffer) {
  while (!buffer.empty()) {
    ssize_t count = TEMP_FAILURE_RETRY(pread(
        file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset)));
    if (count < 0)
      failToRead(path, errno);
    if (count == 0)
      failAsChanged(path);
    offset += count;
    buffer = buffer.subspan(count);
  }
}

std::string drain(const FileDescriptor &stream, const std::string &path) {
  constexpr std::size_t kLimit = std::size_t{1} << 30;
  std::string contents, piece(64 << 10, '\0');
  while (ssize_t count = TEMP_FAILURE_RETRY(
             ::read(stream.get(), piece.data(), piece.size()))) {
    if (count < 0)
      failToRead(path, errno);
    if (contents.size() + count > kLimit)
      fail(ErrorCode::ResourceExhausted,
           "cannot read '{}': a stream may hold up to 1 GiB; use a file", path);
    contents.append(piece, 0, count);
  }
  return contents;
}

std::shared_ptr<const RandomAccessFile> openLocal(const std::string &path) {
  struct stat status = {};
  FileDescriptor file = openToRead(path, status);
  if (S_ISDIR(status.st_mode))
    failToRead(path, EISDIR);
  if (!S_ISREG(status.st_mode))
    return std::make_shared<DrainedPipe>(path, file);
  return std::make_shared<RegularFile>(path, std::move(file), status);
}

} // namespace weft
