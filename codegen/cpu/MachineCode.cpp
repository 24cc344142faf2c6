#include "codegen/cpu/MachineCode.h"

#include "codegen/cpu/Machine.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace weft::codegen::cpu {

/// Replaces `body`, which takes each buffer, by a function that takes a list.
static llvm::Function &gatherBuffers(llvm::Function &body) {
  llvm::IRBuilder<> b(body.getContext());
  auto *type = llvm::FunctionType::get(
      b.getVoidTy(), {b.getPtrTy(), b.getInt64Ty(), b.getInt64Ty()}, false);
  auto *kernel = llvm::Function::Create(type, llvm::Function::ExternalLinkage,
                                        "", body.getParent());
  kernel->takeName(&body);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", kernel));
  llvm::SmallVector<llvm::Value *> arguments;
  for (unsigned i = 0; i + 2 < body.arg_size(); ++i)
    arguments.push_back(
        b.CreateLoad(b.getPtrTy(),
                     b.CreateConstGEP1_32(b.getPtrTy(), kernel->getArg(0), i)));
  arguments.append({kernel->getArg(1), kernel->getArg(2)});
  llvm::CallInst *call = b.CreateCall(&body, arguments);
  b.CreateRetVoid();
  llvm::InlineFunctionInfo inlining;
  llvm::InlineFunction(*call, inlining);
  body.eraseFromParent();
  return *kernel;
}

/// The emitters have tiled and vectorised already. LLVM's full pipeline takes
/// several times as long as these few passes, and its code is no faster.
static void tidy(llvm::Function &kernel, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);

  llvm::FunctionPassManager passes;
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(llvm::SimplifyCFGPass());
  llvm::LoopPassManager loopPasses;
  loopPasses.addPass(llvm::LoopRotatePass());
  loopPasses.addPass(llvm::LICMPass(llvm::LICMOptions()));
  passes.addPass(llvm::createFunctionToLoopPassAdaptor(std::move(loopPasses),
                                                       /*UseMemorySSA=*/true));
  passes.addPass(llvm::SimplifyCFGPass());
  passes.run(kernel, functions);
}

mlir::FailureOr<std::string> generateCode(mlir::ModuleOp source,
                                          llvm::StringRef name,
                                          const Target &target, CodeForm form) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      mlir::translateModuleToLLVMIR(source, context, name);
  if (!module)
    return mlir::failure();
  std::unique_ptr<llvm::TargetMachine> machine = makeMachine(target, *module);

  llvm::Function &kernel = gatherBuffers(*module->getFunction(name));
  kernel.addFnAttr(llvm::Attribute::NoUnwind);
  // LLVM knows each level of x86-64 by its name, but not AArch64's.
  if (target.cpu != "aarch64")
    kernel.addFnAttr("tune-cpu", target.cpu);
  tidy(kernel, *machine);

  if (form == CodeForm::LlvmIr)
    return llvm::to_string(*module);
  std::optional<std::string> code =
      emitFile(*machine, *module,
               form == CodeForm::Object ? llvm::CodeGenFileType::ObjectFile
                                        : llvm::CodeGenFileType::AssemblyFile);
  if (!code)
    return source.emitError("LLVM cannot write code for ") << target.triple;
  return std::move(*code);
}

} // namespace weft::codegen::cpu
