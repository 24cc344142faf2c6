// A long run must hold no more at its end than soon after its start.
#include "test/unit/Support.h"
#include "test/unit/soak/Usage.h"
#include "weft/nn/Nn.h"

namespace weft::test {
namespace {

using namespace nn;

class ManySteps : public testing::Test {
protected:
  static constexpr std::int64_t kExamples = 64, kFeatures = 4;

  /// Steps count from 1.
  void measureAfter(std::int64_t step) {
    if (step == steps / 10)
      early = Usage::now();
    if (step == steps)
      late = Usage::now();
  }

  /// Even the quick run would exceed this with one lost allocation a step.
  void expectFlat() const {
    ASSERT_TRUE(early && late);
    std::cout << "after " << steps / 10 << " steps: " << *early << "\nafter "
              << steps << " steps: " << *late << '\n';
    expectGrowthWithin(*early, *late, {.heapKiB = 32, .residentKiB = 512});
  }

  /// Examples, and their sums.
  std::vector<Array> makeData() const {
    Tensor x = Random(/*seed=*/0).normal({kExamples, kFeatures});
    return session.run({}, {x, matmul(x, ones({kFeatures, 1}))});
  }

  const std::int64_t steps = longTests() ? 1'000'000 : 5000;
  std::optional<Usage> early, late;
  Session session;
};

TEST_F(ManySteps, OfFitLeaveMemoryFlat) {
  std::vector<Array> examples = makeData();
  data::Dataset source(examples[0], examples[1]);
  Model model = Model::sequential({kFeatures},
                                  {dense({.units = 16}), batchNormalization(),
                                   dropout(0.1), dense({.units = 1})});
  // Each epoch has many passes over the data, and each pass is shuffled anew.
  std::vector history =
      fit(session, model, {meanSquaredError(), adam()}, source,
          {.batch = 16,
           .steps = steps,
           .stepsPerEpoch = steps / 20,
           .validation = source,
           .afterStep = [&](const Progress &now) { measureAfter(now.step); }});
  EXPECT_LT(history.back().score("val_loss"), 0.1);
  expectFlat();
}

TEST_F(ManySteps, OfAJittedFunctionLeaveMemoryFlat) {
  std::vector<Array> examples = makeData();
  Variable weights(Array::zeros({kFeatures, 1}));
  Optimizer optimizer = sgd({.learningRate = 0.1});
  auto train = session.jit([&](const Tensor &x, const Tensor &y) {
    GradientTape tape;
    Tensor loss = mean(square(matmul(x, weights) - y));
    optimizer.apply(tape.gradients(loss, {weights}));
    return loss;
  });
  for (std::int64_t step = 1; step <= steps; ++step) {
    train(examples[0].clone(), examples[1].clone());
    measureAfter(step);
  }
  EXPECT_THAT(weights.value().toVector<float>(),
              testing::Each(testing::FloatNear(1, 1e-5)));
  expectFlat();
}

TEST_F(ManySteps, OfAGraphWithFeedsLeaveMemoryFlat) {
  Variable total(Array::zeros({}, DType::I64));
  Tensor amount = placeholder({DType::I64, {}}, "amount");
  Tensor add = total.assign(total + amount);
  for (std::int64_t step = 1; step <= steps; ++step) {
    session.run({{amount, Array::scalar(step)}}, {add});
    measureAfter(step);
  }
  EXPECT_EQ(total.value().item<std::int64_t>(), steps * (steps + 1) / 2);
  expectFlat();
}

} // namespace
} // namespace weft::test
