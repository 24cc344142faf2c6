#include "frontend/data/pipeline/Order.h"
#include "runtime/Files.h"
#include "test/unit/frontend/data/pipeline/Support.h"
#include "weft/Weft.h"

#include <set>

namespace weft::test {
namespace {

using enum ErrorCode;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;

static_assert(std::ranges::input_range<const Dataset>);

TEST(Dataset, GivesTheRowsOfArraysWithTheirLabelsAndMeaning) {
  Dataset source(Array({3, 2}, upTo(6)), Array({3}, Ints{7, 8, 9}));
  source.scaling.scale = 2;
  source.classes = {"cat"};
  Dataset last = source.skip(2).shuffle().cache().prefetch();
  Example example = *last.begin();
  EXPECT_EQ(example.x().type().str(), "i32[2]");
  EXPECT_THAT(example.x().toVector<int>(), ElementsAre(4, 5));
  EXPECT_EQ(example.y().item<int>(), 9);
  EXPECT_EQ(last.scaling.scale, 2);
  EXPECT_THAT(last.classes, ElementsAre("cat"));
}

TEST(Dataset, ListsTheFilesOfAPatternInOrder) {
  TempDir dir;
  for (const char *name : {"b.txt", "a.txt", "c.png"})
    writeFile(dir / name, "");
  std::vector<std::string> paths;
  for (const Example &file : Dataset::files(dir / "*.txt"))
    paths.emplace_back(data::asText(file.x()));
  EXPECT_THAT(paths, ElementsAre(dir / "a.txt", dir / "b.txt"));
  EXPECT_THAT([&] { Dataset::files(dir / "*.csv"); },
              throwsError(NotFound, "*.csv"));
}

/// Applies a random stage to both, and to a plain list of the same numbers.
void addStage(std::mt19937 &random, Dataset &indexed, Dataset &stream,
              Ints &expected) {
  int n = static_cast<int>(random() % 12), size = std::ssize(expected);
  auto both = [&](auto stage) {
    indexed = stage(indexed);
    stream = stage(stream);
  };
  Ints before = std::exchange(expected, {});
  auto keep = [&](int first, int end, int stride = 1) {
    for (int i = first; i < std::min(end, size); i += stride)
      expected.push_back(before[i]);
  };
  switch (random() % 7) {
  case 0:
    both([&](const Dataset &d) { return d.take(2 * n); });
    return keep(0, 2 * n);
  case 1:
    both([&](const Dataset &d) { return d.skip(n); });
    return keep(n, size);
  case 2:
    both([&](const Dataset &d) { return d.shard(3, n % 3); });
    return keep(n % 3, size, 3);
  case 3:
    both([&](const Dataset &d) { return d.repeat(n % 4); });
    for (int pass = 0; pass < n % 4; ++pass)
      keep(0, size);
    return;
  case 4:
    both([&](const Dataset &d) {
      return d.map(
          [n](const Example &e) { return exampleOf(numberOf(e) + n); });
    });
    for (int number : before)
      expected.push_back(number + n);
    return;
  case 5:
    both([&](const Dataset &d) { return d.cache(); });
    return keep(0, size);
  default:
    both([&](const Dataset &d) { return d.prefetch(n + 1); });
    return keep(0, size);
  }
}

TEST(Dataset, AnyChainOfStagesGivesWhatAListWouldAndKeepsRandomAccess) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Dataset indexed = numbers(20), stream = counter().take(20);
    Ints expected = upTo(20);
    for (int stage = 0; stage < 4; ++stage)
      addStage(random, indexed, stream, expected);
    EXPECT_EQ(numbersOf(indexed), expected);
    EXPECT_EQ(numbersOf(stream), expected);
    EXPECT_EQ(numbersOf(indexed.batch(3)), expected);
    EXPECT_EQ(numbersOf(stream.batch(3)), expected);
    EXPECT_EQ(indexed.knownSize(), std::ssize(expected));
    EXPECT_EQ(stream.knownSize(), std::nullopt);
  }
}

