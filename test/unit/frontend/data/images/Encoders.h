// Image files of every kind, made by the formats' own libraries.
#pragma once

#include "weft/Array.h"

#include <cstdio>
#include <jpeglib.h>
#include <optional>
#include <png.h>

namespace weft::test {

/// Seeded u16 of [height, width, channels], each less than `limit`.
Array randomSamples(const Shape &shape, int limit = 256);

struct PngKind {
  int colorType = PNG_COLOR_TYPE_RGB;
  int depth = 8;
  bool interlaced = false;
  int filters = PNG_ALL_FILTERS;
  std::vector<png_color> palette = {};
  std::vector<png_byte> paletteAlpha = {};
  std::optional<png_color_16> transparent = std::nullopt;
};
std::string encodePng(const Array &samples, const PngKind &kind = {});

struct JpegKind {
  J_COLOR_SPACE stored = JCS_YCbCr;
  bool progressive = false;
  /// Only for CMYK and YCCK.
  bool adobe = true;
  int orientation = 0;
  int quality = 100;
  /// The first channel's samples to one of the others', across and down.
  std::optional<std::pair<int, int>> sampling = std::nullopt;
  bool ownCodes = false;
  unsigned restartInterval = 0;
};
std::string encodeJpeg(const Array &samples, const JpegKind &kind = {});

} // namespace weft::test
