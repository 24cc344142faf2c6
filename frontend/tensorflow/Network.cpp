#include "frontend/tensorflow/Network.h"

#include "frontend/tensorflow/Attributes.h"
#include "frontend/tensorflow/Outputs.h"
#include "runtime/ToNumber.h"

namespace weft::tensorflow {
namespace {

/// About what a node takes by the time that it is built.
constexpr std::size_t kVertexBytes = 512;

/// Takes ":1" off the end of `name`, and gives the number, or else 0.
std::size_t takeNumber(std::string_view &name) {
  std::size_t colon = name.rfind(':');
  if (colon == std::string_view::npos)
    return 0;
  std::optional number = toNumber<std::uint32_t>(name.substr(colon + 1));
  if (number)
    name = name.substr(0, colon);
  return number.value_or(0);
}

/// Control flow has a second set of ops, for references to variables.
std::string_view plainOp(std::string_view op) {
  for (std::string_view plain :
       {"Enter", "Exit", "Identity", "Merge", "NextIteration", "Switch"})
    if (op.starts_with("Ref") && op.substr(3) == plain)
      return plain;
  return op;
}

} // namespace

/// The names that the nodes of one graph, or of one call, know.
class Network::Scope {
public:
  explicit Scope(const Network &network) : network(network) {}

  VertexId node(std::string_view name) const {
    auto found = nodes.find(name);
    if (found == nodes.end())
      fail(ErrorCode::InvalidArgument,
           "it uses the node \"{}\", which it does not hold", name);
    return found->second;
  }

  Edge value(std::string_view name) const {
    std::size_t index = takeNumber(name), colon = name.find(':');
    if (colon == std::string_view::npos)
      return arguments.contains(name) ? arguments.at(name)
                                      : Edge{node(name), index};
    VertexId from = node(name.substr(0, colon));
    return {from, index + firstOutput(*network[from].def,
                                      name.substr(colon + 1), network.library)};
  }

