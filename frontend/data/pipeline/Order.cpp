// The stages that choose examples and put them in order, and change none.
#include "frontend/data/pipeline/Order.h"

#include "frontend/Counts.h"
#include "frontend/data/pipeline/Stage.h"
#include "runtime/Fail.h"

#include <map>
#include <numeric>
#include <random>

namespace weft::data {
namespace {

using Indices = std::vector<std::int64_t>;

/// Has the example `pick(i)` of another view at `i`.
template <typename Pick> class Selection : public View {
public:
  Selection(ViewPtr input, std::int64_t count, Pick pick)
      : input(std::move(input)), count(count), pick(std::move(pick)) {}

  std::int64_t size() const override { return count; }
  Example read(std::int64_t index) const override {
    return input->read(pick(index));
  }
  Part readPart(std::int64_t index, Shard shard) const override {
    return input->readPart(pick(index), shard);
  }
  bool readRows(std::span<const std::int64_t> indices,
                const Example &batch) const override {
    Indices picked(indices.size());
    std::ranges::transform(indices, picked.begin(), std::cref(pick));
    return input->readRows(picked, batch);
  }
  std::optional<std::int64_t> lengthOf(std::int64_t index) const override {
    return input->lengthOf(pick(index));
  }

private:
  ViewPtr input;
  std::int64_t count;
  Pick pick;
};

template <typename Pick>
ViewPtr select(ViewPtr input, std::int64_t count, Pick pick) {
  return std::make_shared<Selection<Pick>>(std::move(input), count,
                                           std::move(pick));
}

/// What is made for each number, such as a pass. Reading in order keeps only
/// the last few, and reading at random makes few twice.
template <typename T> class Recent {
public:
  using Make = std::function<std::shared_ptr<const T>(std::int64_t)>;

  explicit Recent(Make make) : make(std::move(make)) {}

  std::shared_ptr<const T> at(std::int64_t number) const {
    std::scoped_lock lock(mutex);
    if (auto found = kept.find(number); found != kept.end())
      return found->second;
    if (!kept.empty() && number > kept.rbegin()->first)
      kept.erase(kept.begin(), kept.lower_bound(number - 2));
    return kept.emplace(number, make(number)).first->second;
  }

private:
  Make make;
  mutable std::mutex mutex;
  mutable std::map<std::int64_t, std::shared_ptr<const T>> kept;
};

/// The passes of a stage, one after another.
class Repetition : public View {
public:
  Repetition(const std::shared_ptr<const Stage> &input, std::uint64_t firstPass,
             std::int64_t count)
      : passes(
            [=](std::int64_t pass) { return input->view(firstPass + pass); }),
        period(input->size), count(count) {}

  std::int64_t size() const override { return count; }
  Example read(std::int64_t index) const override {
    return passes.at(index / period)->read(index % period);
  }
  Part readPart(std::int64_t index, Shard shard) const override {
    return passes.at(index / period)->readPart(index % period, shard);
  }
  bool readRows(std::span<const std::int64_t> indices,
                const Example &batch) const override {
    std::int64_t pass = indices.front() / period;
    Indices inPass;
    inPass.reserve(indices.size());
    for (std::int64_t index : indices) {
      if (index / period != pass)
        return false;
      inPass.push_back(index % period);
    }
    return passes.at(pass)->readRows(inPass, batch);
  }
  std::optional<std::int64_t> lengthOf(std::int64_t index) const override {
    return passes.at(index / period)->lengthOf(index % period);
  }

private:
  Recent<View> passes;
  std::int64_t period, count;
};

/// The standard fixes every bit of seed_seq and of the engine, but leaves
/// std::shuffle and the distributions to each library.
std::mt19937_64 engineFor(std::uint64_t seed, std::uint64_t pass) {
  std::seed_seq words{seed, seed >> 32U, pass, pass >> 32U};
  return std::mt19937_64(words);
}

/// Numbers what lies within a pass, with room for as many as can ever be read.
std::uint64_t firstWithin(std::uint64_t pass) { return pass * 0x9E3779B97F4BU; }

Generator shuffleStream(Generator pull, std::mt19937_64 engine,
                        std::int64_t window) {
  return [=, buffer = std::vector<Example>()]() mutable {
    while (pull && std::ssize(buffer) < window)
      if (std::optional<Example> example = pull())
        buffer.push_back(std::move(*example));
      else
        pull = nullptr;
    std::optional<Example> chosen;
    if (!buffer.empty()) {
      std::swap(buffer[engine() % buffer.size()], buffer.back());
      chosen = std::move(buffer.back());
      buffer.pop_back();
    }
    return chosen;
  };
}

/// Permutes one window after another, so it keeps random access.
ViewPtr shuffleEndless(ViewPtr input, std::uint64_t seed, std::uint64_t pass,
                       std::int64_t window) {
  auto orders = std::make_shared<Recent<Indices>>([=](std::int64_t number) {
    return std::make_shared<Indices>(shuffledOrder(
        window, seed, static_cast<std::int64_t>(firstWithin(pass) + number)));
  });
  return select(std::move(input), kEndless, [=](std::int64_t i) {
    return i - (i % window) + (*orders->at(i / window))[i % window];
  });
}

Generator repeatStream(const std::shared_ptr<const Stage> &input,
                       std::uint64_t firstPass, std::int64_t passes) {
  return [=, pull = Generator(), begun = std::int64_t{0}]() mutable {
    std::optional<Example> example = pull ? pull() : std::nullopt;
    // An empty pass ends it, or else it might never return.
    if (!example && begun < passes) {
      pull = nullptr;
      pull = input->open(firstPass + begun++);
      example = pull();
    }
    return example;
  };
}

/// The examples at `first`, `first + stride` and so on, and `most` at most.
struct Stride {
  std::int64_t first = 0, stride = 1, most = kEndless;
};

Generator strideStream(Generator pull, Stride stride) {
  return [=, toSkip = stride.first]() mutable -> std::optional<Example> {
    if (stride.most-- == 0)
      return std::nullopt;
    for (; toSkip > 0; --toSkip)
      if (!pull())
        return std::nullopt;
    toSkip = stride.stride - 1;
    return pull();
  };
}

Dataset strideOf(const Dataset &dataset, std::string_view step, Stride stride) {
  const std::shared_ptr<const Stage> &input = Stage::of(dataset);
  Stage next = input->followedBy(step);
  if (input->stream) {
    next.size = stride.most == kEndless ? input->size : kUnknown;
    next.stream = [=](std::uint64_t pass) {
      return strideStream(input->open(pass), stride);
    };
    return next.asDataset(dataset);
  }
  if (input->size != kEndless)
    next.size = divideUp(std::max<std::int64_t>(input->size - stride.first, 0),
                         stride.stride);
  next.size = std::min(next.size, stride.most);
  next.view = [=, size = next.size](std::uint64_t pass) {
    return select(input->view(pass), size, [=](std::int64_t i) {
      return stride.first + (i * stride.stride);
    });
  };
  return next.asDataset(dataset);
}

} // namespace

Indices shuffledOrder(std::int64_t size, std::uint64_t seed,
                      std::int64_t pass) {
  if (size < 0)
    fail(ErrorCode::InvalidArgument, "cannot order {} examples", size);
  std::mt19937_64 engine = engineFor(seed, pass);
  Indices order(size);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = order.size(); left > 1; --left)
    std::swap(order[left - 1], order[engine() % left]);
  return order;
}

