target_sources(weft PRIVATE
  Decoder.cpp
  Fields.cpp
  Framing.cpp
  RecordFiles.cpp
  Records.cpp
  Schema.cpp
  TfRecords.cpp
  Tfds.cpp
  TfdsFeatures.cpp
  TfdsSplit.cpp)
target_link_libraries(weft PRIVATE PkgConfig::libisal nlohmann_json::nlohmann_json)
