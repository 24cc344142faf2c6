// test/e2e/test_formats.py has the arrays that are too large to load.
#include "test/unit/frontend/data/records/Support.h"

#include "frontend/data/npz/Npz.h"
#include "weft/Npy.h"

namespace weft::test {
namespace {

using enum ErrorCode;

TEST(Npz, JoinsFilesWhoseArraysAgree) {
  TempDir dir;
  auto save = [&](const char *name, const Integers &values) {
    saveNpz(dir / name,
            {{"y", listOf(values)}, {"x", listOf(values).astype(DType::U8)}});
  };
  save("0.npz", {0, 1});
  save("1.npz", {});
  save("2.npz", {2, 3, 4});
  data::Dataset joined = data::openNpz(glob(dir / "*"), {});
  EXPECT_THAT(allOf(joined).x(), isArray("u8[5]", {0, 1, 2, 3, 4}));
  EXPECT_THAT(exampleAt(joined, 2).y(), isArray("i64[]", {2}));

  saveNpz(dir / "3.npz", {{"x", Array::zeros({1})}});
  EXPECT_THAT([&] { data::openNpz(glob(dir / "*"), {}); },
              throwsError(InvalidArgument, "3.npz holds [x f32[?]]"));
}

TEST(Npz, TakesArraysByName) {
  TempDir dir;
  saveNpz(dir / "a.npz", {{"x_test", listOf<int>({1})},
                          {"x_train", listOf<int>({2, 3})},
                          {"y_train", listOf<int>({4, 5})}});
  data::Example all = allOf(data::openNpz(
      glob(dir / "a.npz"), {.features = {"x_train"}, .labels = {"y_train"}}));
  EXPECT_THAT(all.x(), isArray("i32[2]", {2, 3}));
  EXPECT_THAT(all.y(), isArray("i32[2]", {4, 5}));
  EXPECT_THAT([&] { data::openNpz(glob(dir / "a.npz"), {.features = {"z"}}); },
              throwsError(InvalidArgument, "no array z; it holds [x_test,"));
}

TEST(Npz, RefusesExamplesThatHoldNothing) {
  TempDir dir;
  saveNpy(dir / "a.npy", Array::zeros({std::int64_t{1} << 62, 0}, DType::U8));
  EXPECT_THAT([&] { data::openNpz(glob(dir / "*"), {}); },
              throwsError(InvalidArgument, "its examples hold nothing"));
}

TEST(Npz, TakesAnNpyAsFeatures) {
  TempDir dir;
  saveNpy(dir / "a.npy", listOf<float>({1, 2}));
  EXPECT_THAT(allOf(data::openNpz(glob(dir / "a.npy"), {})).x(),
              isArray("f32[2]", {1, 2}));
}

} // namespace
} // namespace weft::test
