#include "runtime/io/Zip.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/Headroom.h"
#include "runtime/io/FirstBytes.h"
#include "runtime/io/Gzip.h"

#include <algorithm>
#include <array>
#include <zip.h>

namespace weft {
namespace {

constexpr std::string_view kEntrySignature = "PK\3\4";
constexpr std::string_view kEndSignature = "PK\5\6";
constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

using Source = std::unique_ptr<zip_source_t, void (*)(zip_source_t *)>;

struct ZipError : zip_error_t {
  ZipError() : zip_error_t() { zip_error_init(this); }
  ZipError(const ZipError &) = delete;
  ~ZipError() { zip_error_fini(this); }
};

/// Returns null on failure. The archive shares `source` with the caller.
zip_t *openArchive(const Source &source, int flags, ZipError &error) {
  zip_t *archive =
      source ? zip_open_from_source(source.get(), flags, &error) : nullptr;
  if (archive)
    zip_source_keep(source.get());
  return archive;
}

/// Deflate gives 1032 bytes for one at best. More takes another method, or
/// entries that share their data.
void requireNoBomb(zip_t *archive, const RandomAccessFile &file) {
  constexpr std::uint64_t kMaxGrowth = 1100;
  std::uint64_t room = kMaxGrowth * file.size();
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_stat_t status;
    if (zip_stat_index(archive, i, ZIP_FL_ENC_RAW, &status) != 0)
      continue;
    if (status.size > room)
      fail(ErrorCode::ResourceExhausted,
           "'{}' claims to unpack past the limit of {} times its size",
           file.path(), kMaxGrowth);
    room -= status.size;
  }
}

bool addMember(zip_t *archive, const ZipMember &member) {
  std::vector<zip_buffer_fragment_t> fragments;
  for (std::string_view part : member.parts)
    if (!part.empty())
      fragments.push_back(
          {reinterpret_cast<zip_uint8_t *>(const_cast<char *>(part.data())),
           part.size()});
  zip_source_t *source = zip_source_buffer_fragment(archive, fragments.data(),
                                                    fragments.size(), 0);
  if (!source)
    return false;
  zip_int64_t index =
      zip_file_add(archive, member.name.c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  constexpr zip_uint16_t kFirstOfJanuary1980 = (1 << 5) | 1;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFirstOfJanuary1980, 0) == 0;
}

} // namespace

/// Lets libzip read any file, be it local or not.
struct ZipInput {
  static zip_int64_t serve(void *self, void *data, zip_uint64_t length,
                           zip_source_cmd_t command) {
    auto &input = *static_cast<ZipInput *>(self);
    try {
      return input.serve(data, length, command);
    } catch (...) {
      input.failure = std::current_exception();
      zip_error_set(&input.error, ZIP_ER_READ, EIO);
      return -1;
    }
  }

  zip_int64_t serve(void *data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_OPEN:
      position = 0;
      return 0;
    case ZIP_SOURCE_READ:
      length = std::min(length, file->size() - position);
      file->read(position, {static_cast<std::byte *>(data), length});
      position += length;
      return static_cast<zip_int64_t>(length);
    case ZIP_SOURCE_SEEK: {
      zip_int64_t target = zip_source_seek_compute_offset(
          position, file->size(), data, length, &error);
      position = target < 0 ? position : target;
      return target < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL:
      return static_cast<zip_int64_t>(position);
    case ZIP_SOURCE_STAT: {
      auto *status = static_cast<zip_stat_t *>(data);
      status->size = file->size();
      status->valid |= ZIP_STAT_SIZE;
      return sizeof(*status);
    }
    case ZIP_SOURCE_ERROR:
      return zip_error_to_data(&error, data, length);
    default:
      return 0;
    }
  }

  /// A read that failed says more than libzip's code for it.
  void rethrow() const {
    if (failure)
      std::rethrow_exception(failure);
  }

  std::shared_ptr<const RandomAccessFile> file;
  std::uint64_t position = 0;
  ZipError error;
  std::exception_ptr failure;
};

bool looksLikeZip(std::string_view start) {
  return start.starts_with(kEntrySignature) || start.starts_with(kEndSignature);
}

ZipEntry::ZipEntry(zip_file *file, const ZipInput &input, std::uint64_t size,
                   std::string description)
    : file(file, zip_fclose), input(&input), claimedSize(size),
      description(std::move(description)) {}

std::size_t ZipEntry::readSome(std::span<std::byte> buffer) {
  zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size());
  input->rethrow();
  if (count < 0)
    fail(ErrorCode::InvalidArgument, "{} is damaged: {}", description,
         zip_file_strerror(file.get()));
  return static_cast<std::size_t>(count);
}

std::size_t ZipEntry::read(std::span<std::byte> buffer) {
  std::size_t wanted = std::min(buffer.size(), claimedSize - position);
  for (std::size_t done = 0; done < wanted;) {
    std::size_t count =
        readSome(buffer.subspan(done, std::min(wanted - done, kChunkBytes)));
    if (count == 0)
      fail(ErrorCode::InvalidArgument,
           "{} is damaged: it is shorter than the archive says", description);
    done += count;
  }
  position += wanted;
  // libzip compares checksums only once it has met the end.
  std::array<std::byte, 1> beyond{};
  if (position == claimedSize && readSome(beyond) != 0)
    fail(ErrorCode::InvalidArgument,
         "{} is damaged: it is longer than the archive says", description);
  return wanted;
}

