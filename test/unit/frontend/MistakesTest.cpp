// What newcomers get wrong in C++. Each message says where, what and what next.
#include "test/unit/Support.h"
#include "weft/Weft.h"
#include "weft/nn/Nn.h"

namespace weft::test {
namespace {

using enum DType;
using data::Dataset;
using nn::Model;

void expectExplained(const std::function<void()> &mistake,
                     const std::string &where, const std::string &what,
                     const std::string &next) {
  try {
    mistake();
    ADD_FAILURE() << "nothing is thrown for: " << what;
  } catch (const Error &error) {
    std::string message = error.what();
    EXPECT_THAT(message, testing::StartsWith(where));
    EXPECT_THAT(message, testing::HasSubstr(what));
    EXPECT_THAT(message, testing::HasSubstr(next));
    EXPECT_EQ(message.find(where, 1), std::string::npos) << message;
  }
}

/// Where is this file, and the macro's line.
#define EXPECT_EXPLAINED(mistake, what, next)                                  \
  expectExplained([&] { (void)(mistake); },                                    \
                  "MistakesTest.cpp:" + std::to_string(__LINE__) + ": ", what, \
                  next)

class Mistakes : public testing::Test {
protected:
  Session session{{.device = "interpreter"}};
  Tensor x = zeros({32, 784}), labels = zeros({32}, I32);
  Variable weights{Array::zeros({784, 10}), "weights"};

  Model model = Model::sequential({4}, {nn::dense({.units = 3})});
  nn::Training training{.loss = nn::sparseCategoricalCrossentropy(),
                        .optimizer = nn::sgd()};
  Array examples = Array::zeros({8, 4}), classes = Array::zeros({8}, I32);
};

TEST_F(Mistakes, InProducts) {
  EXPECT_EXPLAINED(matmul(weights, x), "inner sizes 10 and 32 differ",
                   "they would fit the other way round");
  EXPECT_EXPLAINED(matmul(x, zeros({32, 10})), "f32[32,784] by f32[32,10]",
                   "the transpose of the left one");
  EXPECT_EXPLAINED(matmul(x, zeros({100, 10})), "784 and 100 differ",
                   "as many rows as the left one has columns");
  EXPECT_EXPLAINED(conv(zeros({8, 28, 28}), zeros({3, 3, 1, 8})),
                   "cannot convolve f32[8,28,28]",
                   "channel axis with expandDims");
  EXPECT_EXPLAINED(conv(zeros({8, 3, 28, 28}), zeros({3, 3, 3, 8})),
                   "the channels do not agree", "transpose the images");
}

TEST_F(Mistakes, InShapes) {
  EXPECT_EXPLAINED(x + zeros({32}), "sizes 784 and 32 differ",
                   "use reshape or expandDims");
  EXPECT_EXPLAINED(sum(x, 2), "axis 2, which is out of range for f32[32,784]",
                   "choose from 0 to 1");
  EXPECT_EXPLAINED(reshape(x, {28, 28}), "from the 25088 elements", "write -1");
  EXPECT_EXPLAINED(concat({x, zeros({32, 10})}), "f32[32,10] along axis 0",
                   "the one axis whose sizes differ");
  EXPECT_EXPLAINED(zeros({-1, 10}), "needs every size to be known",
                   "write the size in place of -1");
}

TEST_F(Mistakes, InElementTypes) {
  EXPECT_EXPLAINED(zeros({3}, U8) / 255, "takes floats, not u8[3]", "cast it");
  EXPECT_EXPLAINED(argmax(x, 1) == labels, "i64[32] with i32[32]", "cast one");
  EXPECT_EXPLAINED(gather(x, zeros({3}), 0), "integer indices, not f32[3]",
                   "cast them");
  EXPECT_EXPLAINED(weights.assign(zeros({784, 10}, F64)),
                   "f64[784,10] in the variable \"weights\"",
                   "cast or reshape");
}

TEST_F(Mistakes, InGradients) {
  Tensor loss = sum(matmul(x, weights));
  GradientTape tape;
  EXPECT_EXPLAINED(tape.gradient(loss, weights), "built before the tape",
                   "make the tape first");
  EXPECT_EXPLAINED(tape.gradient(argmax(matmul(x, weights), 1), weights),
                   "no gradient passes through an integer",
                   "differentiate a loss of the scores");
}

TEST_F(Mistakes, InRunningAGraph) {
  auto feed = [&](const Tensor &input, const Array &value) {
    session.run({{input, value}}, {input * 2});
  };
  EXPECT_EXPLAINED(session.eval(placeholder({F32, {4}}, "x") * 2),
                   "\"x\", f32[4], is needed but not fed",
                   "give Session::run a feed");
  EXPECT_EXPLAINED(feed(placeholder({F32, {4}}, "x"), Array::zeros({4}, F64)),
                   "is fed f64[4]", "astype");
  EXPECT_EXPLAINED(feed(placeholder({F32, {4}}, "x"), examples),
                   "is fed f32[8,4]", "kUnknown");
  EXPECT_EXPLAINED(
      session.jit([&](const Tensor &t) { session.eval(t); })(examples),
      "cannot evaluate a tensor inside jit", "do it outside");
}

// A layer is known by its name: describing a model takes no line.
TEST_F(Mistakes, InDescribingAModel) {
  nn::LayerPtr convolution = nn::conv2d({.filters = 8, .kernelSize = {3, 3}});
  expectExplained([&] { Model::sequential({28, 28}, {convolution}); },
                  "layer \"conv2d\" (Conv2D): ",
                  "[height,width,channels], and gets [28,28]",
                  "with 1 for a single channel");
  expectExplained(
      [&] {
        Model::sequential({kUnknown, 784},
                          {nn::flatten(), nn::dense({.units = 3})});
      },
      "layer \"dense\" (Dense): ", "a last axis of known size",
      "with no batch axis");
}

TEST_F(Mistakes, InUsingAModel) {
  EXPECT_EXPLAINED(model(examples), "has no weights",
                   "fit, setWeights or initialize");
  EXPECT_EXPLAINED(nn::predict(session, model, Dataset(examples)),
                   "has no weights", "fit, setWeights or initialize");
  model.initialize(session, 0);
  EXPECT_EXPLAINED(nn::evaluate(session, model, training.loss, {},
                                Dataset(Array::zeros({8, 5}), classes)),
                   "[8,5] does not fit the model's input",
                   "give the data or the input the shape of the other");
}

TEST_F(Mistakes, InTraining) {
  Dataset labelled(examples, classes), oneHot(examples, Array::zeros({8, 3})),
      fromOne(examples, Array::full({8}, 3, I32));
  nn::Training noLoss{.optimizer = nn::sgd()};
  nn::FitOptions stops{
      .callbacks = {nn::earlyStopping({.monitor = "val_loss"})}};
  EXPECT_EXPLAINED(nn::fit(session, model, training, Dataset(examples)),
                   "the data has no labels", "an array y beside x");
  EXPECT_EXPLAINED(nn::fit(session, model, noLoss, labelled),
                   "the loss has no formula", "such as meanSquaredError()");
  EXPECT_EXPLAINED(nn::fit(session, model, training, oneHot),
                   "labels of shape [8,3] do not fit",
                   "the form without \"sparse\"");
  EXPECT_EXPLAINED(nn::fit(session, model, training, fromOne),
                   "the label 3 is out of range", "number them from 0");
  EXPECT_EXPLAINED(nn::fit(session, model, training, labelled, stops),
                   "monitors \"val_loss\"", "give validation data");
}

} // namespace
} // namespace weft::test
