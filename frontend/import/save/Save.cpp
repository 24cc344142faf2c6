#include "frontend/import/Weights.h"
#include "frontend/import/save/ModelJson.h"
#include "frontend/import/save/TrainingJson.h"
#include "runtime/Advice.h"
#include "runtime/Files.h"
#include "runtime/io/Zip.h"
#include "weft/import/Keras.h"

#include <set>

namespace weft::keras {

using MaybeTraining = std::optional<nn::Training>;

/// The first release in which the words of a file mean all that they do here.
constexpr const char *kVersion = "3.16.0";

static std::string textOf(const Json &json) {
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace);
}

/// The count of a Normalization is the only weight that Keras has as an
/// integer.
static Array valueOf(const Variable &variable) {
  return variable.name().ends_with("/count")
             ? variable.value().astype(DType::I64)
             : variable.value();
}

static void addNumbered(Hdf5Writer &file, const std::string &group,
                        const std::vector<Variable> &variables) {
  for (std::size_t i = 0; i < variables.size(); ++i)
    file.addArray(fmt::format("{}/vars/{}", group, i), valueOf(variables[i]));
}

static void addOptimizer(Hdf5Writer &file, const nn::Optimizer &optimizer,
                         const Outline &outline) {
  OptimizerState state(optimizer, WeightLists(outline).trainable);
  addNumbered(file, "optimizer", state.all);
  addNumbered(file, "optimizer/inner_optimizer", state.inner);
}

static void saveArchive(const std::filesystem::path &path,
                        const nn::Model &model, const MaybeTraining &training) {
  ModelJson described = describeModel(model, Form::Archive);
  Hdf5Writer file;
  file.addGroup("layers");
  for (const WeightGroup &group : weightGroups(described.outline))
    addNumbered(file, group.path, group.variables);
  if (training) {
    described.json["compile_config"] = describeTraining(model, *training);
    addOptimizer(file, training->optimizer, described.outline);
  }
  std::string metadata = textOf({{"keras_version", kVersion}}),
              config = textOf(described.json), weights = file.bytes();
  writeZip(path, std::vector<ZipMember>{{kMetadataEntry, {metadata}},
                                        {kConfigEntry, {config}},
                                        {kWeightsEntry, {weights}}});
}

/// A list that is too long for one attribute is cut into numbered ones.
static void addList(Hdf5Writer &file, const std::string &group,
                    const std::string &attribute,
                    std::span<const std::string> names) {
  constexpr std::size_t kMost = 2000;
  if (names.size() <= kMost)
    return file.addTexts(group, attribute, names);
  for (std::size_t at = 0; at < names.size(); at += kMost)
    file.addTexts(group, attribute + std::to_string(at / kMost),
                  names.subspan(at, std::min(kMost, names.size() - at)));
}

/// Keras goes by the order of the arrays, so their names are only for people.
static void addListed(Hdf5Writer &file, const std::string &group,
                      const std::vector<Variable> &variables) {
  file.addGroup(group);
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Variable &variable : variables) {
    std::string name = variable.name();
    name.erase(0, name.find_first_not_of("./"));
    name += fmt::format(":{}", taken.insert(name).second ? 0 : names.size());
    file.addArray(group + '/' + names.emplace_back(name), valueOf(variable));
  }
  addList(file, group, "weight_names", names);
}

static void addLegacyWeights(Hdf5Writer &file, const ModelJson &described) {
  file.addGroup("model_weights");
  for (const char *group : {"", "model_weights"}) {
    file.addText(group, "keras_version", kVersion);
    file.addText(group, "backend", "tensorflow");
  }
  addList(file, "model_weights", "layer_names", described.layerNames);
  for (std::size_t i = 0; i < described.outline.size(); ++i)
    addListed(file, "model_weights/" + described.layerNames[i],
              legacyWeights(described.outline[i]));
}

static void saveLegacy(const std::filesystem::path &path,
                       const nn::Model &model, const MaybeTraining &training) {
  ModelJson described = describeModel(model, Form::Legacy);
  // Keras 2 would misread these, or loop for ever. It refuses the other form.
  std::string text = textOf(described.json);
  if (text.find("__keras_tensor__") != std::string::npos ||
      text.find("\"hard_sigmoid\"") != std::string::npos)
    described = describeModel(model, Form::Archive);
  Hdf5Writer file;
  described.json.erase("module");
  // From this file, Keras 3 builds a Sequential only if a layer has no module.
  if (described.json["class_name"] == "Sequential")
    described.json["config"]["layers"][0].erase("module");
  file.addText("", "model_config", textOf(described.json));
  addLegacyWeights(file, described);
  if (training) {
    Json compiled = describeTraining(model, *training);
    compiled["optimizer_config"] = compiled["optimizer"];
    compiled.erase("optimizer");
    file.addText("", "training_config", textOf(compiled));
    // Keras 3 cannot train a model whose file has "optimizer_weights", so the
    // state goes where only Weft looks.
    addOptimizer(file, training->optimizer, described.outline);
  }
  writeFile(path, file.bytes());
}

void checkSavable(const nn::Model &model, const MaybeTraining &training) {
  within("the model cannot be saved for Keras", [&] {
    describeModel(model, Form::Archive);
    if (training)
      describeTraining(model, *training);
  });
}

void save(const std::filesystem::path &path, const nn::Model &model,
          const MaybeTraining &training) {
  bool isLegacy = path.extension() == ".h5" || path.extension() == ".hdf5";
  if (!isLegacy && path.extension() != ".keras")
    fail(ErrorCode::InvalidArgument,
         "{}: Keras loads a model from a .keras, an .h5 or an .hdf5 file",
         path.string());
  checkSavable(model, training);
  model.requireWeights();
  (isLegacy ? saveLegacy : saveArchive)(path, model, training);
}

} // namespace weft::keras
