add_library(weft_graph_messages STATIC)
weft_add_messages(weft_graph_messages Graph)
target_link_libraries(weft_graph_messages PUBLIC protobuf::libprotobuf-lite)

weft_add_compiler_library(weft_codegen
  BuildId.cpp
  Commands.cpp
  Compilation.cpp
  Compiler.cpp
  DecodeGraph.cpp
  Digest.cpp
  Drawing.cpp
  EncodeGraph.cpp
  ForExport.cpp
  Interpret.cpp
  Labels.cpp
  Partition.cpp
  Room.cpp
  Types.cpp
  cpu/BackEnd.cpp
  cpu/ContractionEmitter.cpp
  cpu/ContractionPlan.cpp
  cpu/Cost.cpp
  cpu/DataObject.cpp
  cpu/Kernel.cpp
  cpu/Launches.cpp
  cpu/Linker.cpp
  cpu/LoopEmitter.cpp
  cpu/Lowering.cpp
  cpu/Machine.cpp
  cpu/MachineCode.cpp
  cpu/MixEmitter.cpp
  cpu/ScatterEmitter.cpp
  cpu/Target.cpp
  cuda/BackEnd.cpp
  cuda/Kernel.cpp
  cuda/LibraryCalls.cpp
  cuda/Parts.cpp
  cuda/Source.cpp
  emit/Affine.cpp
  emit/Arithmetic.cpp
  emit/Elements.cpp
  emit/Index.cpp
  emit/KernelBuilder.cpp
  emit/Reductions.cpp
  emit/Scatter.cpp)
target_link_libraries(weft_codegen PUBLIC
  weft_graph_messages
  weft_passes
  weft_runtime
  weft_linker
  LLVMAArch64CodeGen
  LLVMPasses
  LLVMX86CodeGen
  MLIRArithToLLVM
  MLIRArithTransforms
  MLIRBuiltinToLLVMIRTranslation
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUDialect
  MLIRLLVMToLLVMIRTranslation
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMathTransforms
  MLIRMemRefToLLVM
  MLIRParser
  MLIRSCFToControlFlow
  MLIRVectorToLLVM)

if(WEFT_HAS_CUDA)
  target_sources(weft_codegen PRIVATE cuda/Nvrtc.cpp)
  target_include_directories(weft_codegen SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE_DIRS})
else()
  target_sources(weft_codegen PRIVATE cuda/NoNvrtc.cpp)
endif()
