#include "frontend/import/Weights.h"

#include "frontend/import/LayerCall.h"
#include "frontend/nn/Names.h"
#include "frontend/nn/layers/StandardLayer.h"
#include "frontend/tensorflow/KerasWeights.h"
#include "frontend/tensorflow/Read.h"
#include "runtime/Advice.h"
#include "runtime/Files.h"
#include "runtime/io/Zip.h"
#include "weft/Npy.h"
#include "weft/import/Keras.h"
#include "weft/nn/layers/Recurrent.h"

namespace weft::keras {

static std::string join(const std::string &group, const std::string &name) {
  return group.empty() ? name : group + '/' + name;
}

std::vector<std::string> numberedPaths(const Hdf5File &file,
                                       const std::string &group) {
  std::vector<std::string> paths;
  auto next = [&] { return fmt::format("{}/vars/{}", group, paths.size()); };
  while (file.contains(next()))
    paths.push_back(next());
  return paths;
}

/// A list that is too long for one attribute is cut into numbered ones.
static std::vector<std::string> listedUnder(const Hdf5File &file,
                                            const std::string &group,
                                            const std::string &attribute) {
  std::vector<std::string> paths;
  auto append = [&](const std::string &part) {
    std::vector<std::string> names = file.strings(group, part);
    for (const std::string &name : names)
      paths.push_back(join(group, name));
    return !names.empty();
  };
  if (!append(attribute))
    for (int part = 0; append(attribute + std::to_string(part));)
      ++part;
  return paths;
}

std::vector<Variable> legacyWeights(const OutlineEntry &entry) {
  auto [variables, others] = WeightLists({entry});
  variables.insert(variables.end(), others.begin(), others.end());
  return variables;
}

std::vector<std::string> listedPaths(const Hdf5File &file,
                                     const std::string &group) {
  return listedUnder(file, group, "weight_names");
}

namespace {

/// From the paths that `weightGroups` would give to those of a file.
using Paths = std::map<std::string, std::string>;

/// Gathers the values of a model's weights, before any is set.
class WeightReader {
public:
  explicit WeightReader(const Hdf5File &file) : file(file) {}

  void readLayers(const Outline &outline, const Paths &stored) {
    for (const auto &[layer, path, variables] : weightGroups(outline)) {
      std::vector<std::string> paths;
      auto next = [&] { return fmt::format("{}/vars/{}", path, paths.size()); };
      while (stored.contains(next()))
        paths.push_back(stored.at(next()));
      within(nn::describe(*layer), [&] { read(variables, paths, path); });
    }
    if (stored.size() != values.size())
      fail(ErrorCode::InvalidArgument,
           "the file has {} weights, and the model has {}", stored.size(),
           values.size());
  }

  /// The layers that have weights are matched in order, whatever their names.
  void readLegacyLayers(const Outline &outline, const std::string &root) {
    std::vector<std::string> groups = listedUnder(file, root, "layer_names");
    std::erase_if(groups, [&](const std::string &group) {
      return listedPaths(file, group).empty();
    });
    std::vector<std::pair<nn::LayerPtr, std::vector<Variable>>> owners;
    for (const OutlineEntry &entry : outline)
      if (std::vector<Variable> own = legacyWeights(entry); !own.empty())
        owners.emplace_back(entry.layer, own);
    if (groups.size() != owners.size())
      fail(ErrorCode::InvalidArgument,
           "the file has weights for {} layer(s), and the model has {} with "
           "weights",
           groups.size(), owners.size());
    for (std::size_t i = 0; i < groups.size(); ++i)
      within(nn::describe(*owners[i].first), [&] {
        read(owners[i].second, listedPaths(file, groups[i]), groups[i]);
      });
  }

  void assignTo(const nn::Model &model) const {
    for (const auto &[variable, value] : values)
      variable.setValue(value);
    model.markRestored();
  }

private:
  void read(const std::vector<Variable> &variables,
            const std::vector<std::string> &paths, const std::string &group) {
    if (paths.size() != variables.size())
      fail(ErrorCode::InvalidArgument,
           "it has {} weight(s), and the file has {} under {}",
           variables.size(), paths.size(), quote(group));
    for (std::size_t i = 0; i < paths.size(); ++i)
      values.emplace_back(variables[i],
                          file.read(paths[i], variables[i].type()));
  }

