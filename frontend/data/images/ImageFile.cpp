#include "frontend/data/images/Decode.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/io/FileSystem.h"
#include "weft/data/Images.h"

namespace weft::data {

static Array contentsOf(const RandomAccessFile &file) {
  Array bytes = Array::uninitialized({DType::U8, {std::int64_t(file.size())}});
  file.read(0, bytes.bytes());
  return bytes;
}

Array readBytes(std::string_view path) {
  return contentsOf(*RandomAccessFile::open(std::string(path)));
}

/// Calls `decode` on the file's contents, and adds the path to its errors.
template <typename Decode>
static auto decodeFile(std::string_view path, const Decode &decode) {
  constexpr std::uint64_t kMostMebibytes = 512;
  std::shared_ptr file = RandomAccessFile::open(std::string(path));
  if (file->size() > kMostMebibytes << 20)
    fail(ErrorCode::ResourceExhausted,
         "{}: the image has {} bytes, past the limit of {} MiB", path,
         file->size(), kMostMebibytes);
  Array bytes = contentsOf(*file);
  return within(path, [&] { return decode(asChars(bytes.bytes())); });
}

Array readImage(std::string_view path, const ImageShape &shape) {
  return decodeFile(
      path, [&](std::string_view encoded) { return decodeAs(encoded, shape); });
}

void readImageInto(std::string_view path, const ImageShape &shape,
                   std::span<float> result) {
  decodeFile(path, [&](std::string_view encoded) {
    decodeInto(encoded, shape, result);
  });
}

} // namespace weft::data
