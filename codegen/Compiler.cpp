#include "codegen/Compiler.h"

#include "codegen/BuildId.h"
#include "codegen/Digest.h"
#include "codegen/Drawing.h"
#include "codegen/cpu/BackEnd.h"
#include "codegen/cuda/BackEnd.h"
#include "runtime/CompileCache.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace weft {

using codegen::BackEnd;
using codegen::Compilation;

std::string Replica::str() const {
  return fmt::format("rank {} of shards {}", rank, fmt::join(shards, ","));
}

static std::unique_ptr<BackEnd> backEndFor(std::string_view target) {
  return target.starts_with("cuda") ? codegen::cuda::makeBackEnd(target)
                                    : codegen::cpu::makeBackEnd(target);
}

/// A hash of all that an executable depends on.
static std::string cacheKey(std::string_view digest, const BackEnd &backEnd) {
  std::string all = fmt::format("{} {} {}", llvm::toHex(codegen::buildId()),
                                backEnd.identity(), digest);
  return llvm::toHex(llvm::BLAKE3::hash<20>(llvm::arrayRefFromStringRef(all)),
                     /*LowerCase=*/true);
}

static void dumpStages(const CompileRequest &request, const BackEnd &backEnd,
                       const std::filesystem::path &folder) {
  constexpr auto kFiles = std::to_array<std::pair<Stage, std::string_view>>({
      {Stage::Graph, "graph.mlir"},
      {Stage::Optimized, "optimized.mlir"},
      {Stage::Dot, "optimized.dot"},
      {Stage::Plan, "plan.mlir"},
      {Stage::Kernels, "kernels.mlir"},
      {Stage::Llvm, "kernels.ll"},
      {Stage::Assembly, "kernels.s"},
      {Stage::Cuda, "kernels.cu"},
      {Stage::Ptx, "kernels.ptx"},
  });
  for (auto [stage, name] : kFiles)
    if (backEnd.hasStage(stage))
      writeFile(folder / name, emit(request, stage));
}

proto::Executable
codegen::compileOnce(std::string_view digest, std::string_view target,
                     llvm::function_ref<CompileRequest()> request) {
  std::unique_ptr<BackEnd> backEnd = backEndFor(target);
  std::string key = cacheKey(digest, *backEnd);
  if (std::optional<std::filesystem::path> folder =
          dumpFolder(key.substr(0, 8)))
    dumpStages(request(), *backEnd, *folder);

  CompileCache cache = CompileCache::open();
  if (std::optional<proto::Executable> cached = cache.find(key))
    return std::move(*cached);
  Compilation compilation(request());
  compilation.prepare();
  compilation.optimize(backEnd->processor());
  compilation.plan(backEnd->processor());
  proto::Executable executable = backEnd->compile(compilation);
  cache.store(key, executable);
  return executable;
}

proto::Executable compile(const CompileRequest &request) {
  std::string digest =
      codegen::digestOf(Compilation(request).function(), request);
  return codegen::compileOnce(digest, request.target, [&] { return request; });
}

std::string emit(const CompileRequest &request, Stage stage) {
  std::unique_ptr<BackEnd> backEnd = backEndFor(request.target);
  if (!backEnd->hasStage(stage))
    fail(ErrorCode::InvalidArgument,
         "the target '{}' has no such stage: llvm and asm are for cpu, and "
         "cuda and ptx for cuda",
         request.target);
  Compilation compilation(request);
  if (stage == Stage::Graph)
    return codegen::textOf(compilation.function());
  if (stage == Stage::Dot)
    return codegen::draw(request, backEnd->processor());
  compilation.prepare();
  compilation.optimize(backEnd->processor());
  if (stage == Stage::Optimized)
    return codegen::textOf(compilation.function());
  compilation.plan(backEnd->processor());
  if (stage == Stage::Plan)
    return codegen::textOf(compilation.function());
  return backEnd->print(compilation, stage);
}

std::vector<Port> graphInputs(const CompileRequest &request) {
  Compilation compilation(request);
  std::vector<Port> ports;
  for (mlir::BlockArgument argument : compilation.function().getArguments())
    if (llvm::isa<mlir::RankedTensorType>(argument.getType()))
      ports.push_back(codegen::portOf(argument));
  return ports;
}

} // namespace weft
