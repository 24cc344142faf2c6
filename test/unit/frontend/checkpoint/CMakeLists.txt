weft_add_unit_tests(checkpoint_tests
  SOURCES
    CallbacksTest.cpp
    ClusterTest.cpp
    FolderTest.cpp
    StateTest.cpp
  LIBRARIES weft weft_io)