ZipReader::ZipReader(const std::filesystem::path &path)
    : path(path.string()), input(std::make_shared<ZipInput>()),
      archive(nullptr, zip_discard) {
  input->file = RandomAccessFile::open(path);
  std::string start = firstBytes(*input->file, kEntrySignature.size());
  if (!looksLikeZip(start))
    fail(ErrorCode::InvalidArgument, "'{}' is {}not a zip archive", this->path,
         start.empty() ? "empty, " : "");

  ZipError error;
  Source source(
      zip_source_function_create(ZipInput::serve, input.get(), &error),
      zip_source_free);
  archive.reset(openArchive(source, ZIP_RDONLY, error));
  input->rethrow();
  if (archive) {
    requireNoBomb(archive.get(), *input->file);
    return;
  }
  if (zip_error_code_zip(&error) == ZIP_ER_NOZIP)
    fail(ErrorCode::InvalidArgument,
         "'{}' is cut off: the end of the zip archive is missing", this->path);
  fail(ErrorCode::InvalidArgument, "'{}' is damaged: {}", this->path,
       zip_error_strerror(&error));
}

std::vector<std::string> ZipReader::names() const {
  std::vector<std::string> names(zip_get_num_entries(archive.get(), 0));
  for (std::size_t index = 0; index < names.size(); ++index) {
    const char *name = zip_get_name(archive.get(), index, 0);
    if (!name)
      fail(ErrorCode::InvalidArgument, "'{}' is damaged: {}", path,
           zip_strerror(archive.get()));
    names[index] = name;
  }
  return names;
}

bool ZipReader::contains(const std::string &name) const {
  return zip_name_locate(archive.get(), name.c_str(), 0) >= 0;
}

ZipEntry ZipReader::open(const std::string &name) const {
  zip_stat_t status;
  if (zip_stat(archive.get(), name.c_str(), 0, &status) != 0)
    fail(ErrorCode::InvalidArgument, "'{}' holds no '{}'", path, name);
  std::string description = fmt::format("'{}' in '{}'", name, path);
  zip_file_t *file = zip_fopen_index(archive.get(), status.index, 0);
  if (!file)
    input->rethrow();
  if (!file)
    fail(ErrorCode::InvalidArgument, "cannot read {}: {}", description,
         zip_strerror(archive.get()));
  return {file, *input, status.size, std::move(description)};
}

const std::shared_ptr<const RandomAccessFile> &ZipReader::file() const {
  return input->file;
}

std::optional<std::uint64_t> ZipReader::locate(const std::string &name) const {
  ZipEntry entry = open(name);
  zip_stat_t status;
  if (zip_stat(archive.get(), name.c_str(), 0, &status) != 0 ||
      status.comp_method != ZIP_CM_STORE || status.comp_size != status.size ||
      status.size == 0)
    return std::nullopt;
  // libzip tells no offsets, but it stops reading where the entry ends.
  std::vector<std::byte> chunk(kChunkBytes);
  while (entry.read(chunk) > 0) {
  }
  return input->position - entry.size();
}

std::string ZipReader::read(const std::string &name,
                            std::uint64_t limit) const {
  ZipEntry entry = open(name);
  if (entry.size() > limit)
    fail(ErrorCode::ResourceExhausted,
         "'{}' in '{}' has {} bytes, and the limit is {}", name, path,
         entry.size(), limit);
  requireHeadroom(entry.size(), fmt::format("'{}' in '{}'", name, path));
  // Memory follows the data that is there, and not the size that is claimed.
  std::string contents;
  do {
    std::size_t done = contents.size();
    contents.resize(std::min(entry.size(), done + kChunkBytes));
    entry.read(std::as_writable_bytes(std::span(contents)).subspan(done));
  } while (contents.size() < entry.size());
  return contents;
}

void writeZip(const std::filesystem::path &path,
              std::span<const ZipMember> members) {
  // libzip writes nothing for an empty archive. That is an end record of zeros.
  if (members.empty()) {
    writeFile(path, {kEndSignature, std::string(18, '\0')},
              Durability::Lasting);
    return;
  }
  auto require = [&](bool succeeded, zip_error_t *error) {
    if (!succeeded)
      fail(ErrorCode::Io, "cannot write '{}': {}", path.string(),
           zip_error_strerror(error));
  };

  // libzip seeks as it writes, and `path` may be a pipe.
  ZipError error;
  Source buffer(zip_source_buffer_create(nullptr, 0, 0, &error),
                zip_source_free);
  std::unique_ptr<zip_t, void (*)(zip_t *)> archive(
      openArchive(buffer, ZIP_TRUNCATE, error), zip_discard);
  require(archive != nullptr, &error);
  for (const ZipMember &member : members)
    require(addMember(archive.get(), member), zip_get_error(archive.get()));
  if (zip_close(archive.get()) != 0)
    require(false, zip_get_error(archive.get()));
  std::ignore = archive.release(); // Closing it has freed it.

  zip_stat_t status;
  zip_error_t *bufferError = zip_source_error(buffer.get());
  require(zip_source_stat(buffer.get(), &status) == 0 &&
              zip_source_open(buffer.get()) == 0,
          bufferError);
  std::string bytes(status.size, '\0');
  require(zip_source_read(buffer.get(), bytes.data(), bytes.size()) ==
              std::ssize(bytes),
          bufferError);
  writeFile(path, bytes);
}

} // namespace weft
