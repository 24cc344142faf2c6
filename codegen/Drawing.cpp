#include "codegen/Drawing.h"

#include "codegen/Compilation.h"
#include "codegen/Partition.h"
#include "ir/Queries.h"
#include "passes/Placement.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/format.h>
#include <map>

using namespace mlir;

namespace weft::codegen {
namespace {

/// Graphviz reads entities even in a quoted label, and escapes after them.
std::string quote(StringRef text) {
  std::string html;
  llvm::raw_string_ostream out(html);
  llvm::printHTMLEscaped(text, out);
  std::string quoted = "\"";
  for (char c : html)
    quoted += c == '\\' ? "\\\\" : c == '\n' ? "\\n" : std::string(1, c);
  return quoted + '"';
}

/// A kernel's kind, and the ops in it that compute something.
std::string labelOf(ir::FusionOp fusion) {
  constexpr size_t kNamesPerLine = 4;
  llvm::SetVector<StringRef> names;
  for (Operation &op : fusion.getBody()->without_terminator())
    if (!isa<ir::ConstantOp, ir::ReshapeOp, ir::BroadcastOp>(op))
      names.insert(op.getName().stripDialect());
  std::string label = stringifyFusionKind(fusion.getKind()).upper();
  for (auto [number, name] : llvm::enumerate(names))
    label += (number % kNamesPerLine == 0 ? "\n" : " ") + name.str();
  return label;
}

class Drawing {
public:
  void addGraph(const CompileRequest &request, ir::Processor processor) {
    Compilation compilation(request);
    compilation.prepare();
    compilation.optimize(processor);
    nodes.clear();
    addFunction(compilation.function());
  }

  /// In a box of its own, and a colour that goes round Graphviz's set of
  /// twelve.
  void addPart(const Part &part, size_t number) {
    constexpr size_t kColours = 12;
    text += fmt::format("  subgraph cluster_{} {{\n  label={}\n"
                        "  node [style=filled fillcolor=\"/set312/{}\"]\n",
                        number, quote(part.device), (number % kColours) + 1);
    bool isGpu = StringRef(part.device).contains("/device:GPU:");
    addGraph({.graph = part.graph}, {.isGpu = isGpu});
    text += "  }\n";
  }

  std::string finish() && {
    for (auto [tag, ends] : transfers)
      text +=
          fmt::format("  n{} -> n{} [style=bold]\n", ends.first, ends.second);
    return "digraph weft {\n" + text + "}\n";
  }

private:
  void addFunction(func::FuncOp graph) {
    for (BlockArgument argument : graph.getArguments())
      nodes[argument] =
          addNode(portOf(argument).name,
                  ir::holdsVariable(argument) ? "cylinder" : "ellipse");
    for (Operation &op : graph.front().without_terminator())
      addOp(&op);
    for (OpOperand &result : graph.front().getTerminator()->getOpOperands()) {
      if (Value variable = ir::variableUpdatedBy(result)) {
        addEdge(result.get(), nodes.at(variable), "dashed");
        continue;
      }
      auto name = graph.getResultAttrOfType<StringAttr>(
          result.getOperandNumber(), ir::kNameAttr);
      addEdge(result.get(), addNode(name ? name.str() : "output", "ellipse"));
    }
  }

  int addNode(StringRef label, std::string_view shape) {
    text +=
        fmt::format("  n{} [label={} shape={}]\n", count, quote(label), shape);
    return count++;
  }

  void addEdge(Value value, int reader, std::string_view style = "solid") {
    text += fmt::format("  n{} -> n{} [label={} style={}]\n", nodes.at(value),
                        reader, quote(ir::describe(ir::typeOf(value))), style);
  }

  void addOp(Operation *op) {
    auto fusion = dyn_cast<ir::FusionOp>(op);
    int node = fusion ? addNode(labelOf(fusion), "box")
                      : addNode(op->getName().stripDialect(), "plain");
    for (Value operand : op->getOperands())
      addEdge(operand, node);
    for (Value result : op->getResults())
      nodes[result] = node;
    if (auto send = dyn_cast<ir::SendOp>(op))
      transfers[send.getTag()].first = node;
    if (auto receive = dyn_cast<ir::ReceiveOp>(op))
      transfers[receive.getTag()].second = node;
  }

  std::string text;
  int count = 0;
  DenseMap<Value, int> nodes;
  /// The sending and the receiving node of each tag.
  std::map<uint64_t, std::pair<int, int>> transfers;
};

/// The fewest devices that a graph's names imply, for want of a cluster.
std::vector<std::string> impliedDevices(func::FuncOp graph) {
  SmallVector<Attribute> names;
  for (unsigned number = 0; number < graph.getNumArguments(); ++number)
    names.push_back(graph.getArgAttr(number, ir::kDeviceAttr));
  for (Operation &op : graph.front())
    names.push_back(ir::deviceOf(&op));
  llvm::erase(names, nullptr);
  if (names.empty())
    return {};

  const ir::DeviceName first{"localhost", 0, "CPU", 0};
  SmallVector<ir::DeviceName> devices;
  for (auto text : llvm::make_filter_range(names, llvm::IsaPred<StringAttr>))
    if (auto name = ir::DeviceName::parse(cast<StringAttr>(text).strref());
        name &&
        llvm::none_of(devices, [&](const auto &d) { return name->fits(d); })) {
      devices.push_back(name->within(first));
      devices.back().index = name->index.value_or(0);
    }
  if (llvm::all_of(devices, ir::isServer))
    devices.push_back(first);
  std::vector<std::string> full;
  llvm::transform(devices, std::back_inserter(full),
                  std::mem_fn(&ir::DeviceName::str));
  return full;
}

} // namespace

std::string draw(const CompileRequest &request, ir::Processor processor) {
  Drawing drawing;
  std::vector<std::string> devices =
      impliedDevices(Compilation(request).function());
  if (devices.empty())
    drawing.addGraph(request, processor);
  else
    for (auto [number, part] :
         llvm::enumerate(partition(request, {.devices = devices})))
      drawing.addPart(part, number);
  return std::move(drawing).finish();
}

} // namespace weft::codegen
