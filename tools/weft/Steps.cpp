#include "tools/weft/Steps.h"

#include "frontend/foreign/Import.h"
#include "frontend/nn/BeforeWeights.h"
#include "frontend/nn/training/LabelPorts.h"
#include "runtime/Fail.h"

#include <ranges>

namespace weft::cli {

static Port &findInput(std::vector<Port> &inputs, const std::string &name) {
  auto found = std::ranges::find(inputs, name, &Port::name);
  if (found == inputs.end())
    fail(ErrorCode::NotFound,
         "--shape: the model has no input named \"{}\"; it has {}", name,
         fmt::join(std::views::transform(inputs, &Port::name), ", "));
  return *found;
}

static void setShape(Port &input, const Shape &shape) {
  auto fits = [](std::int64_t declared, std::int64_t given) {
    return declared == kUnknown || declared == given;
  };
  if (!std::ranges::equal(input.type.shape, shape, fits))
    fail(ErrorCode::InvalidArgument,
         "--shape: {} does not fit the input \"{}\", which is {}",
         fmt::join(shape, "x"), input.name, input.type.str());
  input.type.shape = shape;
}

std::vector<Port> resolveShapes(std::vector<Port> inputs,
                                const StepOptions &options,
                                std::int64_t defaultBatch) {
  for (const auto &[name, shape] : options.shapes)
    setShape(findInput(inputs, name), shape);
  for (Port &input : inputs) {
    Shape &shape = input.type.shape;
    if (!shape.empty() && shape.front() == kUnknown)
      shape.front() =
          options.batch.value_or(options.defaultBatch.value_or(defaultBatch));
    if (options.defaultBatch != kUnknown &&
        std::ranges::count(shape, kUnknown) > 0)
      fail(ErrorCode::InvalidArgument,
           "the input \"{0}\" is {1}; give its sizes, with "
           "--shape {0}=...",
           input.name, input.type.str());
  }
  auto hasBatch = [&](const Port &input) {
    return !input.type.shape.empty() && input.type.shape[0] == options.batch;
  };
  if (options.batch && std::ranges::none_of(inputs, hasBatch))
    fail(ErrorCode::InvalidArgument,
         "--batch {} fits none of the inputs, whose sizes are fixed already",
         *options.batch);
  return inputs;
}

static std::vector<std::string> namesOf(const std::vector<Port> &ports) {
  auto names = std::views::transform(ports, &Port::name);
  return {names.begin(), names.end()};
}

static void refuseToTrain(const ModelOptions &model,
                          const StepOptions &options) {
  if (options.train)
    fail(
        ErrorCode::Unsupported,
        "--train needs layers, a loss and an optimizer, and {} is only a graph",
        model.path.string());
}

TracedGraph traceStep(const Session &session, const keras::ModelFile &file,
                      const StepOptions &options) {
  nn::BeforeWeights tracing;
  const nn::Model &model = file.model();
  std::vector<Port> inputs = resolveShapes(model.inputs(), options);
  if (!options.train)
    return traceGraph(nn::forwardStep(session, model, /*scaling=*/{}, kNoLine),
                      inputs, namesOf(model.outputs()));

  std::optional<nn::Training> training = file.training();
  if (!training)
    fail(ErrorCode::InvalidArgument,
         "--train needs a loss and an optimizer in the model's compile "
         "settings");
  std::int64_t batch = inputs.front().type.shape.front();
  for (const nn::Objective &objective : training->objectives)
    inputs.push_back(nn::labelPort(model, objective, batch));
  return traceGraph(
      nn::trainStep(session, model, *training, /*scaling=*/{}, kNoLine), inputs,
      nn::scoreNames(model, *training));
}

TracedGraph traceSavedStep(const SavedModel &saved, const ModelOptions &model,
                           const StepOptions &options) {
  refuseToTrain(model, options);
  const auto &[name, inputs, outputs] =
      saved.signature(model.signature.value_or(""));
  return traceGraph(saved.function(Session(model.session), name),
                    resolveShapes(inputs, options), namesOf(outputs));
}

TracedGraph traceImportedStep(const ImportPtr &import,
                              const ModelOptions &model,
                              const StepOptions &options) {
  refuseToTrain(model, options);
  ImportedModel imported = foreign::asImportedModel(import);
  return traceGraph(imported.function(Session(model.session)),
                    resolveShapes(inputsOf(*import, options), options),
                    imported.outputNames());
}

CompileRequest loadGraphStep(const ModelOptions &model,
                             const StepOptions &options) {
  refuseToTrain(model, options);
  CompileRequest request = loadGraph(model);
  // Text is specialised for all of its sizes, or for none.
  StepOptions sized = options;
  if (options.defaultBatch == kUnknown) {
    if (options.shapes.empty() && !options.batch)
      return request;
    sized.defaultBatch.reset();
  }
  for (const Port &input : resolveShapes(graphInputs(request), sized))
    request.inputs.push_back(input.type);
  return request;
}

} // namespace weft::cli
