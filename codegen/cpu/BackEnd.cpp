#include "codegen/cpu/BackEnd.h"

#include "codegen/Room.h"
#include "codegen/cpu/Kernel.h"
#include "codegen/cpu/Launches.h"
#include "codegen/cpu/Linker.h"
#include "codegen/cpu/Lowering.h"
#include "codegen/cpu/MachineCode.h"

#include "mlir/IR/Threading.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <fmt/format.h>
#include <mutex>

using namespace mlir;

namespace weft::codegen::cpu {

/// With no `form`, it stops at the emitter's loops and vectors.
static FailureOr<std::string> compileKernel(ir::FusionOp fusion,
                                            proto::Kernel &description,
                                            const Target &target,
                                            std::optional<CodeForm> form) {
  constexpr double kMaxCycles = 1e18;
  Kernel kernel = emitKernel(fusion, target);
  kernel.function->setName(description.name());
  description.set_tasks(kernel.tasks);
  description.set_cycles(std::llround(std::min(kernel.cycles, kMaxCycles)));

  func::FuncOp function = kernel.function.release();
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  module->push_back(function);
  if (failed(verify(*module)))
    return failure();
  if (!form)
    return textOf(function);
  if (failed(lowerToLlvmDialect(*module)))
    return failure();
  return generateCode(*module, description.name(), target, *form);
}

static std::vector<std::string> compileKernels(const Compilation &compilation,
                                               Launches &launches,
                                               const Target &target,
                                               std::optional<CodeForm> form) {
  MLIRContext *context = compilation.function().getContext();
  loadKernelDialects(*context);
  std::vector<std::string> code(launches.fusions.size());
  std::exception_ptr shortage;
  std::once_flag noted;
  // MLIR's threads would swallow an exception.
  auto compile = [&](size_t number) -> LogicalResult {
    try {
      requireRoom(0, "compiling");
    } catch (...) {
      std::call_once(noted, [&] { shortage = std::current_exception(); });
      return failure();
    }
    try {
      FailureOr<std::string> result = compileKernel(
          launches.fusions[number],
          *launches.executable.mutable_kernels(static_cast<int>(number)),
          target, form);
      code[number] = std::move(result).value_or("");
    } catch (const std::bad_alloc &) {
      exitForLackOfMemory();
    }
    return success(!code[number].empty());
  };
  LogicalResult result =
      failableParallelForEachN(context, 0, code.size(), compile);
  if (shortage)
    std::rethrow_exception(shortage);
  compilation.check(result, ErrorCode::Internal);
  // The linker holds them several times over.
  constexpr size_t kCopies = 8;
  size_t bytes = 0;
  for (const std::string &object : code)
    bytes += kCopies * object.size();
  requireRoom(bytes, "linking");
  return code;
}

ir::Processor processorOf(const Target &target) {
  return {.vectorBytes = target.vectorBytes, .cacheBytes = target.cacheBytes};
}

Unlinked compileObjects(const Compilation &plan, const Target &target) {
  Launches launches = writeLaunches(plan.function());
  proto::CpuCode &code = *launches.executable.mutable_cpu();
  code.set_triple(target.triple);
  code.set_cpu(target.cpu);
  code.mutable_features()->Add(target.features.begin(), target.features.end());
  std::vector<std::string> objects;
  if (!launches.fusions.empty())
    objects = compileKernels(plan, launches, target, CodeForm::Object);
  return {std::move(launches.executable), std::move(objects)};
}

namespace {
class CpuBackEnd : public BackEnd {
public:
  explicit CpuBackEnd(Target target) : target(std::move(target)) {}

  ir::Processor processor() const override { return processorOf(target); }

  std::string identity() const override {
    return fmt::format("{} {} {}", target.triple, target.cpu,
                       fmt::join(target.features, ","));
  }

  bool hasStage(Stage stage) const override {
    return stage != Stage::Cuda && stage != Stage::Ptx;
  }

  proto::Executable compile(const Compilation &plan) const override {
    auto [executable, objects, prepared] = compileObjects(plan, target);
    if (!objects.empty())
      executable.mutable_cpu()->set_library(link(objects));
    return std::move(executable);
  }

  std::string print(const Compilation &plan, Stage stage) const override {
    Launches launches = writeLaunches(plan.function());
    std::optional<CodeForm> form;
    if (stage != Stage::Kernels)
      form = stage == Stage::Llvm ? CodeForm::LlvmIr : CodeForm::Assembly;
    return llvm::join(compileKernels(plan, launches, target, form), "\n");
  }

private:
  Target target;
};
} // namespace

std::unique_ptr<BackEnd> makeBackEnd(std::string_view target) {
  return std::make_unique<CpuBackEnd>(Target::named(target));
}

} // namespace weft::codegen::cpu
