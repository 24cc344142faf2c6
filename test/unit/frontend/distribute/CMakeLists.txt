weft_add_unit_tests(launch_tests
  SOURCES LaunchTest.cpp
  LIBRARIES weft)

weft_add_unit_tests(weft_strategy_tests
  SOURCES GpuTest.cpp GroupTest.cpp SavingsTest.cpp StrategyTest.cpp ../OnDevice.cpp
  LIBRARIES weft)

weft_add_unit_tests(server_tests
  SOURCES
    ParameterServerTest.cpp
    PlacementTest.cpp
    WorkerTest.cpp
  LIBRARIES weft)
