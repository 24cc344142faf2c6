#pragma once

#include "weft/data/Example.h"
#include "weft/data/Subwords.h"

#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <string>

namespace weft {
class Function;
} // namespace weft

namespace weft::data {

class Stage;

struct BatchOptions {
  /// Leaves out a last batch that is smaller.
  bool dropRemainder = false;
  /// Examples may differ in the length of their first axis. A batch of them is
  /// padded with zeros to the first of these that fits. By default they are
  /// chosen so that a pass gives at most 8 shapes.
  std::vector<std::int64_t> buckets = {};
};

/// A recipe for a sequence of examples. Each method gives a new one and reads
/// nothing. The order never depends on the number of threads.
class Dataset {
public:
  /// The rows of arrays, whose memory it shares.
  explicit Dataset(Array x, std::optional<Array> y = std::nullopt,
                   std::optional<Array> weights = std::nullopt);
  explicit Dataset(Example rows);

  /// The paths that match a pattern, sorted, as text.
  static Dataset files(const std::string &pattern);
  /// Gives examples, and then nothing.
  using Generator = std::function<std::optional<Example>()>;
  /// `start` is called for each pass.
  static Dataset generate(std::function<Generator()> start);
  /// The columns of each, side by side, for as long as the shortest lasts.
  static Dataset zip(const std::vector<Dataset> &datasets);

  /// Several threads call `function` at once, and perhaps twice for an example.
  /// It must not write into the arrays that it gets.
  Dataset map(std::function<Example(Example)> function) const;
  /// The function also gets a seed of its own for each example and pass.
  Dataset map(std::function<Example(Example, std::uint64_t)> function,
              std::uint64_t seed) const;
  /// Replaces the features by what a compiled graph makes of them.
  Dataset map(const Function &graph) const;
  Dataset filter(std::function<bool(const Example &)> keeps) const;
  /// Each pass has its own order. With random access it is a permutation of all
  /// the examples; a stream is mixed in a buffer of `window`.
  Dataset shuffle(std::uint64_t seed = 0, std::int64_t window = 10000) const;
  /// For ever, by default.
  Dataset repeat(std::optional<std::int64_t> passes = std::nullopt) const;
  Dataset batch(std::int64_t size, const BatchOptions &options = {}) const;
  /// Takes `block` examples in turn from each of `cycle` datasets, which `open`
  /// makes of this one's examples.
  Dataset interleave(std::function<Dataset(const Example &)> open,
                     std::int64_t cycle = 4, std::int64_t block = 1) const;
  /// Every `count`th example, from `index` on.
  Dataset shard(std::int64_t count, std::int64_t index) const;
  Dataset take(std::int64_t count) const;
  Dataset skip(std::int64_t count) const;
  /// Computes each example once, and keeps it in memory or else in `file`.
  Dataset cache(const std::filesystem::path &file = {}) const;
  /// Works ahead of the reader, by as much as keeps it fed or else by `depth`.
  Dataset prefetch(std::optional<std::int64_t> depth = std::nullopt) const;

  /// Unknown for a stream, such as a generator's or a filter's, and for what
  /// repeats for ever.
  std::optional<std::int64_t> knownSize() const;

  /// The first pass, in progress. Destroying it ends its threads.
  class Iterator;
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }

  // What the examples mean. Each method above hands these on.

  Scaling scaling;
  /// The name of each class number, where the source has names.
  std::vector<std::string> classes;
  /// The names of a table's feature columns, in their order.
  std::vector<std::string> columnNames;
  /// What made the token ids, if the examples are text.
  std::optional<SubwordEncoder> encoder;

private:
  friend class Stage;
  explicit Dataset(std::shared_ptr<const Stage> stage);
  std::shared_ptr<const Stage> stage;
};

class Dataset::Iterator {
public:
  using value_type = Example;
  using difference_type = std::ptrdiff_t;

  Iterator(Iterator &&) = default;
  Iterator &operator=(Iterator &&) = default;

  const Example &operator*() const { return *current; }
  const Example *operator->() const { return &*current; }
  /// Throws what making the next example threw.
  Iterator &operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t) const { return !current; }

private:
  friend class Dataset;
  explicit Iterator(Generator next);

  Generator next;
  std::optional<Example> current;
};

} // namespace weft::data
