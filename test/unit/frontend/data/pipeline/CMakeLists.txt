weft_add_unit_tests(pipeline_tests
  SOURCES
    BatchTest.cpp
    CacheTest.cpp
    FitTest.cpp
    OrderTest.cpp
    PartsTest.cpp
    ThreadsTest.cpp
  LIBRARIES weft)
