find_package(CLI11 REQUIRED)

add_library(weft_tools_common STATIC
  CommandLine.cpp
  Main.cpp
  MissingFiles.cpp
  Ports.cpp
  Spelling.cpp
  UsageErrors.cpp
  Values.cpp)
target_compile_definitions(weft_tools_common PUBLIC
  WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft_tools_common PUBLIC weft_io CLI11::CLI11)
