#include "frontend/import/save/ModelJson.h"

#include "frontend/import/Keras2Merge.h"
#include "frontend/import/LayerCall.h"
#include "frontend/import/OpNodes.h"
#include "frontend/import/Types.h"
#include "frontend/import/save/LayerJson.h"
#include "frontend/import/save/LayerOrder.h"
#include "frontend/import/save/MaskOrigins.h"
#include "frontend/nn/HoldsModel.h"
#include "frontend/nn/Names.h"

namespace weft::keras {
namespace {

using nn::Symbol, nn::Wiring;

constexpr std::array kMaskRoles{"query_mask", "value_mask", "key_mask"};

/// What a layer takes from those around it.
struct Scope {
  Form form;
  DType dtype;
  /// That of the inputs, which only stateful layers fix.
  std::int64_t batch;
  /// Every layer of the file so far.
  std::set<const nn::Layer *> *written;
  bool trainable = true;
  /// Whether masks come from outside the model, so that its symbols lack them.
  bool hasOuterMasks = false;
};

struct Written {
  Json json;
  OutlineEntry entry;
};

ModelJson writeModel(const nn::LayerPtr &asLayer, const std::string &name,
                     const Scope &scope);

Json shapeJson(Shape shape, std::int64_t batch) {
  shape.front() = batch;
  Json sizes = Json::array();
  for (std::int64_t size : shape)
    sizes.push_back(size == kUnknown ? Json() : Json(size));
  return sizes;
}

std::string policyName(DType dtype) {
  return (info(dtype).bytes == 2 ? "mixed_" : "") + nameOf(dtype);
}

/// Keras 3 keeps slashes for paths.
std::string withoutSlashes(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name;
}

Written writeLayer(const nn::LayerPtr &layer, const std::string &name,
                   Scope scope) {
  // Keras numbers a layer's calls across models as it loads them, and within
  // each as it saves them.
  if (!scope.written->insert(layer.get()).second)
    fail(ErrorCode::Unsupported, "several of the nested models use it, and "
                                 "Keras would not wire it back as it is");
  scope.dtype = layer->precision.value_or(scope.dtype);
  scope.trainable &= layer->trainable;
  if (isModelClass(layer->kind())) {
    ModelJson nested = writeModel(layer, name, scope);
    return {nested.json, {layer, nested.outline}};
  }

  Json config = ownSettings(*layer);
  config.update({{"name", name}, {"dtype", policyName(scope.dtype)}});
  // These take no such key.
  if (!scope.trainable && !layer->kind().starts_with("SpatialDropout"))
    config["trainable"] = false;
  if (scope.form == Form::Legacy && layer->kind() == "LeakyReLU") {
    config["alpha"] = config["negative_slope"];
    config.erase("negative_slope");
  }
  OutlineEntry entry{layer};
  for (const nn::LayerPtr &sublayer : layer->sublayers()) {
    Written inner = within(nn::describe(*sublayer), [&] {
      return writeLayer(sublayer, withoutSlashes(sublayer->name), scope);
    });
    config[entry.inner.empty() ? "layer" : "backward_layer"] = inner.json;
    entry.inner.push_back(inner.entry);
  }
  return {objectJson("keras.layers", layer->kind(), config), entry};
}

bool takesMask(const std::string &kind) {
  return takesStates(kind) || isModelClass(kind) ||
         kind.ends_with("Attention") || kind == "BatchNormalization" ||
         kind == "GlobalAveragePooling1D" || kind == "Softmax" ||
         kind == "TimeDistributed";
}

bool isMerge(const std::string &kind) {
  constexpr std::array kKinds{"Add",     "Average", "Concatenate",
                              "Maximum", "Minimum", "Multiply"};
  return std::ranges::count(kKinds, kind) > 0;
}

/// Keras 2's form of a node, if Keras 3 reads that the same.
std::optional<Json> legacyNode(const Json &node) {
  const Json &args = node["args"], &keywords = node["kwargs"];
  if (args.size() != 1 || (args[0].is_array() && args[0].size() == 1) ||
      std::any_of(keywords.begin(), keywords.end(),
                  std::mem_fn(&Json::is_structured)))
    return std::nullopt;
  Json items = Json::array();
  for (const Json &tensor : args[0].is_array() ? args[0] : args) {
    items.push_back(tensor["config"]["keras_history"]);
    items.back().push_back(keywords);
  }
  return items;
}

/// Writes the layers of one model, and their calls.
class GraphWriter {
public:
  GraphWriter(const nn::Model &model, const Scope &scope)
      : model(model), scope(scope) {
    for (std::size_t i = 0; i < model.inputs().size(); ++i)
      addInput(model.inputSymbols()[i], model.inputs()[i]);
    for (const nn::UsePtr &use :
         nn::usesBetween(model.inputSymbols(), model.outputSymbols()))
      within(nn::describe(*use->layer), [&] { addUse(*use); });
  }

