find_library(LEVELDB_LIBRARY leveldb REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../Messages.proto)
file(READ ../Messages.proto schema)
file(CONFIGURE OUTPUT Schema.inc CONTENT "R\"schema(@schema@)schema\"" @ONLY)

# It is loaded when it is first needed; see Formats.h.
weft_add_private_library(weft_tensorflow_formats MODULE Table.cpp Text.cpp)
target_link_libraries(weft_tensorflow_formats
  PRIVATE weft_runtime protobuf::libprotobuf ${LEVELDB_LIBRARY})
add_dependencies(weft weft_tensorflow_formats)
