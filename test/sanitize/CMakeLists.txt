add_executable(weft-test-faults EXCLUDE_FROM_ALL Faults.cpp)
target_compile_options(weft-test-faults PRIVATE -O0)
