#include "frontend/onnx/Read.h"

#include "frontend/onnx/Newer.h"
#include "frontend/onnx/Tensors.h"
#include "runtime/Advice.h"
#include "runtime/Files.h"
#include "runtime/ToNumber.h"

#include <cmath>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace weft::onnx {
namespace {

using foreign::Attribute;
using foreign::Graph;
using foreign::GraphPtr;
using foreign::Unsupported;
template <typename T> using List = google::protobuf::RepeatedPtrField<T>;

constexpr std::int64_t kLatestOpset = 29;
constexpr std::size_t kDeepestNesting = 64;
/// Of a function's text, which is read again for each set of attributes.
constexpr std::size_t kMostRereadBytes = 8 << 20;

std::string domainOf(const std::string &name) {
  return name == "ai.onnx" ? "" : name;
}

/// What the nodes of the main graph, or of one call of a function, refer to.
struct Scope {
  explicit Scope(const List<proto::OperatorSetIdProto> &imports) {
    for (const proto::OperatorSetIdProto &set : imports)
      if (domainOf(set.domain()).empty())
        opset = set.version();
    if (opset > kLatestOpset)
      fail(ErrorCode::Unsupported,
           "opset {} is not supported; Weft reads up to opset {}", opset,
           kLatestOpset);
  }

  struct Argument {
    Attribute value;
    std::size_t bytes;
  };

  std::int64_t opset = 0;
  std::map<std::string, Argument> arguments;
};

foreign::Terminal terminalOf(const proto::ValueInfoProto &described) {
  newerFieldsOf<newer::ValueInfo>(described);
  foreign::Terminal terminal{described.name(), described.name()};
  const proto::TypeProto &type = described.type();
  if (type.has_sequence_type())
    terminal.element = Unsupported{"a sequence"};
  else if (type.has_optional_type())
    terminal.element = Unsupported{"an optional"};
  else if (type.has_map_type())
    terminal.element = Unsupported{"a map"};
  else if (type.has_sparse_tensor_type())
    terminal.element = Unsupported{"a sparse tensor"};
  else if (!type.unknown_fields().empty())
    terminal.element = Unsupported{"an opaque type"};

  const proto::TypeProto::Tensor &tensor = type.tensor_type();
  newerFieldsOf<newer::Nothing>(tensor);
  if (std::optional<DType> dtype = findDType(tensor.elem_type()))
    terminal.element = *dtype;
  else if (tensor.elem_type() != 0)
    terminal.element = unsupportedElement(tensor.elem_type());
  if (tensor.has_shape()) {
    terminal.shape.emplace();
    for (const auto &size : tensor.shape().dim())
      terminal.shape->push_back(size.has_dim_value() && size.dim_value() >= 0
                                    ? size.dim_value()
                                    : kUnknown);
  }
  return terminal;
}

Attribute attributeOf(const Contents &contents) {
  return std::visit([](const auto &held) { return Attribute(held); }, contents);
}

class ModelReader {
public:
  ModelReader(const proto::ModelProto &model,
              const std::filesystem::path &path);

  std::shared_ptr<Graph> readGraph(const proto::GraphProto &source,
                                   const Scope &scope);
  const ExternalData &externalData() const { return tensors.externalData(); }

private:
  struct Function {
    const proto::FunctionProto *source;
    /// For calls with no attributes.
    GraphPtr plainBody = nullptr;
    bool hasBeenRead = false, isOpen = false;
  };

  void addWeight(Graph &graph, const proto::TensorProto &tensor,
                 const Scope &scope);
  void addNodes(Graph &graph, const List<proto::NodeProto> &nodes,
                const Scope &scope);
  foreign::Node readNode(const proto::NodeProto &source, const Scope &scope);
  Attribute readAttribute(const proto::AttributeProto &source,
                          const Scope &scope);
  GraphPtr readCall(Function &function,
                    std::map<std::string, Scope::Argument> arguments,
                    const Scope &caller);
  void countReread(std::size_t bytes);

