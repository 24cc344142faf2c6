#include "codegen/Partition.h"

#include "codegen/Compilation.h"
#include "codegen/Types.h"
#include "ir/Ops.h"

using namespace mlir;

namespace weft {

static void markHomes(func::FuncOp graph, ArrayRef<std::string> homes) {
  SmallVector<DictionaryAttr> all;
  graph.getAllArgAttrs(all);
  for (auto [type, attrs] : llvm::zip(graph.getArgumentTypes(), all)) {
    if (!isa<ir::VariableType>(type) || homes.empty())
      continue;
    NamedAttrList list(attrs);
    if (const std::string &home = homes.consume_front(); !home.empty())
      list.set(ir::kHomeAttr, StringAttr::get(graph.getContext(), home));
    attrs = list.getDictionary(graph.getContext());
  }
  graph.setAllArgAttrs(all);
}

/// Removes the marks, and gives the numbers that they held.
static std::vector<int> takeOrigins(MutableArrayRef<DictionaryAttr> all) {
  std::vector<int> origins;
  for (DictionaryAttr &attrs : all) {
    NamedAttrList list(attrs);
    origins.push_back(static_cast<int>(
        cast<IntegerAttr>(list.erase(ir::kOriginAttr)).getInt()));
    attrs = list.getDictionary(attrs.getContext());
  }
  return origins;
}

static Part describePart(func::FuncOp function) {
  Part part{.device =
                cast<StringAttr>(function->removeAttr(ir::kDeviceAttr)).str()};
  SmallVector<DictionaryAttr> arguments, results;
  function.getAllArgAttrs(arguments);
  function.getAllResultAttrs(results);
  part.arguments = takeOrigins(arguments);
  part.results = takeOrigins(results);
  function.setAllArgAttrs(arguments);
  function.setAllResultAttrs(results);
  part.graph = codegen::textWithLocations(function);
  return part;
}

std::vector<Part> partition(const CompileRequest &request,
                            const PlacementOptions &options) {
  codegen::Compilation compilation(request);
  markHomes(compilation.function(), options.homes);
  SmallVector<func::FuncOp> functions = compilation.partition(
      {.devices = {options.devices.begin(), options.devices.end()},
       .heldBytes = {options.heldBytes.begin(), options.heldBytes.end()}},
      options.asynchronous);

  std::vector<Part> parts;
  DenseMap<uint64_t, int> senders;
  for (func::FuncOp function : functions) {
    for (ir::SendOp send : function.getOps<ir::SendOp>())
      senders[send.getTag()] = static_cast<int>(parts.size());
    parts.push_back(describePart(function));
  }
  for (auto [number, function] : llvm::enumerate(functions))
    for (ir::ReceiveOp receive : function.getOps<ir::ReceiveOp>()) {
      uint64_t tag = receive.getTag();
      ArrayType type = toArrayType(ir::typeOf(receive));
      parts[number].receives.push_back({tag, senders.at(tag), type});
      parts[senders.at(tag)].sends.push_back(
          {tag, static_cast<int>(number), type});
    }
  return parts;
}

} // namespace weft
