// The flags that several commands have.
#pragma once

#include "tools/common/Options.h"
#include "tools/weft/Commands.h"

namespace weft::cli {

inline constexpr const char *kTrainableModel =
    "A model from Keras, ONNX or TensorFlow";
inline constexpr const char *kInferenceModel =
    "A .weftmodel, or one from Keras, ONNX or TensorFlow";
inline constexpr const char *kClusterGroup = "On a cluster";

void addJsonFlag(CLI::App &app, bool &json);
/// Only a command that has a model's `precision` to set takes bf16 and f16.
void addSessionOptions(CLI::App &app, SessionOptions &options,
                       std::optional<DType> *precision = nullptr);
/// Call it last, since help lists options in order.
void addModelOptions(CLI::App &app, ModelOptions &options,
                     const std::string &accepted);
void addSourceOptions(CLI::App &app, SourceOptions &options);
void addClusterFlags(CLI::App &app, ClusterFlags &flags);
void addTeamOptions(CLI::App &app, TeamOptions &options, bool trains = false);
/// For a command that takes training steps.
void addAllReduceOptions(CLI::App &app, distribute::AllReduceOptions &options);
void addScoringOptions(CLI::App &app, ScoringOptions &options);
void addShapeOption(CLI::App &app,
                    std::vector<StepOptions::NamedShape> &shapes);
void addStepOptions(CLI::App &app, StepOptions &options);
void addTargetOption(CLI::App &app, std::optional<std::string> &target);

} // namespace weft::cli
