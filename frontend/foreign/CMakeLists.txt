target_sources(weft_frontend PRIVATE
  Evaluator.cpp
  Known.cpp
  Logits.cpp
  Precomputed.cpp)
target_sources(weft PRIVATE
  AsFunction.cpp
  AsModel.cpp
  Builder.cpp
  Common.cpp
  Formats.cpp
  Import.cpp
  Imported.cpp
  Op.cpp
  Schedule.cpp
  Terminals.cpp
  Trainable.cpp)
