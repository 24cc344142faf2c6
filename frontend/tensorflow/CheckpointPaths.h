// The several paths by which users name a checkpoint.
#pragma once

#include <filesystem>
#include <vector>

namespace weft::tensorflow {

/// A prefix, one of its files, or a folder with a `checkpoint` file.
bool isCheckpoint(const std::filesystem::path &path);
/// Those of something that `isCheckpoint`.
std::vector<std::filesystem::path>
checkpointFiles(const std::filesystem::path &path);
/// What the names of those begin with. Throws if `path` is no checkpoint.
std::filesystem::path prefixOf(const std::filesystem::path &path);

} // namespace weft::tensorflow
