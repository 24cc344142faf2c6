target_sources(weft_commands PRIVATE
  Bench.cpp
  Benchmark.cpp
  RandomData.cpp
  Workloads.cpp)
