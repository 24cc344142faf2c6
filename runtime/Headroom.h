// Asking for memory ahead of code that could not survive its lack.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft {

/// Whether the system would now grant the process so many more bytes.
bool hasHeadroom(std::uint64_t bytes);

/// Throws `ResourceExhausted` if not. `purpose` is as in "compiling".
void requireHeadroom(std::uint64_t bytes, std::string_view purpose);

} // namespace weft
