#include "runtime/io/Safetensors.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/Memory.h"
#include "runtime/io/JsonChecks.h"
#include "runtime/io/NpyReader.h"
#include "runtime/io/RemoteFiles.h"

#include <bit>
#include <locale>
#include <nlohmann/json.hpp>

static_assert(std::endian::native == std::endian::little);

namespace weft {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr std::uint64_t kMaxHeaderBytes = 32 << 20;
constexpr std::size_t kMaxRank = 64;

/// Checks the whole header against the file's size before it takes any memory
/// for arrays.
class Reader {
public:
  Reader(const std::filesystem::path &path, Need need) : path(path.string()) {
    if (std::error_code missing; std::filesystem::is_other(path, missing))
      fail(ErrorCode::Unsupported, "cannot read '{}': it is not a regular file",
           this->path);
    file = openFor(need, path);
    Json header = readHeader();
    for (const auto &[name, value] : header.items())
      if (name == kMetadataKey)
        addMetadata(value);
      else
        entries.push_back(entryOf(name, value));
    std::ranges::sort(entries, {}, [](const Entry &entry) {
      return std::tie(entry.begin, entry.end, entry.name);
    });
    checkLayout();
  }

  std::vector<NamedArray> readArrays() {
    std::vector<NamedArray> arrays;
    for (const Entry &entry : entries) {
      Array array = Array::uninitialized(entry.type);
      file->read(file->size() - dataBytes + entry.begin, array.bytes());
      arrays.push_back({entry.name, toNative(array, {entry.type})});
    }
    return arrays;
  }

  Safetensors::Metadata metadata;

private:
  struct Entry {
    std::string name;
    ArrayType type;
    std::uint64_t begin, end;
  };

  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format,
                           Args &&...args) const {
    fail(ErrorCode::InvalidArgument,
         "'{}' is damaged, or is not a safetensors file: {}", path,
         fmt::format(format, std::forward<Args>(args)...));
  }

  Json readHeader() {
    std::uint64_t length = 0;
    if (file->size() < sizeof length)
      refuse("it has only {} bytes", file->size());
    file->read(0, std::as_writable_bytes(std::span(&length, 1)));
    if (length > file->size() - sizeof length)
      refuse("its header goes past its end");
    if (length > kMaxHeaderBytes)
      refuse("its header is past the limit of {} MiB", kMaxHeaderBytes >> 20);
    dataBytes = file->size() - sizeof length - length;
    std::string text(length, '\0');
    file->read(sizeof length, std::as_writable_bytes(std::span(text)));
    try {
      requireJsonWithinLimits(text);
    } catch (const Error &error) {
      refuse("{}", error.what());
    }
    Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    // The parser takes a zero byte for the end.
    if (!header.is_object() || text.find('\0') != std::string::npos)
      refuse("its header is not a JSON object");
    return header;
  }

  void addMetadata(const Json &object) {
    if (!object.is_object() && !object.is_null())
      refuse("its metadata is not an object");
    for (const auto &[key, value] : object.items()) {
      if (!value.is_string())
        refuse("its metadata \"{:.64}\" is not text", key);
      metadata[key] = value.get<std::string>();
    }
  }

  /// A list of numbers, of which none is negative.
  std::vector<std::int64_t>
  numbersAt(const std::string &name, const Json &entry, const char *key) const {
    auto list = entry.find(key);
    auto isSize = [](const Json &number) {
      return number.is_number_unsigned() &&
             number.get<std::uint64_t>() <= INT64_MAX;
    };
    if (list == entry.end() || !list->is_array() || list->size() > kMaxRank ||
        !std::all_of(list->begin(), list->end(), isSize))
      refuse("\"{:.64}\" has no valid {}", name, key);
    return list->get<std::vector<std::int64_t>>();
  }

  DType dtypeAt(const std::string &name, const Json &entry) const {
    auto found = entry.find("dtype");
    if (found == entry.end() || !found->is_string())
      refuse("\"{:.64}\" has no valid dtype", name);
    const auto &text = found->get_ref<const std::string &>();
    for (const DTypeInfo &row : kDTypes)
      if (safetensorsName(row.dtype) == text)
        return row.dtype;
    refuse("\"{:.64}\" has elements of {:.16}, which Weft lacks", name, text);
  }