TEST(Shuffle, GivesEachPassAPermutationThatTheSeedFixes) {
  std::vector<Ints> passes = rowsOf(numbers(10).shuffle(1).repeat(2).batch(10));
  for (int pass : {0, 1})
    EXPECT_THAT(data::shuffledOrder(10, 1, pass),
                testing::ElementsAreArray(passes[pass]));
  EXPECT_THAT(passes[1], UnorderedElementsAreArray(upTo(10)));
  EXPECT_NE(passes[0], passes[1]);
}

TEST(Shuffle, UsesAllOfTheSeedAndFavoursNoPermutation) {
  EXPECT_NE(data::shuffledOrder(20, 1, 0),
            data::shuffledOrder(20, 1 + (std::uint64_t{1} << 32), 0));
  for (const Dataset &three : {numbers(3), counter().take(3)}) {
    std::map<Ints, int> counts;
    for (const Ints &order : rowsOf(three.shuffle().batch(3).repeat(1200)))
      ++counts[order];
    ASSERT_EQ(counts.size(), 6U);
    for (const auto &[order, count] : counts)
      EXPECT_NEAR(count, 200, 50);
  }
}

TEST(Shuffle, MixesAStreamAndAnEndlessDatasetWithinAWindow) {
  for (const Dataset &source : {counter().take(100), numbers(100).repeat()}) {
    Ints mixed = numbersOf(source.shuffle(3, /*window=*/10).take(100));
    EXPECT_THAT(mixed, UnorderedElementsAreArray(upTo(100)));
    EXPECT_NE(mixed, upTo(100));
    for (int i = 0; i < 100; ++i)
      EXPECT_LT(mixed[i], i + 10);
  }
}

TEST(Repeat, ReachesAFarPositionWithoutReadingWhatComesBefore) {
  auto reader = std::make_shared<Texts>(Ints(9, 1), /*hasIndex=*/false);
  constexpr std::int64_t kPass = 1'000'000'000'000;
  Dataset far = data::datasetOf(reader).shuffle(5).repeat().skip(9 * kPass);
  Ints expected;
  for (std::int64_t index : data::shuffledOrder(9, 5, kPass))
    expected.push_back(static_cast<int>(index) + 1);
  EXPECT_EQ(numbersOf(far.take(9)), expected);
  EXPECT_EQ(reader->reads, 9);
  EXPECT_EQ(far.knownSize(), std::nullopt);
}

TEST(Repeat, OfNothingEnds) {
  EXPECT_THAT(numbersOf(numbers(0).repeat()), IsEmpty());
  EXPECT_THAT(numbersOf(counter().take(0).repeat()), IsEmpty());
}

TEST(Map, GivesEachExampleAndPassASeedOfItsOwn) {
  auto seedsOf = [](const Dataset &source, std::uint64_t seed) {
    auto draw = [](const Example &, std::uint64_t own) {
      return exampleOf(static_cast<int>(own >> 33U));
    };
    return numbersOf(source.map(draw, seed).repeat(2));
  };
  Ints seeds = seedsOf(numbers(50), 1);
  EXPECT_EQ(seeds, seedsOf(counter().take(50), 1));
  std::ranges::copy(seedsOf(numbers(50), 2), std::back_inserter(seeds));
  EXPECT_EQ(std::set(seeds.begin(), seeds.end()).size(), 200U);
}

TEST(Map, RunsACompiledGraphOnTheFeatures) {
  Function square = Session().function(
      [](const std::vector<Tensor> &x) { return std::vector{x[0] * x[0]}; });
  Dataset squares = Dataset(Example{{{"n", Array({4}, upTo(4))}},
                                    {{"", Array({4}, upTo(4))}}})
                        .map(square)
                        .prefetch();
  EXPECT_THAT(numbersOf(squares), ElementsAre(0, 1, 4, 9));
  Example last = *squares.skip(3).begin();
  EXPECT_EQ(last.features[0].name, "n");
  EXPECT_EQ(last.y().item<int>(), 3);
}

