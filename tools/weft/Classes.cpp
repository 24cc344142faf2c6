#include "tools/weft/Classes.h"

#include "frontend/data/Classes.h"
#include "frontend/data/open/Adapt.h"
#include "runtime/Fail.h"

#include <fmt/ranges.h>

namespace weft::cli {

/// To a model that has learnt bare numbers, the classes "3" and "7" are those.
static data::Dataset asBareNumbers(const data::Dataset &examples,
                                   const TrainedModel &trained) {
  const Shape &scores = trained.file.model().outputs().front().type.shape;
  if (!trained.details.notes.contains(kClassNamesNote) || scores.size() < 2 ||
      !data::Classes(examples.classes).renamesNumbers())
    return examples;
  std::vector<std::string> names;
  for (std::int64_t number = 0; number < scores.back(); ++number)
    names.push_back(std::to_string(number));
  data::Classes numbers(std::move(names));
  auto isScored = [&](const std::string &name) {
    return numbers.find(name).has_value();
  };
  return std::ranges::all_of(examples.classes, isScored)
             ? data::renumbered(examples, numbers)
             : examples;
}

static void checkClasses(const std::string &name,
                         const std::vector<std::string> &classes,
                         const TrainedModel &trained, const Team &team) {
  const std::vector<Port> &outputs = trained.file.model().outputs();
  if (classes.empty() || outputs.size() != 1 ||
      classes == trained.details.classes)
    return;
  const Shape &shape = outputs.front().type.shape;
  std::int64_t scores = shape.size() > 1 ? shape.back() : 1;
  std::int64_t count = std::ssize(classes);
  if (scores == kUnknown || scores == count || (scores == 1 && count == 2))
    return;
  std::string mismatch = fmt::format(
      "{} has {} class{} ({:.200}), but the model gives {} score{}", name,
      count, count == 1 ? "" : "es", fmt::to_string(fmt::join(classes, ", ")),
      scores, scores == 1 ? "" : "s");
  if (scores < count)
    fail(ErrorCode::InvalidArgument,
         "{}; its last layer needs {} units, as `weft new --classes {}` gives",
         mismatch, count, count);
  if (team.isChief())
    fmt::print(stderr, "note: {}; they are taken to be its first\n", mismatch);
}

data::Dataset withClassesFor(const TrainedModel &trained,
                             const data::Dataset &examples,
                             const std::string &name, const Team &team) {
  data::Dataset numbered = asBareNumbers(examples, trained);
  checkClasses(name, numbered.classes, trained, team);
  return numbered;
}

/// Training says itself what an .npz lacks.
static void requireLabels(const data::Source &source) {
  using enum data::Format;
  if (source.format == Npz ||
      !data::firstExample(source.examples).labels.empty())
    return;
  fail(ErrorCode::InvalidArgument, "the data has no labels{}",
       source.format == Images || source.format == Text
           ? "; give each class a folder, or give a table with --labels"
       : source.format == Csv ? "; choose their column with --label"
       : source.format        ? "; choose their field with --label"
                              : "");
}

data::Source withLabelsFor(const std::vector<nn::Objective> &objectives,
                           const nn::Model &model, data::Source source) {
  requireLabels(source);
  const Shape &scores = model.outputs().front().type.shape;
  const std::optional<nn::Loss> &loss = objectives.front().loss;
  if (source.examples.classes.empty() || model.outputs().size() != 1 ||
      scores.size() != 2 || scores.back() < 2 || !loss ||
      loss->name.starts_with("sparse_"))
    return source;
  source.examples =
      source.examples.map([width = scores.back()](data::Example each) {
        for (auto &[name, label] : each.labels) {
          if (label.size() != 1)
            continue;
          auto number = label.item<std::int64_t>();
          if (number < 0 || number >= width)
            fail(ErrorCode::OutOfRange,
                 "the label {} is out of range: the model has {} classes",
                 number, width);
          label = Array::zeros({width});
          label.data<float>()[number] = 1;
        }
        return each;
      });
  return source;
}

} // namespace weft::cli
