#include "frontend/ByteOrderMarks.h"
#include "frontend/import/CompileSettings.h"
#include "frontend/import/Weights.h"
#include "runtime/Advice.h"
#include "runtime/Files.h"
#include "runtime/io/Zip.h"
#include "weft/import/Keras.h"

namespace weft::keras {

struct ModelFile::Contents {
  std::string path;
  Architecture architecture;
  CompileSettings compiled;
  /// Kept for the optimizer's state. Null for a model that is only JSON.
  std::unique_ptr<Hdf5File> variables;
};

namespace {
/// What a file holds, before any of it is understood.
struct Parts {
  Json config;
  /// The release of Keras that wrote it, if it says so outside the config.
  std::string version = {};
  /// Where a legacy file keeps what others have in the config.
  Json compileConfig = {};
  std::unique_ptr<Hdf5File> variables = nullptr;
};
} // namespace

static std::string versionIn(const Json &object) {
  return Settings(object).get<std::string>("keras_version", "");
}

static Parts readArchive(const std::filesystem::path &path) {
  ZipReader archive(path);
  if (!archive.contains(kConfigEntry))
    fail(ErrorCode::InvalidArgument,
         "{}: it is a zip archive, but not a Keras model: it holds no {}",
         path.string(), kConfigEntry);
  std::string config = archive.read(kConfigEntry, kMaxJsonBytes);
  std::string metadata = archive.contains(kMetadataEntry)
                             ? archive.read(kMetadataEntry, kMaxJsonBytes)
                             : "{}";
  std::string weights = archive.read(kWeightsEntry);
  return within(path.string(), [&] {
    return Parts{.config = parseJson(config),
                 .version =
                     within(kMetadataEntry,
                            [&] { return versionIn(parseJson(metadata)); }),
                 .variables = within(kWeightsEntry, [&] {
                   return std::make_unique<Hdf5File>(weights);
                 })};
  });
}

static Parts readLegacy(const std::string &bytes) {
  auto file = std::make_unique<Hdf5File>(bytes);
  auto attribute = [&](const std::string &name, const std::string &fallback) {
    std::vector<std::string> texts = file->strings("", name);
    return texts.empty() ? fallback : texts.front();
  };
  std::string config = attribute("model_config", "");
  if (config.empty())
    fail(ErrorCode::InvalidArgument,
         "it is HDF5, but describes no model; if it holds weights, load them "
         "into the model that they came from");
  return {parseJson(config), attribute("keras_version", ""),
          parseJson(attribute("training_config", "null")), std::move(file)};
}

/// Why a file that starts with these bytes cannot be a model's JSON.
static std::optional<std::string_view> whyNotJson(std::string_view start) {
  if (looksLikeZip(start))
    return "a .keras archive must be a regular file";
  if (hasUtf16Mark(start))
    return "it is UTF-16 text; save it as UTF-8";
  if (start.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; fetch the model with `git lfs pull`";
  start = withoutUtf8Mark(start);
  std::size_t first = start.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos)
    return "it is empty";
  if (start[first] != '{')
    return "it is neither a .keras archive nor an .h5 file nor a model's JSON, "
           "which starts with {";
  return std::nullopt;
}

static Parts readParts(const std::filesystem::path &path) {
  InputFile file(path);
  std::string text = file.readUpTo(4096);
  if (looksLikeZip(text) && file.size())
    return readArchive(path);
  if (looksLikeHdf5(text)) {
    text += file.readRest();
    return within(path.string(), [&] { return readLegacy(text); });
  }
  if (std::optional<std::string_view> reason = whyNotJson(text))
    fail(ErrorCode::InvalidArgument, "{}: {}", path.string(), *reason);
  text += file.readUpTo(kMaxJsonBytes);
  return within(path.string(), [&] { return Parts{parseJson(text)}; });
}

ModelFile::ModelFile(std::shared_ptr<const Contents> contents)
    : contents(std::move(contents)) {}

ModelFile::ModelFile(const nn::Model &model,
                     const std::string &compileSettings) {
  Architecture architecture{model, outlineOf(model)};
  contents = std::make_shared<Contents>(
      "the compile settings", architecture,
      CompileSettings(parseJson(compileSettings), architecture,
                      Dialect::Unstated));
}

ModelFile ModelFile::load(const std::filesystem::path &path) {
  Parts parts = readParts(path);
  return within(path.string(), [&] {
    Dialect dialect = dialectOf(parts.version.empty() ? versionIn(parts.config)
                                                      : parts.version);
    Settings top(parts.config);
    Architecture architecture = readArchitecture(top, dialect);
    if (const Json &own = top.take("compile_config"); !own.is_null())
      parts.compileConfig = own;
    top.ignore({"module", "registered_name", "shared_object_id",
                "keras_version", "backend"});
    top.finish();
    if (parts.variables)
      restoreWeights(*parts.variables, architecture.model,
                     architecture.outline);
    return ModelFile(std::make_shared<Contents>(
        path.string(), architecture,
        CompileSettings(std::move(parts.compileConfig), architecture, dialect),
        std::move(parts.variables)));
  });
}

const nn::Model &ModelFile::model() const {
  return contents->architecture.model;
}

void ModelFile::loadWeights(const std::filesystem::path &path) const {
  restoreWeights(path, model(), contents->architecture.outline);
}

std::optional<nn::Optimizer> ModelFile::optimizer() const {
  return within(contents->path, [&]() -> std::optional<nn::Optimizer> {
    std::optional<SavedOptimizer> saved = contents->compiled.optimizer();
    if (!saved)
      return std::nullopt;
    if (contents->variables)
      saved->restore(*contents->variables,
                     WeightLists(contents->architecture.outline).trainable);
    return saved->optimizer;
  });
}

std::optional<nn::Loss> ModelFile::loss(std::size_t output) const {
  return within(contents->path,
                [&] { return contents->compiled.loss(output); });
}

std::vector<nn::Metric> ModelFile::metrics(std::size_t output) const {
  return within(contents->path,
                [&] { return contents->compiled.metrics(output); });
}

std::vector<nn::Objective> ModelFile::objectives() const {
  const CompileSettings &compiled = contents->compiled;
  std::vector<nn::Objective> objectives;
  for (std::size_t i = 0; i < model().outputs().size(); ++i)
    within(contents->path, [&] {
      nn::Objective objective{model().outputs()[i].name, compiled.loss(i),
                              compiled.lossWeight(i), compiled.metrics(i)};
      if (objective.loss || !objective.metrics.empty())
        objectives.push_back(objective);
    });
  return objectives;
}

std::optional<nn::Training> ModelFile::training() const {
  std::vector<nn::Objective> all = objectives();
  std::optional<nn::Optimizer> made = optimizer();
  if (!made || std::ranges::none_of(all, [](const nn::Objective &objective) {
        return objective.loss.has_value();
      }))
    return std::nullopt;
  return nn::Training{.optimizer = *made, .objectives = all};
}

std::string ModelFile::compileSettings() const {
  return contents->compiled.json().dump();
}

} // namespace weft::keras
