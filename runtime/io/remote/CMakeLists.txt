find_package(CURL 7.85 REQUIRED)

add_library(weft_remote_objects OBJECT
  Blocks.cpp
  Copies.cpp
  File.cpp
  HdfsAddress.cpp
  HdfsFile.cpp
  Http.cpp
  NameNode.cpp
  Remote.cpp
  Retries.cpp
  Settings.cpp
  WebFile.cpp)
target_link_libraries(weft_remote_objects
  PUBLIC weft_runtime CURL::libcurl PRIVATE nlohmann_json::nlohmann_json)

# The runtime loads it when a URL is first used; see RemoteFiles.h.
weft_add_private_library(weft_remote MODULE)
target_link_libraries(weft_remote PRIVATE weft_remote_objects)
add_dependencies(weft_io weft_remote)
