// libpng inflates a row at a time with zlib. Here libdeflate inflates all rows
// at once, and the filters are undone on all of a pixel's channels together.
#include "frontend/data/images/Codecs.h"
#include "runtime/Memory.h"

#include "llvm/Support/Endian.h"

#include <array>
#include <cstring>
#include <libdeflate.h>

namespace weft::data {
namespace {

using llvm::support::endian::read32be;

using Byte = std::uint8_t;
using Bytes = Byte __attribute__((vector_size(4)));
using Pixel = std::int16_t __attribute__((vector_size(8)));

/// Pixels are moved four bytes at a time, whatever their size.
constexpr std::size_t kSlack = sizeof(Bytes);

enum class Filter : Byte { None, Sub, Up, Average, Paeth };

struct Contents {
  std::uint32_t height = 0, width = 0;
  std::size_t channels = 0;
  std::string deflated;
};

} // namespace

static bool readHeader(std::string_view data, Contents &contents) {
  using namespace std::string_view_literals;
  constexpr std::array<std::size_t, 7> kChannelsByColorType = {1, 0, 3, 0,
                                                               2, 0, 4};
  if (data.size() != 13 || data[8] != 8 || data.substr(10) != "\0\0\0"sv ||
      Byte(data[9]) >= kChannelsByColorType.size())
    return false;
  contents.width = read32be(data.data());
  contents.height = read32be(&data[4]);
  contents.channels = kChannelsByColorType[data[9]];
  requirePixelLimit(contents.height, contents.width);
  return contents.channels && contents.height && contents.width;
}

static std::optional<Contents> readChunks(std::string_view rest) {
  constexpr std::size_t kFrame = 12; // The length, the type and the checksum.
  Contents contents;
  rest.remove_prefix(kPngSignature.size());
  while (rest.size() >= kFrame &&
         read32be(rest.data()) <= rest.size() - kFrame) {
    std::size_t length = read32be(rest.data());
    std::string_view checked = rest.substr(4, 4 + length);
    std::string_view type = checked.substr(0, 4), data = checked.substr(4);
    if (libdeflate_crc32(0, checked.data(), checked.size()) !=
        read32be(&rest[8 + length]))
      return std::nullopt;

    bool isAncillary = type[0] & 0x20;
    if (!contents.channels) {
      if (type != "IHDR" || !readHeader(data, contents))
        return std::nullopt;
      contents.deflated.reserve(rest.size());
    } else if (type == "IDAT") {
      contents.deflated += data;
    } else if (type == "IEND") {
      return contents;
    } else if (!isAncillary || type == "tRNS") {
      return std::nullopt;
    }
    rest.remove_prefix(kFrame + length);
  }
  return std::nullopt;
}

static bool inflate(std::string_view deflated, Byte *out, std::size_t size) {
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor *)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater && libdeflate_zlib_decompress(inflater.get(), deflated.data(),
                                                deflated.size(), out, size,
                                                nullptr) == LIBDEFLATE_SUCCESS;
}

static Pixel load(const Byte *from) {
  Bytes bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, Pixel);
}

/// Adds to each pixel what `predict` makes of those left, above and above left.
template <typename Predict>
static void addPredictions(const Byte *filtered, const Byte *above, Byte *row,
                           std::size_t size, std::size_t channels,
                           const Predict &predict) {
  Pixel left = {}, corner = {};
  for (std::size_t i = 0; i < size; i += channels) {
    Pixel up = load(above + i);
    left = (load(filtered + i) + predict(left, up, corner)) & 0xff;
    corner = up;
    auto bytes = __builtin_convertvector(left, Bytes);
    std::memcpy(row + i, &bytes, sizeof bytes);
  }
}

/// Whichever neighbour is nearest to left + up - corner.
static Pixel paeth(Pixel left, Pixel up, Pixel corner) {
  auto abs = [](Pixel x) { return x < 0 ? -x : x; };
  Pixel fromLeft = abs(up - corner), fromUp = abs(left - corner);
  Pixel fromCorner = abs(left + (up - 2 * corner));
  Pixel nearer = fromUp < fromLeft ? up : left;
  Pixel least = fromUp < fromLeft ? fromUp : fromLeft;
  return fromCorner < least ? corner : nearer;
}

static bool unfilter(Filter filter, const Byte *filtered, const Byte *above,
                     Byte *row, std::size_t size, std::size_t channels) {
  auto add = [&](const auto &predict) {
    addPredictions(filtered, above, row, size, channels, predict);
    return true;
  };
  switch (filter) {
  case Filter::None:
    std::memcpy(row, filtered, size);
    return true;
  case Filter::Sub:
    return add([](Pixel left, Pixel, Pixel) { return left; });
  case Filter::Up:
    for (std::size_t i = 0; i < size; ++i)
      row[i] = filtered[i] + above[i];
    return true;
  case Filter::Average:
    return add([](Pixel left, Pixel up, Pixel) { return (left + up) >> 1; });
  case Filter::Paeth:
    return add([](Pixel left, Pixel up, Pixel corner) {
      return paeth(left, up, corner);
    });
  }
  return false;
}

std::optional<Array> decodePlainPng(std::string_view encoded) {
  std::optional contents = readChunks(encoded);
  if (!contents)
    return std::nullopt;
  const auto &[height, width, channels, deflated] = *contents;
  std::size_t stride = width * channels;

  // Each row begins with its filter.
  std::size_t filteredSize = height * (1 + stride);
  std::shared_ptr<void> inflated = allocate(filteredSize + kSlack);
  auto *filtered = static_cast<Byte *>(inflated.get());
  if (!inflate(deflated, filtered, filteredSize))
    return std::nullopt;

  // The first row has one of zeros above it.
  std::shared_ptr<void> memory = allocate((1 + height) * stride + kSlack);
  Byte *pixels = std::fill_n(static_cast<Byte *>(memory.get()), stride, 0);
  for (Byte *row = pixels; row != pixels + height * stride; row += stride) {
    if (!unfilter(Filter{*filtered}, filtered + 1, row - stride, row, stride,
                  channels))
      return std::nullopt;
    filtered += 1 + stride;
  }
  return Array::wrap({DType::U8, {height, width, std::int64_t(channels)}},
                     pixels, memory);
}

} // namespace weft::data
