// Changes to an image's channels, and to the order of its axes.
#pragma once

#include "weft/Array.h"

#include <string_view>

namespace weft::data {

/// The sizes of an array that `function` takes as an image.
struct ImageSizes {
  ImageSizes(const Array &image, std::string_view function);

  std::int64_t height, width, channels;
  std::size_t pixelBytes, rowBytes;
};

/// Calls `body` with `bytes`, as a constant if it is a usual size for a pixel,
/// so that copying one is a move or two.
template <typename Body>
void withPixelSize(std::size_t bytes, const Body &body) {
  switch (bytes) {
  case 1:
    return body(std::integral_constant<std::size_t, 1>());
  case 3:
    return body(std::integral_constant<std::size_t, 3>());
  case 4:
    return body(std::integral_constant<std::size_t, 4>());
  case 12:
    return body(std::integral_constant<std::size_t, 12>());
  default:
    return body(bytes);
  }
}

/// Converts among grey (1), grey and alpha (2), RGB (3) and RGBA (4). Alpha is
/// dropped, not blended. `kUnknown` changes nothing.
Array withChannels(const Array &image, std::int64_t channels);

/// From u8 CMYK. Adobe's files are `inverted`: 255 stands for no ink.
Array inksToRgb(const Array &image, bool inverted);

Array channelsFirst(const Array &image);
Array channelsLast(const Array &planes);
Array swapRowsAndColumns(const Array &image);

} // namespace weft::data
