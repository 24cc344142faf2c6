find_package(GTest REQUIRED)

# A precompiled header fits only the flags that made it, so this library and all
# tests share them. Position-independent code would set its flag differently
# for libraries and programs.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(weft_test_support STATIC
  Gpus.cpp Support.cpp runtime/transports/Processes.cpp)
target_compile_options(weft_test_support PUBLIC -O0)
target_link_libraries(weft_test_support PUBLIC weft_runtime GTest::gmock_main)
target_precompile_headers(weft_test_support PRIVATE
  <cmath> <filesystem> <functional> <random> <gmock/gmock.h> <gtest/gtest.h>)

set(gpu_cases *gpu*:*Gpu*)

# Runs a program's GPU cases on build/<simulator>, which is also their label.
function(weft_add_simulated_test program simulator)
  add_test(NAME ${program}:${simulator} ${ARGN}
    COMMAND ${PROJECT_BINARY_DIR}/${simulator}/run $<TARGET_FILE:${program}>
            --gtest_brief=1 --gtest_filter=${gpu_cases})
  set_tests_properties(${program}:${simulator} PROPERTIES
    LABELS ${simulator} FAIL_REGULAR_EXPRESSION "GPU simulator: ")
endfunction()

# Builds the GoogleTest program build/bin/<name>, which `./dev test` runs.
function(weft_add_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE weft_test_support ${arg_LIBRARIES})
  target_precompile_headers(${name} REUSE_FROM weft_test_support)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 --gtest_filter=-${gpu_cases})
  if(WEFT_HAS_CUDA)
    add_dependencies(${name} weft_simulator)
    weft_add_simulated_test(${name} simulator)
    weft_add_simulated_test(${name} simulator-asan CONFIGURATIONS asan)
  endif()
endfunction()

# Every folder below, at any depth, is added from here.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
