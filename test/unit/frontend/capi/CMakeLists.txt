weft_add_unit_tests(c_api_tests
  SOURCES SessionModelTest.cpp
  LIBRARIES weft weft_io)