  Entry entryOf(const std::string &name, const Json &entry) const {
    ArrayType type{dtypeAt(name, entry), numbersAt(name, entry, "shape")};
    std::vector<std::int64_t> range = numbersAt(name, entry, "data_offsets");
    auto fits = [&] {
      try {
        return range.size() == 2 &&
               std::cmp_equal(range[1] - range[0], byteSize(type));
      } catch (const Error &) {
        return false; // Its shape is too large to have a size.
      }
    };
    if (!fits())
      refuse("\"{:.64}\" is {}, which does not fit its offsets", name,
             type.str());
    return {name, type, static_cast<std::uint64_t>(range[0]),
            static_cast<std::uint64_t>(range[1])};
  }

  void checkLayout() const {
    std::uint64_t end = 0;
    for (const Entry &entry : entries) {
      if (entry.begin != end)
        refuse("\"{:.64}\" does not start where the array before it ends",
               entry.name);
      end = entry.end;
    }
    if (end > dataBytes)
      refuse("it is cut off, by {} bytes", end - dataBytes);
    if (end < dataBytes)
      refuse("it goes on past its last array");
  }

  std::string path;
  std::shared_ptr<const RandomAccessFile> file;
  std::uint64_t dataBytes = 0;
  std::vector<Entry> entries;
};

/// With spaces at its end, so that the arrays start at a multiple of 8.
std::string headerOf(std::span<const NamedArray> arrays,
                     const Safetensors::Metadata &metadata) {
  Json header = Json::object();
  header[kMetadataKey] = metadata;
  std::size_t end = 0;
  for (const auto &[name, array] : arrays) {
    if (header.contains(name))
      fail(ErrorCode::InvalidArgument, "the name \"{}\" is taken", name);
    if (array.shape().size() > kMaxRank)
      fail(ErrorCode::ResourceExhausted, "\"{}\" has over {} axes", name,
           kMaxRank);
    std::size_t begin = std::exchange(end, end + array.bytes().size());
    header[name] = {{"dtype", safetensorsName(array.dtype())},
                    {"shape", array.shape()},
                    {"data_offsets", {begin, end}}};
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error &) {
    fail(ErrorCode::InvalidArgument, "a name or a note is not UTF-8");
  }
  text.append(-text.size() % 8, ' ');
  if (text.size() > kMaxHeaderBytes)
    fail(ErrorCode::ResourceExhausted,
         "its names and notes are past the limit of {} MiB",
         kMaxHeaderBytes >> 20);
  requireJsonWithinLimits(text);
  return text;
}

} // namespace

std::string safetensorsName(DType dtype) {
  std::string name(info(dtype).name);
  for (char &letter : name)
    letter = std::toupper(letter, std::locale::classic());
  return name;
}

Safetensors loadSafetensors(const std::filesystem::path &path) {
  Reader reader(path, Need::Contents);
  return {reader.readArrays(), std::move(reader.metadata)};
}

Safetensors::Metadata
loadSafetensorsMetadata(const std::filesystem::path &path) {
  return Reader(path, Need::Header).metadata;
}

void saveSafetensors(const std::filesystem::path &path,
                     const Safetensors &contents,
                     const std::function<void()> &beforeRenaming) {
  std::vector<NamedArray> arrays;
  for (std::size_t width = sizeof(double); width > 0; width /= 2)
    for (const NamedArray &each : contents.arrays)
      if (info(each.array.dtype()).bytes == width)
        arrays.push_back(each);
  std::string header;
  try {
    header = headerOf(arrays, contents.metadata);
  } catch (const Error &error) {
    fail(error.code(), "cannot write '{}': {}", path.string(), error.what());
  }
  std::uint64_t length = header.size();
  std::unique_ptr<OutputFile> file = OutputFile::create(path);
  file->beforeRenaming = beforeRenaming;
  file->write(asChars(std::as_bytes(std::span(&length, 1))));
  file->write(header);
  for (const NamedArray &each : arrays)
    file->write(asChars(each.array.bytes()));
  file->commit();
}

} // namespace weft
