// The names and types of the labels that a training step takes.
#pragma once

#include "weft/nn/Training.h"

namespace weft::nn {

/// Whether labels are class numbers, and not shaped like the predictions.
bool takesClassNumbers(const Loss &loss);
/// The type of the labels that go with predictions of this type.
ArrayType labelType(const Loss &loss, const ArrayType &predictions);
/// It is named `y`, or for a model with several outputs `y/<output>`.
Port labelPort(const Model &model, const Objective &objective,
               std::int64_t batch);

} // namespace weft::nn
