// The stage that stacks examples.
#include "frontend/data/pipeline/Batch.h"

#include "frontend/Counts.h"
#include "frontend/data/ColumnKinds.h"
#include "frontend/data/pipeline/Padding.h"
#include "frontend/data/pipeline/Stage.h"
#include "runtime/Fail.h"

#include <numeric>

namespace weft::data {
namespace {

/// So many examples show which columns differ in length.
constexpr std::int64_t kSampleSize = 64;

std::string describe(const Example &example) {
  std::vector<std::string> columns;
  forEachColumn(example, [&](std::string_view kind, const NamedArray &column) {
    columns.push_back(fmt::format("{} of {}", keyOf(kind, column.name),
                                  column.array.type().str()));
  });
  return fmt::format("{}", fmt::join(columns, ", "));
}

/// A batch that is being filled, with examples like `first`.
class Stack {
public:
  Stack(const Example &first, std::int64_t rows, const Padding &padding,
        std::int64_t length)
      : first(first), padding(padding), length(length), batch(first) {
    std::size_t next = 0;
    forEachColumn(batch, [&](std::string_view, NamedArray &column) {
      ArrayType type = column.array.type();
      if (padding.pads(next++) && !type.shape.empty())
        type.shape.front() = length;
      type.shape.insert(type.shape.begin(), rows);
      column.array = Array::uninitialized(type);
    });
  }

  /// Whether `view` could fill all rows at once.
  bool fill(const View &view, Range examples) const {
    if (examples.size() == 0)
      return true;
    std::vector<std::int64_t> indices(examples.size());
    std::iota(indices.begin(), indices.end(), examples.begin);
    return view.readRows(indices, batch);
  }

  void put(std::int64_t row, const Example &example) const {
    std::size_t next = 0;
    for (auto [kind, member] : kColumnKinds) {
      const std::vector<NamedArray> &from = example.*member,
                                    &like = first.*member;
      if (from.size() != like.size())
        failToStack(example);
      for (std::size_t i = 0; i < from.size(); ++i) {
        bool pads = padding.pads(next++);
        const Array &array = from[i].array;
        if (from[i].name != like[i].name || !fits(array, like[i].array, pads))
          failToStack(example);
        if (pads && array.rank() > 0 && array.shape().front() > length)
          padding.failToFit(array.shape().front());
        copyRow(array, (batch.*member)[i].array, row);
      }
    }
  }

  Example take() { return std::move(batch); }

private:
  static bool fits(const Array &array, const Array &like, bool pads) {
    std::size_t free = pads && like.rank() > 0 ? 1 : 0;
    return array.dtype() == like.dtype() && array.rank() == like.rank() &&
           std::ranges::equal(std::span(array.shape()).subspan(free),
                              std::span(like.shape()).subspan(free));
  }

  static void copyRow(const Array &from, const Array &rows, std::int64_t row) {
    std::span<std::byte> all = rows.bytes();
    std::size_t rowBytes = all.size() / rows.shape().front();
    std::span<std::byte> to = all.subspan(row * rowBytes, rowBytes);
    std::fill(std::ranges::copy(from.bytes(), to.begin()).out, to.end(),
              std::byte{0});
  }

  [[noreturn]] void failToStack(const Example &example) const {
    fail(ErrorCode::InvalidArgument,
         "cannot put an example with {} in a batch with one that has {}; make "
         "them alike, as by resizing, or give buckets for sequences",
         describe(example), describe(first));
  }

