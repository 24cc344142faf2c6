find_package(nlohmann_json REQUIRED)

# All but `main`, so that tools/share can read the definitions of the flags.
add_library(weft_commands STATIC
  CheckpointWatch.cpp
  CommandLine.cpp
  Classes.cpp
  Compile.cpp
  Data.cpp
  Devices.cpp
  Eval.cpp
  Evaluator.cpp
  Export.cpp
  Heartbeat.cpp
  Imports.cpp
  Inspect.cpp
  InspectImport.cpp
  InspectStored.cpp
  Launch.cpp
  Models.cpp
  New.cpp
  Ops.cpp
  Output.cpp
  OutputChecks.cpp
  Parts.cpp
  Predict.cpp
  PredictionFiles.cpp
  Profile.cpp
  Programs.cpp
  ProgressDisplay.cpp
  Recovery.cpp
  Relay.cpp
  Run.cpp
  Runnable.cpp
  Saving.cpp
  Scoring.cpp
  SourceFiles.cpp
  Sources.cpp
  Steps.cpp
  Supervisor.cpp
  Team.cpp
  Train.cpp
  TrainCallbacks.cpp
  Trainee.cpp
  Worker.cpp
  flags/Data.cpp
  flags/Definitions.cpp
  flags/Shared.cpp
  flags/Train.cpp)
target_link_libraries(weft_commands PUBLIC
  weft weft_tools_common nlohmann_json::nlohmann_json)
target_precompile_headers(weft_commands PRIVATE
  <CLI/CLI.hpp> <filesystem> <fmt/format.h> <google/protobuf/message_lite.h>
  <nlohmann/json.hpp> <ranges>)

add_subdirectory(bench)

add_executable(weft_cli Main.cpp)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_cli PRIVATE weft_commands)
