// What ThreadPool shares with the threads of an exported library, which may use
// nothing but the C library.
#pragma once

#include <algorithm>
#include <cstdint>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace weft::cpu {

/// Less than this is not worth handing to another thread.
inline constexpr std::int64_t kMinRangeCycles = 4'000;

/// Where one of `ranges` starts, if their sizes differ by at most one.
inline std::int64_t startOfRange(std::int64_t range, std::int64_t ranges,
                                 std::int64_t total) {
  return (range * (total / ranges)) + std::min(range, total % ranges);
}

/// Tells the core that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
  _mm_pause();
#else
  asm volatile("yield");
#endif
}

} // namespace weft::cpu
