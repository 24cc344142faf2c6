// Eight threads use one session at once. The suite `threads` of
// test/sanitize/run watches these for races.
#include "test/unit/Support.h"
#include "weft/nn/Nn.h"

#include <barrier>
#include <numeric>
#include <thread>

namespace weft::test {
namespace {

using testing::Each;
using enum DType;

constexpr int kThreads = 8;

class SharedSession : public testing::Test {
protected:
  static void onEachThread(const std::function<void(int thread)> &work) {
    std::barrier start(kThreads);
    std::array<std::jthread, kThreads> threads;
    for (int thread = 0; thread < kThreads; ++thread)
      threads[thread] = std::jthread([&, thread] {
        start.arrive_and_wait();
        work(thread);
      });
  }

  const int rounds = longTests() ? 2000 : 40;
  TempDir cache;
  ScopedEnv compileEach{"WEFT_CACHE_DIR", cache.path().string()};
  Session session{{.threads = 3}};
};

TEST_F(SharedSession, CallsOfOneFunctionKeepTheirValuesApart) {
  // It is large enough for the session's own threads to take part.
  constexpr std::int64_t kSide = 96;
  Variable weights(Array::full({kSide, kSide}, 2));
  auto twice = session.jit(
      [&](const Tensor &x) { return matmul(matmul(x, weights), weights); });
  onEachThread([&](int thread) {
    for (int round = 0; round < rounds; ++round) {
      int value = thread + (kThreads * (round % 4));
      auto [least, most] = std::ranges::minmax(
          twice(Array::full({kSide, kSide}, value)).toVector<float>());
      ASSERT_EQ(least, 4 * kSide * kSide * value);
      ASSERT_EQ(most, least);
    }
  });
}

TEST_F(SharedSession, NoUpdateOfASharedVariableIsLostOrSeenInPart) {
  Variable counts(Array::zeros({1000}, I32));
  auto increment = session.jit([&] { return max(counts.assign(counts + 1)); });
  Tensor amount = placeholder({I32, {}}, "amount");
  Tensor added = max(counts.assign(counts + amount));

  std::vector<int> seen(static_cast<std::size_t>(kThreads) * rounds);
  onEachThread([&](int thread) {
    for (int round = 0; round < rounds; ++round) {
      Array count = thread % 2 == 0
                        ? increment()
                        : session.run({{amount, Array::scalar(1)}}, {added})[0];
      seen[(thread * rounds) + round] = count.item<int>();
      auto [least, most] = std::ranges::minmax(counts.value().toVector<int>());
      ASSERT_EQ(least, most);
    }
  });
  std::vector<int> eachOnce(seen.size());
  std::iota(eachOnce.begin(), eachOnce.end(), 1);
  std::ranges::sort(seen);
  EXPECT_EQ(seen, eachOnce);
  EXPECT_THAT(counts.value().toVector<int>(), Each(kThreads * rounds));
}

TEST_F(SharedSession, NewShapesAndGraphsCompileAtOnce) {
  constexpr int kShapes = 4;
  std::atomic<int> traces = 0;
  auto total = session.jit([&](const Tensor &x) {
    ++traces;
    return sum(x);
  });
  onEachThread([&](int thread) {
    // Each thread has a graph of its own, and shares each shape with others.
    int size = 10 + thread;
    EXPECT_EQ(
        session.eval(sum(Array::full({size}, 3) * ones({size}))).item<int>(),
        3 * size);
    for (int turn = 0; turn < kShapes; ++turn) {
      size = 1 + ((thread + turn) % kShapes);
      EXPECT_EQ(total(Array::full({size}, thread)).item<int>(), size * thread);
    }
  });
  EXPECT_EQ(traces, kShapes);
}

TEST_F(SharedSession, ModelsTrainAtOnceToTheSameBitsAsInTurn) {
  using namespace nn;
  Random random(/*seed=*/0);
  std::vector<Array> examples =
      session.run({}, {random.normal({32, 4}), random.normal({32, 1})});
  data::Dataset source(examples[0], examples[1]);
  auto predictions = [&](int seed) {
    Model model = Model::sequential(
        {4}, {dense({.units = 8, .activation = Activation::Tanh}),
              dense({.units = 1})});
    fit(session, model, {meanSquaredError(), adam()}, source,
        {.batch = 8, .steps = rounds, .seed = static_cast<unsigned>(seed)});
    return predict(session, model, source)[0].toVector<float>();
  };

  // Two seeds show that weights stay apart, and compile less than eight.
  std::array<std::vector<float>, kThreads> atOnce;
  onEachThread([&](int thread) { atOnce[thread] = predictions(thread % 2); });
  std::array inTurn = {predictions(0), predictions(1)};
  EXPECT_NE(inTurn[0], inTurn[1]);
  for (int thread = 0; thread < kThreads; ++thread)
    EXPECT_EQ(atOnce[thread], inTurn[thread % 2]) << "thread " << thread;
}

} // namespace
} // namespace weft::test
