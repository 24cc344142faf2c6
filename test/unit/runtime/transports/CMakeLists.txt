find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenMpi REQUIRED IMPORTED_TARGET ompi-c)

add_library(group_exercises OBJECT Exercises.cpp)
target_link_libraries(group_exercises PUBLIC weft_test_support)

add_executable(group_member Member.cpp)
target_compile_definitions(group_member PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(group_member PRIVATE group_exercises PkgConfig::OpenMpi)
add_dependencies(group_member weft_transports)

set_source_files_properties(ProcessGroupTest.cpp PROPERTIES
  COMPILE_DEFINITIONS GROUP_MEMBER="$<TARGET_FILE:group_member>")
weft_add_unit_tests(transport_tests
  SOURCES CommunicatorTest.cpp ProcessGroupTest.cpp
  LIBRARIES group_exercises)
add_dependencies(transport_tests group_member)
