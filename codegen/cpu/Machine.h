#pragma once

#include "codegen/cpu/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace weft::codegen::cpu {

/// LLVM's back end for `target`. It gives `module` its triple and data layout.
std::unique_ptr<llvm::TargetMachine> makeMachine(const Target &target,
                                                 llvm::Module &module);

/// Nothing if the back end cannot write such a file.
std::optional<std::string> emitFile(llvm::TargetMachine &machine,
                                    llvm::Module &module,
                                    llvm::CodeGenFileType type);

} // namespace weft::codegen::cpu
