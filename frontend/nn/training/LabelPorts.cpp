#include "frontend/nn/training/LabelPorts.h"

namespace weft::nn {

bool takesClassNumbers(const Loss &loss) {
  return loss.name == sparseCategoricalCrossentropy().name;
}

ArrayType labelType(const Loss &loss, const ArrayType &predictions) {
  if (!takesClassNumbers(loss))
    return predictions;
  return {DType::I32, {predictions.shape.begin(), predictions.shape.end() - 1}};
}

Port labelPort(const Model &model, const Objective &objective,
               std::int64_t batch) {
  ArrayType type =
      std::ranges::find(model.outputs(), objective.output, &Port::name)->type;
  type.shape.front() = batch;
  std::string name =
      std::ranges::count(model.inputs(), "y", &Port::name) > 0 ? "labels" : "y";
  if (model.outputs().size() > 1)
    name += "/" + objective.output;
  return {name, objective.loss ? labelType(*objective.loss, type) : type};
}

} // namespace weft::nn
