#pragma once

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace weft::test {

/// A gzipped file in the format of MNIST's.
inline void writeIdx(const std::filesystem::path &path,
                     const std::vector<std::uint32_t> &header,
                     const std::string &body) {
  gzFile file = gzopen(path.c_str(), "wb");
  for (std::uint32_t number : header)
    for (int shift : {24, 16, 8, 0})
      gzputc(file, static_cast<std::uint8_t>(number >> shift));
  gzfwrite(body.data(), 1, body.size(), file);
  gzclose(file);
}

} // namespace weft::test
