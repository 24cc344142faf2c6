#include "frontend/ops/Resampling.h"
#include "frontend/ops/Sliding.h"
#include "test/unit/frontend/ops/Reference.h"

namespace weft::test {
namespace {

using enum DType;
using namespace ops;

using Windows = AgainstLoops;

TEST_P(Windows, ConvolvesWithAnyMargins) {
  Table x = draw({2, 4, 9}), filter = draw({3, 2, 6});
  Table expected({2, 6, 5}, [&](const Index &i) {
    double total = 0;
    forEach({3, 2}, [&](const Index &k) {
      if (std::int64_t at = 2 * i[2] + 2 * k[0] - 3; at >= 0 && at < 9)
        total +=
            x[{i[0], i[1] / 3 * 2 + k[1], at}] * filter[{k[0], k[1], i[1]}];
    });
    return total;
  });
  for (DType dtype : {F32, I32})
    check(convolve(x.as(dtype), filter.as(dtype),
                   {.strides = {2},
                    .dilations = {2},
                    .margins = {{3, 1}},
                    .channels = Channels::First},
                   2),
          expected);
}

TEST_P(Windows, ConvolvesBackToAnySize) {
  Table x = draw({2, 4, 4}), filter = draw({3, 3, 4});
  for (auto [before, size] :
       {std::pair{0, 12}, {2, 7}, {1, 13}, {-2, 20}, {-1, 5}}) {
    Table expected({2, size, 6});
    forEach({2, 4, 4, 3, 3}, [&](const Index &i) {
      if (std::int64_t at = 3 * i[1] + i[3] - before; at >= 0 && at < size)
        expected[{i[0], at, i[2] / 2 * 3 + i[4]}] +=
            x[{i[0], i[1], i[2]}] * filter[{i[3], i[4], i[2]}];
    });
    check(convolveBack(x.as(), filter.as(), {size},
                       {.strides = {3}, .margins = {{before, 0}}}, 2),
          expected);
  }
}

TEST_P(Windows, PoolsUpToTheCeiling) {
  Tensor x = counting({1, 6, 1});
  Sliding sliding{
      .window = {3}, .strides = {2}, .margins = {{1, 1}}, .ceil = true};
  expect(poolMax(x, sliding), "f32[1,4,1]", {2, 4, 6, 6});
  expect(poolSum(x, sliding), "f32[1,4,1]", {3, 9, 15, 6});
  expect(poolMean(x, sliding), "f32[1,4,1]", {1.5, 3, 5, 6});
  expect(poolMean(x, sliding, true), "f32[1,4,1]", {1, 3, 5, 3});
  // No window starts in the margin.
  sliding = {.window = {2}, .strides = {6}, .margins = {{0, 1}}, .ceil = true};
  expect(poolMax(x, sliding), "f32[1,1,1]", {2});
  expect(poolSum(x, {.window = {2}, .padding = Margins::SameLower}),
         "f32[1,6,1]", {1, 3, 5, 7, 9, 11});
  expect(poolSum(x, {.window = {2}, .dilations = {4}}), "f32[1,2,1]", {6, 8});
}

TEST_P(Windows, FindsNoMaximumInAMargin) {
  expect(poolArgmax(given({1, 2, 2, 1}, {0, 0, 3, 3}, U8),
                    {.window = {2, 2}, .padding = Margins::SameLower}),
         "i64[1,2,2,1]", {0, 0, 2, 2});
}

TEST_P(Windows, AddsPatchesBack) {
  Sliding sliding{
      .window = {2}, .margins = {{1, 0}}, .channels = Channels::First};
  Tensor windows = patches(counting({1, 2, 2}), sliding, 9);
  expect(windows, "f32[1,2,2,2]", {9, 1, 1, 2, 9, 3, 3, 4});
  expect(addPatches(windows, {2}, sliding), "f32[1,2,2]", {2, 2, 6, 4});
  expect(neighbourSum(counting({4}), 0, {1, 99}), "f32[4]", {10, 10, 9, 7});
}

TEST_P(Windows, ResizesByEachConvention) {
  using enum Coordinates;
  Tensor x = counting({4});
  auto resized = [&](std::int64_t size, const Resizing &resizing) {
    return resizeAxes(x, {{0, size}}, resizing);
  };
  expect(resized(8, {}), "f32[8]", {1, 1.25, 1.75, 2.25, 2.75, 3.25, 3.75, 4});
  expect(resized(3, {.coordinates = AlignCorners}), "f32[3]", {1, 2.5, 4});
  expect(resized(2, {.coordinates = Asymmetric}), "f32[2]", {1, 3});
  expect(resized(1, {.coordinates = PytorchHalfPixel}), "f32[1]", {1});
  expect(resizeAxes(x, {{0, 2, 0.6}}, {.coordinates = HalfPixelSymmetric}),
         "f32[2]", {5. / 3, 10. / 3});
  expect(resizeAxes(x, {{.axis = 0, .size = 3, .region = {0.5, 1.5}}},
                    {.coordinates = CropAndResize, .extrapolation = 9}),
         "f32[3]", {2.5, 4, 9});
  expect(resized(2, {.blend = Blend::Nearest}), "f32[2]", {1, 3});
  expect(resized(2, {.blend = Blend::Nearest, .rounding = Rounding::HalfUp}),
         "f32[2]", {2, 4});
  expect(resized(8, {.blend = Blend::Nearest}), "f32[8]",
         {1, 1, 2, 2, 3, 3, 4, 4});
  expect(resized(3, {.blend = Blend::Area}), "f32[3]", {1.25, 2.5, 3.75});
  expect(resized(2, {.antialias = true}), "f32[2]", {1.625, 3.375});
  expect(resized(2, {.antialias = true, .excludesOutside = true}), "f32[2]",
         {12. / 7, 23. / 7});
  expect(resized(2, {.blend = Blend::Cubic}), "f32[2]", {1.40625, 3.59375});
  EXPECT_THAT([&] { resized(1L << 40, {}); }, rejects("over 2^23"));
}

TEST_P(Windows, SamplesAsResizingDoes) {
  Table x = draw({2, 3, 4, 2});
  Tensor rows = reshape((arange(6, F32) + 0.5) / 2 - 0.5, {6, 1});
  Tensor columns = (arange(8, F32) + 0.5) / 2 - 0.5;
  for (Blend blend : {Blend::Nearest, Blend::Linear, Blend::Cubic}) {
    Table expected({2, 6, 8, 2});
    expected.values = numbersOf(
        session.eval(resizeAxes(x.as(), {{1, 6}, {2, 8}}, {.blend = blend})));
    check(sampleAt(x.as(), reshape(arange(2), {2, 1, 1}), {rows, columns},
                   {.blend = blend, .border = Border::Edge}),
          expected, 1e-5);
  }
  expect(sampleAt(counting({1, 2, 1}), given({0}, I32),
                  {given({-0.5, 1.25, 1e30})}, {.fill = 10}),
         "f32[3,1]", {5.5, 4, 10});
}

WEFT_TEST_ON_DEVICES(Windows);

} // namespace
} // namespace weft::test
