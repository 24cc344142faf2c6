// Opens the models that need the compiler, for the C API.
#include "frontend/capi/SessionModel.h"
#include "frontend/foreign/Formats.h"
#include "frontend/import/Json.h"
#include "runtime/Fail.h"
#include "runtime/io/FileSystem.h"
#include "weft/checkpoint/Checkpoint.h"

namespace fs = std::filesystem;

namespace weft::capi {
namespace {

using ModelPtr = std::unique_ptr<SessionModel>;

keras::ModelFile withoutSettings(const nn::Model &model) {
  return {model, "null"};
}

/// The loss goes into the settings, since what a metric such as "accuracy"
/// means depends on it.
keras::ModelFile withLoss(const keras::ModelFile &file,
                          const std::string &loss) {
  keras::Json settings = keras::parseJson(file.compileSettings());
  if (!settings.is_object())
    settings = keras::Json::object();
  settings["loss"] = keras::Json::object();
  for (const Port &output : file.model().outputs())
    settings["loss"][output.name] = keras::parseCall(loss);
  return {file.model(), settings.dump()};
}

ModelPtr forLayers(const Session &session, const keras::ModelFile &file,
                   const ModelDetails &details) {
  const nn::Model &model = file.model();
  return std::make_unique<SessionModel>(SessionModel::Parts{
      nn::forwardStep(session, model, /*scaling=*/{}, SourceLocation()),
      asOpen(model.inputs()), asOpen(model.outputs()), model.variables(),
      [file] { return file; }, details});
}

ModelPtr forTraining(const Session &session, const fs::path &path,
                     const keras::ModelFile &file, const Options &options,
                     const ModelDetails &details = {}) {
  std::optional<std::string> loss = options.text("loss");
  keras::ModelFile scored = loss ? withLoss(file, *loss) : file;
  std::vector<nn::Objective> objectives = scored.objectives();
  if (std::ranges::none_of(objectives, [](const nn::Objective &objective) {
        return objective.loss.has_value();
      }))
    fail(ErrorCode::InvalidArgument,
         "'{}' names no loss; give one, as in the option loss=mse",
         path.string());

  std::optional<std::string> chosen = options.text("optimizer");
  std::optional<nn::Optimizer> optimizer =
      chosen ? keras::parseOptimizer(*chosen) : file.optimizer();
  if (!optimizer)
    fail(ErrorCode::InvalidArgument,
         "'{}' names no optimizer; give one, as in the option optimizer=adam",
         path.string());

  // As `fit` starts.
  std::uint64_t seed = options.seed();
  if (!file.model().hasWeights())
    file.model().initialize(session, seed);
  else if (optimizer->iterations().value().item<std::int64_t>() == 0)
    file.model().reseed(seed);

  ModelPtr model = forLayers(session, scored, details);
  model->enableTraining(session, file.model(),
                        {.optimizer = *optimizer, .objectives = objectives});
  return model;
}

ModelPtr openKeras(const Session &session, const fs::path &path,
                   const Options &options) {
  options.refuse({"signature"}, "a Keras model");
  keras::ModelFile file = keras::ModelFile::load(path);
  if (std::optional<std::string> weights = options.text("weights")) {
    if (fileName(*weights).ends_with(".safetensors") ||
        fileInfo(*weights).value_or(FileInfo()).isFolder)
      checkpoint::loadWeights(file.model(), *weights);
    else
      file.loadWeights(*weights);
  }
  if (options.train())
    return forTraining(session, path, file, options);
  if (!file.model().hasWeights())
    fail(ErrorCode::InvalidArgument,
         "'{}' has no weights; give the option weights=FILE, or train=true",
         path.string());
  return forLayers(session, file, {});
}

ModelPtr openSaved(const Session &session, const fs::path &path,
                   const Options &options) {
  options.refuse({"weights"}, "a saved model, which has its own");
  if (options.train())
    fail(ErrorCode::Unsupported,
         "'{}' is a saved graph, which cannot be trained; load the model that "
         "it came from",
         path.string());
  SavedModel saved = SavedModel::load(path);
  const Signature &signature =
      saved.signature(options.text("signature").value_or(""));
  return std::make_unique<SessionModel>(SessionModel::Parts{
      saved.function(session, signature.name), asOpen(signature.inputs),
      asOpen(signature.outputs), saved.variables(),
      [saved, name = signature.name] {
        return withoutSettings(saved.model(name));
      },
      saved.details()});
}

std::vector<OpenPort> portsOf(const std::vector<foreign::Terminal> &terminals) {
  std::vector<OpenPort> ports;
  for (const foreign::Terminal &terminal : terminals) {
    const auto *dtype = std::get_if<DType>(&terminal.element);
    ports.push_back({terminal.name,
                     dtype ? std::optional(*dtype) : std::nullopt,
                     terminal.shape});
  }
  return ports;
}

ModelPtr openImported(const Session &session, const fs::path &path,
                      const Options &options) {
  std::shared_ptr<const foreign::Import> import =
      foreign::open(path, {.signature = options.text("signature").value_or(""),
                           .trainable = options.train(),
                           .weights = options.text("weights").value_or("")});
  ImportedModel imported = foreign::asImportedModel(import);
  auto asFile = [imported] { return withoutSettings(imported.model()); };
  if (options.train())
    return forTraining(session, path, asFile(), options, import->details);
  return std::make_unique<SessionModel>(
      SessionModel::Parts{imported.function(session), portsOf(import->inputs()),
                          portsOf(import->outputs()), imported.variables(),
                          asFile, import->details});
}

} // namespace

void weftOpenModel(const fs::path &path, const Options &options,
                   std::unique_ptr<Model> &model) {
  Session session({.device = options.text("device").value_or("cpu"),
                   .threads = options.threads()});
  if (fileName(path.native()).ends_with(".weftmodel"))
    model = openSaved(session, path, options);
  else if (foreign::isImportable(path))
    model = openImported(session, path, options);
  else
    model = openKeras(session, path, options);
}

} // namespace weft::capi
