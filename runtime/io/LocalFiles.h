// The local side of FileSystem.h and Files.h.
#pragma once

#include "runtime/Files.h"
#include "runtime/io/FileSystem.h"

namespace weft {

/// `cause` is a value of `errno`.
[[noreturn]] void failToRead(const std::string &path, int cause);
[[noreturn]] void failToWrite(const std::string &path, int cause);

std::shared_ptr<const RandomAccessFile> openLocal(const std::string &path);
/// Throws unless `file` has `count` bytes at `offset`.
void checkRange(const RandomAccessFile &file, std::uint64_t offset,
                std::size_t count);
/// Fills `buffer` from `file`, which errors call `path`.
void readAt(const FileDescriptor &file, const std::string &path,
            std::uint64_t offset, std::span<std::byte> buffer);
/// The rest of a pipe or a device. It may never end, so there is a limit.
std::string drain(const FileDescriptor &stream, const std::string &path);

/// A file is written under such a name, and then renamed.
std::string newDraftName();
bool isDraftName(std::string_view name);
/// Makes a rename outlast a power cut. Not every file system can, and a folder
/// that may be written need not be readable, so it may fail.
void syncFolderOf(const std::filesystem::path &path);

class BufferedOutput : public OutputFile {
public:
  void write(std::string_view bytes) final;

protected:
  void flush();
  virtual void writeThrough(std::string_view bytes) = 0;

private:
  std::string buffer;
};

/// Behaves as `writeFile` says.
class LocalOutput : public BufferedOutput {
public:
  LocalOutput(const std::filesystem::path &path, Durability durability);
  ~LocalOutput() override;

  /// Throws what the constructor would, and changes nothing.
  static void check(const std::filesystem::path &path);

  void commit() override;

private:
  void writeThrough(std::string_view bytes) override;

  std::filesystem::path path;
  Durability durability;
  /// The draft is renamed to the target. A stream has neither.
  std::filesystem::path draft, target;
  std::optional<FileDescriptor> file;
};

} // namespace weft
