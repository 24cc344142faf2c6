// Whether the files that a command is to write can be written.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace weft::cli {

using Paths = std::vector<std::optional<std::filesystem::path>>;

/// Throws, before any work is done, if `output` cannot be written or would
/// replace one of `inputs`.
void checkOutput(const std::filesystem::path &output, const Paths &inputs);
/// The same for several, which must be different files.
void checkOutputs(const Paths &outputs, const Paths &inputs);

} // namespace weft::cli
