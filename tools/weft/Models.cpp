#include "tools/weft/Models.h"

#include "frontend/foreign/Formats.h"
#include "frontend/saved/Notes.h"
#include "runtime/Advice.h"
#include "runtime/ProgramFile.h"
#include "runtime/io/FileSystem.h"
#include "weft/Npy.h"

namespace weft::cli {

constexpr const char *kNoCompileSettings = "null";

static std::string extensionOf(const std::filesystem::path &path) {
  return std::filesystem::path(fileName(path.native())).extension();
}

static ModelFormat detectFormat(const std::filesystem::path &path) {
  if (extensionOf(path) == ".weft")
    return ModelFormat::Program;
  if (extensionOf(path) == ".weftmodel")
    return ModelFormat::Saved;
  if (extensionOf(path) == ".safetensors")
    fail(ErrorCode::InvalidArgument,
         "{0} is a checkpoint, which holds no graph; give the model, and "
         "--weights {0}",
         path.string());
  if (extensionOf(path) == ".mlir")
    return ModelFormat::Graph;
  if (foreign::isImportable(path))
    return ModelFormat::Imported;
  if (looksLikeProgram(path))
    return ModelFormat::Program;
  return ModelFormat::Keras;
}

static const char *nameOf(ModelFormat format) {
  return format == ModelFormat::Program    ? "a compiled program"
         : format == ModelFormat::Saved    ? "a saved model"
         : format == ModelFormat::Imported ? "an imported graph"
                                           : "a graph";
}

ModelFormat formatOf(const ModelOptions &options) {
  ModelFormat format = detectFormat(options.path);
  auto refuse = [&](std::string_view rule) {
    fail(ErrorCode::Unsupported, "{}, and {} is {}", rule,
         options.path.string(),
         format == ModelFormat::Keras ? "not one" : nameOf(format));
  };
  bool isImported = format == ModelFormat::Imported;
  if (options.signature && format != ModelFormat::Saved && !isImported)
    refuse("--signature is for a saved model");
  if (!options.tags.empty() && !isImported)
    refuse("--tags is for a TensorFlow SavedModel");
  if (!options.fetches.empty() && !isImported)
    refuse("except in `weft run`, --fetch is for an ONNX or TensorFlow graph");
  if (format == ModelFormat::Keras)
    return format;
  if (options.precision.value_or(DType::F32) != DType::F32)
    refuse("--precision sets the type of a Keras model's layers");
  if (format == ModelFormat::Saved || isImported)
    return format;

  if (options.weights)
    refuse(
        format == ModelFormat::Program
            ? "--weights goes to `weft compile`"
            : "--weights is for Keras and saved models, and imported graphs");
  if (options.session.checkNumerics && format == ModelFormat::Program)
    refuse("--check-numerics goes to `weft compile`");
  if (!options.session.allowWinograd && format == ModelFormat::Program)
    refuse("--no-winograd goes to `weft compile`");
  if (options.session.device == "interpreter")
    refuse("the interpreter runs only Keras models and saved ones");
  // These formats need no Session, which would refuse a missing device.
  Device::open({.device = options.session.device, .threads = 1});
  return format;
}

bool isCheckpoint(const std::filesystem::path &path) {
  return extensionOf(path) == ".safetensors" ||
         (fileInfo(path).value_or(FileInfo()).isFolder &&
          !foreign::isImportable(path) &&
          !foreign::isTensorFlowCheckpoint(path));
}

static void applyOptions(const keras::ModelFile &file,
                         const ModelOptions &options) {
  if (options.weights && isCheckpoint(*options.weights))
    checkpoint::loadWeights(file.model(), *options.weights);
  else if (options.weights)
    file.loadWeights(*options.weights);
  if (options.precision)
    file.model().setPrecision(*options.precision);
}

void applyOptions(const nn::Model &model, const ModelOptions &options) {
  applyOptions(keras::ModelFile(model, kNoCompileSettings), options);
}

/// What is of no other format is taken for Keras's, whatever its name says.
static std::string_view adviceOnKind(const std::filesystem::path &path) {
  std::string extension = extensionOf(path);
  if (extension == ".keras" || extension == ".h5" || extension == ".hdf5" ||
      extension == ".json")
    return "";
  if (extension == ".npz")
    return "give the model first, and arrays as --weights or --data";
  return "give a model from Keras, ONNX or TensorFlow, or a .weftmodel; "
         "PyTorch writes ONNX with torch.onnx.export";
}

keras::ModelFile loadKeras(const ModelOptions &options) {
  if (ModelFormat format = formatOf(options); format != ModelFormat::Keras)
    fail(ErrorCode::Unsupported,
         "{} is {}, and this needs layers; give the .keras, .h5 or model JSON",
         options.path.string(), nameOf(format));
  keras::ModelFile file = withAdvice(adviceOnKind(options.path), [&] {
    return keras::ModelFile::load(options.path);
  });
  applyOptions(file, options);
  return file;
}

std::vector<std::string>
restoreVariables(const std::vector<NamedVariable> &variables,
                 const ModelOptions &options) {
  const std::filesystem::path &path = options.weights.value();
  // Keras's own files say which weight is which by the order of the layers.
  if (extensionOf(path) == ".h5" || extensionOf(path) == ".keras")
    fail(ErrorCode::Unsupported,
         "{} is {}, whose --weights are an .npz or a checkpoint",
         options.path.string(), nameOf(formatOf(options)));
  checkpoint::Contents contents =
      isCheckpoint(path)
          ? checkpoint::read(path)
          : checkpoint::Contents{.path = path, .arrays = loadNpz(path)};
  checkpoint::State()
      .add("", variables)
      .restore(contents, checkpoint::State::Extras::Ignore);
  std::vector<std::string> names;
  for (const NamedArray &array : contents.arrays)
    names.push_back(array.name);
  return names;
}

SavedModel loadSaved(const ModelOptions &options) {
  SavedModel saved = SavedModel::load(options.path);
  if (options.weights)
    restoreVariables(saved.variables(), options);
  return saved;
}

std::optional<std::int64_t>
tokensOf(const std::vector<NamedVariable> &weights) {
  std::optional<std::int64_t> most;
  for (const auto &[name, variable] : weights)
    if (Shape shape = variable.type().shape;
        name.ends_with("/embeddings") && shape.size() == 2)
      most = std::max(most.value_or(0), shape.front());
  return most;
}

TrainedModel asTrained(const ImportPtr &import, const ModelOptions &options) {
  TrainedModel trained{
      {foreign::asImportedModel(import).model(), kNoCompileSettings},
      import->details};
  // They name the scores of the file's own output.
  if (!options.fetches.empty())
    trained.details.classes.clear();
  return trained;
}

TrainedModel loadTrained(const ModelOptions &options, const Paths &outputs) {
  if (formatOf(options) == ModelFormat::Imported)
    return asTrained(openImport(options, {}, outputs), options);
  if (formatOf(options) == ModelFormat::Saved) {
    SavedModel saved = loadSaved(options);
    const auto &notes = saved.details().notes;
    auto settings = notes.find(kCompileSettingsNote);
    return {{saved.model(options.signature.value_or("")),
             settings == notes.end() ? kNoCompileSettings : settings->second},
            saved.details(),
            tokensOf(saved.variables())};
  }
  keras::ModelFile file = loadKeras(options);
  if (!file.model().hasWeights())
    fail(ErrorCode::InvalidArgument,
         "{} has no weights; make them with `weft train --save-weights W.npz`, "
         "and pass --weights W.npz",
         options.path.string());
  return {.file = file, .tokens = tokensOf(file.model().variables())};
}

std::string chooseTarget(const ModelOptions &options,
                         const std::optional<std::string> &target) {
  const std::string &device = options.session.device;
  std::string own =
      device == "interpreter"
          ? "cpu"
          : Device::open({.device = device, .threads = 1})->target();
  // With no architecture, a GPU that is named gives its own.
  if (!target || (*target == "cuda" && own.starts_with("cuda")))
    return own;
  return *target;
}

CompileRequest loadGraph(const ModelOptions &options) {
  return {.graph = readFile(options.path),
          .sourceName = options.path.string(),
          .checkNumerics = options.session.checkNumerics,
          .allowWinograd = options.session.allowWinograd};
}

proto::Executable compileStateless(const CompileRequest &request) {
  proto::Executable executable = compile(request);
  if (std::vector<Port> variables = describe(executable).variables;
      !variables.empty())
    fail(ErrorCode::InvalidArgument,
         "{} has no weights for its variable \"{}\"; use the model that the "
         "graph came from",
         request.sourceName, variables.front().name);
  return executable;
}

} // namespace weft::cli
