cmake_minimum_required(VERSION 3.25)
# MLIR's package configuration needs C.
project(weft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A graph compiler and JIT engine for neural networks")

option(WEFT_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Install Weft with the project" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Options.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Libraries.cmake)
include(cmake/Cuda.cmake)
include(cmake/Llvm.cmake)
include(cmake/Protobuf.cmake)

add_subdirectory(runtime)
add_subdirectory(ir)
add_subdirectory(passes)
add_subdirectory(codegen)
add_subdirectory(frontend)
add_subdirectory(tools)

if(WEFT_BUILD_TESTS)
  add_subdirectory(examples)
  add_subdirectory(test)
endif()
if(WEFT_INSTALL)
  include(cmake/Install.cmake)
endif()
