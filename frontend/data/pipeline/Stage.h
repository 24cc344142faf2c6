// What a Dataset is made of. Each of its methods builds a stage on another.
#pragma once

#include "frontend/data/Reader.h"
#include "frontend/data/Shard.h"
#include "frontend/data/pipeline/Pace.h"
#include "frontend/data/pipeline/Parts.h"

#include <mutex>

namespace weft::data {

using Generator = Dataset::Generator;

inline constexpr std::int64_t kEndless = INT64_MAX;

/// One worker's rows of a batch.
struct Part {
  Example rows;
  /// Of the whole batch.
  std::int64_t examples = 0;
};
Part partOf(Example batch, Shard shard);

/// Random access to one pass of a stage.
class View : public Reader {
public:
  /// For a stage that gives batches. Those that can, read no other rows.
  virtual Part readPart(std::int64_t index, Shard shard) const {
    return partOf(read(index), shard);
  }
};
using ViewPtr = std::shared_ptr<const View>;

/// A sequence for each number of a pass. It has random access, or else it is a
/// stream.
class Stage {
public:
  static const std::shared_ptr<const Stage> &of(const Dataset &dataset) {
    return dataset.stage;
  }
  Dataset asDataset() const;
  /// With what the examples of `input` mean.
  Dataset asDataset(const Dataset &input) const;
  /// The start of a stage that `step` builds on this one. It has this one's
  /// size, and no examples yet.
  Stage followedBy(std::string_view step) const;

  /// A pass from its start, of either kind. It must not be called after it has
  /// ended.
  Generator open(std::uint64_t pass) const;
  /// As `Dataset::knownSize`, with the examples of other workers' parts.
  std::optional<std::int64_t> sizeInAll() const;

  /// Just one of these is set.
  std::function<ViewPtr(std::uint64_t pass)> view;
  std::function<Generator(std::uint64_t pass)> stream;
  /// That of a stream is `kUnknown`, unless it is `kEndless`.
  std::int64_t size = kUnknown;
  bool isBatched = false;
  Lookahead lookahead;
  /// Set if the examples are this worker's part, and have random access. Only
  /// `map`, `shuffle` and then `batch` may follow.
  std::optional<Parts> parts = std::nullopt;

  /// The steps that fix the order, as in "10 examples, shuffle(7), batch(4)".
  std::string recipe;
  /// Tells its sources from others, as far as is known. It may take a while.
  std::function<std::string()> origin = [] { return std::string(); };
};

/// The results of the jobs that `pull` gives, until it gives null.
Generator inParallel(std::function<std::function<Example()>()> pull,
                     Lookahead lookahead = {});
Generator readInOrder(ViewPtr view, Lookahead lookahead = {});

/// A stage whose every pass is `reader`.
Stage stageOf(std::shared_ptr<const Reader> reader);

/// A value that the first thread to need it makes. After an exception, the next
/// one tries again.
template <typename T> class Lazy {
public:
  const T &get(const auto &make) {
    std::scoped_lock lock(mutex);
    if (!value)
      value.emplace(make());
    return *value;
  }

private:
  std::mutex mutex;
  std::optional<T> value;
};

} // namespace weft::data
