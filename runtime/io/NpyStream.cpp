#include "runtime/io/NpyStream.h"

#include "runtime/io/NpyHeader.h"

#include <fmt/format.h>
#include <utf8proc.h>
#include <zlib.h>

namespace weft {

static std::u32string codePointsOf(const std::string &text) {
  std::u32string points;
  const auto *bytes = reinterpret_cast<const utf8proc_uint8_t *>(text.data());
  for (utf8proc_ssize_t done = 0; done < std::ssize(text);) {
    utf8proc_int32_t point = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate(bytes + done, std::ssize(text) - done, &point);
    points += size > 0 ? static_cast<char32_t>(point) : U'\uFFFD';
    done += std::max<utf8proc_ssize_t>(size, 1);
  }
  return points;
}

NpyStream::NpyStream(std::string name, ArrayType batchType)
    : arrayName(std::move(name)), type(std::move(batchType)),
      data(Scratch().create(arrayName)) {
  type.shape.front() = 0;
  if (type.dtype == DType::BF16) // NumPy has no such type.
    type.dtype = DType::F32;
}

NpyStream::NpyStream(std::string name, std::span<const std::string> texts)
    : arrayName(std::move(name)), data(Scratch().create(arrayName)) {
  std::size_t longest = 1;
  for (const std::string &text : texts)
    longest = std::max(longest, codePointsOf(text).size());
  for (const std::string &text : texts) {
    std::u32string points = codePointsOf(text);
    points.resize(longest);
    appendBytes(std::as_bytes(std::span(points)));
  }
  textHeader =
      formatNpyHeader(fmt::format("<U{}", longest), {std::ssize(texts)});
}

void NpyStream::append(const Array &rows) {
  appendBytes(rows.astype(type.dtype).bytes());
  type.shape.front() += rows.shape().front();
}

static std::uint32_t extendChecksum(std::uint32_t checksum,
                                    std::span<const std::byte> bytes) {
  // Given null, zlib would start again.
  return bytes.empty()
             ? checksum
             : crc32_z(checksum, reinterpret_cast<const Bytef *>(bytes.data()),
                       bytes.size());
}

void NpyStream::appendBytes(std::span<const std::byte> bytes) {
  data->append(bytes);
  dataChecksum = extendChecksum(dataChecksum, bytes);
}

std::string NpyStream::header() const {
  return textHeader ? *textHeader : formatNpyHeader(type);
}

std::uint32_t NpyStream::checksum() const {
  std::string text = header();
  return crc32_combine(extendChecksum(0, std::as_bytes(std::span(text))),
                       dataChecksum, static_cast<z_off_t>(data->size()));
}

void NpyStream::writeTo(OutputFile &file) const {
  file.write(header());
  std::vector<std::byte> chunk;
  for (std::uint64_t done = 0; done < data->size(); done += chunk.size()) {
    chunk.resize(std::min(ScratchFile::kChunkBytes, data->size() - done));
    data->read(done, chunk);
    file.write(asChars(chunk));
  }
}

} // namespace weft
