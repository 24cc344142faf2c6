#include "frontend/tensorflow/Translate.h"

#include "frontend/tensorflow/Attributes.h"
#include "frontend/tensorflow/Effects.h"
#include "frontend/tensorflow/Regions.h"
#include "runtime/Advice.h"

#include <unordered_set>

namespace weft::tensorflow {
namespace {

using foreign::Graph;
using foreign::GraphPtr;
using foreign::Node;

Graph translateAt(Network &network, Network::Ends ends, int depth);

GraphPtr graphOfFunction(const std::string &name, Library &library, int depth) {
  if (auto known = library.graphs.find(name); known != library.graphs.end())
    return known->second;
  if (depth >= kMaxDepth)
    fail(ErrorCode::ResourceExhausted,
         "the function \"{}\" calls itself, or lies more than {} calls deep",
         name, kMaxDepth);
  Network network(library.function(name), library);
  Graph graph = translateAt(network, network.ends, depth + 1);
  if (!graph.inputs.empty())
    fail(ErrorCode::InvalidArgument, "the function \"{}\" has a placeholder",
         name);
  graph.name = name;
  for (Edge argument : network.arguments)
    graph.inputs.push_back(
        {network.nameOf(argument), network.nameOf(argument)});
  return library.graphs[name] = std::make_shared<Graph>(std::move(graph));
}

/// A list that takes each item once.
template <typename T> struct Distinct {
  std::size_t add(T item) {
    auto [place, isNew] = positions.emplace(item, items.size());
    if (isNew)
      items.push_back(item);
    return place->second;
  }

  std::vector<T> items;
  std::map<T, std::size_t> positions;
};

/// What the parts of a conditional or a loop need from around it.
struct Border {
  Distinct<Edge> captures;
  Distinct<VertexId> carries, after;
};

struct Analysis {
  Network &network;
  Regions regions;
  std::vector<bool> effects;
  int depth;
};

/// Gathers the graph of one region, from its results backwards.
class Gatherer {
public:
  Gatherer(const Analysis &analysis, const Region *region, Border &border)
      : analysis(analysis), network(analysis.network),
        regions(analysis.regions), region(region), border(border) {}

  void addOutput(Edge edge) {
    std::string value = use(edge);
    graph.outputs.push_back({value, value});
    drain();
  }

  void addEffects(const std::vector<VertexId> &effects) {
    wait(effects, graph.effects);
    drain();
  }

  Graph finish() {
    for (Edge edge : used)
      if (auto place = nodes.find(edge.from); place != nodes.end()) {
        std::vector<std::string> &outputs = place->second.outputs;
        std::size_t count = std::max(outputs.size(), edge.output + 1);
        spend(sizeof(std::string) * (count - outputs.size()));
        outputs.resize(count);
        outputs[edge.output] = network.nameOf(edge);
      }
    for (auto &[id, node] : nodes)
      graph.nodes.push_back(std::move(node));
    for (VertexId id : placeholders)
      graph.inputs.push_back(terminalOf(network[id], network.library));
    return std::move(graph);
  }

private:
  void spend(std::size_t bytes) const {
    network.library.allowance.spend(bytes, "its nodes and calls");
  }

  void schedule(VertexId id) {
    if (scheduled.insert(id).second)
      pending.push_back(id);
  }

  void drain() {
    while (!pending.empty()) {
      VertexId id = pending.back();
      pending.pop_back();
      addNode(id);
    }
  }

  std::string capture(Edge edge) {
    border.captures.add(edge);
    return network.nameOf(edge);
  }

  /// Whether it lies around this region, and not in it.
  bool isOutside(const Region *other, VertexId id) const {
    if (!other->holds(region))
      fail(ErrorCode::Unsupported,
           "node \"{}\" has a value only inside its branch or loop; take the "
           "Merge or Exit after it",
           network[id].name);
    return other != region;
  }

