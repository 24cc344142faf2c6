weft_add_unit_tests(foreign_tests
  SOURCES
    BuilderTest.cpp
    KnownTest.cpp
    WeightsTest.cpp
  LIBRARIES weft)
