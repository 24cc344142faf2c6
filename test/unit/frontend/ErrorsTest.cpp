#include "test/unit/frontend/OnDevice.h"

namespace weft::test {
namespace {

using enum DType;

/// Building `expression` throws `text`, after this file and the macro's line.
#define EXPECT_REJECTED(expression, text)                                      \
  EXPECT_THAT(                                                                 \
      [&] { (void)(expression); },                                             \
      rejects("ErrorsTest.cpp:" + std::to_string(__LINE__) + ": " + (text)))

class Errors : public testing::Test {
protected:
  Tensor x = zeros({2, 3}), n = zeros({2}, I32), p = zeros({2}, Bool);
};

std::string messageOf(const std::function<void()> &action) {
  try {
    action();
  } catch (const Error &error) {
    return error.what();
  }
  return "";
}

TEST_F(Errors, SayWhereWhatAndWhatNext) {
  int line = __LINE__;
  Variable weights(Array::zeros({10, 784}), "weights");
  auto mistake = [&] { matmul(zeros({64, 784}), weights); };
  EXPECT_EQ(
      messageOf(mistake),
      "ErrorsTest.cpp:" + std::to_string(line + 2) +
          ": matmul cannot multiply f32[64,784] by f32[10,784]: inner sizes "
          "784 and 10 differ; the transpose of the right one would "
          "fit\nErrorsTest.cpp:" +
          std::to_string(line + 1) +
          ": note: f32[10,784] is the variable \"weights\", created here");
}

TEST_F(Errors, HideTheDialect) {
  EXPECT_THAT(messageOf([&] { concat({x, transpose(x)}); }),
              testing::HasSubstr(
                  ": concat cannot join f32[2,3] and f32[3,2] along axis 0; "));
}

TEST_F(Errors, NameTheOutermostCall) {
  EXPECT_REJECTED(clip(x, 0, ones({2})),
                  "clip cannot broadcast f32[2,3] with f32[2]");
  EXPECT_REJECTED(variance(x, 2), "variance has axis 2");
  EXPECT_REJECTED(rsqrt(n), "rsqrt takes floats, not i32[2]");
}

TEST_F(Errors, RefuseElementTypes) {
  EXPECT_REJECTED(x + n, "operator+ cannot combine f32[2,3] with i32[2]");
  EXPECT_REJECTED(n / n, "operator/ takes floats");
  EXPECT_REJECTED(sum(p), "sum takes numbers");
  EXPECT_REJECTED(x & x, "operator& takes bools or integers");
  EXPECT_REJECTED(where(n, 1, 2), "where takes bools");
  EXPECT_REJECTED(mean(n), "mean takes floats");
}

TEST_F(Errors, RefuseNumbersThatWouldChange) {
  EXPECT_REJECTED(n * 0.5, "operator* cannot use the number 0.5 as i32");
  EXPECT_REJECTED(cast(n, U32) > -1,
                  "operator> cannot use the number -1 as u32");
  EXPECT_REJECTED(cast(n, I64) + 0x1p63, "operator+ cannot use the number");
  EXPECT_REJECTED(p == 2, "operator== cannot use the number 2 as bool");
  EXPECT_REJECTED(full({1}, 256, U8), "full cannot use the number 256 as u8");
  EXPECT_REJECTED(pad(n, {{1, 1}}, kNan), "pad cannot use the number nan");
  EXPECT_REJECTED(arange(129, I8), "arange cannot use the number 128 as i8");
}

TEST_F(Errors, RefuseShapes) {
  EXPECT_REJECTED(zeros({-2}), "zeros cannot take the shape [-2]");
  EXPECT_REJECTED(ones({kUnknown}), "ones needs every size to be known");
  EXPECT_REJECTED(zeros({INT64_MAX, 4}), "zeros cannot take the shape");
  EXPECT_REJECTED(placeholder({F32, {-3}}, "x"), "placeholder cannot take");
  EXPECT_REJECTED(arange(-1), "arange needs a count");
  EXPECT_REJECTED(oneHot(n, 0), "oneHot needs from 1");
  EXPECT_REJECTED(reshape(x, {4}), "reshape cannot make f32[4] from the 6");
  EXPECT_REJECTED(reshape(x, {4, -1}), "reshape cannot work out");
  EXPECT_REJECTED(reshape(x, {0, -1}), "reshape cannot work out");
  EXPECT_REJECTED(reshape(x, {-1, -1}), "reshape can work out one size");
  EXPECT_REJECTED(squeeze(x, 0), "squeeze cannot drop axis 0");
  EXPECT_REJECTED(broadcastTo(x, {3}), "broadcastTo cannot stretch");
  EXPECT_REJECTED(broadcastTo(x, {4, 3}), "broadcastTo cannot stretch");
  EXPECT_REJECTED(transpose(x, {0, 0}), "transpose has the order [0, 0]");
  EXPECT_REJECTED(slice(n, {{}, {}}), "slice has 2 ranges for i32[2]");
  EXPECT_REJECTED(slice(n, {{.step = 0}}), "slice cannot take steps of 0");
  EXPECT_REJECTED(pad(x, {{1, 1}}), "pad needs amounts for each axis");
  EXPECT_REJECTED(pad(n, {{-1, 0}}), "pad needs amounts from 0");
  EXPECT_REJECTED(concat({}), "concat needs at least one tensor");
  EXPECT_REJECTED(stack({n, p}), "stack needs tensors of one type");
  EXPECT_REJECTED(require(n, x > 0, ""), "require cannot stretch");
}

TEST_F(Errors, RefuseAxes) {
  EXPECT_REJECTED(sum(x, {1, -1}), "sum names axis 1 of f32[2,3] twice");
  EXPECT_REJECTED(softmax(x, -3), "softmax has axis -3");
  EXPECT_REJECTED(expandDims(x, 3), "expandDims has axis 3");
  EXPECT_REJECTED(argmax(zeros({0})), "argmax needs from 1");
  EXPECT_THAT([&] { x.dim(2); }, rejects("f32[2,3] has no axis 2"));
}

TEST_F(Errors, RefuseProductsAndWindows) {
  Tensor line = zeros({1, 4, 2}), filter = zeros({3, 2, 2});
  EXPECT_REJECTED(matmul(x, 2.0), "matmul cannot multiply f32[2,3] by f32[]");
  EXPECT_REJECTED(matmul(zeros({2, 1, 2}), filter), "matmul cannot multiply");
  EXPECT_REJECTED(conv(x, x), "conv takes [batch, spatial..., channels]");
  EXPECT_REJECTED(conv(line, x), "conv cannot convolve");
  EXPECT_REJECTED(conv(line, filter, {.groups = 2}), "conv cannot convolve");
  EXPECT_REJECTED(conv(line, filter, {.groups = 0}), "conv cannot convolve");
  EXPECT_REJECTED(conv(line, filter, {{0}}), "conv has the strides [0]");
  EXPECT_REJECTED(maxPool(line, {{2, 2}}), "maxPool has the window sizes");
  EXPECT_REJECTED(maxPool(line, {}), "maxPool needs a window");
  EXPECT_REJECTED(averagePool(line, {{5}}), "averagePool has a window that");
}

TEST_F(Errors, RefuseAssignments) {
  Variable v(Array::zeros({2}, I32), "v");
  EXPECT_REJECTED(v.assign(p),
                  "assign cannot put bool[2] in the variable \"v\"");
  EXPECT_REJECTED(v.assign(sum(n)), "assign cannot put i32[] in");
  EXPECT_REJECTED(v.assign(0.5), "assign cannot use the number 0.5");
  EXPECT_THAT([&] { v.setValue(Array::zeros({2})); }, rejects("f32[2]"));
}

TEST_F(Errors, RefuseGradients) {
  GradientTape tape;
  Variable count(Array::scalar(1), "count");
  EXPECT_REJECTED(tape.gradient(x, x), "gradient cannot differentiate");
  EXPECT_REJECTED(tape.gradient(n + 1, x), "gradient takes floats, not i32[2]");
  EXPECT_REJECTED(tape.gradient(-x, n), "gradient takes floats, not i32[2]");
  EXPECT_REJECTED(tape.gradient(-x, count), "gradient takes floats, but");
}

TEST_F(Errors, RefuseDistributions) {
  Random r(0);
  EXPECT_REJECTED(r.uniform({1}, 1, 1), "uniform finds no f32 in [1, 1)");
  EXPECT_REJECTED(r.uniform({1}, 1.0001, 1.0002, F16), "uniform finds no f16");
  EXPECT_REJECTED(r.uniform({1}, 0, kInf), "uniform needs a bound");
  EXPECT_REJECTED(r.uniform({1}, -3e38, 3e38), "uniform needs a range");
  EXPECT_REJECTED(r.uniform({1}, 0, 2.5, I32), "uniform needs whole bounds");
  EXPECT_REJECTED(r.uniform({1}, 0, 257, U8), "uniform cannot use");
  EXPECT_REJECTED(r.normal({1}, 0, -1), "normal needs a stddev");
  EXPECT_REJECTED(r.normal({1}, 0, 1, I32), "normal gives floats");
  EXPECT_REJECTED(r.normal({kUnknown}), "normal needs every size");
}

} // namespace
} // namespace weft::test
