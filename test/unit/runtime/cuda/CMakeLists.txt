if(WEFT_HAS_CUDA)
  weft_add_unit_tests(library_tests
    SOURCES ConvolutionTest.cpp LibraryTest.cpp MatmulTest.cpp
            ../../codegen/Oracle.cpp
    LIBRARIES weft)
  weft_add_unit_tests(exchanger_tests SOURCES ExchangerTest.cpp)
endif()
