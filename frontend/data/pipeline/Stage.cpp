// Going through a stage.
#include "frontend/data/pipeline/Stage.h"

#include "frontend/Counts.h"
#include "frontend/data/ColumnKinds.h"
#include "frontend/data/pipeline/Ahead.h"
#include "runtime/Fail.h"

namespace weft::data {

Part partOf(Example batch, Shard shard) {
  std::optional<std::int64_t> examples;
  forEachColumn(batch, [&](std::string_view kind, NamedArray &column) {
    Array &array = column.array;
    if (array.rank() == 0 ||
        array.shape()[0] != examples.value_or(array.shape()[0]))
      fail(ErrorCode::InvalidArgument,
           "{} of a batch is {}, but each array needs one row for each example",
           keyOf(kind, column.name), array.type().str());
    examples = array.shape()[0];
    if (shard.count > 1) {
      auto [begin, end] = shard.of(*examples);
      array = array.rows(begin, end);
    }
  });
  return {std::move(batch), examples.value_or(0)};
}

Generator inParallel(Ahead<Example>::Pull pull, Lookahead lookahead) {
  return std::bind_front(
      &Ahead<Example>::next,
      std::make_shared<Ahead<Example>>(std::move(pull), lookahead));
}

Generator readInOrder(ViewPtr view, Lookahead lookahead) {
  return inParallel(
      [view, size = view->size(),
       next = std::int64_t{0}]() mutable -> Ahead<Example>::Job {
        if (next == size)
          return nullptr;
        return [&view = *view, index = next++] { return view.read(index); };
      },
      lookahead);
}

Dataset Stage::asDataset() const {
  return Dataset(std::make_shared<const Stage>(*this));
}

Dataset Stage::asDataset(const Dataset &input) const {
  Dataset made = input;
  made.stage = std::make_shared<const Stage>(*this);
  return made;
}

Stage Stage::followedBy(std::string_view step) const {
  return {.size = size,
          .isBatched = isBatched,
          .parts = parts,
          .recipe = step.empty() ? recipe : fmt::format("{}, {}", recipe, step),
          .origin = origin};
}

Generator Stage::open(std::uint64_t pass) const {
  return stream ? stream(pass) : readInOrder(view(pass), lookahead);
}

std::optional<std::int64_t> Stage::sizeInAll() const {
  return parts ? parts->total() : asDataset().knownSize();
}

Dataset::Dataset(std::shared_ptr<const Stage> stage)
    : stage(std::move(stage)) {}

std::optional<std::int64_t> Dataset::knownSize() const {
  if (stage->size == kUnknown || stage->size == kEndless)
    return std::nullopt;
  return stage->size;
}

Dataset Dataset::prefetch(std::optional<std::int64_t> depth) const {
  requireAtLeast("the depth of a prefetch", depth.value_or(1), 1);
  Lookahead lookahead{.isEager = true, .depth = depth};
  Stage next = *stage;
  if (stage->view) {
    next.lookahead = lookahead;
    return next.asDataset(*this);
  }
  next.stream = [input = stage, lookahead](std::uint64_t pass) {
    return inParallel(
        [pull = input->open(pass)]() -> Ahead<Example>::Job {
          std::optional<Example> example = pull();
          if (!example)
            return nullptr;
          return [made = std::move(*example)]() mutable {
            return std::move(made);
          };
        },
        lookahead);
  };
  return next.asDataset(*this);
}

Dataset::Iterator Dataset::begin() const { return Iterator(stage->open(0)); }

Dataset::Iterator::Iterator(Generator next) : next(std::move(next)) { ++*this; }

Dataset::Iterator &Dataset::Iterator::operator++() {
  // The pass is over, and its threads end, unless this gives an example.
  Generator pull = std::exchange(next, nullptr);
  current.reset();
  if (pull)
    current = pull();
  if (current)
    next = std::move(pull);
  return *this;
}

std::shared_ptr<const Reader> readerOf(const Dataset &dataset) {
  const Stage &stage = *Stage::of(dataset);
  return stage.view ? stage.view(0) : nullptr;
}

} // namespace weft::data
