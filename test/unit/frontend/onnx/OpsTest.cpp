// What Debian's node tests lack, which is above all opset 18 and later.

#include "test/unit/frontend/onnx/Builder.h"

namespace weft::onnx {
namespace {

using testing::ElementsAre;
using OnnxOps = OnnxTest;

const Array kLeftOut;

TEST_F(OnnxOps, ReductionsTakeAxesAsAnInput) {
  Array x = floats({2, 2}, {1, 2, 3, 8});
  EXPECT_THAT(apply("ReduceMean", {x, ints({1})}), ElementsAre(1.5, 5.5));
  EXPECT_THAT(apply("ReduceMax", {x}), ElementsAre(8));
  EXPECT_THAT(apply("ReduceSumSquare", {x}, {{"noop_with_empty_axes", 1}}),
              ElementsAre(1, 4, 9, 64));
}

TEST_F(OnnxOps, SoftmaxMergesAxesBeforeOpset13) {
  Array x = Array::zeros({1, 2, 2});
  EXPECT_THAT(apply("Softmax", {x}, {{"axis", 1}}, 12), testing::Each(0.25));
  EXPECT_THAT(apply("Softmax", {x}, {{"axis", 1}}, 13), testing::Each(0.5));
}

TEST_F(OnnxOps, SplitLeavesItsLastPartShort) {
  auto parts = run(
      model(graph({"x"}, {"a", "b"},
                  {node("Split", {"x"}, {"a", "b"}, {{"num_outputs", 2}})})),
      {floats({3}, {1, 2, 3})});
  EXPECT_THAT(parts[0].toVector<float>(), ElementsAre(1, 2));
  EXPECT_THAT(parts[1].toVector<float>(), ElementsAre(3));
}

TEST_F(OnnxOps, PadsAndCropsChosenAxes) {
  Array x = floats({1, 3}, {1, 2, 3});
  EXPECT_THAT(
      apply("Pad", {x, ints({1, 2}), kLeftOut, ints({-1})}, {{"mode", "wrap"}}),
      ElementsAre(3, 1, 2, 3, 1, 2));
  EXPECT_THAT(apply("CenterCropPad", {x, ints({2, 2})}),
              ElementsAre(1, 2, 0, 0));
}

TEST_F(OnnxOps, BoundsMayLieBeyondTheEnds) {
  Array x = floats({3}, {1, 2, 3});
  EXPECT_THAT(apply("Pad", {x, ints({-4, 2}), floats({}, {9})}),
              ElementsAre(9));
  EXPECT_THAT(
      apply("Slice", {x, ints({-7}), ints({INT64_MIN}), kLeftOut, ints({-1})}),
      ElementsAre(1));
}

TEST_F(OnnxOps, ResizeOfOpset10RoundsUpOnlyWhenItShrinks) {
  Array x = floats({5}, {0, 1, 2, 3, 4});
  EXPECT_THAT(apply("Resize", {x, floats({1}, {0.7F})}, {}, 10),
              ElementsAre(0, 2, 3));
  EXPECT_THAT(apply("Resize", {x, floats({1}, {1.5})}, {}, 10),
              ElementsAre(0, 0, 1, 2, 2, 3, 4));
}

TEST_F(OnnxOps, Gelu) {
  Array x = floats({2}, {-1, 2});
  EXPECT_THAT(apply("Gelu", {x}), near({-0.158655F, 1.954500F}));
  EXPECT_THAT(apply("Gelu", {x}, {{"approximate", "tanh"}}),
              near({-0.158808F, 1.954598F}));
  EXPECT_THAT(
      [&] { apply("Gelu", {x}, {{"approximate", "fast"}}); },
      test::throwsError(ErrorCode::Unsupported, "approximate \"fast\""));
}

TEST_F(OnnxOps, GroupNormalizationScalesGroupsAndThenChannels) {
  Array x = floats({1, 4, 1}, {0, 2, 10, 30});
  Attributes two = {{"num_groups", 2}, {"epsilon", 0.0F}};
  EXPECT_THAT(apply("GroupNormalization",
                    {x, floats({2}, {1, 2}), Array::zeros({2})}, two, 18),
              near({-1, 1, -2, 2}));
  EXPECT_THAT(apply("GroupNormalization",
                    {x, floats({4}, {1, 2, 3, 4}), Array::zeros({4})}, two),
              near({-1, 2, -3, 4}));
}

TEST_F(OnnxOps, RmsNormalization) {
  EXPECT_THAT(apply("RMSNormalization",
                    {floats({2}, {1, 7}), floats({2}, {5, 10})}, {}, 23),
              near({1, 14}));
}

TEST_F(OnnxOps, AttentionSharesHeadsAndHidesKeys) {
  // With equal scores, each query takes the mean of the values that it sees.
  Array queries = Array::zeros({1, 2, 2, 1}), keys = Array::zeros({1, 1, 2, 1});
  Array values = floats({1, 1, 2, 1}, {2, 6});
  EXPECT_THAT(
      apply("Attention", {queries, keys, values}, {{"is_causal", 1}}, 23),
      near({2, 4, 2, 4}));
  Array mask = floats({2, 2}, {0, 1, 0, 0}).astype(DType::Bool);
  EXPECT_THAT(apply("Attention", {queries, keys, values, mask}, {}, 23),
              near({6, 0, 6, 0}));
}

TEST_F(OnnxOps, RotaryEmbeddingTurnsPairs) {
  std::vector quarterTurn = {floats({1, 1, 1, 4}, {1, 2, 3, 4}),
                             Array::zeros({1, 1, 2}),
                             Array::full({1, 1, 2}, 1)};
  EXPECT_THAT(apply("RotaryEmbedding", quarterTurn, {}, 23),
              near({-3, -4, 1, 2}));
  EXPECT_THAT(apply("RotaryEmbedding", quarterTurn, {{"interleaved", 1}}, 23),
              near({-2, 1, -4, 3}));
}

TEST_F(OnnxOps, QuantizesBlocksAndNarrowTypes) {
  auto roundTrip = [&](int type, const Floats &x, const Floats &scales) {
    Attributes blocks = {{"axis", 0}, {"block_size", 2}}, typed = blocks;
    typed["output_dtype"] = type;
    return run(model(graph(
                   {"x", "s"}, {"y"},
                   {node("QuantizeLinear", {"x", "s"}, {"q"}, typed),
                    node("DequantizeLinear", {"q", "s"}, {"y"}, blocks)})),
               {floats({3}, x), floats({2}, scales)})[0]
        .toVector<float>();
  };
  EXPECT_THAT(roundTrip(22, {2.5, 100, -100}, {1, 10}), ElementsAre(2, 7, -80));
  EXPECT_THAT(roundTrip(17, {17, 19, 1e4}, {1, 2}), ElementsAre(16, 20, 896));
}

TEST_F(OnnxOps, ResizeKeepsAnAspectRatio) {
  EXPECT_THAT(apply("Resize",
                    {floats({1, 2}, {1, 2}), kLeftOut, kLeftOut, ints({2, 9})},
                    {{"keep_aspect_ratio_policy", "not_larger"}}),
              ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
}

TEST_F(OnnxOps, SamplesAnAffineGrid) {
  auto source = model(graph({"x", "mirror"}, {"y"},
                            {node("Shape", {"x"}, {"size"}),
                             node("AffineGrid", {"mirror", "size"}, {"grid"}),
                             node("GridSample", {"x", "grid"}, {"y"})}));
  EXPECT_THAT(run(source, {floats({1, 1, 2, 2}, {1, 2, 3, 4}),
                           floats({1, 2, 3}, {-1, 0, 0, 0, 1, 0})})[0]
                  .toVector<float>(),
              near({2, 1, 4, 3}));
}

TEST_F(OnnxOps, ConvTransposeRefusesAnAbsurdOutputShape) {
  Array x = Array::zeros({1, 1, 1});
  Attributes absurd = {{"output_shape", Shape{INT64_MAX}}};
  EXPECT_THAT([&] { apply("ConvTranspose", {x, x}, absurd); },
              test::throwsError(ErrorCode::InvalidArgument, "output_shape"));
}

TEST_F(OnnxOps, Col2ImAddsOverlaps) {
  EXPECT_THAT(apply("Col2Im",
                    {floats({1, 2, 2}, {1, 2, 10, 20}), ints({3}), ints({2})}),
              ElementsAre(1, 12, 20));
}

TEST_F(OnnxOps, DeformConvMovesItsTaps) {
  EXPECT_THAT(apply("DeformConv",
                    {floats({1, 1, 1, 2}, {2, 4}), floats({1, 1, 1, 1}, {10}),
                     floats({1, 2, 1, 2}, {0, 0, 0.5, -1})}),
              near({30, 20}));
}

TEST_F(OnnxOps, ARecurrenceStopsAtEachSequencesLength) {
  // Small inputs and unit weights make it a running sum, within 1e-5.
  Array x = floats({2, 2, 1}, {0.001F, 0.002F, 0.01F, 0.02F}),
        one = Array::full({2, 1, 1}, 1);
  EXPECT_THAT(apply("RNN",
                    {x, one, one, kLeftOut, ints({2, 1}).astype(DType::I32)},
                    {{"direction", "bidirectional"}}),
              near({0.001F, 0.002F, 0.011F, 0.002F, 0.011F, 0, 0.01F, 0}));
}

TEST_F(OnnxOps, ShapeArithmeticKeepsAFreeBatch) {
  ImportedModel flatten = load(
      model(graph({"x"}, {"y"},
                  {node("Shape", {"x"}, {"shape"}),
                   node("Gather", {"shape", "first"}, {"n"}),
                   node("Unsqueeze", {"n", "front"}, {"batch"}),
                   node("Concat", {"batch", "rest"}, {"wanted"}, {{"axis", 0}}),
                   node("Reshape", {"x", "wanted"}, {"y"})},
                  {{"first", Array::scalar(std::int64_t{0})},
                   {"front", ints({0})},
                   {"rest", ints({0, -1})}})));
  Tensor x = placeholder({DType::F32, {kUnknown, 2, 3, 4}}, "x");
  EXPECT_EQ(flatten.call({x})[0].type().str(), "f32[?,2,12]");
}

} // namespace
} // namespace weft::onnx
