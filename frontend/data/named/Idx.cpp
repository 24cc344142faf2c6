// The format of MNIST.
#include "frontend/data/named/Formats.h"
#include "runtime/Fail.h"

#include "llvm/Support/Endian.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

namespace weft::data {

namespace {

/// An IDX file of bytes, gzipped or not: a type, big-endian sizes, the data.
class IdxFile {
public:
  explicit IdxFile(const std::filesystem::path &location)
      : path(location.string()), file(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file)
      fail(errno == ENOENT ? ErrorCode::NotFound : ErrorCode::Io,
           "cannot open {}: {}", path, std::generic_category().message(errno));
  }

  /// The whole file, whose rows must have the shape `example`.
  Array read(const Shape &example) {
    constexpr std::int64_t kUnsignedBytes = 0x0800, kMaxRows = 1'000'000;
    require(readNumber() == kUnsignedBytes + std::ssize(example) + 1,
            "it is another kind of file");
    Shape shape{readNumber()};
    require(shape.front() <= kMaxRows, "it claims over a million examples");
    for (std::int64_t size : example) {
      shape.push_back(readNumber());
      require(shape.back() == size,
              fmt::format("its images are not {}", fmt::join(example, "x")));
    }

    Array array = Array::uninitialized({DType::U8, shape});
    fill(array.bytes());
    // Only a read past the end makes zlib verify the checksum.
    std::byte extra{};
    require(readSome({&extra, 1}) == 0, "it goes on after its last example");
    return array;
  }

private:
  void require(bool condition, std::string_view fault) const {
    if (!condition)
      fail(ErrorCode::InvalidArgument,
           "{} is not the IDX file that it should be: {}", path, fault);
  }

  std::size_t readSome(std::span<std::byte> buffer) {
    std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file.get());
    int status = Z_OK;
    const char *message = gzerror(file.get(), &status); // It names the file.
    if (status != Z_OK)
      fail(ErrorCode::Io, "cannot read {}", message);
    return count;
  }

  void fill(std::span<std::byte> buffer) {
    require(readSome(buffer) == buffer.size(), "it is cut off");
  }

  std::int64_t readNumber() {
    std::array<std::byte, 4> digits{};
    fill(digits);
    return llvm::support::endian::read32be(digits.data());
  }

  std::string path;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file;
};

} // namespace

Examples readIdx(const Entry &entry,
                 const std::vector<std::filesystem::path> &files) {
  Array images = IdxFile(files[0]).read(entry.type.shape);
  Array labels = IdxFile(files[1]).read({}).astype(DType::I32);
  if (images.shape().front() != labels.size())
    fail(ErrorCode::InvalidArgument, "{} has {} images, but {} has {} labels",
         files[0].string(), images.shape().front(), files[1].string(),
         labels.size());
  for (std::int32_t label : labels.data<std::int32_t>())
    if (label >= std::ssize(entry.classes))
      fail(ErrorCode::InvalidArgument,
           "{} has the label {}, but there are only {} classes",
           files[1].string(), label, entry.classes.size());
  return {.values = images, .labels = labels, .classes = entry.classes};
}

void convertIdx(const Conversion &job) {
  Examples all = readIdx(job.entry, job.files);
  std::int64_t row = 0;
  for (std::int32_t label : all.labels->data<std::int32_t>()) {
    job.output.add(all.values.rows(row, row + 1).bytes(), label);
    ++row;
  }
}

} // namespace weft::data