  /// The name of a value in this graph.
  std::string use(Edge edge) {
    const Vertex &from = network[edge.from];
    spend(sizeof(std::string) + from.name.size());
    if (isOutside(regions.of(edge), edge.from))
      return capture(edge);
    Role role = regions.roleOf(edge.from);
    if (edge.output > 0 && from.op == "Merge")
      fail(ErrorCode::Unsupported,
           "node \"{}\": Weft does not implement Merge's value_index",
           from.name);
    if (role == Role::CarrySwitch)
      return use(from.inputs[0]);
    if (role == Role::Carry) {
      border.carries.add(edge.from);
      return from.name;
    }
    if (role == Role::IntoBranch || role == Role::IntoLoop) {
      waitOutside(from);
      return capture(from.inputs[0]);
    }
    schedule(edge.from);
    used.insert(edge);
    return network.nameOf(edge);
  }

  void waitOutside(const Vertex &vertex) {
    for (VertexId before : vertex.after)
      border.after.add(before);
  }

  void wait(const std::vector<VertexId> &ids, std::vector<std::string> &names) {
    for (VertexId id : ids) {
      Role role = regions.roleOf(id);
      if (!analysis.effects[id])
        continue;
      if (isOutside(regions.of(id), id)) {
        border.after.add(id);
      } else if (role == Role::IntoLoop || role == Role::Carry) {
        use({id});
      } else {
        spend(sizeof(std::string) + network[id].name.size());
        schedule(id);
        names.push_back(network[id].name);
      }
    }
  }

  void addNode(VertexId id) {
    const Vertex &vertex = network[id];
    if (vertex.op == Network::kInput)
      return;
    if (vertex.op == "Placeholder" || vertex.op == "PlaceholderV2") {
      placeholders.insert(id);
      return;
    }
    spend(sizeof(Node) + vertex.name.size() + vertex.device.size());
    Node node{.name = vertex.name,
              .op = std::string(vertex.op),
              .version = network.library.version,
              .device = std::string(vertex.device)};
    if (regions.roleOf(id) == Role::Plain) {
      for (Edge input : vertex.inputs)
        node.inputs.push_back(use(input));
      node.attributes = attributesOf(vertex);
    } else {
      addGroup(regions.groupOf(id));
      node.op = "Identity";
      node.inputs = {resultOf.at(id)};
    }
    if (vertex.op != "Exit")
      wait(vertex.after, node.after);
    nodes.emplace(id, std::move(node));
  }

  Attributes attributesOf(const Vertex &vertex) {
    if (vertex.op == "Assert")
      return {{"message", messageOf(vertex)}};
    auto graphOf = [&](const std::string &name) {
      return graphOfFunction(name, network.library,
                             analysis.depth + region->depth);
    };
    auto convert = [&] {
      return tensorflow::attributesOf(*vertex.def, network.library, graphOf);
    };
    return vertex.op == "Const"
               ? within(fmt::format("node \"{}\"", vertex.name), convert)
               : convert();
  }

  /// The constant strings among what an `Assert` would print.
  std::string messageOf(const Vertex &assertion) const {
    std::string message;
    for (Edge part : assertion.remarks) {
      const Vertex &source = network[network.origin(part).from];
      const auto &strings =
          attributeOf(*source.def, "value").tensor().string_val();
      if (!strings.empty() && !strings[0].empty() && message.size() < 300)
        message +=
            fmt::format("{}{:.300}", message.empty() ? "" : " ", strings[0]);
    }
    return message;
  }

  void addGroup(const std::vector<VertexId> &group) {
    if (resultOf.contains(group.front()))
      return;
    const Vertex &first = network[group.front()];
    Node node{.name = first.name + "#whole",
              .version = network.library.version,
              .device = std::string(first.device)};
    Border inner;
    if (first.op == "Merge")
      describeConditional(group, node, inner);
    else
      describeLoop(group, node, inner);
    for (Edge captured : inner.captures.items)
      node.inputs.push_back(use(captured));
    wait(inner.after.items, node.after);
    graph.nodes.push_back(std::move(node));
  }

  void nameResult(VertexId id, Node &node, std::size_t output) {
    node.outputs.resize(std::max(node.outputs.size(), output + 1));
    resultOf[id] = node.outputs[output] =
        fmt::format("{}:{}", node.name, output);
  }

  GraphPtr close(Gatherer &part) const {
    Graph closed = part.finish();
    if (!closed.inputs.empty())
      fail(ErrorCode::Unsupported,
           "the placeholder \"{}\" lies in a branch or loop; feed it by name",
           closed.inputs.front().name);
    for (VertexId carry : part.border.carries.items)
      closed.inputs.push_back({network[carry].name, network[carry].name});
    for (Edge edge : part.border.captures.items)
      closed.inputs.push_back({network.nameOf(edge), network.nameOf(edge)});
    return std::make_shared<Graph>(std::move(closed));
  }