  std::unordered_map<std::string_view, VertexId> nodes;
  std::unordered_map<std::string_view, Edge> arguments;

private:
  const Network &network;
};

Network::Network(const messages::GraphDef &graph, Library &library)
    : library(library) {
  Scope scope(*this);
  addNodes(graph.node(), scope, nullptr);
}

Network::Network(const messages::FunctionDef &function, Library &library)
    : library(library) {
  for (const auto &argument : function.signature().input_arg())
    arguments.push_back({add({argument.name(), kInput})});
  ends = addBody(function, arguments, nullptr);
}

VertexId Network::add(Vertex vertex) {
  library.allowance.spend(kVertexBytes + 4 * vertex.name.size(),
                          "its nodes and calls");
  // With this mark in a name, it could be taken for another node's output.
  std::ranges::replace(vertex.name, ':', '_');
  while (vertex.name.empty() || byName.contains(vertex.name))
    vertex.name += fmt::format("#{}", size());
  byName.emplace(vertices.emplace_back(std::move(vertex)).name, size() - 1);
  return size() - 1;
}

void Network::addNodes(const Nodes &nodes, Scope &scope, const Vertex *call) {
  VertexId first = size();
  for (const messages::NodeDef &node : nodes) {
    Vertex vertex{.name = node.name(),
                  .op = plainOp(node.op()),
                  .def = &node,
                  .device = node.device()};
    if (node.op().empty() || node.op().starts_with('#'))
      fail(ErrorCode::InvalidArgument, "node \"{}\" names no op", node.name());
    if (call) {
      vertex.name = call->name + '/' + vertex.name;
      vertex.after = call->after;
      vertex.depth = call->depth + 1;
      vertex.device = vertex.device.empty() ? call->device : vertex.device;
    }
    if (!scope.nodes.emplace(node.name(), add(std::move(vertex))).second)
      fail(ErrorCode::InvalidArgument, "it has two nodes called \"{}\"",
           node.name());
  }
  for (Vertex &vertex : vertices | std::views::drop(first))
    for (std::string_view input : vertex.def->input()) {
      library.allowance.spend(sizeof(Edge) + input.size(), "its edges");
      if (!input.starts_with('^'))
        vertex.inputs.push_back(scope.value(input));
      else if (input.remove_prefix(1); !scope.arguments.contains(input))
        vertex.after.push_back(scope.node(input));
    }
}

Network::Ends Network::addBody(const messages::FunctionDef &function,
                               const std::vector<Edge> &given,
                               const Vertex *call) {
  const auto &signature = function.signature();
  for (const auto *list : {&signature.input_arg(), &signature.output_arg()})
    for (const auto &argument : *list)
      if (!argument.number_attr().empty() || !argument.type_list_attr().empty())
        fail(ErrorCode::Unsupported,
             "the function \"{}\" has a list as its argument \"{}\", which "
             "Weft does not implement",
             signature.name(), argument.name());
  if (std::ssize(given) != signature.input_arg_size())
    fail(ErrorCode::InvalidArgument,
         "the function \"{}\" takes {} argument(s), and is given {}",
         signature.name(), signature.input_arg_size(), given.size());
  library.allowance.spend(
      sizeof(Vertex) * (function.ret_size() + function.control_ret_size()),
      "its calls");

  Scope scope(*this);
  for (int i = 0; i < signature.input_arg_size(); ++i)
    scope.arguments.emplace(signature.input_arg(i).name(), given[i]);
  addNodes(function.node_def(), scope, call);

  std::unordered_map<std::string_view, std::string_view> returned;
  for (const auto &result : function.ret())
    returned[result.key()] = result.value();
  Ends body;
  for (const auto &output : signature.output_arg()) {
    if (!returned.contains(output.name()))
      fail(ErrorCode::InvalidArgument,
           "the function \"{}\" does not give its result \"{}\"",
           signature.name(), output.name());
    body.results.push_back(scope.value(returned[output.name()]));
  }
  for (const auto &effect : function.control_ret())
    body.effects.push_back(scope.node(effect.value()));
  return body;
}

void Network::expand(VertexId id) {
  Vertex &call = vertices[id];
  std::string_view name = call.op;
  if (name == "PartitionedCall" || name == "StatefulPartitionedCall")
    name = attributeOf(*call.def, "f").func().name();
  else if (resultsOfCalls.contains(id) || !library.functions.contains(name))
    return;
  if (call.depth == kMaxDepth)
    fail(ErrorCode::ResourceExhausted,
         "the function \"{}\" calls itself, or lies more than {} calls deep",
         name, kMaxDepth);

  if (call.after.size() > 1)
    call.after = {add({call.name + "/#before", "NoOp", {}, call.after})};
  Ends body = addBody(library.function(name), call.inputs, &call);
  // What is left of the call stands for its effects.
  call.op = "NoOp";
  call.def = &messages::NodeDef::default_instance();
  call.inputs.clear();
  call.after.insert(call.after.end(), body.effects.begin(), body.effects.end());
  std::vector<Edge> &results = resultsOfCalls[id];
  for (Edge result : body.results)
    results.push_back({add({fmt::format("{}/#{}", call.name, results.size()),
                            "Identity",
                            {result},
                            {id}})});
}

std::string Network::nameOf(Edge edge) const {
  const std::string &name = vertices[edge.from].name;
  return edge.output == 0 ? name : fmt::format("{}:{}", name, edge.output);
}

std::optional<Edge> Network::find(std::string_view name) {
  std::size_t output = takeNumber(name);
  for (std::size_t end = name.find('/');
       !byName.contains(name) && end != std::string_view::npos;
       end = name.find('/', end + 1))
    if (auto call = byName.find(name.substr(0, end)); call != byName.end())
      expand(call->second);
  if (!byName.contains(name))
    return std::nullopt;
  return Edge{byName.at(name), output};
}

Edge Network::feed(Edge value) {
  Edge input{add({nameOf(value) + "#fed", kInput})};
  fed.emplace(value, input);
  return input;
}

Edge Network::resolve(Edge edge) {
  if (auto input = fed.find(edge); input != fed.end())
    return input->second;
  expand(edge.from);
  auto results = resultsOfCalls.find(edge.from);
  if (results == resultsOfCalls.end())
    return edge;
  if (edge.output >= results->second.size())
    fail(ErrorCode::InvalidArgument, "node \"{}\" has no output {}",
         vertices[edge.from].name, edge.output);
  return results->second[edge.output];
}

void Network::resolveInputs(VertexId id) {
  expand(id);
  Vertex &vertex = vertices[id];
  if (vertex.op == "Merge" && vertex.inputs.size() == 1)
    vertex.op = "Identity";
  if (vertex.op == "Assert" && vertex.inputs.size() > 1) {
    vertex.remarks.assign(vertex.inputs.begin() + 1, vertex.inputs.end());
    vertex.inputs.resize(1);
  }
  for (std::size_t i = 0; i < vertex.inputs.size(); ++i) {
    Edge resolved = resolve(vertex.inputs[i]);
    vertex.inputs.at(i) = resolved;
  }
  std::erase_if(vertex.after, [&](VertexId before) {
    return fed.contains({before}) && !resultsOfCalls.contains(before);
  });
}

std::vector<VertexId> Network::walk(std::vector<VertexId> roots) {
  enum class Mark : std::uint8_t { New, Open, Done };
  std::vector<Mark> marks;
  std::vector<VertexId> order;
  std::vector<std::pair<VertexId, std::size_t>> path;
  auto enter = [&](VertexId id) {
    marks.resize(size());
    if (marks[id] == Mark::Open)
      fail(ErrorCode::InvalidArgument, "node \"{}\" is part of a cycle",
           vertices[id].name);
    if (marks[id] == Mark::Done)
      return;
    marks[id] = Mark::Open;
    resolveInputs(id);
    path.emplace_back(id, 0);
  };

  for (std::size_t root = 0; root < roots.size(); ++root)
    for (enter(roots[root]); !path.empty();) {
      auto [id, next] = path.back();
      ++path.back().second;
      const Vertex &vertex = vertices[id];
      if (next < vertex.inputs.size()) {
        VertexId from = vertex.inputs[next].from;
        if (vertex.op == "Merge" && vertices[from].op == "NextIteration")
          roots.push_back(from);
        else
          enter(from);
      } else if (next - vertex.inputs.size() < vertex.after.size()) {
        enter(vertex.after[next - vertex.inputs.size()]);
      } else {
        marks[id] = Mark::Done;
        order.push_back(id);
        path.pop_back();
      }
    }
  return order;
}

Edge Network::origin(Edge edge) {
  std::vector<Edge> chain;
  for (; !origins.contains(edge) && vertices[edge.from].op == "Identity" &&
         !vertices[edge.from].inputs.empty();
       edge = vertices[edge.from].inputs.front()) {
    // It ends the search if the chain is a cycle.
    origins.emplace(edge, edge);
    chain.push_back(edge);
  }
  if (origins.contains(edge))
    edge = origins.at(edge);
  for (Edge link : chain)
    origins.at(link) = edge;
  return edge;
}

} // namespace weft::tensorflow
