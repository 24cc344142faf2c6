// Steps and evaluation. Fit.cpp has the training loop.
#include "weft/nn/Training.h"

#include "frontend/AtLine.h"
#include "frontend/nn/training/Evaluation.h"
#include "frontend/nn/training/Labels.h"
#include "weft/NameScope.h"

namespace weft::nn {

std::vector<std::string> scoreNames(const Model &model,
                                    const Training &training) {
  Scorer scorer(model, objectivesOf(model, training), {}, Mode::Training, {});
  std::vector<std::string> names;
  std::ranges::transform(scorer.entries(), std::back_inserter(names),
                         &Scorer::Entry::name);
  return names;
}

Function forwardStep(const Session &session, const Model &model,
                     const data::Scaling &scaling, SourceLocation where) {
  return stepOf(session, model, [=](const std::vector<Tensor> &inputs) {
    NameScope caller("", where);
    Forward forward =
        forwardScaled(model, inputs, scaling, Mode::Inference, where);
    std::vector<Tensor> outputs;
    std::ranges::transform(forward.outputs, std::back_inserter(outputs),
                           &Features::value);
    return outputs;
  });
}

Function trainStep(const Session &session, const Model &model,
                   const Training &training, const data::Scaling &scaling,
                   SourceLocation where) {
  Scorer scorer(model, objectivesOf(model, training), scaling, Mode::Training,
                where);
  Function::Body body =
      minimizing(scorer, suitedTo(model, training.optimizer), where);
  return stepOf(
      session, model,
      [body, entries = scorer.entries()](const std::vector<Tensor> &batch) {
        std::vector<Tensor> scores = body(batch);
        for (std::size_t i = 0; i < scores.size(); ++i)
          if (Tensor &sums = scores[i]; !entries[i].finish && sums.rank() > 0)
            sums = squeeze(
                divideOrZero(slice(sums, {{0, 1}}), slice(sums, {{1, 2}})), 0);
        return scores;
      });
}

std::vector<Score> evaluate(const Session &session, const Model &model,
                            const std::optional<Loss> &loss,
                            const std::vector<Metric> &metrics,
                            const data::Dataset &source, std::int64_t batch,
                            SourceLocation where) {
  return evaluate(session, model, forEachOutput(model, loss, metrics), source,
                  batch, where);
}

std::vector<Score> evaluate(const Session &session, const Model &model,
                            const std::vector<Objective> &objectives,
                            const data::Dataset &source, std::int64_t batch,
                            SourceLocation where) {
  return atLine(where, [&] {
    model.requireWeights();
    Scorer scorer(model, objectives, source.scaling, Mode::Inference, where);
    return Evaluation(session, scorer, source, batch).run();
  });
}

} // namespace weft::nn
