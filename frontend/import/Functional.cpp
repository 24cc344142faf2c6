#include "frontend/import/LayerCall.h"
#include "frontend/import/ModelReader.h"
#include "frontend/import/OpNodes.h"
#include "runtime/Advice.h"

namespace weft::keras {
namespace {

struct Call {
  Node node;
  /// Whether it waits for, or has, the outputs of the calls before it.
  bool isStarted = false;
  std::optional<std::vector<nn::Symbol>> outputs = std::nullopt;
};

/// An item of "layers": an input, an op, a layer or a nested model.
struct Item {
  std::string name, description;
  Object object;
  std::vector<Call> calls = {};
  /// Made by the first call, since it depends on that call's arguments.
  std::optional<OutlineEntry> entry = std::nullopt;
  AttentionFlags flags = {};
};

class FunctionalReader {
public:
  FunctionalReader(ModelReader &reader, Settings &config)
      : reader(reader), inputs(readEnds(config, "input_layers")),
        outputs(readEnds(config, "output_layers")) {
    const Json &entries = reader.takeLayers(config);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      std::string description = describeEntry(index, entries[index]);
      within(description, [&] { addItem(entries[index], description); });
    }
    renumberNestedCalls();
  }

  Architecture read() {
    std::vector<nn::Symbol> from = resolve(inputs.tensors);
    nn::Model model =
        nn::Model::functional(from, resolve(outputs.tensors), outputNames());
    Outline outline;
    for (const Item &item : items) {
      if (item.entry)
        outline.push_back(*item.entry);
      else if (item.calls.empty() || !item.calls.front().outputs)
        fail(ErrorCode::InvalidArgument, "{}: no output depends on it",
             item.description);
    }
    return {model, outline, outputs.keys};
  }

private:
  static Ends readEnds(Settings &config, const std::string &key) {
    return within(quote(key), [&] { return Ends(config.take(key)); });
  }

  /// Those of the layers. The model numbers a layer's further outputs.
  std::vector<std::string> outputNames() const {
    std::vector<std::string> names;
    std::set<std::string> taken;
    for (const TensorName &output : outputs.tensors)
      names.push_back(taken.insert(output.layer).second ? output.layer : "");
    return names;
  }

  void addItem(const Json &saved, const std::string &description) {
    Item item{"", description, Object(saved, {"name", "inbound_nodes"})};
    Settings envelope(saved);
    item.name = readName(envelope, readName(item.object.settings, ""));
    if (item.name.empty() || !positions.emplace(item.name, items.size()).second)
      fail(ErrorCode::InvalidArgument,
           "a layer of a functional model needs a name of its own");
    if (item.object.kind == "InputLayer")
      item.calls.push_back({Node(Json::array()), true, {{readInput(item)}}});
    else
      for (const Json &node : envelope.take("inbound_nodes"))
        item.calls.push_back({Node(node)});
    items.push_back(std::move(item));
  }

  nn::Symbol readInput(Item &item) {
    std::optional<Shape> shape = readInputShape(item.object);
    if (!shape)
      fail(ErrorCode::InvalidArgument, "\"batch_shape\" is missing");
    reader.noteInput(*shape);
    Port port{item.name, {DType::F32, *shape}};
    readInputLayer(item.object.settings, port);
    return nn::input(port);
  }

  /// A nested model may count the call that defined it, and then its saved
  /// calls start at 1. Keras 2 counts so everywhere, and Keras 3 only in the
  /// list of outputs.
  void renumberNestedCalls() {
    std::vector<TensorName *> names;
    for (TensorName &name : outputs.tensors) {
      const Item &item = itemOf(name);
      if (item.object.kind == "Functional" && name.call > 0 &&
          !item.calls.empty() && item.calls.front().node.isFromKeras3)
        --name.call;
      names.push_back(&name);
    }
    for (Item &item : items)
      for (Call &call : item.calls)
        for (TensorName &name : call.node.tensors)
          names.push_back(&name);
    // Every saved call is used, so one that starts at 0 is named with a 0.
    std::set<std::string> startAtZero;
    for (const TensorName *name : names)
      if (name->call == 0)
        startAtZero.insert(name->layer);
    for (TensorName *name : names)
      if (isModelClass(itemOf(*name).object.kind) &&
          !startAtZero.contains(name->layer))
        --name->call;
  }

