#include "codegen/Room.h"

#include "runtime/Fail.h"
#include "runtime/Headroom.h"

#include "mlir/IR/Operation.h"
#include "llvm/Support/ErrorHandling.h"

#include <mutex>

namespace weft::codegen {

static constexpr std::uint64_t kMarginBytes = 40 << 20, kBytesPerOp = 2 << 10;
/// Its stack, an arena of malloc's and a kernel.
static constexpr std::uint64_t kBytesPerThread = 128 << 20;

/// It takes no memory, and runs no destructor under other threads.
[[noreturn]] static void exitWith(const char *cause) {
  std::fprintf(stderr, "error: Weft's compiler cannot go on: %s\n", cause);
  std::_Exit(1);
}

void exitForLackOfMemory() { exitWith("out of memory"); }

/// LLVM would abort. It is hidden in this library, so no other copy is changed.
static void handleFatalErrors() {
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitForLackOfMemory(); });
  llvm::install_fatal_error_handler(
      [](void *, const char *cause, bool) { exitWith(cause); });
}

void requireRoom(std::uint64_t bytes, std::string_view purpose) {
  static std::once_flag once;
  std::call_once(once, handleFatalErrors);
  requireHeadroom(kMarginBytes + bytes, purpose);
}

/// Counts the brackets outside strings and comments.
static void requireShallow(std::string_view text) {
  constexpr int kMaxDepth = 512;
  int depth = 0;
  bool isQuoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char mark = text[at];
    if (mark == '"')
      isQuoted = !isQuoted;
    else if (isQuoted)
      at += mark == '\\';
    else if (text.substr(at).starts_with("->"))
      ++at;
    else if (text.substr(at).starts_with("//"))
      at = std::min(text.find_first_of("\r\n", at), text.size());
    else if (mark == ')' || mark == ']' || mark == '}' || mark == '>')
      depth = std::max(depth - 1, 0);
    else if (mark == '(' || mark == '[' || mark == '{' || mark == '<')
      ++depth;
    if (depth > kMaxDepth)
      fail(ErrorCode::ResourceExhausted,
           "the graph's text is nested past the limit of {} levels", kMaxDepth);
  }
}

void requireRoomToParse(std::string_view text) {
  constexpr int kBytesPerCharacter = 4;
  requireShallow(text);
  requireRoom(kBytesPerCharacter * text.size(), "reading a graph");
}

void requireRoomToCompile(mlir::Operation *graph) {
  std::uint64_t bytes = 0;
  graph->walk([&](mlir::Operation *) { bytes += kBytesPerOp; });
  requireRoom(bytes, "compiling");
  mlir::MLIRContext *context = graph->getContext();
  if (!hasHeadroom(bytes + (context->getNumThreads() * kBytesPerThread)))
    context->disableMultithreading();
}

} // namespace weft::codegen