  void describeConditional(const std::vector<VertexId> &merges, Node &node,
                           Border &inner) {
    const std::vector<Edge> &pair = network[merges.front()].inputs;
    const Region *taken = regions.of(pair[0]), *other = regions.of(pair[1]);
    if (!taken->side)
      std::swap(taken, other);
    Gatherer onTrue(analysis, taken, inner), onFalse(analysis, other, inner);
    for (VertexId merge : merges) {
      for (Edge input : network[merge].inputs)
        (regions.of(input) == taken ? onTrue : onFalse).addOutput(input);
      nameResult(merge, node, node.outputs.size());
    }
    node.op = "If";
    node.inputs = {use(*taken->condition)};
    node.attributes = {{"then_branch", close(onTrue)},
                       {"else_branch", close(onFalse)}};
  }

  void describeLoop(const std::vector<VertexId> &exits, Node &node,
                    Border &inner) {
    auto switchOf = [&](VertexId exit) -> const Vertex & {
      return network[network[exit].inputs[0].from];
    };
    for (VertexId exit : exits)
      nameResult(exit, node, inner.carries.add(switchOf(exit).inputs[0].from));
    const Region *loop = regions.of(switchOf(exits.front()).inputs[0]);
    Gatherer condition(analysis, loop, inner), body(analysis, loop, inner);
    condition.addOutput(switchOf(exits.front()).inputs[1]);
    // The body may need carries that nothing after the loop does.
    for (std::size_t i = 0; i < inner.carries.items.size(); ++i)
      for (Edge input : network[inner.carries.items[i]].inputs)
        if (const Vertex &from = network[input.from]; from.op == "Enter") {
          node.inputs.push_back(use(from.inputs[0]));
          body.waitOutside(from);
        } else {
          body.addOutput(input);
        }
    for (Edge edge : inner.captures.items)
      body.graph.outputs.push_back(
          {network.nameOf(edge), network.nameOf(edge)});
    node.op = "While";
    node.attributes = {{"cond", close(condition)}, {"body", close(body)}};
  }

  const Analysis &analysis;
  Network &network;
  const Regions &regions;
  const Region *region;
  Border &border;

  Graph graph;
  std::vector<VertexId> pending;
  std::unordered_set<VertexId> scheduled;
  std::set<Edge> used;
  // Both keep the file's order.
  std::map<VertexId, Node> nodes;
  std::set<VertexId> placeholders;
  /// What each `Merge` and `Exit` is among the outputs of its group's node.
  std::unordered_map<VertexId, std::string> resultOf;
};

Graph translateAt(Network &network, Network::Ends ends, int depth) {
  std::vector<VertexId> roots = ends.effects;
  for (Edge &result : ends.results)
    roots.push_back((result = network.resolve(result)).from);
  std::vector<VertexId> order = network.walk(roots);
  Analysis analysis{network, Regions(network, order),
                    findEffects(network, order), depth};
  Border none;
  Gatherer whole(analysis, analysis.regions.top(), none);
  for (Edge result : ends.results)
    whole.addOutput(result);
  whole.addEffects(ends.effects);
  return whole.finish();
}

} // namespace

Graph translate(Network &network, Network::Ends ends) {
  return translateAt(network, std::move(ends), /*depth=*/0);
}

foreign::Terminal terminalOf(const Vertex &vertex, const Library &library) {
  foreign::Terminal terminal{vertex.name, vertex.name};
  bool isPlaceholder = vertex.op.starts_with("Placeholder");
  const messages::AttrValue &type = attributeOf(*vertex.def, "dtype"),
                            &shape = attributeOf(*vertex.def, "shape");
  if (std::optional<DType> dtype = dtypeOf(type.type()))
    terminal.element = *dtype;
  else if (type.has_type())
    terminal.element = unsupported(type.type());
  // Before version 22, a scalar's shape also stood for any.
  if (isPlaceholder && shape.has_shape() &&
      (library.version >= 22 || shape.shape().dim_size() > 0))
    terminal.shape = shapeOf(shape.shape());
  return terminal;
}

} // namespace weft::tensorflow
