#include "frontend/data/named/Prepared.h"

#include "frontend/data/Reader.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/Memory.h"
#include "runtime/io/JsonChecks.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>
#include <sys/stat.h>

#include <bit>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

static_assert(std::endian::native == std::endian::little);

namespace weft::data {
namespace {

using Json = nlohmann::json;

struct Header {
  std::array<char, 8> magic = {'W', 'E', 'F', 'T', 'D', 'A', 'T', 'A'};
  std::uint64_t version = 1;
  std::array<char, 48> padding = {};
};
static_assert(sizeof(Header) == kAlignment);

/// Each part of the file starts at a multiple of this.
constexpr std::size_t kWord = sizeof(std::uint64_t);

template <typename T> std::span<const std::byte> bytesOf(const T &value) {
  return std::as_bytes(std::span(&value, 1));
}

class Sequences : public Reader {
public:
  explicit Sequences(Examples examples)
      : all(std::move(examples)), ends(all.ends->data<std::int64_t>()) {}

  std::int64_t size() const override { return std::ssize(ends); }
  Example read(std::int64_t index) const override {
    Array x = all.values.rows(beginOf(index), ends[index]).clone();
    if (!all.labels)
      return example(x);
    return example(x, Array::scalar(all.labels->data<std::int32_t>()[index]));
  }
  std::optional<std::int64_t> lengthOf(std::int64_t index) const override {
    return ends[index] - beginOf(index);
  }

private:
  std::int64_t beginOf(std::int64_t index) const {
    return index == 0 ? 0 : ends[index - 1];
  }

  Examples all;
  std::span<const std::int64_t> ends;
};

/// A whole file as u8. A write to it stays in this process.
Array mapFile(const std::filesystem::path &path) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  void *start = MAP_FAILED;
  if (file && fstat(file.get(), &status) == 0) {
    if (status.st_size == 0)
      return Array::zeros({0}, DType::U8);
    start = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
  }
  if (start == MAP_FAILED)
    fail(ErrorCode::Io, "cannot read '{}': {}", path.string(),
         std::generic_category().message(errno));
  auto unmap = [size = status.st_size](void *memory) { munmap(memory, size); };
  return Array::wrap({DType::U8, {status.st_size}}, start, {start, unmap});
}

class Loader {
public:
  explicit Loader(const std::filesystem::path &path)
      : path(path.string()), file(std::make_shared<Array>(mapFile(path))),
        rest(file->bytes()) {}

  Examples load() {
    checkVersion();
    auto checksum = takeLastWord();
    require(checksum ==
            XXH3_64bits(file->bytes().data(), file->bytes().size() - kWord));
    std::uint64_t length = takeLastWord();
    require(length <= rest.size());
    std::string_view footer = asChars(rest.last(length));
    rest = rest.first(rest.size() - length);
    within(path, [&] { requireJsonWithinLimits(footer); });
    try {
      return takeParts(Json::parse(footer));
    } catch (const Json::exception &) {
      failAsDamaged();
    }
  }

private:
  [[noreturn]] void failAsDamaged() const {
    fail(ErrorCode::InvalidArgument,
         "'{}' is damaged; remove it, and it will be prepared again", path);
  }
  void require(bool condition) const {
    if (!condition)
      failAsDamaged();
  }

  void checkVersion() {
    Header found, own;
    require(rest.size() >= sizeof found);
    std::memcpy(&found, rest.data(), sizeof found);
    require(found.magic == own.magic);
    if (found.version > own.version)
      fail(ErrorCode::Unsupported,
           "'{}' is in version {} of its format, and this Weft reads up to {}; "
           "use a later Weft, or another data folder",
           path, found.version, own.version);
    rest = rest.subspan(sizeof found);
  }

  std::uint64_t takeLastWord() {
    require(rest.size() >= kWord);
    std::uint64_t word = 0;
    std::memcpy(&word, rest.last(kWord).data(), kWord);
    rest = rest.first(rest.size() - kWord);
    return word;
  }

  Array take(const ArrayType &type) {
    std::size_t size = byteSize(type), padded = size + (-size % kWord);
    require(padded <= rest.size());
    Array part = Array::wrap(type, rest.data(), file);
    rest = rest.subspan(padded);
    return part;
  }