Dataset Dataset::shuffle(std::uint64_t seed, std::int64_t window) const {
  requireAtLeast("the window of a shuffle", window, 1);
  bool isWhole = knownSize().has_value();
  Stage next =
      stage->followedBy(isWhole ? fmt::format("shuffle({})", seed)
                                : fmt::format("shuffle({}, {})", seed, window));
  if (stage->stream)
    next.stream = [=, input = stage](std::uint64_t pass) {
      return shuffleStream(input->open(pass), engineFor(seed, pass), window);
    };
  else if (!isWhole)
    next.view = [=, input = stage](std::uint64_t pass) {
      return shuffleEndless(input->view(pass), seed, pass, window);
    };
  else
    next.view = [=, input = stage](std::uint64_t pass) {
      Indices order =
          shuffledOrder(input->size, seed, static_cast<std::int64_t>(pass));
      return select(
          input->view(pass), input->size,
          [order = std::move(order)](std::int64_t i) { return order[i]; });
    };
  return next.asDataset(*this);
}

Dataset Dataset::repeat(std::optional<std::int64_t> passes) const {
  requireAtLeast("the number of passes", passes.value_or(0), 0);
  if (passes == 0)
    return take(0);
  if (stage->size == 0 || stage->size == kEndless)
    return *this;
  Stage next = stage->followedBy(passes ? fmt::format("repeat({})", *passes)
                                        : "repeat()");
  if (!passes ||
      (stage->view && __builtin_mul_overflow(stage->size, *passes, &next.size)))
    next.size = kEndless;
  auto firstPassOf = [passes](std::uint64_t pass) {
    return passes ? pass * *passes : firstWithin(pass);
  };
  if (stage->stream)
    next.stream = [=, input = stage](std::uint64_t pass) {
      return repeatStream(input, firstPassOf(pass), passes.value_or(kEndless));
    };
  else
    next.view = [=, input = stage, size = next.size](std::uint64_t pass) {
      return std::make_shared<Repetition>(input, firstPassOf(pass), size);
    };
  return next.asDataset(*this);
}

Dataset Dataset::shard(std::int64_t count, std::int64_t index) const {
  if (index < 0 || index >= count)
    fail(ErrorCode::InvalidArgument, "there is no shard {} among {}", index,
         count);
  return strideOf(*this, fmt::format("shard({}, {})", count, index),
                  {.first = index, .stride = count});
}

Dataset Dataset::take(std::int64_t count) const {
  requireAtLeast("the number of examples to take", count, 0);
  return strideOf(*this, fmt::format("take({})", count), {.most = count});
}

Dataset Dataset::skip(std::int64_t count) const {
  requireAtLeast("the number of examples to skip", count, 0);
  return strideOf(*this, fmt::format("skip({})", count), {.first = count});
}

Dataset subset(const Dataset &dataset, Indices indices) {
  const std::shared_ptr<const Stage> &input = Stage::of(dataset);
  if (input->stream)
    fail(ErrorCode::InvalidArgument, "a stream has no random access");
  for (std::int64_t index : indices)
    if (index < 0 || index >= input->size)
      fail(ErrorCode::OutOfRange, "there is no example {} among {}", index,
           input->size);
  Stage next = input->followedBy(fmt::format("a subset of {}", indices.size()));
  next.size = std::ssize(indices);
  next.view = [input, chosen = std::make_shared<const Indices>(
                          std::move(indices))](std::uint64_t pass) {
    return select(input->view(pass), std::ssize(*chosen),
                  [chosen](std::int64_t i) { return (*chosen)[i]; });
  };
  return next.asDataset(dataset);
}

} // namespace weft::data
