add_library(handmade_kernels MODULE HandmadeKernels.cpp)
set_source_files_properties(Handmade.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNEL_LIBRARY="$<TARGET_FILE:handmade_kernels>")

weft_add_unit_tests(runtime_tests
  SOURCES
    ArrayTest.cpp
    CApiTest.cpp
    CompileCacheTest.cpp
    ExecutableTest.cpp
    FilesTest.cpp
    Handmade.cpp
    ProgramTest.cpp
    cpu/CpuDeviceTest.cpp
    cpu/ThreadPoolTest.cpp
    io/NpyTest.cpp
    io/SafetensorsTest.cpp
    io/ZipTest.cpp
  LIBRARIES weft_io)
add_dependencies(runtime_tests handmade_kernels)

# It replaces `operator new`, as the sanitizers do.
if(NOT WEFT_SANITIZE)
  weft_add_unit_tests(c_api_memory_tests SOURCES CApiMemoryTest.cpp Handmade.cpp)
  add_dependencies(c_api_memory_tests handmade_kernels)
endif()

weft_add_unit_tests(rpc_tests SOURCES RpcTest.cpp)
add_dependencies(rpc_tests weft_transports)
