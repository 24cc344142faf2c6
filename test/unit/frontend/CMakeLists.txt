find_package(nlohmann_json REQUIRED)

weft_add_unit_tests(frontend_tests
  SOURCES
    ChannelsFirstTest.cpp
    ContractionsTest.cpp
    DerivativesTest.cpp
    ElementwiseTest.cpp
    ErrorsTest.cpp
    GpuTest.cpp
    GradientRulesTest.cpp
    GradientTapeTest.cpp
    MistakesTest.cpp
    OnDevice.cpp
    ProfilerTest.cpp
    RandomTest.cpp
    SessionTest.cpp
    ShapesTest.cpp
    TracingTest.cpp
  LIBRARIES weft nlohmann_json::nlohmann_json)

weft_add_unit_tests(control_tests
  SOURCES
    ControlGradientsTest.cpp
    ControlTest.cpp
    DebuggingTest.cpp
    OnDevice.cpp
    distribute/ControlTest.cpp
  LIBRARIES weft)
