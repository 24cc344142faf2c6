// Matching a source's classes and labels to what a model scores.
#pragma once

#include "frontend/data/open/Source.h"
#include "tools/weft/Models.h"
#include "tools/weft/Team.h"

namespace weft::cli {

/// The note of a saved model that is "none" if its training data had no names
/// for its classes.
inline constexpr const char *kClassNamesNote = "class_names";

/// Numbers the classes as the model does. Throws if the model has too few
/// scores for those of the source `name`.
data::Dataset withClassesFor(const TrainedModel &trained,
                             const data::Dataset &examples,
                             const std::string &name, const Team &team);

/// Where a source has classes, and the loss takes one-hot rows, its class
/// numbers become those. Throws if it has no labels.
data::Source withLabelsFor(const std::vector<nn::Objective> &objectives,
                           const nn::Model &model, data::Source source);

} // namespace weft::cli
