#include "frontend/Graph.h"

#include "codegen/Compilation.h"
#include "codegen/Types.h"
#include "frontend/Trace.h"
#include "ir/Control.h"

#include "codegen/Room.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/DenseSet.h"

#include <atomic>

namespace weft {

using detail::Node;

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

/// So many take a small part of the margin that `requireRoom` keeps.
static constexpr std::size_t kNodesPerCheck = 1024;
static constexpr std::size_t kBytesPerLoweredNode = 1024;

std::uint64_t nextSequence() {
  static std::atomic<std::uint64_t> count = 0;
  return count++;
}

Node::Node(Kind kind, ArrayType type, std::vector<Tensor> operands)
    : kind(std::move(kind)), type(std::move(type)),
      operands(std::move(operands)), site(Call::outermost().site()),
      recomputation(currentRecomputation()), body(Trace::currentBody()),
      sequence(nextSequence()) {
  if (const std::string &name = currentDevice(); !name.empty())
    device = mlir::StringAttr::get(graphContext(), name);
}

/// Recursion would overflow the stack on a long chain, so the outermost
/// destructor releases the operands of all the others.
Node::~Node() {
  static thread_local std::vector<Tensor> *pending = nullptr;
  if (pending) {
    std::ranges::move(operands, std::back_inserter(*pending));
    return;
  }
  pending = &operands;
  while (!operands.empty()) {
    Tensor released = std::move(operands.back());
    operands.pop_back();
  }
  pending = nullptr;
}

Tensor addNode(Node::Kind kind, ArrayType type, std::vector<Tensor> operands) {
  static thread_local std::size_t added = 0;
  if (++added % kNodesPerCheck == 0)
    codegen::requireRoom(0, "tracing");
  return detail::Access::tensor(std::make_shared<Node>(
      std::move(kind), std::move(type), std::move(operands)));
}

std::vector<Tensor> ancestorsOf(std::span<const Tensor> roots,
                                std::uint64_t since) {
  std::vector<Tensor> found;
  llvm::DenseSet<const Node *> seen;
  auto visit = [&](std::span<const Tensor> tensors) {
    for (const Tensor &tensor : tensors)
      if (nodeOf(tensor).sequence >= since &&
          seen.insert(&nodeOf(tensor)).second)
        found.push_back(tensor);
  };
  visit(roots);
  for (std::size_t next = 0; next < found.size(); ++next)
    visit(nodeOf(found[next]).operands);
  std::ranges::sort(
      found, {}, [](const Tensor &tensor) { return nodeOf(tensor).sequence; });
  // Callers go on to lower or to differentiate them.
  if (found.size() >= kNodesPerCheck)
    codegen::requireRoom(found.size() * kBytesPerLoweredNode, "tracing");
  return found;
}

//===----------------------------------------------------------------------===//
// The context
//===----------------------------------------------------------------------===//

/// The last error of an op that this thread checked. It is thrown only once
/// MLIR has returned.
static thread_local std::string diagnostic;

mlir::MLIRContext *graphContext() {
  // It is never destroyed, since tensors may be static too. Its pool starts no
  // thread, as no pass runs here.
  static mlir::MLIRContext *const context = [] {
    auto *context = new mlir::MLIRContext();
    context->loadDialect<ir::WeftDialect, mlir::func::FuncDialect>();
    context->printOpOnDiagnostic(false);
    context->getDiagEngine().registerHandler(
        [](mlir::Diagnostic &error) { diagnostic = codegen::describe(error); });
    return context;
  }();
  return context;
}

mlir::Location locationOf(SourceLocation where) {
  std::string_view file = userFile(where);
  if (file.empty())
    return mlir::UnknownLoc::get(graphContext());
  return mlir::FileLineColLoc::get(graphContext(), file, where.line(),
                                   where.column());
}

mlir::Location locationOf(const CallSite &site) {
  return mlir::NameLoc::get(
      mlir::StringAttr::get(graphContext(), site.function),
      locationOf(site.where));
}

mlir::RankedTensorType tensorTypeOf(const ArrayType &type) {
  return toTensorType(type, graphContext());
}

//===----------------------------------------------------------------------===//
// Drafts
//===----------------------------------------------------------------------===//

[[noreturn]] static void rejectAsDiagnosed() {
  Call::outermost().raise(diagnostic);
}

Draft::Draft()
    : block(std::make_unique<mlir::Block>()),
      builder(locationInScope(Call::outermost().site()), graphContext()) {
  builder.setInsertionPointToEnd(block.get());
}

/// An op has its type already, which spares a search of the context.
static mlir::Type typeOf(const Node &node) {
  const auto *compute = node.as<Node::Compute>();
  return compute ? compute->block->front().getResult(0).getType()
                 : tensorTypeOf(node.type);
}

mlir::Value Draft::adopt(const Tensor &tensor) {
  operands.push_back(tensor);
  return block->addArgument(typeOf(nodeOf(tensor)), builder.getLoc());
}

llvm::SmallVector<mlir::Value>
Draft::adopt(const std::vector<Tensor> &tensors) {
  return llvm::map_to_vector(tensors,
                             [&](const Tensor &each) { return adopt(each); });
}

Draft &Draft::inferType() {
  mlir::Operation *op = &block->front();
  auto collective = llvm::dyn_cast<ir::Collective>(op);
  mlir::FailureOr<mlir::RankedTensorType> type =
      collective ? collective.inferType()
                 : llvm::cast<ir::ShapeRule>(op).inferType();
  if (failed(type))
    rejectAsDiagnosed();
  op->getResult(0).setType(*type);
  return *this;
}

Draft &Draft::addBody(std::unique_ptr<mlir::Block> body) {
  mlir::Operation *op = &block->front();
  mlir::Region *region = llvm::find_if(
      op->getRegions(), [](mlir::Region &each) { return each.empty(); });
  region->push_back(body.release());
  for (auto [result, type] : llvm::zip(op->getResults(), ir::resultTypesOf(op)))
    result.setType(type);
  return *this;
}

Draft &Draft::among(std::shared_ptr<detail::GroupState> members) {
  group = std::move(members);
  return *this;
}

Tensor Draft::finish(std::span<const Tensor> effects) {
  mlir::Operation &op = block->front();
  if (failed(op.getName().verifyInvariants(&op)) ||
      failed(op.getName().verifyRegionInvariants(&op)))
    rejectAsDiagnosed();
  operands.insert(operands.end(), effects.begin(), effects.end());
  ArrayType type = toArrayType(ir::typeOf(op.getResult(0)));
  return addNode(Node::Compute{std::move(block), std::move(group)},
                 std::move(type), std::move(operands));
}

} // namespace weft
