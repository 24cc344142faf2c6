#include "frontend/Lowering.h"

#include "frontend/Graph.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringMap.h"

namespace weft {

using detail::Access;
using detail::Node;

namespace {

class Lowering {
public:
  Lowering() : builder(graphContext()) {
    lowered.function = mlir::func::FuncOp::create(
        builder.getUnknownLoc(), "main", builder.getFunctionType({}, {}));
    builder.setInsertionPointToEnd(lowered.function->addEntryBlock());
  }

  void addInput(const Node &node) {
    values[&node] = addArgument(tensorTypeOf(node.type), node.site.where,
                                uniqueName(node.as<Node::Input>()->name));
  }

  VariableUse &addVariable(const Variable &variable, bool isWritten) {
    detail::VariableState &state = Access::state(variable);
    auto [entry, isNew] = variables.try_emplace(&state);
    Argument &argument = entry->second;
    if (isNew) {
      argument.use = lowered.state.size();
      lowered.state.push_back({variable, uniqueName(state.name)});
      argument.value = addArgument(
          ir::VariableType::get(graphContext(), tensorTypeOf(variable.type())),
          state.origin, lowered.state.back().name, state.device);
    }
    lowered.state[argument.use].isWritten |= isWritten;
    return lowered.state[argument.use];
  }

  void add(const Node &node) {
    if (!values.contains(&node))
      values.insert(
          {&node, std::visit([&](const auto &kind) { return emit(node, kind); },
                             node.kind)});
  }

  /// A body goes wherever its op does, and is recomputed along with that.
  void beginBody(std::span<const Tensor> arguments) {
    isBody = true;
    for (const Tensor &x : arguments)
      values[&nodeOf(x)] = builder.getBlock()->addArgument(
          tensorTypeOf(x.type()), builder.getUnknownLoc());
  }

  std::unique_ptr<mlir::Block> finishBody(std::span<const Tensor> outputs) {
    ir::YieldOp::create(builder, builder.getUnknownLoc(),
                        llvm::map_to_vector(outputs, [&](const Tensor &x) {
                          return valueOf(x);
                        }));
    return std::unique_ptr<mlir::Block>(
        lowered.function->getBlocks().remove(builder.getBlock()));
  }

  LoweredGraph finish(std::vector<Tensor> outputs,
                      const LoweringOptions &options) {
    if (options.prints)
      llvm::append_range(outputs, printed);
    else
      lowered.printouts.clear();
    std::span names = options.outputNames;
    llvm::SmallVector<mlir::Value> results;
    llvm::SmallVector<mlir::DictionaryAttr> resultAttrs;
    for (auto [i, output] : llvm::enumerate(outputs)) {
      results.push_back(valueOf(output));
      resultAttrs.push_back(
          named(i < names.size() ? names[i] : fmt::format("output_{}", i)));
    }
    mlir::func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
    mlir::func::FuncOp function = *lowered.function;
    function.setType(builder.getFunctionType(
        function.front().getArgumentTypes(), mlir::ValueRange(results)));
    function.setAllArgAttrs(argumentAttrs);
    function.setAllResultAttrs(resultAttrs);
    if (options.numerics.isChecked)
      function->setAttr(ir::kCheckNumericsAttr, builder.getUnitAttr());
    if (!options.numerics.allowsWinograd)
      function->setAttr(ir::kNoWinogradAttr, builder.getUnitAttr());
    return std::move(lowered);
  }

private:
  [[noreturn]] static mlir::Value emit(const Node &node,
                                       const Node::Input &input) {
    if (input.isParameter)
      fail(ErrorCode::InvalidArgument,
           "a tensor that depends on a parameter of a jitted function, {}, is "
           "used outside the call that traced it; return it from the function",
           node.type.str());
    fail(ErrorCode::InvalidArgument,
         "{}the placeholder \"{}\", {}, is needed but not fed; give "
         "Session::run a feed for it",
         prefixOf(node.site.where), input.name, node.type.str());
  }

  [[noreturn]] static mlir::Value emit(const Node &,
                                       const Node::Unsupported &unsupported) {
    throw Error(ErrorCode::Unsupported, unsupported.message);
  }

  mlir::Value emit(const Node &node, const Node::Read &read) {
    return ir::ReadOp::create(builder, locationOf(node.site),
                              tensorTypeOf(node.type), valueOf(read.variable));
  }

  mlir::Value emit(const Node &node, const Node::Assign &assign) {
    place(ir::AssignOp::create(builder, locationOf(node.site),
                               valueOf(assign.variable),
                               valueOf(node.operands[0])),
          node);
    return {};
  }

