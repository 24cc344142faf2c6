// What becomes of a large request for memory under AddressSanitizer.
#include <cstdlib>
#include <new>

/// An array that is too large is refused, as under a memory cap. A `new` that
/// asks for so much ends the process, and is a finding. The fake stack fills up
/// over a run, and then each call searches all of it.
// NOLINTNEXTLINE(*-reserved-identifier,readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=128:"
         "quarantine_size_mb=64:detect_stack_use_after_return=0";
}

// But LevelDB asks for as much as a block claims, and Weft relies on the throw.

void *operator new[](std::size_t size, const std::nothrow_t &) noexcept {
  return std::malloc(size);
}

void *operator new[](std::size_t size) {
  if (void *memory = std::malloc(size))
    return memory;
  throw std::bad_alloc();
}

void operator delete[](void *memory) noexcept { std::free(memory); }
void operator delete[](void *memory, std::size_t) noexcept {
  std::free(memory);
}