  /// For a Sequential model: whether Keras would take it as one.
  bool isChain() const {
    return tensors.size() == entries.size() &&
           std::ranges::all_of(layers, [&](const auto &layer) {
             return callSettings(*layer.second.layer).empty() &&
                    layer.second.kind != "MultiHeadAttention" &&
                    !isMerge(layer.second.kind);
           });
  }

  ModelJson asSequential() const {
    ModelJson result{{{"layers", entries}}};
    for (std::size_t i = 0; i < entries.size(); ++i) {
      result.json["layers"][i].erase("name");
      result.json["layers"][i].erase("inbound_nodes");
      list(i, result);
    }
    return result;
  }

  ModelJson asFunctional() const {
    Json inputs = historiesOf(model.inputSymbols()),
         outputs = historiesOf(model.outputSymbols());
    ModelJson result;
    for (std::size_t i : layerOrder(entries, outputs)) {
      result.json["layers"].push_back(entries[i]);
      list(i, result);
    }
    // Here alone, Keras 3 counts the call that defined a nested model.
    for (Json &output : outputs)
      if (nestedGraphs.contains(output[0].get<std::string>()))
        output[1] = output[1].get<std::size_t>() + 1;
    result.json["input_layers"] = endsJson(inputs);
    result.json["output_layers"] = endsJson(outputs);
    return result;
  }

private:
  /// Keras 3 would take a list of one for the structure of the model's data.
  static Json endsJson(const Json &ends) {
    return ends.size() == 1 ? ends[0] : ends;
  }

  void list(std::size_t position, ModelJson &result) const {
    if (auto layer = layers.find(position); layer != layers.end()) {
      result.outline.push_back(layer->second);
      result.layerNames.push_back(entries[position]["name"]);
    }
  }

  std::string freeName(const std::string &wanted) {
    return nn::firstFreeName(
        withoutSlashes(wanted),
        [&](const std::string &name) { return taken.insert(name).second; });
  }

  std::size_t addEntry(Json entry) {
    entry["name"] = entry["config"]["name"];
    entry["inbound_nodes"] = Json::array();
    entries.push_back(std::move(entry));
    return entries.size() - 1;
  }

  /// An output of the entry's latest call.
  Json tensorJson(std::size_t position, std::size_t output,
                  const ArrayType &type) const {
    const Json &entry = entries[position];
    std::size_t call =
        std::max<std::size_t>(entry["inbound_nodes"].size(), 1) - 1;
    return {{"class_name", "__keras_tensor__"},
            {"config",
             {{"shape", shapeJson(type.shape, scope.batch)},
              {"dtype", nameOf(type.dtype)},
              {"keras_history", {entry["name"], call, output}}}}};
  }

  const Json &tensorOf(const Symbol &symbol) const {
    return tensors.at(Wiring::useOf(symbol).get()).at(Wiring::outputOf(symbol));
  }

  Json tensorsOf(std::span<const Symbol> symbols) const {
    Json list = Json::array();
    for (const Symbol &symbol : symbols)
      list.push_back(tensorOf(symbol));
    return list;
  }

  Json historiesOf(const std::vector<Symbol> &symbols) const {
    Json list = Json::array();
    for (const Symbol &symbol : symbols)
      list.push_back(tensorOf(symbol)["config"]["keras_history"]);
    return list;
  }

  void addInput(const Symbol &symbol, const Port &port) {
    bool isLegacy = scope.form == Form::Legacy;
    Json entry = objectJson("keras.layers", "InputLayer",
                            {{"name", freeName(port.name)},
                             {"dtype", nameOf(port.type.dtype)},
                             {isLegacy ? "batch_input_shape" : "batch_shape",
                              shapeJson(port.type.shape, scope.batch)}});
    // That tells Keras 3 to take the older key.
    if (isLegacy)
      entry.erase("module");
    tensors[Wiring::useOf(symbol).get()].push_back(
        tensorJson(addEntry(entry), 0, port.type));
  }