  mlir::Value emit(const Node &node, const Node::Compute &compute) {
    mlir::IRMapping operands;
    for (auto [argument, operand] :
         llvm::zip(compute.block->getArguments(), node.operands))
      operands.map(argument, valueOf(operand));
    if (compute.group && lowered.group && compute.group != lowered.group)
      fail(
          ErrorCode::InvalidArgument, "{}",
          node.site.sentence("is of another group than the step's other "
                             "collectives; give each group a step of its own"));
    if (compute.group)
      lowered.group = compute.group;
    mlir::Operation *op = builder.clone(compute.block->front(), operands);
    place(op, node);
    if (node.recomputation != (isBody ? currentRecomputation() : 0)) {
      // Numbered afresh, so that equal graphs have equal text.
      auto block = recomputations.try_emplace(node.recomputation,
                                              recomputations.size() + 1);
      op->setAttr(ir::kRecomputeAttr,
                  builder.getI64IntegerAttr(block.first->second));
    }
    return op->getResult(0);
  }

  /// A read has no place of its own: it is beside its variable.
  void place(mlir::Operation *op, const Node &node) {
    if (!node.device || isBody)
      return;
    op->setAttr(ir::kDeviceAttr, node.device);
    lowered.isPlaced = true;
  }

  mlir::Value emit(const Node &node, const Node::Result &result) {
    return valueOf(node.operands[0]).getDefiningOp()->getResult(result.number);
  }

  mlir::Value emit(const Node &node, const Node::Print &print) {
    lowered.printouts.push_back(print.printout);
    llvm::append_range(printed, node.operands);
    return {};
  }

  mlir::Value valueOf(const Tensor &x) const { return values.at(&nodeOf(x)); }
  mlir::Value valueOf(const Variable &variable) const {
    return variables.at(&Access::state(variable)).value;
  }

  mlir::DictionaryAttr named(const std::string &name) {
    return builder.getDictionaryAttr(
        builder.getNamedAttr(ir::kNameAttr, builder.getStringAttr(name)));
  }

  std::string uniqueName(const std::string &wanted) {
    std::string name = wanted;
    while (!repeats.try_emplace(name, 0).second)
      name = fmt::format("{}_{}", wanted, ++repeats[wanted]);
    return name;
  }

  mlir::Value addArgument(mlir::Type type, SourceLocation where,
                          const std::string &name,
                          const std::string &device = "") {
    mlir::NamedAttrList attrs(named(name));
    if (!device.empty())
      attrs.set(ir::kDeviceAttr, builder.getStringAttr(device));
    lowered.isPlaced |= !device.empty();
    argumentAttrs.push_back(attrs.getDictionary(graphContext()));
    return builder.getBlock()->addArgument(type, locationOf(where));
  }

  struct Argument {
    mlir::Value value;
    /// Its position in `lowered.state`.
    std::size_t use = 0;
  };

  mlir::OpBuilder builder;
  LoweredGraph lowered;
  llvm::DenseMap<const Node *, mlir::Value> values;
  llvm::DenseMap<const detail::VariableState *, Argument> variables;
  llvm::SmallVector<mlir::DictionaryAttr> argumentAttrs;
  llvm::StringMap<int> repeats;
  llvm::DenseMap<std::uint64_t, std::int64_t> recomputations;
  std::vector<Tensor> printed;
  bool isBody = false;
};

} // namespace

LoweredGraph lower(std::span<const Tensor> graph,
                   std::span<const Tensor> inputs,
                   std::span<const Tensor> outputs,
                   const LoweringOptions &options) {
  Lowering lowering;
  for (const Tensor &input : inputs)
    lowering.addInput(nodeOf(input));
  for (const Tensor &x : graph)
    if (const auto *assign = nodeOf(x).as<Node::Assign>())
      lowering.addVariable(assign->variable, /*isWritten=*/true);
    else if (const auto *read = nodeOf(x).as<Node::Read>();
             read && !read->isConstant)
      lowering.addVariable(read->variable, /*isWritten=*/false);
  for (const Tensor &x : graph)
    if (const auto *read = nodeOf(x).as<Node::Read>(); read && read->isConstant)
      lowering.addVariable(read->variable, /*isWritten=*/false).isConstant =
          true;
  for (const Tensor &x : graph)
    lowering.add(nodeOf(x));
  return lowering.finish({outputs.begin(), outputs.end()}, options);
}

std::unique_ptr<mlir::Block> lowerBody(std::span<const Tensor> graph,
                                       std::span<const Tensor> arguments,
                                       std::span<const Tensor> outputs) {
  Lowering lowering;
  lowering.beginBody(arguments);
  for (const Tensor &x : graph)
    lowering.add(nodeOf(x));
  return lowering.finishBody(outputs);
}

static std::string print(mlir::Operation *function, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream out(text);
  // Each op was verified as it was built.
  function->print(out, mlir::OpPrintingFlags().assumeVerified().enableDebugInfo(
                           withLocations));
  return text;
}

std::string LoweredGraph::text() const {
  return print(function.get(), function.get()->hasAttr(ir::kCheckNumericsAttr));
}

std::string LoweredGraph::textWithLocations() const {
  return print(function.get(), /*withLocations=*/true);
}

} // namespace weft
