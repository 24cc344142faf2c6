#include "frontend/tensorflow/KerasWeights.h"

#include "frontend/nn/layers/StandardLayer.h"
#include "frontend/tensorflow/Bundle.h"
#include "runtime/Advice.h"

namespace weft::tensorflow {
namespace {
using keras::Outline;
using keras::OutlineEntry;
using Object = messages::TrackableObjectGraph::Object;
using Objects = std::vector<const Object *>;

bool hasWeights(const OutlineEntry &entry) {
  return !entry.layer->weights().empty() ||
         std::ranges::any_of(entry.inner, hasWeights);
}

/// Gathers the values of a model's weights, before any is set.
class Matcher {
public:
  explicit Matcher(Bundle &bundle) : bundle(bundle) {}

  void matchNames(const nn::Model &model) {
    for (const auto &[name, variable] : model.variables()) {
      if (!bundle.contains(name))
        fail(ErrorCode::NotFound, "it has no {:?}, but holds: {:.300}", name,
             fmt::to_string(
                 fmt::join(bundle.keys() | std::views::take(8), ", ")));
      take(variable, name);
    }
  }

  /// The model is the root, or as in `tf.train.Checkpoint(model=model)`.
  void matchObjects(const Outline &outline) {
    const Object &root = object(0);
    if (isModel(root))
      return matchLayers(outline, root);
    Objects models;
    for (const auto &child : root.children())
      if (isModel(object(child.node_id())))
        models.push_back(&object(child.node_id()));
    if (models.size() != 1)
      fail(ErrorCode::InvalidArgument,
           "it holds {} Sequential or functional models, and Weft needs one",
           models.size());
    matchLayers(outline, *models.front());
  }

  void assignTo(const nn::Model &model) const {
    for (const auto &[variable, value] : values)
      variable.setValue(value);
    model.markRestored();
  }

private:
  const Object &object(int id) const {
    if (id < 0 || id >= bundle.objects().nodes_size())
      fail(ErrorCode::InvalidArgument, "its graph of objects is damaged");
    return bundle.objects().nodes(id);
  }

  /// Keras 3 has made many of Keras 2's attributes private.
  const Object *child(const Object &parent, std::string_view name) const {
    for (const auto &child : parent.children())
      if (std::string_view own = child.local_name();
          own == name || (own.starts_with('_') && own.substr(1) == name))
        return &object(child.node_id());
    return nullptr;
  }

  bool isModel(const Object &candidate) const {
    return child(candidate, "layer_with_weights-0") ||
           child(candidate, "operations") || child(candidate, "functional");
  }

  /// Whether it has a variable, at any depth, besides a random stream's.
  bool holdsWeights(const Object &root) {
    std::set<const Object *> seen = {&root};
    for (Objects pending = {&root}; !pending.empty();) {
      const Object &next = *pending.back();
      pending.pop_back();
      if (variableOf(next))
        return true;
      for (const auto &child : next.children()) {
        if (++searched > kMaxSearch)
          fail(ErrorCode::ResourceExhausted, "its graph of objects is absurd");
        if (child.local_name().find("seed_generator") == std::string::npos &&
            seen.insert(&object(child.node_id())).second)
          pending.push_back(&object(child.node_id()));
      }
    }
    return false;
  }

  /// Those with weights, in Keras's order.
  Objects layersOf(const Object &model) {
    const Object *functional = child(model, "functional");
    const Object *list = child(functional ? *functional : model, "operations");
    Objects layers;
    for (const auto &entry : (list ? *list : model).children())
      if (list ? holdsWeights(object(entry.node_id()))
               : entry.local_name() ==
                     fmt::format("layer_with_weights-{}", layers.size()))
        layers.push_back(&object(entry.node_id()));
    return layers;
  }

