#include "frontend/data/images/Channels.h"

#include "runtime/Fail.h"

#include <cstring>
#include <utility>

namespace weft::data {

ImageSizes::ImageSizes(const Array &image, std::string_view function) {
  if (image.rank() != 3 || image.size() == 0)
    fail(ErrorCode::InvalidArgument,
         "{} takes one image of [height, width, channels], not {}", function,
         image.type().str());
  height = image.shape()[0];
  width = image.shape()[1];
  channels = image.shape()[2];
  pixelBytes = channels * info(image.dtype()).bytes;
  rowBytes = width * pixelBytes;
}

/// The weights of ITU-R BT.601, which add up to 2^16 so that grey stays as it
/// is.
template <typename T> static T luma(const T *rgb) {
  if constexpr (std::integral<T>)
    return (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 0x8000) >> 16;
  else
    return (19595.0 * rgb[0] + 38470.0 * rgb[1] + 7471.0 * rgb[2]) / 0x10000;
}

template <typename T>
static Array convert(const Array &image, std::int64_t to) {
  Shape shape = image.shape();
  std::int64_t from = std::exchange(shape[2], to);
  Array result = Array::uninitialized({image.dtype(), shape});
  const T *in = image.data<T>().data();
  T *out = result.data<T>().data();
  for (std::int64_t left = shape[0] * shape[1]; left > 0; --left) {
    if (to < 3)
      out[0] = from < 3 ? in[0] : luma(in);
    else
      for (int c = 0; c < 3; ++c)
        out[c] = in[from < 3 ? 0 : c];
    if (to % 2 == 0)
      out[to - 1] = from % 2 == 0 ? in[from - 1] : 255;
    in += from;
    out += to;
  }
  return result;
}

Array withChannels(const Array &image, std::int64_t channels) {
  std::int64_t has = ImageSizes(image, "a change of channels").channels;
  if (channels == kUnknown || channels == has)
    return image;
  if (channels < 1 || channels > 4 || has > 4)
    fail(ErrorCode::Unsupported,
         "cannot give {} channels to an image that has {}: the choices are 1 "
         "(grey), 2 (grey and alpha), 3 (RGB) and 4 (RGBA)",
         channels, has);
  if (image.dtype() == DType::U8)
    return convert<std::uint8_t>(image, channels);
  return convert<float>(image.astype(DType::F32), channels);
}

Array inksToRgb(const Array &image, bool inverted) {
  Array result = Array::uninitialized(
      {DType::U8, {image.shape()[0], image.shape()[1], 3}});
  std::span inks = image.data<std::uint8_t>();
  std::uint8_t *out = result.data<std::uint8_t>().data();
  auto light = [&](std::size_t i) {
    return inverted ? inks[i] : 255 - inks[i];
  };
  for (std::size_t i = 0; i < inks.size(); i += 4)
    for (std::size_t c = 0; c < 3; ++c)
      *out++ = (light(i + c) * light(i + 3) + 127) / 255;
  return result;
}

/// Transposes `x` as a matrix of `rows` by `columns` cells.
static Array transposed(const Array &x, std::size_t rows, std::size_t columns,
                        const Shape &shape) {
  if (rows <= 1 || columns <= 1)
    return x.reshape(shape);
  Array result = Array::uninitialized({x.dtype(), shape});
  const std::byte *in = x.bytes().data();
  std::byte *out = result.bytes().data();
  auto copyCells = [&](auto cell) {
    // A band of rows stays in the cache while its columns are taken.
    constexpr std::size_t kBand = 256;
    for (std::size_t top = 0; top < rows; top += kBand)
      for (std::size_t c = 0; c < columns; ++c)
        for (std::size_t r = top; r < std::min(top + kBand, rows); ++r)
          std::memcpy(out + (c * rows + r) * cell,
                      in + (r * columns + c) * cell, cell);
  };
  withPixelSize(x.bytes().size() / (rows * columns), copyCells);
  return result;
}

Array channelsFirst(const Array &image) {
  const Shape &s = image.shape();
  return transposed(image, s[0] * s[1], s[2], {s[2], s[0], s[1]});
}

Array channelsLast(const Array &planes) {
  const Shape &s = planes.shape();
  return transposed(planes, s[0], s[1] * s[2], {s[1], s[2], s[0]});
}

Array swapRowsAndColumns(const Array &image) {
  const Shape &s = image.shape();
  return transposed(image, s[0], s[1], {s[1], s[0], s[2]});
}

} // namespace weft::data
