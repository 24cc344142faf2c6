#include "runtime/io/Scratch.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace weft {

/// /tmp is often held in memory, and /var/tmp is not.
static std::string scratchFolder() {
  std::string_view chosen = environment("TMPDIR");
  return std::string(chosen.empty() ? "/var/tmp" : chosen);
}

[[noreturn]] static void failToKeep(const std::string &origin, int cause) {
  fail(ErrorCode::Io,
       "cannot keep a copy of '{}' in '{}': {}; TMPDIR chooses another folder",
       origin, scratchFolder(), std::generic_category().message(cause));
}

std::shared_ptr<ScratchFile> Scratch::create(std::string origin) {
  if (!disk) {
    std::string name = scratchFolder() + "/weft-XXXXXX";
    FileDescriptor made(mkostemp(name.data(), O_CLOEXEC));
    if (!made || unlink(name.c_str()) != 0)
      failToKeep(origin, errno);
    disk = std::make_shared<FileDescriptor>(std::move(made));
  }
  auto file = std::make_shared<ScratchFile>();
  file->disk = disk;
  file->origin = std::move(origin);
  file->start = lseek(disk->get(), 0, SEEK_END);
  return file;
}

std::string ScratchFile::alias() const {
  return fmt::format("/proc/self/fd/{}", disk->get());
}

void ScratchFile::append(std::span<const std::byte> bytes) {
  if (!disk->write(asChars(bytes)))
    failToKeep(origin, errno);
  length += bytes.size();
}

void ScratchFile::read(std::uint64_t offset,
                       std::span<std::byte> buffer) const {
  if (offset > length || buffer.size() > length - offset)
    fail(ErrorCode::InvalidArgument, "'{}' is cut off: it unpacks to {} bytes",
         origin, length);
  for (std::size_t done = 0; done < buffer.size();) {
    ssize_t count = TEMP_FAILURE_RETRY(
        pread(disk->get(), &buffer[done], buffer.size() - done,
              static_cast<off_t>(start + offset + done)));
    if (count <= 0)
      failToKeep(origin, count < 0 ? errno : EIO);
    done += count;
  }
}

} // namespace weft
