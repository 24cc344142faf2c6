enable_testing()

if(WEFT_SANITIZE STREQUAL address)
  # A fuzzer steers by the product's code alone.
  add_compile_options(-fno-sanitize=fuzzer-no-link)
endif()

add_subdirectory(compatibility)
add_subdirectory(e2e)
add_subdirectory(fuzz)
add_subdirectory(lit)
add_subdirectory(sanitize)
if(WEFT_HAS_CUDA)
  add_subdirectory(simulator)
else()
  # `./dev test` would take one that is left over as a sign of the toolkit.
  file(REMOVE ${PROJECT_BINARY_DIR}/simulator/run)
endif()
add_subdirectory(unit)
