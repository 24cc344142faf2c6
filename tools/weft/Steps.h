// From a model and --train, --batch and --shape to the graph of one step.
#pragma once

#include "tools/weft/Imports.h"
#include "tools/weft/Models.h"

namespace weft::cli {

/// Gives every input all its sizes. An unknown first size is the batch.
std::vector<Port> resolveShapes(std::vector<Port> inputs,
                                const StepOptions &options,
                                std::int64_t defaultBatch = kDefaultBatch);

/// A training step takes the model's inputs and labels, `y` or for several
/// outputs `y/<output>`, and returns `loss` and the other scores.
TracedGraph traceStep(const Session &session, const keras::ModelFile &file,
                      const StepOptions &options);
/// The same for the signature of a saved model.
TracedGraph traceSavedStep(const SavedModel &saved, const ModelOptions &model,
                           const StepOptions &options);
/// The same for an ONNX or TensorFlow graph.
TracedGraph traceImportedStep(const ImportPtr &import,
                              const ModelOptions &model,
                              const StepOptions &options);
/// The same for `.mlir` text, which is a step already.
CompileRequest loadGraphStep(const ModelOptions &model,
                             const StepOptions &options);

} // namespace weft::cli
