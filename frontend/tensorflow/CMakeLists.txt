add_library(weft_tensorflow_messages STATIC)
weft_add_messages(weft_tensorflow_messages Messages)
target_link_libraries(weft_tensorflow_messages PUBLIC protobuf::libprotobuf-lite)

target_sources(weft PRIVATE
  Attributes.cpp
  Branches.cpp
  Bundle.cpp
  CheckpointPaths.cpp
  Effects.cpp
  Files.cpp
  Interface.cpp
  KerasWeights.cpp
  LastNodes.cpp
  Lists.cpp
  LoopPlan.cpp
  Loops.cpp
  Network.cpp
  Outputs.cpp
  Read.cpp
  Regions.cpp
  Restore.cpp
  Rules.cpp
  Slices.cpp
  Translate.cpp
  Variables.cpp
  Weights.cpp
  Wiring.cpp)
target_link_libraries(weft PRIVATE weft_tensorflow_messages PkgConfig::libisal)

add_subdirectory(formats)
add_subdirectory(ops)
