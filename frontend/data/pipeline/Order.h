#pragma once

#include <cstdint>
#include <vector>

namespace weft::data {

/// The order of one pass over `size` examples. It is the same on every machine.
std::vector<std::int64_t> shuffledOrder(std::int64_t size, std::uint64_t seed,
                                        std::int64_t pass);

} // namespace weft::data