  Examples takeParts(const Json &footer) {
    auto dtype = std::ranges::find(
        kDTypes, footer.at("dtype").get<std::string>(), &DTypeInfo::name);
    require(dtype != kDTypes.end());
    auto count = static_cast<std::int64_t>(wholeNumber(footer.at("examples")));
    Shape shape;
    for (const Json &size : footer.at("shape"))
      shape.push_back(static_cast<std::int64_t>(wholeNumber(size)));
    Examples all = {.values = take({dtype->dtype, shape}),
                    .classes = footer.at("classes")};
    if (footer.at("has_ends")) {
      all.ends = take({DType::I64, {count}});
      std::span ends = all.ends->data<std::int64_t>();
      require(count > 0 && ends.front() >= 0 && std::ranges::is_sorted(ends) &&
              all.values.shape() == Shape{ends.back()});
    }
    if (footer.at("has_labels")) {
      all.labels = take({DType::I32, {count}});
      for (std::int32_t label : all.labels->data<std::int32_t>())
        require(label >= 0 && label < std::ssize(all.classes));
    }
    if (!rest.empty())
      all.encoder = SubwordEncoder::parse(asChars(rest));
    return all;
  }

  std::string path;
  std::shared_ptr<Array> file;
  std::span<std::byte> rest;
};

} // namespace

Dataset Examples::dataset() const {
  Dataset result = ends ? datasetOf(std::make_shared<Sequences>(*this))
                        : Dataset(values, labels);
  result.classes = classes;
  result.encoder = encoder;
  return result;
}

Examples loadPrepared(const std::filesystem::path &path) {
  return Loader(path).load();
}

class PreparedWriter::Checksum {
public:
  Checksum() { XXH3_64bits_reset(&state); }
  void add(std::span<const std::byte> bytes) {
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
    size += bytes.size();
  }
  std::uint64_t value() const { return XXH3_64bits_digest(&state); }

  std::size_t size = 0;

private:
  XXH3_state_t state = {};
};

PreparedWriter::PreparedWriter(const std::filesystem::path &path,
                               ArrayType type,
                               std::function<void(std::int64_t)> onExample)
    : file(OutputFile::create(path)), checksum(std::make_unique<Checksum>()),
      type(std::move(type)), onExample(std::move(onExample)) {
  write(bytesOf(Header()));
}

PreparedWriter::~PreparedWriter() = default;

void PreparedWriter::write(std::span<const std::byte> bytes) {
  file->write(asChars(bytes));
  checksum->add(bytes);
}

void PreparedWriter::add(std::span<const std::byte> elements,
                         std::optional<std::int32_t> label) {
  if (label >= std::ssize(classes))
    fail(ErrorCode::InvalidArgument,
         "example {} has the label {}, but there are only {} classes", count(),
         *label, classes.size());
  write(elements);
  auto length =
      static_cast<std::int64_t>(elements.size() / info(type.dtype).bytes);
  ends.push_back((ends.empty() ? 0 : ends.back()) + length);
  if (label)
    labels.push_back(*label);
  onExample(count());
}

void PreparedWriter::commit() {
  auto pad = [&] {
    write(bytesOf(std::uint64_t{0}).first(-checksum->size % kWord));
  };
  bool hasEnds = type.shape == Shape{kUnknown};
  Shape shape = type.shape;
  pad();
  if (hasEnds) {
    shape = {ends.back()};
    write(std::as_bytes(std::span(ends)));
  } else {
    shape.insert(shape.begin(), count());
  }
  write(std::as_bytes(std::span(labels)));
  pad();
  if (encoder) {
    std::string vocabulary = encoder->serialize();
    write(std::as_bytes(std::span(vocabulary)));
  }
  std::string footer = Json{
      {"examples", count()},
      {"dtype", info(type.dtype).name},
      {"shape", shape},
      {"has_ends", hasEnds},
      {"has_labels", !labels.empty()},
      {"classes", classes}}.dump();
  write(std::as_bytes(std::span(footer)));
  write(bytesOf(std::uint64_t{footer.size()}));
  write(bytesOf(checksum->value()));
  file->commit();
}

} // namespace weft::data
