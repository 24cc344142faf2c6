// Under AddressSanitizer a `new` that fails ends the process. LevelDB asks for
// as many bytes as a block claims, and Weft relies on its throwing.
#include <cstdlib>
#include <new>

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