  std::size_t addOp(std::string_view module, const std::string &kind,
                    const std::string &name, OpCall call) {
    call.config["name"] = freeName(name);
    std::size_t position = addEntry(
        objectJson(fmt::format("keras.src.ops.{}", module), kind, call.config));
    entries[position]["inbound_nodes"].push_back(
        {{"args", call.args}, {"kwargs", Json::object()}});
    return position;
  }

  Json withTensors(const Json &arguments, const Symbol::Use &use) const {
    if (std::optional<std::size_t> index = tensorIndex(arguments))
      return tensorOf(use.inputs[*index]);
    Json filled = arguments;
    if (filled.is_array())
      for (Json &item : filled)
        item = withTensors(item, use);
    return filled;
  }

  /// The mask of `symbol` as a tensor, by ops that compute it again. It is null
  /// if that cannot be done.
  Json maskOf(const Symbol &symbol) {
    const Symbol::Use &origin = masks.of(symbol);
    const std::string &kind = origin.layer->kind();
    if (!origin.options.masks.empty() && origin.options.masks.front() &&
        takesStates(kind))
      return tensorOf(*origin.options.masks.front());
    if (kind != "Embedding" && kind != "Masking")
      return nullptr;
    ArrayType type{DType::Bool, origin.inputs.front().shape()};
    Json padding = ownSettings(*origin.layer).value("mask_value", Json(0));
    Json mask = tensorJson(addOp("numpy", "NotEqual", "not_equal",
                                 {{tensorOf(origin.inputs.front()), padding}}),
                           0, type);
    if (kind == "Embedding")
      return mask;
    type.shape.pop_back();
    return tensorJson(
        addOp("numpy", "Any", "any", {Json::array({mask}), {{"axis", -1}}}), 0,
        type);
  }

  void passMasks(const Symbol::Use &use, Json &keywords) const {
    const std::string &kind = use.layer->kind();
    const std::vector<std::optional<Symbol>> &given = use.options.masks;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (!given[i])
        continue;
      if (kind == "MultiHeadAttention" && i < kMaskRoles.size()) {
        keywords[kMaskRoles[i]] = tensorOf(*given[i]);
      } else if (!takesMask(kind) || kind == "MultiHeadAttention" ||
                 (takesStates(kind) && i > 0)) {
        fail(ErrorCode::Unsupported, "Keras passes it no mask of your own");
      } else if (takesStates(kind) || use.inputs.size() == 1) {
        keywords["mask"] = tensorOf(*given[i]);
      } else {
        keywords.emplace("mask", Json::array_t(use.inputs.size()));
        keywords["mask"][i] = tensorOf(*given[i]);
      }
    }
  }

  /// Passes the masks that Keras 3 would not bring to the layer by itself.
  void passLostMasks(const Symbol::Use &use, Json &keywords) {
    const std::string &kind = use.layer->kind();
    const std::vector<Symbol> &inputs = use.inputs;
    auto pass = [&](const char *key, const Symbol &input) {
      if (hasMask(input) && !keywords.contains(key))
        if (Json mask = maskOf(input); !mask.is_null())
          keywords[key] = mask;
    };
    if (takesStates(kind) && inputs.size() > 1) {
      pass("mask", inputs[0]);
      if (hasMask(inputs[0]) && !keywords.contains("mask"))
        fail(ErrorCode::Unsupported,
             "with first states, Keras 3 would not use the mask that comes "
             "from {}",
             nn::describe(*masks.of(inputs[0]).layer));
    } else if (kind == "MultiHeadAttention") {
      for (std::size_t i = 0; i < kMaskRoles.size(); ++i)
        if (const Symbol &input = inputs[std::min(i, inputs.size() - 1)];
            masks.isFragile(input))
          pass(kMaskRoles[i], input);
    } else if (masks.isFragile(inputs[0]) &&
               (takesStates(kind) || kind == "GlobalAveragePooling1D" ||
                kind == "BatchNormalization")) {
      pass("mask", inputs[0]);
    }
  }

  Json nodeOf(const Symbol::Use &use) {
    const std::string &kind = use.layer->kind();
    std::span inputs(use.inputs);
    Json args = tensorsOf(inputs), keywords = callSettings(*use.layer);
    passMasks(use, keywords);
    passLostMasks(use, keywords);
    if (use.options.mode)
      keywords["training"] = use.options.mode == nn::Mode::Training;
    if (kind == "MultiHeadAttention") {
      if (inputs.size() == 4)
        keywords["attention_mask"] = args[3];
      args = tensorsOf(inputs.first(std::min<std::size_t>(inputs.size(), 3)));
      if (inputs.size() == 1)
        args.push_back(tensorOf(inputs[0]));
    } else if (takesStates(kind) && inputs.size() > 1) {
      args = tensorsOf(inputs.first(1));
      keywords["initial_state"] = tensorsOf(inputs.subspan(1));
    } else if (inputs.size() > 1 || isMerge(kind)) {
      args = Json::array({args});
    }
    Json node = {{"args", args}, {"kwargs", keywords}};
    if (scope.form == Form::Archive || isModelClass(kind))
      return node;
    return legacyNode(node).value_or(node);
  }

