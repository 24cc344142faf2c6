# The flags of the presets `sanitize` and `threads`, which test/sanitize/run uses.
# LLVM, MLIR, Protobuf and gRPC come built without sanitizers, so no flag here may
# change the layout of a type that they share with Weft.

set(WEFT_SANITIZE "" CACHE STRING
    "address (AddressSanitizer and UBSan) or thread (ThreadSanitizer); needs Clang")

if(NOT WEFT_SANITIZE)
  return()
elseif(WEFT_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined)
  add_compile_options(
    ${sanitizers} -fno-sanitize-recover=all
    # Coverage, for the fuzz targets to steer by.
    -fsanitize=fuzzer-no-link
    # These two compile faster. AddressSanitizer finds what object-size would.
    -fsanitize-address-outline-instrumentation -fno-sanitize=object-size)
  add_compile_definitions(
    _GLIBCXX_ASSERTIONS
    # The allocators in LLVM's headers would poison memory that their copies in
    # LLVM's archives hand out as it is.
    __asan_poison_memory_region=__asan_unpoison_memory_region)
  # AddressSanitizer must load first, and -fsanitize=fuzzer would name libstdc++
  # before it.
  add_link_options($<$<LINK_LANGUAGE:CXX>:-nostdlib++>)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lstdc++")
elseif(WEFT_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  add_compile_options(${sanitizers})
else()
  message(FATAL_ERROR "WEFT_SANITIZE is '${WEFT_SANITIZE}'; give address or thread")
endif()

add_compile_options(-gline-tables-only -fno-omit-frame-pointer)

# Only a shared runtime satisfies a library that is linked with --no-undefined.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} --print-runtime-dir
                OUTPUT_VARIABLE sanitizer_runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
add_link_options(${sanitizers} -shared-libsan LINKER:-rpath,${sanitizer_runtimes})
