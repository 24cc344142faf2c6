#include "tools/weft/bench/Benchmark.h"

#include "runtime/Fail.h"
#include "runtime/ProgramFile.h"
#include "tools/weft/Runnable.h"
#include "tools/weft/Steps.h"
#include "tools/weft/bench/Workloads.h"

namespace weft::cli {
namespace {

Workload kerasWorkload(const BenchOptions &options) {
  const std::filesystem::path &path = options.model.path;
  std::error_code missing;
  if (!path.has_extension() && !std::filesystem::exists(path, missing))
    fail(ErrorCode::NotFound, "{} is neither a file nor a workload ({})",
         path.string(), fmt::join(workloadNames(), ", "));
  keras::ModelFile file = loadKeras(options.model);
  if (options.mode == nn::Mode::Inference)
    return {{file.model()}, kDefaultBatch};
  return {{file.model()}, kDefaultBatch, file.training()};
}

/// The training step's inputs after the model's own.
std::vector<RandomInput> randomTargets(const Workload &workload,
                                       std::int64_t batch) {
  std::vector<Port> outputs = workload.models.front().outputs();
  for (Port &output : outputs)
    output.type.shape.front() = batch;
  if (workload.step)
    return {randomValues({"y", outputs.front().type}, -1)};

  std::vector<nn::Objective> objectives = workload.training->objectives;
  if (objectives.empty())
    for (const Port &output : outputs)
      objectives.push_back({output.name, workload.training->loss});
  std::vector<RandomInput> targets;
  for (const nn::Objective &objective : objectives) {
    Port port = *std::ranges::find(outputs, objective.output, &Port::name);
    port.name = objectives.size() == 1 ? "y" : "y/" + port.name;
    targets.push_back(randomLabels(port, objective.loss.value_or(nn::Loss())));
  }
  return targets;
}

Function trainingStep(Workload workload, const Session &session) {
  const nn::Model &model = workload.models.front();
  if (!workload.step)
    return nn::trainStep(session, model, *workload.training, {}, /*where=*/{});
  // As `trainStep` does.
  if (workload.training && model.precision() == DType::F16)
    workload.training->optimizer =
        workload.training->optimizer.withLossScaling();
  return session.function([workload](const std::vector<Tensor> &batch) {
    return std::vector{workload.step(workload, batch[0], batch[1])};
  });
}

nn::Mode chooseMode(const Workload &workload, const BenchOptions &options) {
  bool canTrain = workload.training || workload.step;
  nn::Mode mode = options.mode.value_or(canTrain ? nn::Mode::Training
                                                 : nn::Mode::Inference);
  if (mode == nn::Mode::Training && !canTrain)
    fail(ErrorCode::InvalidArgument,
         "--mode train needs a loss and an optimizer in the compile settings "
         "of {}",
         options.model.path.string());
  if (mode == nn::Mode::Inference && !workload.infers)
    fail(ErrorCode::InvalidArgument, "{} has only --mode train",
         options.model.path.string());
  return mode;
}

Benchmark fromLayers(Workload workload, const BenchOptions &options,
                     const Session &session) {
  nn::Mode mode = chooseMode(workload, options);
  bool trains = mode == nn::Mode::Training;
  std::vector<nn::Model> &models = workload.models;
  if (!trains)
    models.erase(models.begin() + 1, models.end());
  for (std::size_t seed = 0; seed < models.size(); ++seed)
    if (!models[seed].hasWeights())
      models[seed].initialize(session, seed);

  const nn::Model &model = models.front();
  Function step = trains ? trainingStep(workload, session)
                         : nn::forwardStep(session, model, {}, /*where=*/{});
  std::int64_t batch = options.batch.value_or(trains ? workload.batch : 1);
  std::vector<RandomInput> inputs;
  for (const Port &port : resolveShapes(
           model.inputs(), {.batch = batch, .shapes = options.shapes}))
    inputs.push_back(randomExamples(
        model.inputs().size() == 1 ? "x" : "x/" + port.name, port, model));
  if (trains)
    std::ranges::copy(randomTargets(workload, batch),
                      std::back_inserter(inputs));
  return {.mode = mode,
          .step = std::bind_front(callNext, step),
          .inputs = inputs,
          .models = models,
          .device = options.model.session.device,
          .threads = session.threads()};
}

nn::Mode modeOfProgram(const std::filesystem::path &path) {
  proto::Executable executable = readExecutable(path);
  for (const proto::Value &argument : executable.arguments())
    if (argument.role() == proto::Value::WRITTEN_VARIABLE)
      return nn::Mode::Training;
  return nn::Mode::Inference;
}

Benchmark fromStep(ModelFormat format, const BenchOptions &options) {
  const ModelOptions &model = options.model;
  nn::Mode mode = format == ModelFormat::Program ? modeOfProgram(model.path)
                                                 : nn::Mode::Inference;
  if (options.mode.value_or(mode) != mode)
    fail(ErrorCode::InvalidArgument, "{} holds one step, whose mode is {}",
         model.path.string(), mode == nn::Mode::Training ? "train" : "infer");
  StepOptions step{.batch = options.batch, .shapes = options.shapes};
  Runnable runnable = loadRunnable(model, step);
  std::vector<ArrayType> types;
  std::vector<RandomInput> inputs;
  for (const Port &input :
       resolveShapes(runnable.inputs, step, /*defaultBatch=*/1)) {
    types.push_back(input.type);
    // Any input may be labels, which are never negative.
    inputs.push_back(randomValues(input, 0));
  }
  return {.mode = mode,
          .step = runnable.prepare(types).runNext,
          .inputs = inputs,
          .device = runnable.device,
          .threads = runnable.threads};
}

} // namespace

Batch Benchmark::randomBatch(std::mt19937 &random) const {
  Batch batch;
  for (const RandomInput &input : inputs)
    batch.push_back(input.draw(random));
  return batch;
}

std::vector<Variable> Benchmark::trainableVariables() const {
  std::vector<Variable> all;
  for (const nn::Model &model : models)
    std::ranges::copy(model.trainableVariables(), std::back_inserter(all));
  return all;
}

Benchmark loadBenchmark(const BenchOptions &options, const Team &team) {
  if (std::optional<Workload> workload = makeWorkload(options.model.path)) {
    // --weights are those of the first model.
    applyOptions(workload->models.front(), options.model);
    for (const nn::Model &model : workload->models)
      model.setPrecision(options.model.precision.value_or(model.precision()));
    return fromLayers(*workload, options, team.session);
  }
  ModelFormat format = formatOf(options.model);
  if (format == ModelFormat::Keras)
    return fromLayers(kerasWorkload(options), options, team.session);
  if (team.hasStrategy)
    fail(ErrorCode::Unsupported,
         "{} is a step for one device; several need the .keras file or the "
         "model JSON",
         options.model.path.string());
  return fromStep(format, options);
}

} // namespace weft::cli
