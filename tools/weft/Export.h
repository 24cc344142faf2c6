// --export-dir: saved models, each in a folder that is named after its time.
#pragma once

#include "tools/weft/Models.h"
#include "tools/weft/OutputChecks.h"

namespace weft::cli {

/// Throws now if `folder` could not take an export, or if one of the `files`
/// that are yet to be written would be in its way. It changes nothing.
void checkExportDir(const std::filesystem::path &folder, const Paths &files);

/// Writes <folder>/<seconds since 1970>/model.weftmodel, and returns that path.
/// The inner folder appears whole or not at all, under the first second from
/// now on whose name is free.
std::string exportModel(const std::filesystem::path &folder,
                        const keras::ModelFile &file,
                        const ModelDetails &details);

} // namespace weft::cli
