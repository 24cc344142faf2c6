// The `.weft` file, which docs/formats.md specifies.
#pragma once

#include "runtime/Executable.h"
#include "runtime/Files.h"

#include <filesystem>
#include <span>
#include <string_view>

namespace weft {

/// What a file holds before its executable.
inline constexpr std::size_t kProgramHeaderBytes = 32;

/// Whether `path` is a regular file that starts as a `.weft` does. A look at a
/// pipe would use up what it read.
bool looksLikeProgram(const std::filesystem::path &path);

/// Saves `executable` with the contents of its variables: an array for each
/// argument that is not DATA, in order. The file appears whole or not at all.
void saveProgram(const std::filesystem::path &path,
                 proto::Executable executable,
                 std::span<const Array> variables);

/// Saves `executable` as it is.
void writeExecutable(const std::filesystem::path &path,
                     const proto::Executable &executable,
                     Durability durability = Durability::Lasting);

/// Reads and validates a file, without loading its code.
proto::Executable readExecutable(const std::filesystem::path &path);

} // namespace weft
