find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

weft_add_private_library(weft_runtime SHARED
  Array.cpp
  Cast.cpp
  Check.cpp
  Combine.cpp
  Communicator.cpp
  CompileCache.cpp
  Device.cpp
  DLPack.cpp
  Exchanges.cpp
  Executable.cpp
  Files.cpp
  Headroom.cpp
  InputQueue.cpp
  LazyLibrary.cpp
  LoadedExecutable.cpp
  LocalGroup.cpp
  Meeting.cpp
  Memory.cpp
  PlainCall.cpp
  Program.cpp
  ProgramFile.cpp
  ReservedPort.cpp
  Rpc.cpp
  SharedLibrary.cpp
  Storage.cpp
  Timeouts.cpp
  Transports.cpp
  Validate.cpp
  cpu/CpuDevice.cpp
  cpu/Host.cpp
  cpu/KernelLibrary.cpp
  cpu/ThreadPool.cpp
  cpu/TileLoop.cpp
  io/FileSystem.cpp
  io/JsonChecks.cpp
  io/LocalInput.cpp
  io/LocalOutput.cpp
  io/Scratch.cpp
  trace/Profiler.cpp
  trace/Span.cpp
  trace/TraceEvents.cpp)
weft_add_messages(weft_runtime Executable)
weft_add_public_library(runtime weft_runtime)
target_include_directories(weft_runtime PUBLIC include)
target_link_libraries(weft_runtime
  PUBLIC protobuf::libprotobuf-lite fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

if(WEFT_HAS_CUDA)
  target_sources(weft_runtime PRIVATE
    cuda/Blas.cpp
    cuda/Command.cpp
    cuda/Convolution.cpp
    cuda/DeviceMemory.cpp
    cuda/Dnn.cpp
    cuda/DnnConvolution.cpp
    cuda/Driver.cpp
    cuda/Exchanger.cpp
    cuda/Gpu.cpp
    cuda/GpuDevice.cpp
    cuda/Graphs.cpp
    cuda/Matmul.cpp
    cuda/Module.cpp
    cuda/Nccl.cpp
    cuda/Stages.cpp
    cuda/Transfers.cpp
    cuda/Trial.cpp
    cuda/Turn.cpp)
  target_include_directories(weft_runtime SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE_DIRS})
  # Nothing links this. It keeps the files of the other kind of build compiled
  # and linted.
  add_library(weft_without_cuda OBJECT
    cuda/NoGpu.cpp ${PROJECT_SOURCE_DIR}/codegen/cuda/NoNvrtc.cpp)
  target_link_libraries(weft_without_cuda PRIVATE weft_runtime)
else()
  target_sources(weft_runtime PRIVATE cuda/NoGpu.cpp)
endif()

add_subdirectory(capi)
add_subdirectory(io)
add_subdirectory(transports)
add_subdirectory(standalone)
