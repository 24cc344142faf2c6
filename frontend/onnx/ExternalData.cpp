#include "frontend/onnx/ExternalData.h"

#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

namespace weft::onnx {

namespace fs = std::filesystem;

static bool isInside(const fs::path &path, const fs::path &folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

static std::uint64_t numberIn(const proto::StringStringEntryProto &entry) {
  std::optional number = toNumber<std::uint64_t>(entry.value());
  if (!number)
    fail(ErrorCode::InvalidArgument, "its external data has the {} {:?}",
         entry.key(), entry.value());
  return *number;
}

ExternalData::File &ExternalData::open(const std::string &location) {
  auto refuseOutside = [&] {
    fail(ErrorCode::InvalidArgument,
         "its external data {:?} is outside the model's folder", location);
  };
  fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || location.find('\0') != std::string::npos)
    fail(ErrorCode::InvalidArgument, "its external data names no file");
  if (relative.is_absolute() || *relative.begin() == "..")
    refuseOutside();

  std::error_code error;
  auto resolve = [&](const fs::path &path) {
    fs::path real = fs::canonical(path, error);
    if (error)
      fail(ErrorCode::NotFound, "cannot open its external data {:?}: {}",
           location, error.message());
    return real;
  };
  fs::path folder = resolve(fs::absolute(model).parent_path());
  fs::path path = resolve(folder / relative);
  // A download cache links both the model and its data into one other folder.
  if (!isInside(path, folder) &&
      path.parent_path() != resolve(model).parent_path())
    refuseOutside();
  if (!fs::is_regular_file(path, error))
    fail(ErrorCode::InvalidArgument, "its external data {:?} is not a file",
         location);

  File &file = files[path];
  if (!file.contents)
    file.contents = RandomAccessFile::open(path);
  return file;
}

Array ExternalData::read(const proto::TensorProto &tensor, std::uint64_t size) {
  std::string location;
  std::uint64_t offset = 0, length = size;
  for (const proto::StringStringEntryProto &entry : tensor.external_data()) {
    if (entry.key() == "location")
      location = entry.value();
    else if (entry.key() == "offset")
      offset = numberIn(entry);
    else if (entry.key() == "length")
      length = numberIn(entry);
    else if (entry.key() != "checksum" && entry.key() != "basepath")
      fail(ErrorCode::Unsupported,
           "the key {:?} of external data is not supported", entry.key());
  }
  if (length != size)
    fail(ErrorCode::InvalidArgument,
         "it needs {} bytes, but its external data has {}", size, length);

  File &file = open(location);
  std::uint64_t total = file.contents->size();
  if (offset > total || size > total - offset)
    fail(ErrorCode::InvalidArgument,
         "its external data {:?} is cut off: it has {} bytes, and not {} after "
         "the first {}",
         location, total, size, offset);
  auto [part, isNew] = file.parts.try_emplace({offset, size});
  if (isNew) {
    // Otherwise, a small model could fill the memory with copies of one file.
    if ((file.bytesRead += size) > 2 * total)
      fail(ErrorCode::InvalidArgument, "the tensors in {:?} overlap", location);
    part->second =
        Array::uninitialized({DType::U8, {static_cast<std::int64_t>(size)}});
    file.contents->read(offset, part->second.bytes());
  }
  return part->second;
}

} // namespace weft::onnx
