#include "codegen/cpu/Machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

namespace weft::codegen::cpu {

static const llvm::Target *backEndFor(const llvm::Triple &triple) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  std::string error;
  return llvm::TargetRegistry::lookupTarget(triple, error);
}

std::unique_ptr<llvm::TargetMachine> makeMachine(const Target &target,
                                                 llvm::Module &module) {
  llvm::Triple triple(target.triple);
  auto enabled = llvm::map_range(
      target.features, [](const std::string &name) { return '+' + name; });
  llvm::TargetOptions options;
  // Assembly then has comments that mark its loops and its spills.
  options.MCOptions.AsmVerbose = true;
  std::unique_ptr<llvm::TargetMachine> machine(
      backEndFor(triple)->createTargetMachine(
          triple, triple.isX86() ? "x86-64" : "generic",
          llvm::join(llvm::to_vector(enabled), ","), options,
          llvm::Reloc::PIC_));
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

std::optional<std::string> emitFile(llvm::TargetMachine &machine,
                                    llvm::Module &module,
                                    llvm::CodeGenFileType type) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, out, nullptr, type))
    return std::nullopt;
  passes.run(module);
  return std::string(code);
}

} // namespace weft::codegen::cpu