  TensorReader tensors;
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, Function> functions;
  std::size_t depth = 0, rereadBytes = 0;
};

ModelReader::ModelReader(const proto::ModelProto &model,
                         const std::filesystem::path &path)
    : tensors(path) {
  for (const proto::FunctionProto &function : model.functions()) {
    std::array key{domainOf(function.domain()), function.name(),
                   newerFieldsOf<newer::Function>(function).overload()};
    if (!functions.emplace(key, Function{&function}).second)
      fail(ErrorCode::InvalidArgument, "the function {:?} is defined twice",
           function.name());
  }
}

void ModelReader::countReread(std::size_t bytes) {
  if ((rereadBytes += bytes) > kMostRereadBytes)
    fail(ErrorCode::ResourceExhausted,
         "its functions expand to more than {} MiB", kMostRereadBytes >> 20);
}

Attribute ModelReader::readAttribute(const proto::AttributeProto &source,
                                     const Scope &scope) {
  using Proto = proto::AttributeProto;
  newerFieldsOf<newer::Nothing>(source);
  switch (source.type()) {
  case Proto::INT:
    return std::int64_t{source.i()};
  case Proto::FLOAT:
    return double{source.f()};
  case Proto::STRING:
    return source.s();
  case Proto::INTS:
    return foreign::Ints(source.ints().begin(), source.ints().end());
  case Proto::FLOATS:
    return std::vector<double>(source.floats().begin(), source.floats().end());
  case Proto::STRINGS:
    return std::vector<std::string>(source.strings().begin(),
                                    source.strings().end());
  case Proto::TENSOR:
    return attributeOf(tensors.read(source.t()));
  case Proto::SPARSE_TENSOR:
    return attributeOf(tensors.read(source.sparse_tensor()));
  case Proto::GRAPH:
    return GraphPtr(readGraph(source.g(), scope));
  default:
    return Unsupported{"an attribute of type " +
                       Proto::AttributeType_Name(source.type())};
  }
}

GraphPtr ModelReader::readCall(Function &function,
                               std::map<std::string, Scope::Argument> arguments,
                               const Scope &caller) {
  const proto::FunctionProto &source = *function.source;
  bool isPlain = arguments.empty();
  if (isPlain && function.plainBody)
    return function.plainBody;
  if (std::exchange(function.isOpen, true))
    fail(ErrorCode::InvalidArgument, "the function {:?} calls itself",
         source.name());
  if (std::exchange(function.hasBeenRead, true))
    countReread(source.ByteSizeLong());

  Scope scope(source.opset_import());
  if (scope.opset == 0)
    scope.opset = caller.opset;
  std::set<std::string> declared(source.attribute().begin(),
                                 source.attribute().end());
  auto newer = newerFieldsOf<newer::Function>(source);
  for (const std::string &bytes : newer.attribute_proto()) {
    proto::AttributeProto fallback;
    if (!fallback.ParseFromString(bytes))
      fail(ErrorCode::InvalidArgument, "the function {:?} is damaged",
           source.name());
    declared.insert(fallback.name());
    arguments.insert(
        {fallback.name(), {readAttribute(fallback, scope), bytes.size()}});
  }
  for (const auto &[name, argument] : arguments)
    if (!declared.contains(name))
      fail(ErrorCode::InvalidArgument,
           "the function {:?} has no attribute {:?}", source.name(), name);
  scope.arguments = std::move(arguments);

  auto body = std::make_shared<Graph>(Graph{source.name()});
  for (const std::string &name : source.input())
    body->inputs.push_back({name, name});
  for (const std::string &name : source.output())
    body->outputs.push_back({name, name});
  addNodes(*body, source.node(), scope);
  function.isOpen = false;
  if (isPlain)
    function.plainBody = body;
  return body;
}

foreign::Node ModelReader::readNode(const proto::NodeProto &source,
                                    const Scope &scope) {
  std::string domain = domainOf(source.domain());
  foreign::Node node{source.name(),
                     domain.empty() ? source.op_type()
                                    : domain + "." + source.op_type(),
                     scope.opset,
                     {source.input().begin(), source.input().end()},
                     {source.output().begin(), source.output().end()}};
  if (node.name.empty() && !node.outputs.empty())
    node.name = node.outputs.front();

  std::map<std::string, Scope::Argument> given;
  for (const proto::AttributeProto &attribute : source.attribute()) {
    if (given.contains(attribute.name()))
      fail(ErrorCode::InvalidArgument, "the node {:?} has {:?} twice",
           node.name, attribute.name());
    if (attribute.ref_attr_name().empty()) {
      given[attribute.name()] = {readAttribute(attribute, scope),
                                 attribute.ByteSizeLong()};
    } else if (auto found = scope.arguments.find(attribute.ref_attr_name());
               found != scope.arguments.end()) {
      countReread(found->second.bytes);
      given[attribute.name()] = found->second;
    }
  }

  std::string overload = newerFieldsOf<newer::Node>(source).overload();
  if (auto callee = functions.find({domain, source.op_type(), overload});
      callee != functions.end()) {
    node.op = kCall;
    node.attributes["body"] = readCall(callee->second, std::move(given), scope);
    return node;
  }
  if (!overload.empty())
    node.op += ":" + overload;
  if (domain.empty() && scope.opset < 1)
    fail(ErrorCode::InvalidArgument,
         "it uses {}, but names no opset; it may be cut off", node.op);
  for (auto &[name, argument] : given)
    node.attributes[name] = std::move(argument.value);
  return node;
}

void ModelReader::addNodes(Graph &graph, const List<proto::NodeProto> &nodes,
                           const Scope &scope) {
  if (++depth > kDeepestNesting)
    fail(ErrorCode::ResourceExhausted,
         "its graphs and functions nest more than {} deep", kDeepestNesting);
  for (const proto::NodeProto &node : nodes)
    graph.nodes.push_back(readNode(node, scope));
  --depth;
}

void ModelReader::addWeight(Graph &graph, const proto::TensorProto &tensor,
                            const Scope &scope) {
  const std::string &name = tensor.name();
  const NarrowType *narrow = findNarrowType(tensor.data_type());
  if (!narrow) {
    graph.weights.push_back({name, name, tensors.read(tensor)});
    return;
  }
  std::string wide = name + " (widened)";
  graph.weights.push_back({name, wide, tensors.widen(tensor, *narrow), false});
  graph.nodes.push_back(
      {name,
       "Cast",
       scope.opset,
       {wide},
       {name},
       {},
       {{"to", std::int64_t{narrow->code}}, {"saturate", std::int64_t{0}}}});
}

std::shared_ptr<Graph> ModelReader::readGraph(const proto::GraphProto &source,
                                              const Scope &scope) {
  newerFieldsOf<newer::Metadata>(source);
  auto graph = std::make_shared<Graph>(Graph{source.name()});
  for (const proto::TensorProto &tensor : source.initializer())
    addWeight(*graph, tensor, scope);
  for (const proto::SparseTensorProto &tensor : source.sparse_initializer()) {
    const std::string &name = tensor.values().name();
    graph->weights.push_back({name, name, tensors.read(tensor)});
  }

  // An initializer that is also an input is that input's default.
  std::unordered_set<std::string_view> stored;
  for (const foreign::Weight &weight : graph->weights)
    stored.insert(weight.name);
  for (const proto::ValueInfoProto &input : source.input())
    if (!stored.contains(input.name()))
      graph->inputs.push_back(terminalOf(input));
  for (const proto::ValueInfoProto &output : source.output())
    graph->outputs.push_back(terminalOf(output));
  addNodes(*graph, source.node(), scope);
  return graph;
}

proto::ModelProto parse(InputFile &file) {
  if (file.size() > INT32_MAX)
    fail(ErrorCode::InvalidArgument,
         "it is larger than the 2 GiB that an ONNX file can be");
  std::string bytes = file.readRest();
  if (bytes.starts_with("version https://git-lfs"))
    fail(ErrorCode::InvalidArgument,
         "it is a Git LFS pointer, and not the model itself");
  proto::ModelProto model;
  if (!model.ParseFromString(bytes) || !model.has_graph() ||
      model.opset_import().empty())
    fail(ErrorCode::InvalidArgument,
         "it is not an ONNX model, or is cut off or nested too deeply");
  newerFieldsOf<newer::Model>(model);
  return model;
}

/// PyTorch stores equal parameters once, and makes each of the others an
/// `Identity` of that one. They must go their own ways in training.
void separateEqualWeights(Graph &graph) {
  constexpr std::size_t kMostCopiedBytes = std::size_t{4} << 30;
  std::unordered_map<std::string, Array> stored;
  for (const foreign::Weight &weight : graph.weights)
    if (const auto *array = std::get_if<Array>(&weight.contents);
        array && isFloat(array->dtype()) && weight.isTrainable != false)
      stored.emplace(weight.value, *array);
  std::size_t copied = 0;
  std::erase_if(graph.nodes, [&](const foreign::Node &node) {
    if (node.op != "Identity" || node.inputs.size() != 1 ||
        node.outputs.size() != 1 || !node.attributes.empty() ||
        !stored.contains(node.inputs[0]))
      return false;
    const Array &array = stored.at(node.inputs[0]);
    copied += array.bytes().size();
    if (copied > kMostCopiedBytes)
      fail(ErrorCode::ResourceExhausted,
           "its copies of equal weights take more than the limit of {} GiB",
           kMostCopiedBytes >> 30);
    graph.weights.push_back({node.outputs[0], node.outputs[0], array});
    stored.emplace(node.outputs[0], array);
    return true;
  });
}

ModelDetails detailsOf(const proto::ModelProto &model) {
  std::map<std::string, std::string> entries;
  for (const proto::StringStringEntryProto &entry : model.metadata_props())
    entries[entry.key()] = entry.value();
  auto number = [&](const std::string &key, double value) {
    if (!entries.contains(key))
      return value;
    const std::string &text = entries.at(key);
    value = toNumber<double>(text).value_or(NAN);
    if (!std::isfinite(value))
      fail(ErrorCode::InvalidArgument,
           "its metadata {} is {:.100?}, which is not a number", key, text);
    return value;
  };
  auto list = [&](const std::string &prefix) {
    std::vector<std::string> names;
    while (auto entry = entries.extract(prefix + std::to_string(names.size())))
      names.push_back(std::move(entry.mapped()));
    return names;
  };
  return {.scaling = {number("weft.scale", 1), number("weft.offset", 0)},
          .classes = list("weft.class."),
          .columnNames = list("weft.column.")};
}

} // namespace

Model read(const std::filesystem::path &path, const ImportOptions &options) {
  InputFile file(path);
  return within(path.string(), [&] {
    proto::ModelProto model = parse(file);
    Scope scope(model.opset_import());
    ModelReader reader(model, path);
    Model result{{fmt::format("ONNX, opset {}", scope.opset),
                  std::move(*reader.readGraph(model.graph(), scope)), &rules()},
                 detailsOf(model),
                 reader.externalData().paths()};
    result.paths.push_back(path);
    if (options.trainable)
      separateEqualWeights(result.file.graph);
    return result;
  });
}

} // namespace weft::onnx
