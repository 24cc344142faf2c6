weft_add_compiler_library(weft_frontend
  AtLine.cpp
  Body.cpp
  Call.cpp
  DeviceScope.cpp
  Function.cpp
  GradientTape.cpp
  Graph.cpp
  LocalSession.cpp
  Lowering.cpp
  NameScope.cpp
  Operands.cpp
  Printing.cpp
  Random.cpp
  Recompiles.cpp
  Session.cpp
  StatusLine.cpp
  SessionState.cpp
  Sizes.cpp
  Step.cpp
  Tensor.cpp
  Trace.cpp
  Variable.cpp
  ops/Contract.cpp
  ops/Control.cpp
  ops/Effects.cpp
  ops/Einsum.cpp
  ops/Elementwise.cpp
  ops/Images.cpp
  ops/Indexing.cpp
  ops/Integers.cpp
  ops/Matmul.cpp
  ops/Matrices.cpp
  ops/Moves.cpp
  ops/Ordering.cpp
  ops/Reductions.cpp
  ops/Resampling.cpp
  ops/Rows.cpp
  ops/Shapes.cpp
  ops/Sliding.cpp
  ops/Sources.cpp
  ops/Special.cpp
  ops/Windows.cpp)
target_include_directories(weft_frontend PRIVATE include)
target_link_libraries(weft_frontend PRIVATE weft_codegen)

# All of Weft, with MLIR, LLVM and lld hidden inside it.
weft_add_private_library(weft SHARED)
weft_add_public_library(weft weft)
target_link_libraries(weft_public INTERFACE weft::io)
target_include_directories(weft PUBLIC include)
target_link_libraries(weft
  PUBLIC weft_runtime
  PRIVATE weft_ir weft_passes weft_codegen weft_frontend)
# The compile cache tells builds apart by their ids.
target_link_options(weft PRIVATE LINKER:--build-id)

# Start-up then touches fewer pages.
target_link_options(weft PRIVATE
  LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/Layout.ld LINKER:-z,pack-relative-relocs)
set_property(TARGET weft APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Layout.ld)

target_precompile_headers(weft PRIVATE
  <algorithm> <chrono> <filesystem> <fmt/format.h> <fmt/ranges.h> <functional>
  <map> <ranges> <set> <variant>)

add_dependencies(weft weft_transports)

add_subdirectory(board)
add_subdirectory(capi)
add_subdirectory(checkpoint)
add_subdirectory(data)
add_subdirectory(distribute)
add_subdirectory(export)
add_subdirectory(foreign)
add_subdirectory(import)
add_subdirectory(nn)
add_subdirectory(onnx)
add_subdirectory(saved)
add_subdirectory(tensorflow)