  const Hdf5File &file;
  std::vector<std::pair<Variable, Array>> values;
};

/// Other versions of Keras, and Keras 2 on Windows, spell some paths otherwise.
std::string canonical(std::string path) {
  constexpr std::string_view kOld = "_layer_checkpoint_dependencies";
  std::ranges::replace(path, '\\', '/');
  for (std::size_t at = 0; (at = path.find(kOld, at)) != std::string::npos;)
    path.replace(at, kOld.size(), "layers");
  if (std::size_t at = path.rfind("/_"); at != std::string::npos)
    path.erase(at + 1, 1);
  return path;
}

/// The state of a random stream is no weight, and Weft has its own.
Paths layerWeightsIn(const Hdf5File &file) {
  Paths stored;
  for (const std::string &real : file.paths())
    if (std::string path = canonical(real);
        path.starts_with("layers/") &&
        path.substr(0, path.rfind('/')).ends_with("/vars") &&
        path.find("seed_generator/") == std::string::npos)
      stored.emplace(path, real);
  return stored;
}

/// Theano flips a kernel. Keras undid that on loading until 2.3, and no longer
/// does, so such a file may have been meant either way.
void requireUnflipped(const Hdf5File &file, const std::string &root,
                      const nn::Model &model) {
  if (std::ranges::count(file.strings(root, "backend"), "theano") == 0)
    return;
  for (const nn::LayerPtr &layer : model.allLayers())
    if (layer->kind().find("Conv") != std::string::npos)
      fail(ErrorCode::Unsupported,
           "{}: its weights are Theano's, whose kernels some versions of Keras "
           "flip and others do not; save the model again with TensorFlow",
           nn::describe(*layer));
}

class GroupLister {
public:
  void addLayers(const Outline &outline, const std::string &parent) {
    nn::KindCounter counter;
    for (const OutlineEntry &entry : outline)
      addLayer(entry, join(parent, "layers/" + counter.next(entry.kind)));
  }

  std::vector<WeightGroup> groups;

private:
  void addLayer(const OutlineEntry &entry, const std::string &path) {
    const nn::Layer &layer = *entry.layer;
    // A layer that several models share is saved where it first comes.
    if (!seen.insert(&layer).second)
      return;
    if (isModelClass(layer.kind()))
      return addLayers(entry.inner, path);
    if (layer.kind() == "TimeDistributed")
      return addLayer(entry.inner.at(0), path + "/layer");
    if (layer.kind() == "Bidirectional") {
      addLayer(entry.inner.at(0), path + "/forward_layer");
      return addLayer(entry.inner.at(1), path + "/backward_layer");
    }
    for (const nn::Weight &weight : layer.weights()) {
      if (nn::isCarriedState(weight))
        continue;
      std::string owner = path + partOf(layer, weight.name);
      if (groups.empty() || groups.back().path != owner)
        groups.push_back({&layer, owner, {}});
      groups.back().variables.push_back(weight.variable);
    }
  }

  /// Keras builds recurrent layers and attention from smaller layers.
  static std::string partOf(const nn::Layer &layer, const std::string &weight) {
    std::size_t slash = weight.find('/');
    if (slash == std::string::npos)
      return isRecurrent(layer.kind()) ? "/cell" : "";
    std::string part = weight.substr(0, slash);
    return fmt::format("/{}_dense",
                       part == "attention_output" ? "output" : part);
  }

  std::set<const nn::Layer *> seen;
};

} // namespace

std::vector<WeightGroup> weightGroups(const Outline &outline) {
  GroupLister lister;
  lister.addLayers(outline, "");
  return lister.groups;
}

void restoreWeights(const Hdf5File &file, const nn::Model &model,
                    const Outline &outline) {
  WeightReader reader(file);
  std::string root = file.contains("model_weights") ? "model_weights" : "";
  if (!listedUnder(file, root, "layer_names").empty() ||
      (!root.empty() && outline.empty())) {
    requireUnflipped(file, root, model);
    reader.readLegacyLayers(outline, root);
  } else if (Paths stored = layerWeightsIn(file);
             !stored.empty() || file.contains("layers")) {
    reader.readLayers(outline, stored);
  } else {
    fail(ErrorCode::Unsupported,
         "it is HDF5, but has no group \"layers\" as Keras 3's weights do, and "
         "no \"layer_names\" as Keras 2's do");
  }
  reader.assignTo(model);
  nn::resetStates(model);
}

void restoreWeights(const std::filesystem::path &path, const nn::Model &model,
                    const Outline &outline) {
  if (tensorflow::isCheckpoint(path))
    return tensorflow::restoreWeights(path, model, outline);
  InputFile file(path);
  if (!file.size())
    fail(ErrorCode::Unsupported, "{}: weights must come from a regular file",
         path.string());
  auto restore = [&](const std::string &bytes) {
    within(path.string(),
           [&] { restoreWeights(Hdf5File(bytes), model, outline); });
  };

  std::string start = file.readUpTo(8);
  if (looksLikeHdf5(start))
    return restore(start + file.readRest());
  if (!looksLikeZip(start))
    fail(ErrorCode::InvalidArgument,
         "{}: it is {}not an .npz, an .h5 or a .keras file", path.string(),
         start.empty() ? "empty, " : "");
  if (ZipReader archive(path); archive.contains(kWeightsEntry))
    return restore(archive.read(kWeightsEntry));
  std::vector<NamedArray> arrays = loadNpz(path);
  within(path.string(), [&] { model.setWeights(arrays); });
}

void loadWeights(const nn::Model &model, const std::filesystem::path &path) {
  restoreWeights(path, model, outlineOf(model));
}

} // namespace weft::keras