  const Example &first;
  const Padding &padding;
  std::int64_t length;
  Example batch;
};

/// Pads for all of `examples`, and stacks those in `own`.
Example stackOf(const std::vector<Example> &examples, Range own,
                const Padding &padding) {
  std::int64_t longest = 0;
  for (const Example &example : examples)
    longest = std::max(longest, padding.lengthOf(example));
  Stack stack(examples.front(), own.size(), padding,
              padding.bucketFor(longest, std::ssize(examples)));
  for (std::int64_t row = 0; row < own.size(); ++row)
    stack.put(row, examples[own.begin + row]);
  return stack.take();
}

/// Nothing for a bad example, which will throw in its own turn.
auto unlessBad(const auto &read) -> decltype(read()) try {
  return read();
} catch (const Dropped &) {
  throw;
} catch (...) {
  return std::nullopt;
}

std::optional<Example> tryToRead(const View &view, std::int64_t index) {
  return unlessBad([&] { return std::optional(view.read(index)); });
}

Lengths readLengths(const ViewPtr &view, const Padding &padding) {
  std::mutex mutex;
  Lengths lengths;
  auto measure = [&](std::int64_t index) {
    if (std::optional<Example> example = tryToRead(*view, index)) {
      std::scoped_lock lock(mutex);
      ++lengths[padding.lengthOf(*example)];
    }
    return Example();
  };
  Generator pull = inParallel(
      [&, next = std::int64_t{0}]() mutable -> std::function<Example()> {
        if (next == view->size())
          return nullptr;
        return std::bind_front(measure, next++);
      });
  while (pull()) {
  }
  return lengths;
}

Padding choosePadding(const ViewPtr &view, const Batching &batching) {
  Padding padding(batching);
  bool isEndless = view->size() == kEndless;
  std::int64_t size = isEndless ? kSampleSize : view->size();
  std::int64_t stride = divideUp(size, kSampleSize);
  for (std::int64_t i = 0; i < size && padding.mayPad(); i += stride)
    if (std::optional<Example> example = tryToRead(*view, i))
      padding.notice(*example);
  if (isEndless || size == 0 || !padding.mayPad())
    return padding;

  Lengths indexed;
  if (view->lengthOf(0))
    for (std::int64_t i = 0; i < size; ++i)
      ++indexed[view->lengthOf(i).value_or(0)];
  padding.noticeFirstFeature(indexed);
  if (padding.lacksBuckets())
    padding.chooseBuckets(!indexed.empty() && padding.padsFirstFeatureAlone()
                              ? indexed
                              : readLengths(view, padding));
  return padding;
}

struct Plan {
  Padding padding;
  /// Any example, if the source has `readRows`: then all have its types.
  std::optional<Example> sample = std::nullopt;
};

/// Looks at the first pass alone, so that all passes and workers agree.
Plan survey(const ViewPtr &view, const Batching &batching) {
  if (view->size() > 0 && batching.options.buckets.empty()) {
    std::optional<Plan> plan = unlessBad([&]() -> std::optional<Plan> {
      Plan plain{Padding(batching), view->read(0)};
      if (Stack(*plain.sample, 1, plain.padding, 0).fill(*view, {0, 1}))
        return plain;
      return std::nullopt;
    });
    if (plan)
      return *plan;
  }
  return {choosePadding(view, batching)};
}

class Batched : public View {
public:
  Batched(ViewPtr input, std::int64_t batchSize, std::int64_t count, Plan plan)
      : input(std::move(input)), batchSize(batchSize), count(count),
        padding(std::move(plan.padding)), sample(std::move(plan.sample)) {}

  std::int64_t size() const override { return count; }
  Example read(std::int64_t index) const override {
    return readPart(index, {}).rows;
  }

  Part readPart(std::int64_t index, Shard shard) const override {
    std::int64_t begin = index * batchSize;
    Range whole{begin, begin + std::min(batchSize, input->size() - begin)};
    return readAmong(whole, shard.of(whole.size()));
  }

  /// Of a batch of the examples `whole`, the rows `own`.
  Part readAmong(Range whole, Range own) const {
    Range rows{whole.begin + own.begin, whole.begin + own.end};
    if (sample)
      if (Stack stack(*sample, own.size(), padding, 0);
          stack.fill(*input, rows))
        return {stack.take(), whole.size()};
    if (std::optional<std::int64_t> length = lengthFor(whole)) {
      // An empty part still has types.
      Example first = input->read(own.size() > 0 ? rows.begin : whole.begin);
      Stack stack(first, own.size(), padding, *length);
      for (std::int64_t row = 0; row < own.size(); ++row)
        stack.put(row, row == 0 ? first : input->read(rows.begin + row));
      return {stack.take(), whole.size()};
    }
    std::vector<Example> examples;
    for (std::int64_t i = whole.begin; i < whole.end; ++i)
      examples.push_back(input->read(i));
    return {stackOf(examples, own, padding), whole.size()};
  }

private:
  /// Nothing, if only reading all examples of the batch can tell.
  std::optional<std::int64_t> lengthFor(Range whole) const {
    if (std::optional<std::int64_t> length = padding.constantLength())
      return length;
    if (!padding.padsFirstFeatureAlone())
      return std::nullopt;
    std::int64_t longest = 0;
    for (std::int64_t i = whole.begin; i < whole.end; ++i) {
      std::optional<std::int64_t> length = input->lengthOf(i);
      if (!length)
        return std::nullopt;
      longest = std::max(longest, *length);
    }
    return padding.bucketFor(longest, whole.size());
  }

