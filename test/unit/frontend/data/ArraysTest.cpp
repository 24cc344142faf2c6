#include "weft/data/Open.h"

#include "runtime/Files.h"
#include "test/unit/Support.h"
#include "test/unit/frontend/data/Idx.h"
#include "weft/Npy.h"

#include <numeric>

namespace weft::test {
namespace {

using enum ErrorCode;
using testing::ElementsAre;

/// 0, 1, 2 and so on.
std::vector<std::int64_t> upTo(std::int64_t count) {
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<int> labelsOf(const data::Dataset &source) {
  return source.batch(100).begin()->y().toVector<int>();
}

TEST(Open, TakesAnNpzOfNamedColumns) {
  TempDir dir;
  std::string path = dir / "data.npz";
  Array numbers({3}, upTo(3));
  saveNpz(path, {{"x/left", Array({3, 2}, upTo(6))},
                 {"y/head/kind", numbers},
                 {"sample_weight", Array::full({3}, 2)},
                 {"x/right", numbers},
                 {"xtra", Array::zeros({7})}});
  data::Example batch = *data::open(path).skip(2).begin();
  auto column = [](const std::string &name, const std::vector<int> &values) {
    return testing::FieldsAre(name,
                              testing::Property(&Array::toVector<int>, values));
  };
  EXPECT_THAT(batch.features,
              ElementsAre(column("left", {4, 5}), column("right", {2})));
  EXPECT_THAT(batch.labels, ElementsAre(column("head/kind", {2})));
  EXPECT_THAT(batch.weights, ElementsAre(column("", {2})));

  saveNpz(path, {{"x/a", numbers}, {"sample_weight/b", Array::zeros({2})}});
  EXPECT_THAT([&] { data::open(path); },
              throwsError(InvalidArgument, "sample_weight/b is f32[2]"));
  saveNpz(path, {{"x/a", numbers}, {"x", numbers}});
  EXPECT_THAT([&] { data::open(path); },
              throwsError(InvalidArgument, "name all or none"));
}

TEST(Open, TakesAnNpzOfXAndY) {
  TempDir dir;
  std::string path = dir / "data.npz";
  Array x = Array::zeros({3, 2}, DType::U8);
  saveNpz(path, {{"y", Array({3}, upTo(3))}, {"x", x}});
  data::Dataset source = data::open(path, {.scaling = {.scale = 2}});
  EXPECT_EQ(source.begin()->x().type().str(), "u8[2]");
  EXPECT_EQ(source.scaling.scale, 2);
  EXPECT_THAT(labelsOf(source), ElementsAre(0, 1, 2));

  saveNpz(path, {{"arr_0", x}, {"arr_1", x}});
  EXPECT_THAT([&] { data::open(path); },
              throwsError(InvalidArgument, "it holds [arr_0, arr_1]"));
  saveNpz(path, {{"x", x}, {"y", Array::zeros({2})}});
  EXPECT_THAT([&] { data::open(path); },
              throwsError(InvalidArgument, "x is u8[3,2] and y is f32[2]"));
}

TEST(Open, NamesWhatItCannotFind) {
  EXPECT_THAT([] { data::open("cifar11:train"); },
              throwsError(NotFound, "\"cifar11:train\" is neither a file"));
  EXPECT_THAT([] { data::open("missing.npz"); },
              throwsError(NotFound, "missing.npz"));
  EXPECT_THAT([] { data::open("fashion_mnist"); },
              throwsError(InvalidArgument, "needs a split"));
  EXPECT_THAT([] { data::open("fashion_mnist:dev"); },
              throwsError(NotFound, "no split \"dev\""));
}

/// A test split of ten blank images, labelled 0 to 9.
class FashionMnist : public testing::Test {
protected:
  FashionMnist() {
    writeIdx(images, {0x803, 10, 28, 28}, std::string(10 * 28 * 28, '\0'));
    writeIdx(labels, {0x801, 10}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  }

  data::Dataset open(const std::string &slice = "") const {
    return data::open("fashion_mnist:test" + slice, {.dataDir = dir.path()});
  }

  TempDir dir;
  std::filesystem::path images = dir / "t10k-images-idx3-ubyte.gz";
  std::filesystem::path labels = dir / "t10k-labels-idx1-ubyte.gz";
};

TEST_F(FashionMnist, IsSlicedAsInPython) {
  EXPECT_EQ(open().begin()->x().type().str(), "u8[28,28]");
  EXPECT_THAT(labelsOf(open("[:2]")), ElementsAre(0, 1));
  EXPECT_THAT(labelsOf(open("[-2:]")), ElementsAre(8, 9));
  EXPECT_THAT(labelsOf(open("[8:99]")), ElementsAre(8, 9));
  EXPECT_THAT(labelsOf(open("[10% : 30%]")), ElementsAre(1, 2));
  EXPECT_EQ(*open("[:75%]").knownSize() + *open("[-25%:]").knownSize(), 10);
  for (const char *slice : {"[3]", "[:0.5]", "[:200%]", "[::2]", "[:2"})
    EXPECT_THAT([&] { open(slice); },
                throwsError(InvalidArgument, "a slice looks like"));
  EXPECT_THAT([&] { open("[5:5]"); }, throwsError(InvalidArgument, "none of"));
}

} // namespace
} // namespace weft::test
