weft_tablegen(weft_base_generated Base.td
  Dialect.h.inc -gen-dialect-decls      Dialect.cpp.inc -gen-dialect-defs
  Enums.h.inc -gen-enum-decls           Enums.cpp.inc -gen-enum-defs
  Attributes.h.inc -gen-attrdef-decls
  Attributes.cpp.inc -gen-attrdef-defs
  Types.h.inc -gen-typedef-decls        Types.cpp.inc -gen-typedef-defs
  Interfaces.h.inc -gen-op-interface-decls
  Interfaces.cpp.inc -gen-op-interface-defs)
weft_tablegen(weft_ir_generated Ops.td
  Ops.h.inc -gen-op-decls               Ops.cpp.inc -gen-op-defs)
add_dependencies(weft_ir_generated weft_base_generated)

weft_add_compiler_library(weft_ir
  Builder.cpp
  Collectives.cpp
  Control.cpp
  DeviceName.cpp
  Dialect.cpp
  Folders.cpp
  Ops.cpp
  Origin.cpp
  Queries.cpp
  ShapeRules.cpp
  interpreter/Collectives.cpp
  interpreter/Elementwise.cpp
  interpreter/Evaluate.cpp
  interpreter/Interpreter.cpp
  interpreter/Literal.cpp)
target_link_libraries(weft_ir PUBLIC MLIRFuncDialect MLIRInferTypeOpInterface MLIRIR)
# What is precompiled counts as a system header. This lets warnings and
# clang-tidy see Ops.h.
set_source_files_properties(Builder.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
