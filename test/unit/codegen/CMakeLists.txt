weft_add_unit_tests(weft_codegen_tests
  SOURCES
    ArithmeticTest.cpp
    Oracle.cpp
    PreparationTest.cpp
    RandomGraphTest.cpp
    SpreadGraphTest.cpp
    StrategyTest.cpp
    TilesTest.cpp
    WinogradTest.cpp
  LIBRARIES weft)
if(WEFT_HAS_CUDA)
  set_source_files_properties(ArithmeticTest.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_HAS_CUDA)
endif()

weft_add_unit_tests(graph_format_tests SOURCES GraphFormatTest.cpp LIBRARIES weft)
set_property(SOURCE GraphFormatTest.cpp PROPERTY COMPILE_DEFINITIONS
  SYNTAX_TEST="${PROJECT_SOURCE_DIR}/test/lit/ir/syntax.mlir"
  GENERATED_OPS="${PROJECT_BINARY_DIR}/ir/Ops.h.inc")

weft_add_unit_tests(digest_tests SOURCES DigestTest.cpp LIBRARIES weft)
