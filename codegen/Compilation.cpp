#include "codegen/Compilation.h"

#include "codegen/Room.h"
#include "codegen/Types.h"
#include "ir/Ops.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "runtime/Fail.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace weft::codegen {

static RankedTensorType contentsOf(Type type) {
  if (auto variable = dyn_cast<ir::VariableType>(type))
    return variable.getContents();
  return dyn_cast<RankedTensorType>(type);
}

static FailureOr<func::FuncOp> findGraph(ModuleOp module, StringRef source) {
  Block &top = *module.getBody();
  auto graph = llvm::hasSingleElement(top) ? dyn_cast<func::FuncOp>(top.front())
                                           : nullptr;
  if (!graph)
    return emitError(FileLineColLoc::get(module.getContext(), source, 1, 1),
                     "a graph is one function, with one block");
  if (failed(ir::verifyGraph(graph, ir::Need::NoCpuOps)))
    return failure();
  return graph;
}

/// Turns "'weft.dot' op cannot ... (3)" into "matmul cannot ...".
static std::string inUsersTerms(StringRef text, StringRef function) {
  if (!text.starts_with("'weft."))
    return text.str();
  if (auto [sentence, constraint] = text.rsplit(" (");
      constraint.consume_back(")") && llvm::all_of(constraint, llvm::isDigit))
    text = sentence;
  return (function + " " + text.split("' op ").second).str();
}

std::string describe(const Diagnostic &diagnostic) {
  std::string text = diagnostic.str();
  if (auto call = dyn_cast<NameLoc>(diagnostic.getLocation()))
    text = inUsersTerms(text, call.getName());
  auto where = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!where || where.getLine() == 0)
    return text;
  return fmt::format("{}:{}: {}", where.getFilename().str(), where.getLine(),
                     text);
}

Compilation::Compilation(const CompileRequest &request)
    : inputs(request.inputs) {
  requireRoomToParse(request.graph);
  if (request.replica)
    replica = {.shards = {request.replica->shards.begin(),
                          request.replica->shards.end()},
               .rank = request.replica->rank};
  context.loadDialect<ir::WeftDialect, func::FuncDialect>();
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && errors.empty())
      errors = describe(diagnostic);
  });
  module = parseSourceString<ModuleOp>(request.graph, ParserConfig(&context),
                                       request.sourceName);
  check(success(bool(module)), ErrorCode::InvalidArgument);
  FailureOr<func::FuncOp> found = findGraph(*module, request.sourceName);
  check(found, ErrorCode::InvalidArgument);
  graph = *found;
  if (request.checkNumerics)
    graph->setAttr(ir::kCheckNumericsAttr, UnitAttr::get(&context));
  if (!request.allowWinograd)
    graph->setAttr(ir::kNoWinogradAttr, UnitAttr::get(&context));
}

static std::string print(Operation *op, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream out(text);
  op->print(out,
            OpPrintingFlags().assumeVerified().useLocalScope().enableDebugInfo(
                withLocations));
  return text;
}

std::string textOf(Operation *op) {
  return print(op, op->hasAttr(ir::kCheckNumericsAttr)) + '\n';
}

std::string textWithLocations(Operation *op) {
  return print(op, /*withLocations=*/true);
}

ir::SpecializeShapesOptions Compilation::inputShapes() const {
  ir::SpecializeShapesOptions options;
  auto given = inputs.begin();
  for (BlockArgument argument : function().getArguments()) {
    if (given == inputs.end() || !isa<RankedTensorType>(argument.getType()))
      continue;
    if (Port port = portOf(argument); port.type.dtype != given->dtype)
      fail(ErrorCode::InvalidArgument, "input '{}' is {}, but was given {}",
           port.name, port.type.str(), given->str());
    ++given;
  }
  for (const ArrayType &input : inputs)
    options.shapes.push_back(input.shape.empty()
                                 ? "scalar"
                                 : fmt::to_string(fmt::join(input.shape, "x")));
  return options;
}

void Compilation::prepare(bool asWritten) {
  ir::SpecializeShapesOptions shapes = inputShapes();
  run(
      [&](OpPassManager &passes) {
        ir::addPreparationPasses(passes, shapes, asWritten);
      },
      ErrorCode::InvalidArgument);
}

void Compilation::specialize() {
  ir::SpecializeShapesOptions shapes = inputShapes();
  run(
      [&](OpPassManager &passes) {
        passes.addPass(ir::createSpecializeShapes(shapes));
      },
      ErrorCode::InvalidArgument);
}

SmallVector<func::FuncOp>
Compilation::partition(const ir::PlaceOpsOptions &devices, bool asynchronous) {
  requireRoomToCompile(graph);
  auto passes = PassManager::on<ModuleOp>(&context);
  ir::addPartitionPasses(passes, inputShapes(), devices, asynchronous);
  graph = nullptr;
  check(passes.run(*module), ErrorCode::InvalidArgument);
  return llvm::to_vector(module->getOps<func::FuncOp>());
}

void Compilation::optimize(ir::Processor processor) {
  run(
      [&](OpPassManager &passes) {
        ir::addOptimizationPasses(passes, processor, replica);
      },
      ErrorCode::InvalidArgument);
}

void Compilation::plan(ir::Processor processor) {
  run([&](OpPassManager &passes) { ir::addPlanningPasses(passes, processor); },
      ErrorCode::Internal);
  requireRoomToCompile(graph); // For the back end.
}

void Compilation::run(llvm::function_ref<void(OpPassManager &)> addPasses,
                      ErrorCode blame) {
  requireRoomToCompile(graph);
  auto passes = PassManager::on<func::FuncOp>(&context);
  addPasses(passes);
  check(passes.run(graph), blame);
}

void Compilation::check(LogicalResult result, ErrorCode code) const {
  if (failed(result))
    fail(code, "{}{}", code == ErrorCode::Internal ? "a bug in Weft: " : "",
         errors);
}

Port portOf(BlockArgument argument) {
  auto graph = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  unsigned number = argument.getArgNumber();
  auto name = graph.getArgAttrOfType<StringAttr>(number, ir::kNameAttr);
  return {name ? name.str() : fmt::format("input_{}", number),
          toArrayType(contentsOf(argument.getType()))};
}

} // namespace weft::codegen
