#include "frontend/saved/Graphs.h"

#include "codegen/Compilation.h"
#include "codegen/GraphFormat.h"
#include "codegen/Types.h"
#include "frontend/Lowering.h"
#include "frontend/Sizes.h"
#include "frontend/Trace.h"

#include "mlir/Parser/Parser.h"

namespace weft::saved {

using detail::Node;

ExportedGraph exportGraph(const Export &function) {
  Trace::forbid("save a model");
  std::vector<Tensor> inputs;
  for (const Port &port : function.inputs)
    inputs.push_back(placeholder(port.type, port.name, SourceLocation()));
  Trace trace;
  std::vector<Tensor> outputs = function.body(inputs);
  std::vector<Tensor> roots = outputs;
  llvm::append_range(roots, trace.effects());
  LoweredGraph lowered = lower(ancestorsOf(roots), inputs, outputs,
                               {.outputNames = function.outputNames});
  if (lowered.group)
    fail(ErrorCode::Unsupported,
         "cannot save \"{}\": it has collectives, and a saved model runs alone",
         function.name);

  lowered.function->walk(
      [](mlir::Operation *op) { op->removeAttr(ir::kDeviceAttr); });
  ExportedGraph exported{encodeGraph(lowered.textWithLocations())};
  for (proto::Graph::Argument &argument : *exported.graph.mutable_arguments())
    argument.clear_device();
  for (const VariableUse &use : lowered.state)
    exported.state.push_back({use.variable, use.isConstant});
  return exported;
}

/// `text` has been verified.
static mlir::OwningOpRef<mlir::func::FuncOp> parse(const std::string &text) {
  mlir::OwningOpRef<mlir::Operation *> function =
      mlir::parseSourceString(text, mlir::ParserConfig(graphContext()));
  if (!function)
    fail(ErrorCode::Internal, "a bug in Weft: a saved graph does not parse");
  return llvm::cast<mlir::func::FuncOp>(function.release());
}

static bool isVariable(mlir::Value argument) {
  return llvm::isa<ir::VariableType>(argument.getType());
}

ImportedGraph::ImportedGraph(const proto::Graph &graph, const Lookup &lookup)
    : text(decodeGraph(graph)) {
  mlir::OwningOpRef<mlir::func::FuncOp> function = parse(text);
  for (mlir::BlockArgument argument : function->getArguments())
    if (isVariable(argument))
      state.push_back(lookup(codegen::portOf(argument)));
    else
      inputPorts.push_back(codegen::portOf(argument));
  for (auto [result, value] :
       llvm::zip(graph.results(), function->front().back().getOperands()))
    resultPorts.push_back({result.name(), toArrayType(ir::typeOf(value))});
  for (mlir::Operation &op : function->front())
    if (llvm::isa<ir::Collective, ir::SendOp, ir::ReceiveOp>(op) ||
        op.hasAttr(ir::kDeviceAttr))
      fail(ErrorCode::InvalidArgument, "its {} needs other devices",
           op.getName().stripDialect().str());
}

/// A tensor's type is that of its op's result, so sizes that the inputs give
/// must be in the ops before those become tensors.
std::string ImportedGraph::textFor(const std::vector<Tensor> &inputs) const {
  if (inputs.size() != inputPorts.size())
    reject("takes {} input(s), and gets {}", inputPorts.size(), inputs.size());
  CompileRequest request{.graph = text};
  for (auto [port, input] : llvm::zip(inputPorts, inputs)) {
    if (input.dtype() != port.type.dtype ||
        !fits(input.shape(), port.type.shape))
      reject("takes {} for its input \"{}\", and gets {}", port.type.str(),
             port.name, input.type().str());
    request.inputs.push_back(input.type());
  }
  if (std::ranges::equal(inputPorts, request.inputs, {}, &Port::type))
    return text;
  for (const ArrayType &type : request.inputs)
    if (!isKnown(type.shape))
      reject("gets {}, but needs either every size of its inputs, or just "
             "those that it was saved with",
             type.str());

  codegen::Compilation compilation(request);
  compilation.specialize();
  return codegen::textWithLocations(compilation.function());
}

/// Gives the results of a node that does what `op` does.
static std::vector<Tensor> copy(mlir::Operation &op,
                                std::vector<Tensor> operands) {
  auto block = std::make_unique<mlir::Block>();
  mlir::Operation *own = op.clone();
  block->push_back(own);
  for (mlir::OpOperand &operand : own->getOpOperands())
    operand.set(block->addArgument(operand.get().getType(), op.getLoc()));
  // Its number could be that of a block in the graph around it.
  own->removeAttr(ir::kRecomputeAttr);

  std::vector<ArrayType> types;
  for (mlir::Value result : op.getResults())
    types.push_back(toArrayType(ir::typeOf(result)));
  Tensor node =
      addNode(Node::Compute{std::move(block)},
              types.empty() ? ArrayType() : types.front(), std::move(operands));
  // It may be a check, or hold one. The compiler drops what is not needed.
  Trace::keep(node);
  if (types.size() == 1)
    return {node};
  std::vector<Tensor> results;
  for (unsigned i = 0; i < types.size(); ++i)
    results.push_back(addNode(Node::Result{i}, types[i], {node}));
  return results;
}

std::vector<Tensor> ImportedGraph::operator()(const std::vector<Tensor> &inputs,
                                              SourceLocation where) const {
  Call call("the saved model", where);
  mlir::OwningOpRef<mlir::func::FuncOp> function = parse(textFor(inputs));

  llvm::DenseMap<mlir::Value, Stored> values;
  auto input = inputs.begin();
  auto stored = state.begin();
  for (mlir::Value argument : function->getArguments())
    values.try_emplace(argument, isVariable(argument) ? *stored++ : *input++);
  // Of a variable, it is a read at this point.
  auto tensorOf = [&](mlir::Value value) {
    return std::visit([](const auto &x) { return Tensor(x); },
                      values.at(value));
  };
  auto operandsOf = [&](mlir::Operation &op) {
    std::vector<Tensor> tensors;
    llvm::transform(op.getOperands(), std::back_inserter(tensors), tensorOf);
    return tensors;
  };

  for (mlir::Operation &op : function->front().without_terminator()) {
    if (llvm::isa<ir::ReadOp>(op)) {
      values.try_emplace(op.getResult(0), tensorOf(op.getOperand(0)));
    } else if (auto assign = llvm::dyn_cast<ir::AssignOp>(op)) {
      const auto *variable =
          std::get_if<Variable>(&values.at(assign.getVariable()));
      if (!variable)
        reject("is damaged: it assigns to a constant");
      variable->assign(tensorOf(assign.getValue()));
    } else {
      std::vector<Tensor> results = copy(op, operandsOf(op));
      for (auto [value, result] : llvm::zip(op.getResults(), results))
        values.try_emplace(value, result);
    }
  }
  return operandsOf(function->front().back());
}

} // namespace weft::saved
