target_sources(weft_runtime PRIVATE
  Functions.cpp
  Handle.cpp
  Open.cpp
  Options.cpp
  ProgramModel.cpp
  Status.cpp)

function(weft_define_in source definition)
  set_property(SOURCE ${source} TARGET_DIRECTORY weft_runtime
               PROPERTY COMPILE_DEFINITIONS ${definition})
endfunction()

math(EXPR version "1000000 * ${PROJECT_VERSION_MAJOR}
                   + 1000 * ${PROJECT_VERSION_MINOR} + ${PROJECT_VERSION_PATCH}")
weft_define_in(Functions.cpp WEFT_VERSION_NUMBER=${version})
weft_define_in(Open.cpp WEFT_COMPILER_LIBRARY="$<TARGET_FILE_NAME:weft>")
weft_define_in(ProgramModel.cpp WEFT_IO_LIBRARY="$<TARGET_FILE_NAME:weft_io>")