  /// Its own symbols cannot tell what such masks meet.
  void requireNoOuterMasks(const Symbol::Use &use) const {
    bool differs = dynamic_cast<const Keras2Merge *>(use.layer.get()) ||
                   (takesStates(use.layer->kind()) && use.inputs.size() > 1);
    if (scope.hasOuterMasks && differs)
      fail(
          ErrorCode::Unsupported,
          "masks enter its model, and Keras 3 would treat them otherwise here");
  }

  std::size_t addCall(const Symbol::Use &use) {
    if (const auto *op = dynamic_cast<const OpLayer *>(use.layer.get()))
      return addOp(op->op.module, op->kind(), op->name,
                   {withTensors(op->saved.args, use), op->saved.config});
    requireNoOuterMasks(use);
    if (!positions.contains(use.layer.get())) {
      Scope inner = scope;
      inner.hasOuterMasks |= std::ranges::any_of(use.inputs, hasMask);
      Written made = writeLayer(use.layer, freeName(use.layer->name), inner);
      std::size_t position = positions[use.layer.get()] = addEntry(made.json);
      layers.emplace(position, made.entry);
      if (made.json["class_name"] == "Functional")
        nestedGraphs.insert(made.json["config"]["name"].get<std::string>());
    }
    std::size_t position = positions.at(use.layer.get());
    Json node = nodeOf(use);
    entries[position]["inbound_nodes"].push_back(node);
    return position;
  }

  void addUse(const Symbol::Use &use) {
    masks.add(use);
    std::vector<Json> outputs;
    // Keras 3 does by itself what these stand for.
    if (use.layer->kind() == kDropMask || use.layer->kind() == kRestoreMask)
      outputs.push_back(tensorOf(use.inputs.front()));
    else
      for (std::size_t position = addCall(use);
           const auto &output : use.outputs)
        outputs.push_back(tensorJson(position, outputs.size(), output.type));
    tensors[&use] = outputs;
  }

  const nn::Model &model;
  const Scope &scope;
  Json entries = Json::array();
  std::map<const nn::Layer *, std::size_t> positions;
  std::map<std::size_t, OutlineEntry> layers;
  std::map<const Symbol::Use *, std::vector<Json>> tensors;
  /// At first, the names that a legacy file cannot give to a layer's group.
  std::set<std::string> taken{".", "top_level_model_weights"};
  std::set<std::string> nestedGraphs;
  MaskOrigins masks;
};

ModelJson writeModel(const nn::LayerPtr &asLayer, const std::string &name,
                     const Scope &scope) {
  const auto *holder = dynamic_cast<const nn::HoldsModel *>(asLayer.get());
  if (!holder || asLayer->activityRegularizer)
    fail(ErrorCode::Unsupported, "Keras 3 has no such layer");
  nn::Model model = holder->model();
  GraphWriter graph(model, scope);
  bool isChain = asLayer->kind() == "Sequential" && graph.isChain();
  ModelJson result = isChain ? graph.asSequential() : graph.asFunctional();
  result.json.update({{"name", name}, {"trainable", scope.trainable}});
  result.json =
      objectJson("keras", isChain ? "Sequential" : "Functional", result.json);
  if (isChain)
    result.json["build_config"]["input_shape"] =
        shapeJson(model.inputs().front().type.shape, scope.batch);
  else
    result.json["module"] = "keras.src.models.functional";
  return result;
}

std::int64_t fixedBatch(const nn::Model &model) {
  for (const nn::LayerPtr &layer : model.allLayers())
    for (const nn::Weight &weight : layer->weights())
      if (nn::isCarriedState(weight))
        return weight.variable.shape().front();
  return kUnknown;
}

} // namespace

ModelJson describeModel(const nn::Model &model, Form form) {
  std::set<const nn::Layer *> written;
  nn::LayerPtr whole = model.asLayer();
  return writeModel(whole, nn::nameOf(*whole),
                    {form, model.precision(), fixedBatch(model), &written});
}

} // namespace weft::keras
