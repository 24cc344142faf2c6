#include "test/unit/soak/Usage.h"

#include "test/unit/Support.h"

#include <fstream>
#include <malloc.h>
#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define WEFT_SANITIZED
#include <sanitizer/allocator_interface.h>
#endif

namespace weft::test {

static std::size_t heapBytes() {
#ifdef WEFT_SANITIZED
  return __sanitizer_get_current_allocated_bytes();
#else
  // What malloc keeps for reuse is not growth.
  malloc_trim(0);
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#endif
}

Usage Usage::now() {
  auto entries = [](const char *folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  auto heap = static_cast<std::int64_t>(heapBytes());
  std::int64_t pages = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  std::ifstream maps("/proc/self/maps");
  return {.heapKiB = heap / 1024,
          .residentKiB = resident * getpagesize() / 1024,
          .mappings = std::count(std::istreambuf_iterator(maps), {}, '\n'),
          .files = entries("/proc/self/fd"),
          .threads = entries("/proc/self/task")};
}

std::ostream &operator<<(std::ostream &out, const Usage &usage) {
  return out << "heap " << usage.heapKiB << " KiB, resident "
             << usage.residentKiB << " KiB";
}

void expectGrowthWithin(const Usage &before, const Usage &after,
                        const Usage &allowance) {
  EXPECT_LE(after.heapKiB - before.heapKiB, allowance.heapKiB);
  EXPECT_LE(after.files - before.files, allowance.files);
  EXPECT_LE(after.threads - before.threads, allowance.threads);
  // A sanitizer holds on to freed memory, and maps more for its own records.
#ifndef WEFT_SANITIZED
  EXPECT_LE(after.residentKiB - before.residentKiB, allowance.residentKiB);
  EXPECT_LE(after.mappings - before.mappings, allowance.mappings);
#endif
}

} // namespace weft::test
