weft_add_unit_tests(training_tests
  SOURCES
    CallbacksTest.cpp
    LossesTest.cpp
    MetricsTest.cpp
    ObjectivesTest.cpp
    OptimizersTest.cpp
    SchedulesTest.cpp
    TrainingTest.cpp
    WorkersTest.cpp
  LIBRARIES weft)
