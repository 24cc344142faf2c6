// The stages that make one dataset of several.
#include "frontend/Counts.h"
#include "frontend/data/ColumnKinds.h"
#include "frontend/data/pipeline/Stage.h"
#include "runtime/Fail.h"

#include <ranges>

namespace weft::data {
namespace {

using Stages = std::vector<std::shared_ptr<const Stage>>;

void append(Example &joined, Example more) {
  for (auto [kind, member] : kColumnKinds)
    for (NamedArray &column : more.*member) {
      std::vector<NamedArray> &columns = joined.*member;
      if (!column.name.empty() &&
          std::ranges::count(columns, column.name, &NamedArray::name) > 0)
        fail(ErrorCode::InvalidArgument,
             "cannot zip two arrays {}; rename one in a map",
             keyOf(kind, column.name));
      columns.push_back(std::move(column));
    }
}

class Zipped : public View {
public:
  Zipped(const Stages &stages, std::uint64_t pass, std::int64_t count)
      : count(count) {
    for (const auto &stage : stages)
      inputs.push_back(stage->view(pass));
  }

  std::int64_t size() const override { return count; }

  Example read(std::int64_t index) const override {
    Example joined;
    for (const ViewPtr &input : inputs)
      append(joined, input->read(index));
    return joined;
  }

  Part readPart(std::int64_t index, Shard shard) const override {
    Part joined = inputs.front()->readPart(index, shard);
    for (const ViewPtr &input : std::span(inputs).subspan(1)) {
      Part part = input->readPart(index, shard);
      if (part.examples != joined.examples)
        fail(ErrorCode::InvalidArgument,
             "cannot zip a batch of {} examples with one of {}",
             joined.examples, part.examples);
      append(joined.rows, std::move(part.rows));
    }
    return joined;
  }

private:
  std::vector<ViewPtr> inputs;
  std::int64_t count;
};

Generator zipStreams(const Stages &stages, std::uint64_t pass) {
  std::vector<Generator> pulls;
  for (const auto &stage : stages)
    pulls.push_back(stage->open(pass));
  return [pulls = std::move(pulls)]() -> std::optional<Example> {
    Example joined;
    for (const Generator &pull : pulls) {
      std::optional<Example> example = pull();
      if (!example)
        return std::nullopt;
      append(joined, std::move(*example));
    }
    return joined;
  };
}

/// A dataset that ends gives up the rest of its turn, and a new one takes its
/// place at the next, as in tf.data.
class Interleaving {
public:
  using Open = std::function<Dataset(const Example &)>;

  Interleaving(Generator pull, Open open, std::uint64_t pass,
               std::int64_t cycle, std::int64_t block)
      : pull(std::move(pull)), open(std::move(open)), pass(pass), cycle(cycle),
        block(block) {}

  std::optional<Example> operator()() {
    while (Generator *current = whoseTurn()) {
      std::optional<Example> example = (*current)();
      if (!example)
        *current = nullptr;
      if (!example || ++taken == block) {
        taken = 0;
        ++turn;
      }
      if (example)
        return example;
    }
    return std::nullopt;
  }

private:
  /// Null when all have ended.
  Generator *whoseTurn() {
    for (;;) {
      if (turn == std::ssize(places) && pull && turn < cycle)
        places.emplace_back();
      if (places.empty())
        return nullptr;
      turn %= std::ssize(places);
      Generator &place = places[turn];
      if (place || (place = openNext()))
        return &place;
      places.erase(places.begin() + turn);
    }
  }

  Generator openNext() {
    if (std::optional<Example> example = pull ? pull() : std::nullopt)
      return Stage::of(open(*example))->open(pass);
    pull = nullptr;
    return nullptr;
  }

  Generator pull;
  Open open;
  std::uint64_t pass;
  std::int64_t cycle, block, turn = 0, taken = 0;
  std::vector<Generator> places;
};

/// What the examples of `datasets` mean together.
Dataset meaningOf(const std::vector<Dataset> &datasets) {
  Dataset joined = datasets.front();
  for (const Dataset &dataset : datasets) {
    auto [scale, offset] = dataset.scaling;
    if ((scale != 1 || offset != 0) &&
        (scale != joined.scaling.scale || offset != joined.scaling.offset))
      fail(ErrorCode::InvalidArgument,
           "cannot zip datasets that differ in their scaling: the first one's "
           "applies to all");
    if (joined.classes.empty())
      joined.classes = dataset.classes;
    if (!joined.encoder)
      joined.encoder = dataset.encoder;
  }
  return joined;
}

} // namespace

Dataset Dataset::zip(const std::vector<Dataset> &datasets) {
  requireAtLeast("the number of datasets to zip", std::ssize(datasets), 1);
  Stages inputs;
  std::ranges::transform(datasets, std::back_inserter(inputs), Stage::of);
  Stage next{
      .size = std::ranges::min(std::views::transform(inputs, &Stage::size)),
      .isBatched = std::ranges::all_of(inputs, &Stage::isBatched),
      .recipe = fmt::format(
          "zip({})",
          fmt::join(std::views::transform(inputs, &Stage::recipe), "; "))};
  next.origin = [inputs] {
    std::string text;
    for (const auto &input : inputs)
      text += input->origin() + '\n';
    return text;
  };
  if (std::ranges::any_of(inputs, [](const auto &in) { return !in->view; })) {
    next.size = next.size == kEndless ? kEndless : kUnknown;
    next.stream = std::bind_front(zipStreams, inputs);
  } else {
    next.view = [inputs, size = next.size](std::uint64_t pass) {
      return std::make_shared<Zipped>(inputs, pass, size);
    };
  }
  return next.asDataset(meaningOf(datasets));
}

Dataset Dataset::interleave(std::function<Dataset(const Example &)> open,
                            std::int64_t cycle, std::int64_t block) const {
  if (!open)
    fail(ErrorCode::InvalidArgument,
         "cannot interleave with an empty function");
  requireAtLeast("the cycle of an interleave", cycle, 1);
  requireAtLeast("the block of an interleave", block, 1);
  Stage next =
      stage->followedBy(fmt::format("interleave({}, {})", cycle, block));
  next.size = stage->size == kEndless ? kEndless : kUnknown;
  next.isBatched = false;
  next.stream = [=, input = stage](std::uint64_t pass) {
    return Interleaving(input->open(pass), open, pass, cycle, block);
  };
  return next.asDataset(*this);
}

} // namespace weft::data
