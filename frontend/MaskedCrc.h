#pragma once

#include <isa-l/crc.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace weft {

/// The CRC-32C of `parts`, masked as in TensorFlow's records and checkpoints.
inline std::uint32_t maskedCrc(std::initializer_list<std::string_view> parts) {
  constexpr std::size_t kPiece = 1 << 30; // ISA-L takes the size as an int.
  std::uint32_t crc = ~0U;
  for (std::string_view part : parts)
    for (std::size_t at = 0; at < part.size(); at += kPiece)
      crc = crc32_iscsi(
          reinterpret_cast<unsigned char *>(const_cast<char *>(&part[at])),
          static_cast<int>(std::min(kPiece, part.size() - at)), crc);
  return std::rotr(~crc, 15) + 0xA282EAD8U;
}

} // namespace weft
