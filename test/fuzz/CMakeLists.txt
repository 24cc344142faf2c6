find_library(LEVELDB_LIBRARY leveldb REQUIRED)
find_package(PNG REQUIRED)

# Coverage should tell of Weft, and not of the code that feeds it.
add_compile_options($<$<BOOL:${WEFT_SANITIZE}>:-fno-sanitize=fuzzer-no-link>)

add_library(weft_fuzz_readers OBJECT
  Allocation.cpp
  Arrays.cpp
  Datasets.cpp
  Graphs.cpp
  Images.cpp
  Imports.cpp
  Input.cpp
  Keras.cpp
  Remote.cpp
  StandIns.cpp
  Strings.cpp
  Tripwires.cpp
  Wire.cpp
  Worker.cpp)
target_compile_options(weft_fuzz_readers PUBLIC -O0)
target_link_libraries(weft_fuzz_readers PUBLIC
  weft weft_io weft_remote_objects $<TARGET_OBJECTS:weft_remote_objects>
  nlohmann_json::nlohmann_json ZLIB::ZLIB ${LEVELDB_LIBRARY})
# See Remote.cpp.
target_link_options(weft_fuzz_readers PUBLIC
  LINKER:--wrap=_ZN4weft6remote7performERKNS0_7RequestE)

add_executable(weft-fuzz-replay Replay.cpp ../unit/frontend/data/images/Encoders.cpp)
target_link_libraries(weft-fuzz-replay PRIVATE weft_fuzz_readers JPEG::JPEG PNG::PNG)

add_executable(weft-fuzz EXCLUDE_FROM_ALL Fuzzer.cpp Mutator.cpp)
target_link_libraries(weft-fuzz PRIVATE weft_fuzz_readers)
target_compile_options(weft-fuzz PRIVATE -fno-sanitize=all)
target_link_options(weft-fuzz PRIVATE -fsanitize=fuzzer)
