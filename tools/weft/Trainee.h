// The model and the data of `weft train`, which workers and an evaluator must
// open alike.
#pragma once

#include "tools/weft/Models.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Team.h"

namespace weft::cli {

struct Trainee {
  /// Null for a model of layers.
  ImportPtr import;
  /// With the compile settings of the file, and with --loss and --metric.
  keras::ModelFile file, scored;
  /// At least one has a loss.
  std::vector<nn::Objective> objectives;

  const nn::Model &model() const { return file.model(); }
};
/// `outputs` are as for `openImport`.
Trainee loadTrainee(const TrainOptions &options, const Paths &outputs = {});

struct TrainingData {
  data::Dataset examples;
  /// Those of the flags, with the batch and the validation data.
  nn::FitOptions fit;
  /// How the examples were read, for a saved model.
  ModelDetails details;
};
TrainingData openTrainingData(const TrainOptions &options,
                              const Trainee &trainee, const Team &team);

/// The files that no output may replace. --weights is not among them: to
/// replace it is how training goes on.
Paths inputsOf(const TrainOptions &options);

} // namespace weft::cli
