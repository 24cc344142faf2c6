#include "frontend/distribute/Tasks.h"
#include "frontend/nn/training/Predictions.h"
#include "runtime/Fail.h"
#include "tools/common/Main.h"
#include "tools/weft/Output.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Parts.h"
#include "tools/weft/PredictionFiles.h"
#include "tools/weft/SourceFiles.h"
#include "tools/weft/Sources.h"

#include <cmath>

namespace weft::cli {
namespace {

using Names = std::vector<std::string>;

/// Above what a single score means class 1, for each output: a sigmoid gives a
/// probability, and anything else is taken for a logit.
std::vector<double> thresholdsOf(const nn::Model &model) {
  std::vector<Tensor> inputs;
  for (const Port &input : model.inputs())
    inputs.push_back(placeholder(input.type, input.name, kNoLine));
  std::vector<double> thresholds;
  for (const nn::Features &output :
       model.call(inputs, nn::Mode::Inference, kNoLine))
    thresholds.push_back(output.logits ? 0.5 : 0);
  return thresholds;
}

/// The last axis holds one prediction's scores, unless it is the only axis.
std::int64_t scoresPerPrediction(const Array &output) {
  return output.rank() > 1 ? output.shape().back() : 1;
}

Array classesOf(const NamedArray &output, double threshold,
                std::int64_t firstExample) {
  Shape shape = output.array.shape();
  std::int64_t width = scoresPerPrediction(output.array);
  if (shape.size() > 1)
    shape.pop_back();
  Array classes = Array::zeros(shape, DType::I64);
  Array scores = output.array.astype(DType::F64);
  for (std::int64_t i = 0; i < classes.size(); ++i) {
    std::span<double> row = scores.data<double>().subspan(i * width, width);
    if (std::ranges::any_of(row, [](double x) { return std::isnan(x); }))
      fail(ErrorCode::OutOfRange,
           "example {} has no class, since its output \"{}\" is NaN; "
           "--check-numerics finds the cause",
           firstExample + (i / (classes.size() / shape.front())), output.name);
    classes.data<std::int64_t>()[i] =
        width == 1 ? row.front() > threshold
                   : std::ranges::max_element(row) - row.begin();
  }
  return classes;
}

/// None, if they are "0", "1", ..., and so say nothing.
Names telling(const Names &classes) {
  for (std::size_t i = 0; i < classes.size(); ++i)
    if (classes[i] != std::to_string(i))
      return classes;
  return {};
}

/// Turns each batch's outputs and labels into the columns that are written.
class Tabulator {
public:
  Tabulator(const PredictOptions &options, const TrainedModel &trained,
            const data::Source &source, std::int64_t firstExample)
      : options(options), model(trained.file.model()),
        modelClasses(telling(trained.details.classes)),
        dataClasses(telling(source.examples.classes)), kept(source.kept),
        nextExample(firstExample) {
    if (options.prediction == Prediction::Class)
      thresholds = thresholdsOf(model);
  }

  std::vector<PredictionColumn> columnsOf(const std::vector<Array> &outputs,
                                          const data::Example &batch) {
    std::vector<PredictionColumn> columns;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      columns.push_back(columnOf(i, outputs[i]));
    if (options.withLabels)
      appendLabels(batch, columns);
    std::int64_t rows = outputs.front().shape().front();
    if (options.source.skipBadExamples)
      append({"index", indices(rows)}, columns);
    addToTotals(columns);
    nextExample += rows;
    return columns;
  }

  /// The types of all the rows so far.
  const std::vector<Port> &totals() const { return ports; }

private:
  /// A Keras file has no names, and borrows the data's if their number fits.
  std::span<const std::string> classNamesFor(const Array &output) const {
    if (model.outputs().size() > 1)
      return {};
    std::size_t count = std::max<std::int64_t>(scoresPerPrediction(output), 2);
    if (!modelClasses.empty())
      return modelClasses;
    if (dataClasses.size() == count)
      return dataClasses;
    return {};
  }

  PredictionColumn columnOf(std::size_t index, const Array &output) const {
    const std::string &name = model.outputs()[index].name;
    if (options.prediction == Prediction::Class)
      return {.name = thresholds.size() == 1 ? "class" : "class/" + name,
              .rows = classesOf({name, output}, thresholds[index], nextExample),
              .valueNames = classNamesFor(output)};
    PredictionColumn scores{name, output};
    if (output.rank() == 2)
      scores.scoreNames = classNamesFor(output);
    return scores;
  }

  void appendLabels(const data::Example &batch,
                    std::vector<PredictionColumn> &columns) const {
    if (batch.labels.empty())
      fail(ErrorCode::InvalidArgument, "--with-labels: {} has no labels",
           options.source.data);
    for (const auto &[output, labels] : batch.labels) {
      PredictionColumn column{output.empty() ? "label" : "label/" + output,
                              labels};
      if (batch.labels.size() == 1 && !isFloat(labels.dtype()))
        column.valueNames = dataClasses;
      append(column, columns);
    }
  }

