// Synchronous strategies, with workers that are threads.

#include "test/unit/frontend/distribute/Members.h"
#include "test/unit/frontend/distribute/Waves.h"
#include "weft/nn/Nn.h"

namespace weft::test {
namespace {

using distribute::Group;
using distribute::Strategy;
using testing::Each;
using testing::ElementsAre;

auto near(const Numbers &expected) {
  return testing::Pointwise(testing::DoubleNear(1e-5), expected);
}

Numbers flatten(const std::vector<Array> &arrays) {
  Numbers all;
  for (const Array &array : arrays)
    std::ranges::copy(numbersOf(array), std::back_inserter(all));
  return all;
}

using Loss = std::function<Tensor(const Tensor &predictions, const Random &)>;

/// The loss, predictions and weights of two steps on `batch`.
Numbers train(const Session &session, const Loss &loss, const Array &batch) {
  Variable w(waves({3, 2}));
  Random random(5);
  nn::Optimizer sgd = nn::sgd({.learningRate = 0.1, .momentum = 0.9});
  auto step = session.jit([&](const Tensor &x) {
    GradientTape tape;
    Tensor predictions = tanh(matmul(x, w));
    Tensor value = loss(predictions, random);
    sgd.apply(tape.gradients(value, {w}));
    return std::vector{value, predictions};
  });
  step(batch);
  std::vector<Array> results = step(batch);
  results.push_back(w.value());
  return flatten(results);
}

const std::map<std::string, Loss> &losses() {
  static const std::map<std::string, Loss> all = {
      {"Sum", [](const Tensor &y, auto &) { return sum(square(y)); }},
      {"Mean", [](const Tensor &y, auto &) { return mean(y); }},
      {"SumOverAConstant",
       [](const Tensor &y, auto &) { return sum(square(y)) / 64; }},
      {"Worst", [](const Tensor &y, auto &) { return max(y); }},
      {"Normalised",
       [](const Tensor &y, auto &) {
         return mean(exp((y - mean(y, 0)) * rsqrt(variance(y, 0) + 1e-3)));
       }},
      {"Contrastive",
       [](const Tensor &y, auto &) {
         return mean(logSoftmax(matmul(y, transpose(y))));
       }},
      {"Masked",
       [](const Tensor &y, const Random &random) {
         return mean(where(random.uniform(y.shape()) < 0.5, square(y), 0));
       }},
  };
  return all;
}

class HandWrittenLoss : public testing::TestWithParam<const char *> {};
INSTANTIATE_TEST_SUITE_P(, HandWrittenLoss,
                         testing::Values("Sum", "Mean", "SumOverAConstant",
                                         "Worst", "Normalised", "Contrastive",
                                         "Masked"),
                         [](const auto &info) {
                           return std::string(info.param);
                         });

TEST_P(HandWrittenLoss, GivesOneProcessesResultOnUnevenAndEmptyShards) {
  const Loss &loss = losses().at(GetParam());
  Array batch = waves({8, 3});
  auto results = onEachMember(3, [&](const Group &group) {
    constexpr std::array kBounds = {0, 5, 5, 8};
    return train(Strategy::allReduce(group, {.threads = 1}).session(), loss,
                 batch.rows(kBounds[group.rank()], kBounds[group.rank() + 1]));
  });
  EXPECT_THAT(results[0],
              near(train(Session({.device = "interpreter"}), loss, batch)));
  EXPECT_THAT(results, Each(results[0]));
}

TEST(Strategy, ReplicasKeepTheSameBitsThoughTheirKernelsDiffer) {
  // The scaled weights are stored where there are examples to multiply, and are
  // computed inside the penalty's kernel where there are none.
  auto weights = onEachMember(2, [](const Group &group) {
    Variable w(waves({64, 1000}));
    Strategy::allReduce(group).session().jit([&](const Tensor &x) {
      Tensor scaled = tanh(w * 3 + 1) * exp(w) / (abs(w) + 2);
      w.assign(w * sum(square(scaled), 1, KeepDims::Yes) +
               sum(matmul(x, scaled)));
    })(Array::zeros({2 * group.rank(), 64}));
    return numbersOf(w.value());
  });
  EXPECT_TRUE(weights[0] == weights[1]);
}

/// The history, scores, predictions and weights of a small CNN.
Numbers fitCnn(const Session &session, std::uint64_t firstSeed = 0) {
  using enum nn::Activation;
  nn::Model model = nn::Model::sequential(
      {6, 6, 1},
      {nn::conv2d({.filters = 4, .kernelSize = {3, 3}, .activation = Relu}),
       nn::maxPooling2d(), nn::flatten(),
       nn::dense({.units = 3, .activation = Softmax})});
  model.initialize(Session(), firstSeed);
  data::Dataset source(waves({9, 6, 6, 1}),
                       arrayOf({9}, {0, 1, 2, 2, 1, 0, 0, 1, 2}, DType::I32));
  nn::Training training{nn::sparseCategoricalCrossentropy(),
                        nn::adagrad({.learningRate = 0.1}),
                        {nn::accuracy()}};

  std::vector<Array> arrays;
  for (const nn::Progress &epoch :
       nn::fit(session, model, training, source,
               {.batch = 8, .epochs = 2, .validation = source}))
    for (const nn::Score &score : epoch.scores)
      arrays.push_back(Array::scalar(score.value));
  arrays.push_back(nn::predict(session, model, source, 8).front());
  for (const NamedArray &weight : model.weights())
    arrays.push_back(weight.array);
  return flatten(arrays);
}

TEST(Strategy, FitGivesOneProcessesModelFromTheChiefsWeights) {
  Numbers expected = fitCnn(Session());
  EXPECT_THAT(fitCnn(Strategy::mirrored({"cpu", "cpu"}).session()),
              near(expected));
  auto results = onEachMember(2, [](const Group &group) {
    return fitCnn(Strategy::allReduce(group).session(), group.rank());
  });
  EXPECT_THAT(results[0], near(expected));
  EXPECT_EQ(results[1], results[0]);
}

TEST(Strategy, AWriteOutsideTheStepReachesEveryReplica) {
  auto scaledSum = [](const Strategy &strategy) {
    Variable factor(Array::full({}, 1));
    auto step = strategy.session().jit(
        [&](const Tensor &x) { return sum(square(x * factor)); });
    Array shard = strategy.shard(arrayOf({2}, {1, 2}));
    Numbers results = {step(shard).item<double>()};
    if (strategy.isChief())
      factor.setValue(Array::full({}, 2));
    results.push_back(step(shard).item<double>());
    strategy.session().eval(factor.assign(3 + strategy.workers().rank()));
    results.push_back(step(shard).item<double>());
    return results;
  };
  EXPECT_THAT(scaledSum(Strategy::mirrored({"cpu", "cpu"})),
              ElementsAre(5, 20, 45));
  EXPECT_THAT(onEachMember(2,
                           [&](const Group &group) {
                             return scaledSum(Strategy::allReduce(group));
                           }),
              Each(ElementsAre(5, 20, 45)));
}

TEST(Strategy, ABadLabelInOneShardChangesNoReplica) {
  Variable counts(Array::zeros({3}));
  auto step =
      Strategy::mirrored({"cpu", "cpu", "cpu"})
          .session()
          .jit([&](const Tensor &labels) {
            return sum(oneHot(labels, 3) *
                       counts.assign(counts + sum(oneHot(labels, 3), 0)));
          });
  EXPECT_THAT([&] { step(arrayOf({3}, {0, 1, 7}, DType::I32)); },
              throwsError(ErrorCode::OutOfRange, "7"));
  EXPECT_EQ(step(arrayOf({3}, {0, 2, 2}, DType::I32)).item<double>(), 5);
  EXPECT_THAT(numbersOf(counts.value()), ElementsAre(1, 0, 2));
}

TEST(Strategy, AStepSendsLittleMoreThanItsGradients) {
  auto bytes = onEachMember(2, [](const Group &group) {
    nn::Model model = nn::Model::sequential(
        {500},
        {nn::dense({.units = 10, .activation = nn::Activation::Softmax})});
    Session session = Strategy::allReduce(group).session();
    model.initialize(session, 0);
    Function step = nn::trainStep(
        session, model,
        {nn::sparseCategoricalCrossentropy(), nn::adam(), {nn::accuracy()}});
    std::vector<Array> batch = {waves({256, 500}),
                                Array::zeros({256}, DType::I32)};
    step(batch);
    std::uint64_t before = group.bytesSent();
    step(batch);
    return group.bytesSent() - before;
  });
  constexpr std::uint64_t kGradients = 5010 * sizeof(float);
  EXPECT_THAT(bytes, Each(testing::AllOf(testing::Ge(kGradients),
                                         testing::Le(kGradients + 128))));
}

TEST(Strategy, NamesTheRanksWhoseStepsDiffer) {
  onEachMember(2, [](const Group &group) {
    Session session = Strategy::allReduce(group).session();
    int rank = group.rank();
    Array x = Array::zeros({1});
    Variable w(Array::zeros({2 + rank}), "w");
    EXPECT_THAT(
        [&] { session.jit([&](const Tensor &x) { return sum(x) * w; })(x); },
        rejects(
            "replica 0 has the variable \"w\", f32[2], but replica 1 has the "
            "variable \"w\", f32[3]"));
    EXPECT_THAT(
        [&] { session.jit([&](const Tensor &x) { return sum(x) * rank; })(x); },
        rejects("the workers do not run the same program"));
    auto scale = session.jit(
        [](const Tensor &x, const Tensor &by) { return sum(x) * by; });
    EXPECT_THAT([&] { scale(x, Array::full({}, rank)); },
                rejects("replica 1 has a scalar input"));
    nn::Model model = nn::Model::sequential({1}, {nn::dense({.units = 1})});
    data::Dataset source(Array::zeros({4 + rank, 1}),
                         Array::zeros({4 + rank, 1}));
    EXPECT_THAT(
        [&] {
          nn::fit(session, model, {nn::meanSquaredError(), nn::sgd()}, source);
        },
        rejects("replica 1 has data of 5 examples"));
    return scale(Array::full({1}, 1), Array::full({}, 3)).item<double>();
  });
}

TEST(Strategy, RefusesWhatWouldGiveEachWorkerItsOwnNumbers) {
  onEachMember(2, [](const Group &group) {
    Session session = Strategy::allReduce(group).session();
    Array one = Array::full({1}, 1), large = Array::full({100}, group.rank());
    EXPECT_THAT(
        [&] {
          session.jit([&](const Tensor &x) { return sum(x) * large; })(one);
        },
        rejects("replica 1 has a constant, f32[100]"));

    Variable w(Array::zeros({}));
    Tensor x = placeholder(one.type(), "x");
    GradientTape tape;
    Tensor update = nn::sgd().apply(tape.gradients(sum(x * w), {w}));
    EXPECT_THAT(([&] { session.run({{x, one}}, {update}); }),
                rejects("give a strategy's training step to `jit`"));
    return 0;
  });
}

TEST(Strategy, AShardsSumMayBeBeyondTheRangeOfItsType) {
  Array x = arrayOf({4}, {49152, 49152, -49152, -32768}, DType::F16);
  auto total =
      Strategy::mirrored({"cpu", "cpu"}).session().jit([](const Tensor &x) {
        return sum(x);
      });
  EXPECT_THAT(numbersOf(total(x)), ElementsAre(16384));
}

TEST(Strategy, RefusesWhatIsNotOneDevicesStep) {
  Session session = Strategy::mirrored({"cpu", "cpu"}).session();
  Array x = Array::zeros({2});
  EXPECT_THAT(
      [&] {
        session.jit([](const Tensor &a, const Tensor &b) {
          return sum(a) + b;
        })(x, Array::zeros({3}));
      },
      rejects("f32[2] and f32[3] differ"));
  EXPECT_THAT(
      [&] {
        session.jit(
            [](const Tensor &a) { return Group::local(1)[0].allReduce(a); })(x);
      },
      rejects("cannot have collectives"));
  EXPECT_THAT(
      [&] {
        session.jit([](const Tensor &a) {
          DeviceScope scope("/cpu:0");
          return -a;
        })(x);
      },
      rejects("cannot have device scopes"));
  EXPECT_THAT([] { Strategy::mirrored({"cpu", "tpu"}); },
              throwsError(ErrorCode::NotFound, "tpu"));
  EXPECT_THAT(
      [&] {
        Strategy::mirrored({"cpu", "cpu"}, {}, distribute::Collectives::Nccl)
            .session()
            .jit([](const Tensor &a) { return -a; })(x);
      },
      rejects("NCCL needs a GPU for each rank, but replica 0 is on a CPU"));
}

} // namespace
} // namespace weft::test
