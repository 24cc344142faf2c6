#include "tools/weft/bench/RandomData.h"

#include "frontend/nn/training/LabelPorts.h"

#include <climits>

namespace weft::cli {

template <typename Distribution>
static RandomInput drawn(const Port &port, Distribution distribution) {
  return {port.name, [=, type = port.type](std::mt19937 &random) mutable {
            Array array = Array::zeros(type.shape, DType::F64);
            for (double &element : array.data<double>())
              element = distribution(random);
            return array.astype(type.dtype);
          }};
}

RandomInput randomValues(const Port &port, float low) {
  if (!isFloat(port.type.dtype))
    return drawn(port, [](std::mt19937 &) { return 1; });
  return drawn(port, std::uniform_real_distribution<float>(low, 1));
}

/// The rows of the smallest embedding that takes the input, at the start of a
/// nested model too.
static std::optional<int> vocabularyOf(const std::string &input,
                                       const nn::Model &model) {
  std::optional<int> smallest;
  for (const nn::LayerSummary &use : model.summary()) {
    if (std::ranges::count(use.sources, input) == 0)
      continue;
    nn::LayerPtr layer = model.layer(use.name);
    while (!layer->sublayers().empty())
      layer = layer->sublayers().front();
    if (layer->kind() == "Embedding")
      smallest = std::min<std::int64_t>(
          smallest.value_or(INT_MAX), layer->weights()[0].variable.shape()[0]);
  }
  return smallest;
}

RandomInput randomExamples(const std::string &name, const Port &input,
                           const nn::Model &model) {
  std::optional<int> tokens = vocabularyOf(input.name, model);
  if (!tokens)
    return randomValues({name, input.type}, -1);
  int last = *tokens - 1;
  return drawn({name, input.type},
               std::uniform_int_distribution(std::min(1, last), last));
}

RandomInput randomLabels(const Port &predictions, const nn::Loss &loss) {
  Port labels{predictions.name, nn::labelType(loss, predictions.type)};
  const Shape &shape = predictions.type.shape;
  std::int64_t classes = shape.size() > 1 ? shape.back() : 1;
  std::uniform_int_distribution<std::int64_t> anyClass(0, classes - 1);
  if (nn::takesClassNumbers(loss))
    return drawn(labels, anyClass);
  if (classes == 1)
    return drawn(labels, std::bernoulli_distribution());
  return {labels.name, [=](std::mt19937 &random) mutable {
            Array oneHot = Array::zeros(labels.type.shape);
            for (std::int64_t row = 0; row < oneHot.size(); row += classes)
              oneHot.data<float>()[row + anyClass(random)] = 1;
            return oneHot.astype(labels.type.dtype);
          }};
}

} // namespace weft::cli
