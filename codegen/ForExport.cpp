#include "codegen/ForExport.h"

#include "codegen/Commands.h"
#include "codegen/GraphFormat.h"
#include "codegen/cpu/BackEnd.h"

namespace weft {

proto::Graph encodeForExport(const CompileRequest &request) {
  codegen::Compilation compilation(request);
  auto isKnown = [](mlir::Type type) {
    auto tensor = llvm::dyn_cast<mlir::RankedTensorType>(type);
    return !tensor || tensor.hasStaticShape();
  };
  if (request.inputs.empty() &&
      !llvm::all_of(compilation.function().getArgumentTypes(), isKnown))
    return encodeGraph(request.graph);

  compilation.prepare();
  return encodeGraph(codegen::textWithLocations(compilation.function()));
}

static std::set<std::uint64_t> preparedOffsetsOf(mlir::func::FuncOp plan) {
  auto prepares = [](mlir::Operation *op) {
    return op->hasAttr(ir::kPreparesAttr);
  };
  std::set<std::uint64_t> offsets;
  for (mlir::Operation &op : plan.front())
    for (mlir::Value result : op.getResults())
      if (prepares(&op) && !llvm::all_of(result.getUsers(), prepares))
        offsets.insert(codegen::bufferOf(result).arena_offset());
  return offsets;
}

Unlinked compileUnlinked(const CompileRequest &request) {
  codegen::cpu::Target target = codegen::cpu::Target::named(request.target);
  codegen::Compilation compilation(request);
  compilation.prepare();
  compilation.optimize(codegen::cpu::processorOf(target));
  compilation.plan(codegen::cpu::processorOf(target));
  std::set<std::uint64_t> prepared = preparedOffsetsOf(compilation.function());
  Unlinked unlinked = codegen::cpu::compileObjects(compilation, target);
  unlinked.prepared = std::move(prepared);
  return unlinked;
}

} // namespace weft