  void matchLayers(const Outline &outline, const Object &model) {
    Objects layers = layersOf(model);
    if (auto count = std::ranges::count_if(outline, hasWeights);
        count != std::ssize(layers))
      fail(ErrorCode::InvalidArgument,
           "it has weights for {} layer(s), and the model has {} with weights",
           layers.size(), count);
    auto next = layers.begin();
    for (const OutlineEntry &entry : outline)
      if (hasWeights(entry))
        within(fmt::format("the layer {:?}", entry.layer->name),
               [&] { matchLayer(entry, **next++); });
  }

  const Object &part(const Object &owner, const std::string &name) const {
    const Object *found = child(owner, name);
    if (!found)
      fail(ErrorCode::NotFound, "the checkpoint's layer has no {:?}", name);
    return *found;
  }

  void matchLayer(const OutlineEntry &entry, const Object &layer) {
    const std::string &kind = entry.layer->kind();
    if (kind == "Bidirectional") {
      matchLayer(entry.inner.at(0), part(layer, "forward_layer"));
      return matchLayer(entry.inner.at(1), part(layer, "backward_layer"));
    }
    if (kind == "TimeDistributed" && entry.inner.size() == 1)
      return matchLayer(entry.inner.front(), part(layer, "layer"));
    if (!entry.inner.empty())
      return matchLayers(entry.inner, layer);

    std::map<const Object *, Objects> taken;
    for (const nn::Weight &weight : entry.layer->weights()) {
      if (nn::isCarriedState(weight))
        continue;
      std::string name = weight.name;
      const Object &owner = ownerOf(name, layer);
      if (name == "kernel" && child(owner, "depthwise_kernel"))
        name = "depthwise_kernel";
      const auto *value =
          variableOf(*taken[&owner].emplace_back(&part(owner, name)));
      if (!value)
        fail(ErrorCode::InvalidArgument, "its {:?} is no variable", name);
      take(weight.variable, value->checkpoint_key());
    }
    for (const auto &[owner, variables] : taken)
      for (const auto &other : owner->children())
        if (variableOf(object(other.node_id())) &&
            std::ranges::count(variables, &object(other.node_id())) == 0)
          fail(ErrorCode::InvalidArgument,
               "it lacks the checkpoint's weight {:.100?}", other.local_name());
  }

  /// Keras builds recurrent layers and attention from smaller layers. This
  /// leaves the weight's name within that one.
  const Object &ownerOf(std::string &name, const Object &layer) const {
    std::size_t slash = name.find('/');
    if (slash == std::string::npos)
      return child(layer, "cell") ? *child(layer, "cell") : layer;
    std::string inner = name.substr(0, slash);
    name.erase(0, slash + 1);
    return part(layer,
                (inner == "attention_output" ? "output" : inner) + "_dense");
  }

  void take(const Variable &variable, const std::string &key) {
    const Stored &stored = bundle.read(key);
    if (const auto *other = std::get_if<foreign::Unsupported>(&stored))
      fail(ErrorCode::Unsupported, "{:.200?} has {}", key, other->what);
    const auto &array = std::get<Array>(stored);
    if (array.shape() != variable.shape())
      fail(ErrorCode::InvalidArgument, "{:?} is {}, but {:.200?} is {}",
           variable.name(), variable.type().str(), key, array.type().str());
    values.emplace_back(variable, array.astype(variable.dtype()));
  }

  static constexpr std::size_t kMaxSearch = 4'000'000;

  Bundle &bundle;
  std::vector<std::pair<Variable, Array>> values;
  std::size_t searched = 0;
};

} // namespace

void restoreWeights(const std::filesystem::path &path, const nn::Model &model,
                    const Outline &outline) {
  Bundle bundle(path);
  Matcher matcher(bundle);
  within(bundle.prefix().string(), [&] {
    if (bundle.objects().nodes().empty())
      matcher.matchNames(model);
    else
      matcher.matchObjects(outline);
  });
  matcher.assignTo(model);
}

} // namespace weft::tensorflow
