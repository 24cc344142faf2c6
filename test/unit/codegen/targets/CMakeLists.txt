# Each architecture has a guest, and the driver that exported libraries get.
set(architectures aarch64 ${CMAKE_SYSTEM_PROCESSOR})
list(REMOVE_DUPLICATES architectures)
set(driver ${PROJECT_SOURCE_DIR}/runtime/standalone/Driver.cpp)
set(outputs)
foreach(architecture IN LISTS architectures)
  set(compile ${CMAKE_CXX_COMPILER} --target=${architecture}-linux-gnu
      -std=gnu++20 -O2 -fno-exceptions -I${PROJECT_SOURCE_DIR})
  set(guest ${CMAKE_CURRENT_BINARY_DIR}/${architecture})
  add_custom_command(
    OUTPUT ${guest}.o
    COMMAND ${compile} -fPIC -mno-outline-atomics -Wno-option-ignored
            -c ${driver} -o ${guest}.o -MD -MF ${guest}.d
    DEPENDS ${driver}
    DEPFILE ${guest}.d)
  add_custom_command(
    OUTPUT ${guest}
    COMMAND ${compile} -fuse-ld=lld ${CMAKE_CURRENT_SOURCE_DIR}/Guest.cpp
            -o ${guest}
    DEPENDS Guest.cpp)
  list(APPEND outputs ${guest} ${guest}.o)
endforeach()
# Nothing links this. It has the guest built with the usual warnings, and linted.
add_library(weft_test_guest OBJECT Guest.cpp)
add_custom_target(weft_test_guests DEPENDS ${outputs})

add_library(weft_test_emulator STATIC Emulator.cpp)
target_compile_definitions(weft_test_emulator PRIVATE
  GUESTS="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(weft_test_emulator PUBLIC weft_test_support weft)
add_dependencies(weft_test_emulator weft_test_guests)

weft_add_unit_tests(target_tests
  SOURCES TargetTest.cpp ../Oracle.cpp
  LIBRARIES weft_test_emulator)
