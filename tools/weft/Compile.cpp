#include "frontend/foreign/Import.h"
#include "runtime/ProgramFile.h"
#include "tools/common/Main.h"
#include "tools/weft/Output.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Profile.h"
#include "tools/weft/Saving.h"
#include "tools/weft/Steps.h"

#include <fmt/format.h>

namespace weft::cli {

static keras::ModelFile loadInitialized(const ModelOptions &options) {
  keras::ModelFile file = loadKeras(options);
  if (!file.model().hasWeights()) {
    fmt::print(stderr,
               "note: {} has no weights, so the output gets untrained ones; "
               "--weights gives others\n",
               options.path.string());
    file.model().initialize(Session(options.session), /*seed=*/0);
  }
  return file;
}

/// Whether --batch asks for another size than the one that the graph fixes.
static bool changesBatch(const foreign::Import &import,
                         const StepOptions &step) {
  auto differs = [&](const foreign::Terminal &input) {
    return input.shape && !input.shape->empty() &&
           input.shape->front() != kUnknown &&
           input.shape->front() != step.batch;
  };
  return step.batch && !step.train &&
         std::ranges::all_of(import.inputs(), differs);
}

static std::pair<TracedGraph, ModelDetails> trace(const CompileOptions &options,
                                                  ModelFormat format) {
  if (format == ModelFormat::Graph)
    return {TracedGraph{loadGraphStep(options.model, options.step)},
            ModelDetails()};
  if (format == ModelFormat::Saved) {
    SavedModel saved = loadSaved(options.model);
    return {traceSavedStep(saved, options.model, options.step),
            saved.details()};
  }
  if (format == ModelFormat::Imported) {
    ImportPtr import = openImport(options.model, {}, {options.output});
    return {changesBatch(*import, options.step)
                ? traceStep(Session(options.model.session),
                            asTrained(import, options.model).file, options.step)
                : traceImportedStep(import, options.model, options.step),
            import->details};
  }
  return {traceStep(Session(options.model.session),
                    options.stage ? loadKeras(options.model)
                                  : loadInitialized(options.model),
                    options.step),
          ModelDetails()};
}

static TrainedModel loadToSave(const CompileOptions &options, SavedFormat to) {
  ModelFormat from = formatOf(options.model);
  if (from == ModelFormat::Keras)
    return {loadInitialized(options.model)};
  if (from != ModelFormat::Imported)
    return loadTrained(options.model);
  // A file of weights holds only variables.
  ImportOptions wanted{.trainable = to == SavedFormat::Npz ||
                                    to == SavedFormat::Safetensors};
  return asTrained(openImport(options.model, wanted, {options.output}),
                   options.model);
}

static void report(const std::filesystem::path &path, const ProgramInfo &info,
                   bool json) {
  if (json)
    printJson({{"output", path.string()},
               {"target", info.target},
               {"inputs", toJson(info.inputs)},
               {"outputs", toJson(info.outputs)},
               {"kernels", info.kernels}});
  else
    fmt::print(stderr, "wrote {}, for {}\n", path.string(), info.target);
}

static void convert(CompileOptions options, SavedFormat to) {
  const std::filesystem::path &path = *options.output;
  auto refuse = [&](bool isGiven, std::string_view flag) {
    if (isGiven)
      throw UsageError(fmt::format("{} has no bearing on a {} file", flag,
                                   path.extension().string()));
  };
  bool isLibrary = to == SavedFormat::Library;
  bool isGraph = isLibrary || to == SavedFormat::Onnx;
  refuse(options.step.train, "--train");
  refuse(!isLibrary && options.target, "--target");
  refuse(!isLibrary && options.model.session.checkNumerics, "--check-numerics");
  refuse(!isLibrary && !options.model.session.allowWinograd, "--no-winograd");
  refuse(!isGraph && options.step.batch, "--batch");
  refuse(!isGraph && !options.step.shapes.empty(), "--shape");

  if (isGraph) {
    options.step = stepFor(to, options.step);
    auto [graph, details] = trace(options, formatOf(options.model));
    graph.request.target = chooseTarget(options.model, options.target);
    saveGraph(path, graph, details);
  } else {
    TrainedModel trained = loadToSave(options, to);
    save(path, trained.file, trained.details);
  }
  if (options.model.json)
    printJson({{"output", path.string()}});
  else
    fmt::print(stderr, "wrote {}{}\n", path.string(),
               isLibrary ? " and its header" : "");
}

void compileCommand(const CompileOptions &options) {
  if (!options.stage && !options.output)
    throw UsageError("compile needs -o FILE.weft, or --emit STAGE");
  noteNothingToProfile(options.model);
  if (options.output)
    checkOutput(*options.output, {options.model.path, options.model.weights});
  if (!options.stage && savedFormatOf(*options.output))
    return convert(options, *savedFormatOf(*options.output));

  ModelFormat format = formatOf(options.model);
  auto [request, state] = trace(options, format).first;
  request.target = chooseTarget(options.model, options.target);

  if (options.stage) {
    std::string text = emit(request, *options.stage);
    if (options.model.json && !options.output)
      printJson({{"text", text}});
    else
      writeText(options.output, text);
    return;
  }

  proto::Executable executable = format == ModelFormat::Graph
                                     ? compileStateless(request)
                                     : compile(request);
  ProgramInfo info = describe(executable);
  std::vector<Array> variables;
  variables.reserve(state.size());
  for (const NamedArray &variable : state)
    variables.push_back(variable.array);
  saveProgram(*options.output, std::move(executable), variables);
  if (options.output->has_extension() && options.output->extension() != ".weft")
    fmt::print(stderr,
               "note: {} is a compiled .weft, whatever its name; the other "
               "formats are {}\n",
               options.output->string(), savedExtensions());
  report(*options.output, info, options.model.json);
}

} // namespace weft::cli
