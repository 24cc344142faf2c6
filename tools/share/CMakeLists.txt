# Man pages and shell completion, from the programs' own definitions.
add_executable(weft-share
  Bash.cpp
  Fish.cpp
  Main.cpp
  ManPage.cpp
  Reference.cpp
  Zsh.cpp)
target_compile_options(weft-share PRIVATE -O0)
target_link_libraries(weft-share PRIVATE weft_commands)

set(share ${PROJECT_BINARY_DIR}/share)
set(files)
foreach(program weft weft-run)
  list(APPEND files
    ${share}/man/man1/${program}.1
    ${share}/bash-completion/completions/${program}
    ${share}/fish/vendor_completions.d/${program}.fish
    ${share}/zsh/vendor-completions/_${program})
endforeach()
add_custom_command(OUTPUT ${files}
  COMMAND weft-share ${share}
  DEPENDS weft-share
  COMMENT "Writing man pages and shell completion")
add_custom_target(weft_share ALL DEPENDS ${files})
