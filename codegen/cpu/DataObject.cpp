#include "codegen/cpu/DataObject.h"

#include "codegen/cpu/Machine.h"
#include "runtime/Fail.h"

#include "llvm/IR/IRBuilder.h"

namespace weft::codegen::cpu {

std::string generateObject(const Data &data, const Target &target) {
  llvm::LLVMContext context;
  llvm::Module module("data", context);
  std::unique_ptr<llvm::TargetMachine> machine = makeMachine(target, module);
  auto define = [&](llvm::StringRef name, llvm::Constant *contents) {
    llvm::GlobalVariable *global =
        module.getOrInsertGlobal(name, contents->getType());
    global->setInitializer(contents);
    global->setConstant(true);
    global->setAlignment(llvm::Align(64));
    return global;
  };
  define(data.bytesName, llvm::ConstantDataArray::getString(context, data.bytes,
                                                            /*AddNull=*/false));

  llvm::IRBuilder<> b(context);
  std::vector<llvm::Constant *> functions;
  for (const std::string &name : data.functions)
    functions.push_back(llvm::cast<llvm::Constant>(
        module.getOrInsertFunction(name, b.getVoidTy()).getCallee()));
  define(data.tableName,
         llvm::ConstantArray::get(
             llvm::ArrayType::get(b.getPtrTy(), functions.size()), functions));
  define(data.zerosName, llvm::ConstantAggregateZero::get(
                             llvm::ArrayType::get(b.getInt8Ty(), data.zeros)))
      ->setConstant(false);

  std::optional<std::string> code =
      emitFile(*machine, module, llvm::CodeGenFileType::ObjectFile);
  if (!code)
    fail(ErrorCode::Internal, "LLVM cannot write code for {}", target.triple);
  return std::move(*code);
}

} // namespace weft::codegen::cpu
