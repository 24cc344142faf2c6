// Room on disk for data that has been unpacked or fetched, or waits to be sent.
#pragma once

#include "runtime/Files.h"
#include "runtime/io/FileSystem.h"

namespace weft {

class ScratchFile final : public RandomAccessFile {
public:
  const std::string &path() const override { return origin; }
  std::uint64_t size() const override { return length; }
  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;

  /// A path that opens all the files of its `Scratch`, end to end.
  std::string alias() const;

  /// Only the newest file of a `Scratch` may grow.
  void append(std::span<const std::byte> bytes);
  /// Appends all that `input.read` gives.
  template <typename Input> void appendAll(Input &input) {
    std::vector<std::byte> chunk(kChunkBytes);
    while (std::size_t count = input.read(chunk))
      append(std::span(chunk).first(count));
  }

  static constexpr std::size_t kChunkBytes = std::size_t{256} << 10;

private:
  friend class Scratch;
  std::shared_ptr<const FileDescriptor> disk;
  std::string origin;
  std::uint64_t start = 0, length = 0;
};

/// Keeps any number of files in a single one, in $TMPDIR or else /var/tmp. It
/// has no name, so it goes with the last of them, however the process ends.
class Scratch {
public:
  /// An empty file, which messages call `origin`.
  std::shared_ptr<ScratchFile> create(std::string origin);

private:
  std::shared_ptr<const FileDescriptor> disk;
};

} // namespace weft