  ViewPtr input;
  std::int64_t batchSize, count;
  Padding padding;
  std::optional<Example> sample;
};

/// Batches to which each worker gives rows of its own part.
class Pooled : public View {
public:
  Pooled(Batched part, Quota quota) : part(std::move(part)), quota(quota) {}

  std::int64_t size() const override { return part.size(); }
  /// No worker has the whole batch, so this only shows its types.
  Example read(std::int64_t) const override {
    return part.readAmong({0, 1}, {0, 1}).rows;
  }

  Part readPart(std::int64_t index, Shard) const override {
    Range rows = quota.rowsOf(index);
    Range whole = rows.size() > 0 ? rows : Range{0, 1};
    return {part.readAmong(whole, {0, rows.size()}).rows,
            quota.examplesOf(index)};
  }

private:
  Batched part;
  Quota quota;
};

Generator batchStream(Generator pull, const Batching &batching) {
  return [=, padding = Padding(batching)]() mutable -> std::optional<Example> {
    std::vector<Example> examples;
    while (pull && std::ssize(examples) < batching.size)
      if (std::optional<Example> example = pull())
        padding.notice(examples.emplace_back(std::move(*example)));
      else
        pull = nullptr;
    if (examples.empty() || (!pull && batching.options.dropRemainder))
      return std::nullopt;
    return stackOf(examples, {0, std::ssize(examples)}, padding);
  };
}

} // namespace

Dataset inBatches(const Dataset &examples, const Batching &batching) {
  const auto &[size, options, modelLength] = batching;
  if (size < 1)
    fail(ErrorCode::InvalidArgument, "a batch needs at least 1 example, not {}",
         size);
  for (std::int64_t bucket : options.buckets)
    requireAtLeast("the length of a bucket", bucket, 1);

  const std::shared_ptr<const Stage> &input = Stage::of(examples);
  Stage next = input->followedBy(fmt::format(
      "batch({}{}{})", size, options.dropRemainder ? ", whole" : "",
      options.buckets.empty() ? "" : fmt::format(", {}", options.buckets)));
  next.isBatched = true;
  if (input->stream) {
    next.stream = [=](std::uint64_t pass) {
      return batchStream(input->open(pass), batching);
    };
    return next.asDataset(examples);
  }
  if (std::optional<std::int64_t> all = input->sizeInAll())
    next.size = options.dropRemainder ? *all / size : divideUp(*all, size);
  next.parts.reset();
  next.view = [=, count = next.size, plan = std::make_shared<Lazy<Plan>>()](
                  std::uint64_t pass) -> ViewPtr {
    const std::optional<Parts> &parts = input->parts;
    // Parts of one size must not be shuffled alike, or the same examples would
    // meet in every pass.
    ViewPtr view =
        input->view(parts ? (pass * parts->sizes.size()) + parts->rank : pass);
    Batched batches(view, batching.size, count, plan->get([&] {
      return survey(pass == 0 ? view : input->view(0), batching);
    }));
    if (parts)
      return std::make_shared<Pooled>(std::move(batches),
                                      Quota(*parts, batching.size));
    return std::make_shared<Batched>(std::move(batches));
  };
  return next.asDataset(examples);
}

Dataset Dataset::batch(std::int64_t size, const BatchOptions &options) const {
  return inBatches(*this, {size, options});
}

} // namespace weft::data
