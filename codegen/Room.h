// LLVM and MLIR cannot recover from a lack of memory, so it is asked for before
// they run, while an error can still be thrown.
#pragma once

#include <cstdint>
#include <string_view>

namespace mlir {
class Operation;
} // namespace mlir

namespace weft::codegen {

/// Throws `ResourceExhausted` unless there are `bytes`, and a margin that is
/// enough for a kernel or for the linker. `purpose` is as in "tracing".
void requireRoom(std::uint64_t bytes, std::string_view purpose);

/// The same for parsing a graph's text, which must not nest past a limit
/// either, since MLIR's parser recurses.
void requireRoomToParse(std::string_view text);

/// The same for a stage of compiling `graph`. Its context gives up its threads
/// if they would not fit too.
void requireRoomToCompile(mlir::Operation *graph);

/// For when memory has run out inside LLVM all the same. It ends the process,
/// with a message and the status 1.
[[noreturn]] void exitForLackOfMemory();

} // namespace weft::codegen
