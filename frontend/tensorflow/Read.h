// TensorFlow's GraphDef, MetaGraphDef and SavedModel.
#pragma once

#include "frontend/foreign/Op.h"
#include "frontend/tensorflow/CheckpointPaths.h"
#include "weft/import/Imported.h"

namespace weft::tensorflow {

/// Goes by the name, or by what a folder holds. A checkpoint counts, so that
/// `read` can say what to do with it.
bool isModel(const std::filesystem::path &path);
/// Those that `read` may open.
std::vector<std::filesystem::path> filesOf(const std::filesystem::path &path,
                                           const ImportOptions &options);

/// Gives only what the outputs need. The inputs and outputs that `options` name
/// are terminals of those names.
foreign::File read(const std::filesystem::path &path,
                   const ImportOptions &options);

const foreign::Rules &rules();

} // namespace weft::tensorflow
