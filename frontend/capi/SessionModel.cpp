#include "frontend/capi/SessionModel.h"

#include "frontend/nn/training/LabelPorts.h"
#include "frontend/saved/Notes.h"
#include "runtime/Fail.h"
#include "weft/Export.h"
#include "weft/Npy.h"
#include "weft/checkpoint/Checkpoint.h"

namespace weft::capi {

SessionModel::SessionModel(Parts given) : parts(std::move(given)) {
  inputs = parts.inputs;
  outputs = parts.outputs;
  for (const NamedVariable &weight : parts.weights)
    expose(weight);
}

void SessionModel::expose(const NamedVariable &named) {
  const auto &[name, variable] = named;
  variables.push_back({name, variable.dtype(), variable.shape()});
  state.push_back(variable);
}

void SessionModel::enableTraining(const Session &session,
                                  const nn::Model &model,
                                  const nn::Training &settings) {
  training = settings;
  trainStep =
      nn::trainStep(session, model, settings, /*scaling=*/{}, SourceLocation());
  canStep = true;
  std::vector<Port> ports = model.inputs();
  for (const nn::Objective &objective : settings.objectives)
    ports.push_back(nn::labelPort(model, objective, kUnknown));
  batch = asOpen(ports);
  const Variable &rate = settings.optimizer.learningRate();
  expose({rate.name(), rate});
}

std::vector<Array> SessionModel::run(const std::vector<Array> &arrays) {
  return parts.forward(arrays);
}

float SessionModel::step(const std::vector<Array> &arrays) {
  // Its loss would be NaN, and momentum would still move the weights.
  if (arrays.front().shape().front() == 0)
    fail(ErrorCode::InvalidArgument, "the batch has no examples: '{}' is {}",
         batch.front().name, arrays.front().type().str());
  return trainStep.value()(arrays).front().data<float>().front();
}

Array SessionModel::variable(std::size_t index) { return state[index].value(); }

void SessionModel::setVariable(std::size_t index, const Array &value) {
  state[index].setValue(value);
}

void SessionModel::save(const std::filesystem::path &path) {
  std::filesystem::path extension = path.extension();
  if (extension == ".npz" || extension == ".safetensors") {
    if (parts.weights.empty())
      fail(ErrorCode::InvalidArgument,
           "'{}' would be empty: the model has no weights but constants",
           path.string());
    checkpoint::State weights = checkpoint::State().add("", parts.weights);
    return extension == ".npz" ? saveNpz(path, weights.values())
                               : weights.save(path);
  }
  if (extension == ".onnx")
    return exportOnnx(path, parts.asFile().model(), parts.details);
  if (extension == ".weftmodel") {
    keras::ModelFile file = parts.asFile();
    ModelDetails details = parts.details;
    details.notes.emplace(kCompileSettingsNote, file.compileSettings());
    return SavedModel::save(path, file.model(), details);
  }
  if (extension != ".keras" && extension != ".h5")
    fail(ErrorCode::Unsupported,
         "cannot write '{}': a model that is not compiled is saved as "
         ".weftmodel, .keras, .h5 or .onnx, or its weights alone as "
         ".safetensors or .npz",
         path.string());
  keras::ModelFile file = parts.asFile();
  keras::save(path, file.model(), training ? training : file.training());
}

} // namespace weft::capi
