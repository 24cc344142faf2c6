#include "tools/weft/Trainee.h"

#include "frontend/data/open/Slice.h"
#include "frontend/foreign/Import.h"
#include "runtime/Fail.h"
#include "tools/weft/Classes.h"
#include "tools/weft/Scoring.h"
#include "tools/weft/SourceFiles.h"
#include "tools/weft/Sources.h"

namespace weft::cli {

/// Another slice of the training data has its labels in the same place.
static SourceOptions validationSource(const TrainOptions &options) {
  SourceOptions source = options.source;
  source.data = options.validation.value();
  std::string &labels = source.reading.labelSource;
  bool isSameData = data::splitSlice(source.data).whole ==
                    data::splitSlice(options.source.data).whole;
  labels = options.validationLabels.value_or(
      isSameData ? data::splitSlice(labels).whole : "");
  return source;
}

Trainee loadTrainee(const TrainOptions &options, const Paths &outputs) {
  ImportPtr import;
  if (formatOf(options.model) == ModelFormat::Imported)
    import = openImport(options.model, {.trainable = true}, outputs);
  keras::ModelFile file =
      import ? asTrained(import, options.model).file : loadKeras(options.model);
  keras::ModelFile scored = withScoring(file, options.scoring);
  std::vector<nn::Objective> objectives = scored.objectives();
  if (!hasLoss(objectives))
    fail(ErrorCode::InvalidArgument,
         "{} names no loss; give one, as in --loss mse",
         options.model.path.string());
  return {import, file, scored, objectives};
}

TrainingData openTrainingData(const TrainOptions &options,
                              const Trainee &trainee, const Team &team) {
  TrainedModel trained{.file = trainee.scored,
                       .tokens = tokensOf(trainee.model().variables())};
  // The examples are read as before, but may be of new classes.
  if (const ImportPtr &import = trainee.import)
    trained.details = {.scaling = import->details.scaling,
                       .columnNames = import->details.columnNames};
  if (options.vocabularySize)
    trained.details.encoder =
        buildVocabulary(options.source, *options.vocabularySize);
  auto open = [&](const SourceOptions &flags) {
    data::Source source = openSource(flags, trained, team);
    return onData("training", options.model, flags, [&] {
      return withLabelsFor(trainee.objectives, trainee.model(), source);
    });
  };
  data::Source opened = open(options.source);
  trained.details = detailsOf(options.source, opened);

  nn::FitOptions fit = options.fit;
  fit.batch = options.source.batch;
  if (options.validation)
    fit.validation = open(validationSource(options)).examples;
  return {opened.examples, fit, trained.details};
}

Paths inputsOf(const TrainOptions &options) {
  Paths inputs = inputsOf(options.source, {options.model.path});
  return options.validation ? inputsOf(validationSource(options), inputs)
                            : inputs;
}

} // namespace weft::cli
