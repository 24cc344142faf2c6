// Opening the kinds of file that MODEL may be.
#pragma once

#include "frontend/Devices.h"
#include "frontend/Tracing.h"
#include "tools/weft/Commands.h"
#include "tools/weft/Imports.h"
#include "tools/weft/OutputChecks.h"
#include "weft/SavedModel.h"
#include "weft/data/Open.h"
#include "weft/import/Keras.h"

namespace weft::cli {

/// In place of the caller's line, which an error would otherwise name.
inline constexpr SourceLocation kNoLine;

enum class ModelFormat : std::uint8_t {
  Keras,    ///< `.keras`, `.h5` or model JSON: layers, which can be trained.
  Imported, ///< An ONNX or TensorFlow graph, with its weights.
  Saved,    ///< `.weftmodel`: graphs with their weights.
  Program,  ///< `.weft`: one compiled step with its weights.
  Graph,    ///< `.mlir`: one function with no weights.
};

/// Throws if the options do not apply to a model of this format.
ModelFormat formatOf(const ModelOptions &options);

/// Whether `path` is a checkpoint, or a folder that may hold some.
bool isCheckpoint(const std::filesystem::path &path);
/// Gives a model of layers what --weights and --precision ask for.
void applyOptions(const nn::Model &model, const ModelOptions &options);
/// With `applyOptions`. Throws for a model of another format.
keras::ModelFile loadKeras(const ModelOptions &options);
/// Sets them by name from --weights, for a model that has no layers. It gives
/// the names of all the file's arrays.
std::vector<std::string>
restoreVariables(const std::vector<NamedVariable> &variables,
                 const ModelOptions &options);
/// With the weights of --weights.
SavedModel loadSaved(const ModelOptions &options);

/// A Keras, imported or saved model, with weights, to go through a SOURCE.
struct TrainedModel {
  keras::ModelFile file;
  ModelDetails details = {};
  /// The rows of its largest embedding, if it has any.
  std::optional<std::int64_t> tokens = std::nullopt;
};
std::optional<std::int64_t> tokensOf(const std::vector<NamedVariable> &weights);
TrainedModel asTrained(const ImportPtr &import, const ModelOptions &options);
/// `outputs` are as for `openImport`.
TrainedModel loadTrained(const ModelOptions &options,
                         const Paths &outputs = {});

/// What --target names, or else the target of --device.
std::string chooseTarget(const ModelOptions &options,
                         const std::optional<std::string> &target);

/// Reads `.mlir` text.
CompileRequest loadGraph(const ModelOptions &options);
/// Compiles a graph that is to be run, and so may have no variables.
proto::Executable compileStateless(const CompileRequest &request);

} // namespace weft::cli
