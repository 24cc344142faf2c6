#pragma once

#include "weft/nn/Training.h"

namespace weft::nn {

/// `loss` and `metrics`, for each output of `model`.
std::vector<Objective> forEachOutput(const Model &model,
                                     const std::optional<Loss> &loss,
                                     const std::vector<Metric> &metrics);
std::vector<Objective> objectivesOf(const Model &model,
                                    const Training &training);

/// Calls `model` on its inputs, of which it scales the floats.
Forward forwardScaled(const Model &model, std::vector<Tensor> inputs,
                      data::Scaling scaling, Mode mode, SourceLocation where);

/// Builds the losses and the metrics of a model on a batch.
class Scorer {
public:
  /// One result of a step. Unless it has a `finish`, it is a mean: a scalar for
  /// the batch, or else a weighted sum and the sum of the weights.
  struct Entry {
    std::string name;
    Metric::Finish finish = nullptr;
  };

  Scorer(Model model, std::vector<Objective> objectives, data::Scaling scaling,
         Mode mode, SourceLocation where);

  const Model &model() const { return network; }
  /// In the order of the model's outputs.
  const std::vector<Objective> &objectives() const { return goals; }
  /// The total loss is the first, if there is any loss.
  const std::vector<Entry> &entries() const { return results; }
  bool hasLoss() const;
  void weighClasses(const std::map<std::int64_t, double> &weights);

  /// A tensor for each entry, from a batch as `trainStep` takes it.
  std::vector<Tensor> operator()(const std::vector<Tensor> &batch) const;

private:
  void nameEntries();
  Tensor classWeightsOf(const Tensor &labels, const Tensor &scores) const;

  Model network;
  std::vector<Objective> goals;
  data::Scaling scaling;
  Mode mode;
  SourceLocation where;
  std::vector<Entry> results;
  /// By class, and then a 1 for all other labels.
  std::vector<float> classWeights;
};

/// A function whose first inputs are those of `model`. It refuses to run on a
/// model that has no weights.
Function stepOf(const Session &session, const Model &model,
                Function::Body body);

/// `optimizer`, with loss scaling if `model` needs it.
Optimizer suitedTo(const Model &model, const Optimizer &optimizer);
/// The body of a step that scores a batch and minimises its loss.
Function::Body minimizing(const Scorer &scorer, const Optimizer &optimizer,
                          SourceLocation where);

} // namespace weft::nn
