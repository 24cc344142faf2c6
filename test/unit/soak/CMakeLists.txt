add_executable(cache_user CacheUser.cpp)
target_compile_options(cache_user PRIVATE -O0)
target_link_libraries(cache_user PRIVATE weft)

set_source_files_properties(SharedCacheTest.cpp PROPERTIES
  COMPILE_DEFINITIONS CACHE_USER="$<TARGET_FILE:cache_user>")
weft_add_unit_tests(soak_tests
  SOURCES
    ManyStepsTest.cpp
    SharedCacheTest.cpp
    SharedSessionTest.cpp
    Usage.cpp
  LIBRARIES weft)
add_dependencies(soak_tests cache_user)