TEST(Filter, KeepsWhatItsFunctionLikes) {
  auto isOdd = [](const Example &e) { return numberOf(e) % 2 == 1; };
  EXPECT_THAT(numbersOf(numbers(7).filter(isOdd)), ElementsAre(1, 3, 5));
}

TEST(Zip, LastsAsLongAsTheShortest) {
  std::vector<Ints> pairs = {{0, 5}, {1, 6}, {2, 5}};
  Dataset endless = numbers(7).skip(5).repeat();
  EXPECT_EQ(rowsOf(Dataset::zip({numbers(3), endless})), pairs);
  EXPECT_EQ(Dataset::zip({numbers(3), endless}).knownSize(), 3);
  EXPECT_EQ(rowsOf(Dataset::zip({counter(), endless.take(3)})), pairs);

  Dataset named(Example{{{"a", Array::zeros({1})}}}), scaled = numbers(1);
  EXPECT_THAT([&] { Dataset::zip({named, named}).begin(); },
              throwsError(InvalidArgument, "two arrays x/a"));
  scaled.scaling.scale = 2;
  EXPECT_THAT([&] { Dataset::zip({named, scaled}); },
              throwsError(InvalidArgument, "differ in their scaling"));
}

TEST(Interleave, TakesBlocksInTurn) {
  auto copies = [](int count) {
    return [=](const Example &e) {
      return Dataset(Array::full({count}, numberOf(e), DType::I32));
    };
  };
  // The order that tf.data gives.
  EXPECT_EQ(numbersOf(numbers(6).skip(1).interleave(copies(6), 2, 4)),
            (Ints{1, 1, 1, 1, 2, 2, 2, 2, 1, 1, 2, 2, 3, 3, 3,
                  3, 4, 4, 4, 4, 3, 3, 4, 4, 5, 5, 5, 5, 5, 5}));
  auto counting = [](const Example &e) { return numbers(numberOf(e)); };
  EXPECT_EQ(numbersOf(numbers(4).interleave(counting, INT64_MAX)),
            (Ints{0, 0, 0, 1, 1, 2}));
  EXPECT_THAT(numbersOf(numbers(0).interleave(counting)), IsEmpty());
}

TEST(Subset, PicksByIndex) {
  EXPECT_THAT(numbersOf(data::subset(numbers(5), {4, 1}).batch(2)),
              ElementsAre(4, 1));
  EXPECT_THAT([] { data::subset(numbers(3), {3}); },
              throwsError(OutOfRange, "no example 3 among 3"));
}

TEST(Dataset, RefusesCountsThatMeanNothing) {
  Dataset d = numbers(3);
  auto refuses = [](const char *why) {
    return throwsError(InvalidArgument, why);
  };
  EXPECT_THAT([&] { d.take(-1); }, refuses("to take must be at least 0"));
  EXPECT_THAT([&] { d.skip(-1); }, refuses("to skip must be at least 0"));
  EXPECT_THAT([&] { d.repeat(-1); }, refuses("passes must be at least 0"));
  EXPECT_THAT([&] { d.shard(2, 2); }, refuses("no shard 2 among 2"));
  EXPECT_THAT([&] { d.shuffle(0, 0); }, refuses("window"));
  EXPECT_THAT([&] { d.batch(0); }, refuses("at least 1 example"));
  EXPECT_THAT([&] { d.batch(1, {.buckets = {0}}); }, refuses("bucket"));
  EXPECT_THAT([&] { d.prefetch(0); }, refuses("depth"));
  EXPECT_THAT([&] { d.repeat().cache(); }, refuses("before the repeat"));
  EXPECT_THAT([&] { Dataset::zip({}); }, refuses("to zip"));
}

} // namespace
} // namespace weft::test
