add_subdirectory(common)
add_subdirectory(share)
add_subdirectory(weft)
add_subdirectory(weft-run)

# These serve Weft's own developers.
if(WEFT_BUILD_TESTS)
  add_subdirectory(peers)
  add_subdirectory(weft-opt)
endif()
