# Weft's libraries call each other's internals, and so do its tools and tests.
# So the code lies in private libraries, in lib/weft. Users link a public one,
# an ELF filter: it lists what the installed headers declare, and the loader
# takes each of those from the private library behind it.

# It changes only if programs that were linked before must be linked again.
set(weft_abi_version 0)

function(weft_add_private_library name kind)
  add_library(${name} ${kind} ${ARGN})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/Private.map)
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${exports} LINKER:--no-undefined)
  set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${exports})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft
    INSTALL_RPATH $ORIGIN)
  set_property(GLOBAL APPEND PROPERTY weft_private_libraries ${name})
endfunction()

# Makes weft::<name>, which is lib<private>.so with the functions that this
# folder's public.symbols lists. The private library's file gets "_core" added.
function(weft_add_public_library name private)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS public.symbols)
  file(STRINGS public.symbols functions REGEX "^[^#]")
  list(TRANSFORM functions REPLACE ".+" "WEFT_FUNCTION(\\0)")
  list(JOIN functions "\n" functions)
  file(CONFIGURE OUTPUT Filter.c @ONLY CONTENT [[
#define WEFT_FUNCTION(name) void name(void) { __builtin_trap(); }
@functions@
]])

  set(public ${private}_public)
  add_library(${public} SHARED ${CMAKE_CURRENT_BINARY_DIR}/Filter.c)
  add_library(weft::${name} ALIAS ${public})
  add_dependencies(${public} ${private})
  target_compile_features(${public} INTERFACE cxx_std_20)
  target_compile_options(${public} PRIVATE -fno-sanitize=all)
  target_link_options(${public} PRIVATE LINKER:--filter=lib${private}_core.so)
  set_target_properties(${private} PROPERTIES OUTPUT_NAME ${private}_core)
  set_target_properties(${public} PROPERTIES
    OUTPUT_NAME ${private} EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${weft_abi_version}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/weft)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${public} INTERFACE
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
endfunction()
