# libzip's CMake package demands its command-line tools too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(libisal REQUIRED IMPORTED_TARGET GLOBAL libisal)

find_package(nlohmann_json REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_library(utf8proc_library utf8proc REQUIRED)

weft_add_private_library(weft_io SHARED
  Gzip.cpp
  Npy.cpp
  NpyHeader.cpp
  NpyReader.cpp
  NpyStream.cpp
  NpzStream.cpp
  Safetensors.cpp
  SaveForC.cpp
  Zip.cpp)
target_link_libraries(weft_io
  PUBLIC weft_runtime
  PRIVATE PkgConfig::libisal PkgConfig::libzip nlohmann_json::nlohmann_json
          ZLIB::ZLIB ${utf8proc_library})
weft_add_public_library(io weft_io)
target_link_libraries(weft_io_public INTERFACE weft::runtime)

add_subdirectory(remote)
