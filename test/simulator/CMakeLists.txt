# Stand-ins for NVIDIA's libraries; see README.md. They are never installed.

find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(fmt REQUIRED)

# Builds them into build/<name>, with the script `run` that selects them.
function(weft_add_simulator target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "EXCLUDE_FROM_ALL" "SETTINGS" "FLAGS")
  set(folder ${PROJECT_BINARY_DIR}/${name})
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
  set(sanitizer_settings "${arg_SETTINGS}")
  configure_file(run.in ${folder}/run @ONLY)

  # The state that the stand-ins and the kernels share.
  set(machine ${target}_machine)
  add_library(${machine} SHARED EXCLUDE_FROM_ALL
    Call.cpp Context.cpp Grid.cpp Memory.cpp Module.cpp Stream.cpp Tensor.cpp)
  target_include_directories(${machine} SYSTEM PUBLIC ${WEFT_CUDA_INCLUDE_DIRS})
  target_compile_options(${machine} PUBLIC ${arg_FLAGS})
  target_link_options(${machine} PUBLIC ${arg_FLAGS})
  target_link_libraries(${machine} PUBLIC fmt::fmt PRIVATE Boost::context)

  if(arg_EXCLUDE_FROM_ALL)
    add_custom_target(${target})
  else()
    add_custom_target(${target} ALL)
  endif()
  macro(add_stand_in library version)
    add_library(${target}_${library} SHARED EXCLUDE_FROM_ALL ${ARGN})
    set_target_properties(${target}_${library} PROPERTIES
      OUTPUT_NAME ${library} SOVERSION ${version})
    target_link_libraries(${target}_${library} PRIVATE ${machine})
    add_dependencies(${target} ${target}_${library})
  endmacro()
  add_stand_in(cuda 1 Driver.cpp)
  add_stand_in(nvrtc ${CUDAToolkit_VERSION_MAJOR} Nvrtc.cpp)
  add_stand_in(cublasLt ${CUDAToolkit_VERSION_MAJOR} BlasLt.cpp)
  add_stand_in(cudnn 9 Convolution.cpp Dnn.cpp DnnDescriptor.cpp)
  add_stand_in(nccl 2 Clique.cpp Nccl.cpp)
  target_compile_definitions(${target}_nvrtc PRIVATE
    WEFT_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
endfunction()

weft_add_simulator(weft_simulator simulator)

# Weft itself is not rebuilt: the preloaded runtime serves its allocations, and
# checks the kernels and the stand-ins.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} --print-runtime-dir
  OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
weft_add_simulator(weft_simulator_asan simulator-asan EXCLUDE_FROM_ALL
  FLAGS -fsanitize=address -shared-libsan -O1
  SETTINGS "export LD_PRELOAD=${runtimes}/libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so")
