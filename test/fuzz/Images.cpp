// Weft's fast decoders, each beside the library's, with which it must agree.
#include "frontend/data/images/Codecs.h"
#include "frontend/data/images/Decode.h"
#include "runtime/Files.h"
#include "test/fuzz/Input.h"

#include <zlib.h>

namespace weft::fuzz {

using namespace data;

static void compare(const std::optional<Array> &fast, const Array &plain) {
  require(!fast || (fast->type() == plain.type() &&
                    asChars(fast->bytes()) == asChars(plain.bytes())),
          "the fast decoder gives the library's pixels");
}

static void readImage(const Parts &parts) {
  const std::string &file = parts[0];
  if (imageFormatOf(file) == "PNG") {
    std::optional fast = decodePlainPng(file);
    compare(fast, decodePng(file));
  } else if (imageFormatOf(file) == "JPEG") {
    std::optional fast = decodeJpeg(file, /*grey=*/false, Huffman::Fast);
    compare(fast, decodeJpeg(file, /*grey=*/false, Huffman::Library).value());
  }
  // The file's size chooses a number of channels and a layout.
  decodeAs(file, {3, 5, std::int64_t(file.size() % 4) + 1,
                  file.size() % 8 < 4 ? Layout::Nhwc : Layout::Nchw});
}

static std::string deflated(const std::string &bytes) {
  uLongf size = compressBound(bytes.size());
  std::string result(size, '\0');
  compress2(reinterpret_cast<Bytef *>(result.data()), &size,
            reinterpret_cast<const Bytef *>(bytes.data()), bytes.size(),
            Z_NO_COMPRESSION);
  return result.substr(0, size);
}

/// Each part is a chunk's type and its data. IDAT's is not yet deflated.
static void readChunks(const Parts &parts) {
  std::string file(kPngSignature);
  for (std::string chunk : parts) {
    if (chunk.starts_with("IDAT"))
      chunk = "IDAT" + deflated(chunk.substr(4));
    uLong checksum =
        crc32_z(0, reinterpret_cast<const Bytef *>(chunk.data()), chunk.size());
    file += bytesOf(__builtin_bswap32(chunk.size() - 4)) + chunk +
            bytesOf(__builtin_bswap32(checksum));
  }
  readImage({file});
}

Readers imageReaders() {
  return {{"image", readImage}, {"png-chunks", readChunks}};
}

} // namespace weft::fuzz
