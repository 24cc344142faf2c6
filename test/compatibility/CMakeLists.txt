add_executable(weft-test-v0.1 v0.1/program.cpp)
target_compile_options(weft-test-v0.1 PRIVATE -O0)
target_link_libraries(weft-test-v0.1 PRIVATE weft::weft)

add_executable(weft-test-v0.1-c v0.1/c_api.c)
target_link_libraries(weft-test-v0.1-c PRIVATE weft::runtime)