  /// Where the next examples are in the source, with the bad ones counted.
  Array indices(std::int64_t count) const {
    Array result = Array::zeros({count}, DType::I64);
    std::ranges::copy(kept.subspan(nextExample, count),
                      result.data<std::int64_t>().begin());
    return result;
  }

  static void append(PredictionColumn column,
                     std::vector<PredictionColumn> &columns) {
    while (std::ranges::count(columns, column.name, &PredictionColumn::name))
      column.name += '_';
    columns.push_back(std::move(column));
  }

  void addToTotals(const std::vector<PredictionColumn> &columns) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      ArrayType type = columns[i].rows.type();
      if (i == ports.size()) {
        ports.push_back({columns[i].name, type});
        continue;
      }
      ArrayType &total = ports[i].type;
      std::int64_t rows =
          std::exchange(type.shape.front(), total.shape.front());
      if (type != total)
        fail(
            ErrorCode::InvalidArgument,
            "\"{}\" is {} from example {} on, after {}; a file needs one shape "
            "for all examples, so give the model's input a fixed size",
            columns[i].name, columns[i].rows.type().str(), nextExample,
            total.str());
      total.shape.front() += rows;
    }
  }

  const PredictOptions &options;
  const nn::Model &model;
  Names modelClasses, dataClasses;
  std::span<const std::int64_t> kept;
  std::vector<double> thresholds;
  std::int64_t nextExample;
  std::vector<Port> ports;
};

/// For a worker that does not meet the others in its steps.
Session ownSession(const ModelOptions &model, const Team &team) {
  if (team.workers.size() == 1)
    return team.session;
  SessionOptions own = model.session;
  if (own.device == "gpu" && team.workers.device() != "cpu")
    own.device = team.workers.device();
  return Session(own);
}

void predict(const PredictOptions &options, const Team &team) {
  bool isLaunched =
      team.workers.size() > 1 || distribute::Membership::fromEnvironment();
  bool writesParts =
      options.output && (isLaunched || !options.output->has_filename());
  // Workers that share each batch would leave the chief only its own labels.
  bool worksAlone = writesParts || options.withLabels;
  if (worksAlone && !writesParts && !team.isChief())
    return;

  Paths inputs =
      inputsOf(options.source, {options.model.path, options.model.weights});
  std::optional<std::string> path = options.output;
  data::Shard part;
  if (writesParts) {
    part = {team.workers.rank(), team.workers.size()};
    path = preparePart(*path, part.rank, part.count, inputs);
  }
  if (team.isChief())
    checkOutputs({path, options.model.profile}, inputs);

  TrainedModel trained = loadTrained(options.model, {path});
  const nn::Model &model = trained.file.model();
  if (path && predictionExtension(*path) == ".npy" &&
      (options.withLabels || options.source.skipBadExamples ||
       model.outputs().size() > 1))
    fail(ErrorCode::InvalidArgument,
         "{} can hold only one array; write an .npz or a .csv", *path);
  data::Source source =
      openSource(options.source, trained, team,
                 options.withLabels ? Labels::Used : Labels::Unused);
  std::int64_t examples = source.examples.knownSize().value();

  Tabulator tabulator(options, trained, source, part.of(examples).begin);
  std::unique_ptr<PredictionFile> file;
  if (writesParts || team.isChief())
    file = PredictionFile::create(path);
  onData("running", options.model, options.source, [&] {
    nn::predictBatches(
        worksAlone ? ownSession(options.model, team) : team.session, model,
        source.examples, options.source.batch,
        [&](const std::vector<Array> &outputs, const data::Example &batch) {
          if (file)
            file->write(tabulator.columnsOf(outputs, batch));
        },
        part, kNoLine);
  });
  if (file)
    file->commit();

  if (options.model.json && team.isChief()) {
    std::vector<Port> ports = tabulator.totals();
    for (Port &port : ports)
      port.type.shape.front() = examples;
    printJson(
        {{"output", options.output->string()}, {"outputs", toJson(ports)}});
  }
}

/// An evaluator works alone, but must not write over the first worker's part.
bool isSpareEvaluator() {
  auto membership = distribute::Membership::fromEnvironment();
  return membership && membership->task.job == distribute::kEvaluator &&
         std::ranges::any_of(membership->cluster.tasks(),
                             [](const distribute::Task &task) {
                               return task.job != distribute::kEvaluator &&
                                      task.job != distribute::kParameterServer;
                             });
}

} // namespace

void predictCommand(const PredictOptions &options) {
  if (!options.output && (options.model.json || options.model.profile))
    throw UsageError("with --json or --profile, predict needs -o OUT");
  if (namesParts(options.source.data))
    throw UsageError("{rank} in a source is for train and eval; run predict on "
                     "each part by itself");
  if (options.output && isSpareEvaluator()) {
    fmt::print(stderr, "note: the workers write the parts, so the evaluator "
                       "ends\n");
    return;
  }
  workInTeam(Purpose::Evaluation, options.model, options.team,
             std::bind_front(predict, options));
}

} // namespace weft::cli
