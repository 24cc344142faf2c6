#include "runtime/Headroom.h"

#include "runtime/Fail.h"

#include <sys/mman.h>

namespace weft {

bool hasHeadroom(std::uint64_t bytes) {
  // The pages are never touched, so this costs only the two calls.
  void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return bytes == 0;
  munmap(start, bytes);
  return true;
}

void requireHeadroom(std::uint64_t bytes, std::string_view purpose) {
  if (!hasHeadroom(bytes))
    fail(ErrorCode::ResourceExhausted, "out of memory: {} needs {} MiB more",
         purpose, (bytes >> 20) + ((bytes & 0xFFFFF) != 0));
}

} // namespace weft