  Item &itemOf(const TensorName &name) {
    auto position = positions.find(name.layer);
    if (position == positions.end())
      fail(ErrorCode::InvalidArgument,
           "it uses an output of {}, which is not among its layers",
           quote(name.layer));
    return items[position->second];
  }

  Call &callOf(const TensorName &name) {
    Item &item = itemOf(name);
    if (name.call >= item.calls.size())
      fail(ErrorCode::InvalidArgument,
           "{}: the model uses its call {}, and it has {} call(s)",
           item.description, name.call, item.calls.size());
    return item.calls[name.call];
  }

  /// Makes the calls that `names` depend on, depth first. It keeps its own
  /// stack, since a model may be thousands of layers deep.
  std::vector<nn::Symbol> resolve(const std::vector<TensorName> &names) {
    struct Visit {
      const TensorName *name;
      std::size_t nextArgument = 0;
    };
    std::vector<Visit> stack;
    auto visit = [&](const TensorName &name) {
      Call &call = callOf(name);
      if (call.outputs)
        return;
      if (std::exchange(call.isStarted, true))
        fail(ErrorCode::InvalidArgument, "{}: it depends on its own output",
             itemOf(name).description);
      stack.push_back({&name});
    };
    for (const TensorName &name : names)
      for (visit(name); !stack.empty();) {
        Item &item = itemOf(*stack.back().name);
        Call &call = callOf(*stack.back().name);
        if (stack.back().nextArgument < call.node.tensors.size()) {
          visit(call.node.tensors[stack.back().nextArgument++]);
          continue;
        }
        std::vector<nn::Symbol> tensors = symbolsOf(call.node.tensors);
        call.outputs = within(item.description,
                              [&] { return apply(item, call.node, tensors); });
        stack.pop_back();
      }
    return symbolsOf(names);
  }

  std::vector<nn::Symbol> symbolsOf(const std::vector<TensorName> &names) {
    std::vector<nn::Symbol> symbols;
    for (const TensorName &name : names) {
      const std::vector<nn::Symbol> &made = *callOf(name).outputs;
      if (name.output >= made.size())
        fail(ErrorCode::InvalidArgument,
             "{}: the model uses its output {}, and it has {} output(s)",
             itemOf(name).description, name.output, made.size());
      symbols.push_back(made[name.output]);
    }
    return symbols;
  }

  std::vector<nn::Symbol> apply(Item &item, const Node &node,
                                const std::vector<nn::Symbol> &tensors) {
    if (tensors.empty())
      fail(ErrorCode::InvalidArgument, "it is called with no tensor");
    if (isOpNode(item.object)) {
      nn::LayerPtr op = readOpNode(item.object, node);
      // Each call of an op is a layer, and only the first can have its name.
      if (&node == &item.calls.front().node)
        op->name = item.name;
      reader.countCall(op);
      return op.apply(tensors);
    }

    LayerCall call(item.object.kind, node, tensors, reader.dialect);
    if (!item.entry) {
      item.flags = call.flags;
      item.entry = reader.readEntry(
          item.object, [&] { return tensors.front().type(); }, call.flags);
      item.entry->layer->name = item.name;
    }
    if (call.flags != item.flags)
      fail(ErrorCode::Unsupported, "its calls differ in \"use_causal_mask\" or "
                                   "\"return_attention_scores\"");
    reader.countCall(item.entry->layer);
    return call.applyTo(item.entry->layer);
  }

  ModelReader &reader;
  Ends inputs, outputs;
  std::vector<Item> items;
  std::map<std::string, std::size_t> positions;
};

} // namespace

Architecture readFunctional(ModelReader &reader, Settings &config) {
  return FunctionalReader(reader, config).read();
}

} // namespace weft::keras
