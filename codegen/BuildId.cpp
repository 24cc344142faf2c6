#include "codegen/BuildId.h"

#include "runtime/Fail.h"

#include "llvm/Support/MathExtras.h"

#include <link.h>
#include <span>

/// The linker defines this as the start of the library that refers to it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace weft::codegen {

std::string_view buildId() {
  const auto *base = reinterpret_cast<const char *>(&__ehdr_start);
  std::span segments(
      reinterpret_cast<const ElfW(Phdr) *>(base + __ehdr_start.e_phoff),
      __ehdr_start.e_phnum);
  for (const ElfW(Phdr) &segment : segments) {
    if (segment.p_type != PT_NOTE)
      continue;
    auto padded = [&](std::size_t size) {
      return llvm::alignTo(size, segment.p_align);
    };
    const char *start = base + segment.p_vaddr;
    for (const char *next = start; next < start + segment.p_memsz;) {
      const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(next);
      const char *contents = next + padded(sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID)
        return {contents, note.n_descsz};
      next = contents + padded(note.n_descsz);
    }
  }
  fail(ErrorCode::Internal, "Weft was linked without --build-id");
}

} // namespace weft::codegen
