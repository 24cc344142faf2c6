// Groups, strategies and placed graphs on GPUs, against one CPU.

#include "test/unit/frontend/distribute/Members.h"
#include "test/unit/frontend/distribute/Waves.h"
#include "weft/nn/Nn.h"

#include <fstream>

namespace weft::test {
namespace {

using distribute::Collectives;
using distribute::Group;
using distribute::Strategy;
using testing::Each;
using testing::ElementsAre;

struct Replicas {
  const char *name;
  std::vector<std::string> devices;
  int gpus;
  bool overNccl = false;
};

class GpusAtHand {
protected:
  /// The calls of NVIDIA's libraries that begin with one of these, in order.
  std::vector<std::string> callsOf(std::vector<std::string> prefixes) const {
    std::ifstream file(folder / "calls");
    std::vector<std::string> calls;
    for (std::string line; std::getline(file, line);)
      for (const std::string &prefix : prefixes)
        if (line.starts_with(prefix))
          calls.push_back(line);
    return calls;
  }

  TempDir folder;
  ScopedEnv trace{"WEFT_SIMULATOR_TRACE", (folder / "calls").string()};
};

class GpuReplicas : public testing::TestWithParam<Replicas>,
                    protected GpusAtHand {
protected:
  void SetUp() override {
    if (!hasGpus(GetParam().gpus))
      GTEST_SKIP() << "it needs " << GetParam().gpus << " GPUs";
  }

  void TearDown() override {
    if (onSimulator())
      EXPECT_EQ(!callsOf({"ncclAllReduce"}).empty(), GetParam().overNccl);
  }

  static Session mirrored() {
    return Strategy::mirrored(GetParam().devices).session();
  }
  static Session sessionOf(const Group &group) {
    return Session({.device = GetParam().devices[group.rank()]});
  }
};

INSTANTIATE_TEST_SUITE_P(
    On, GpuReplicas,
    testing::Values(Replicas{"TwoOverNccl", {"gpu:0", "gpu:1"}, 2, true},
                    Replicas{"OneTwice", {"gpu:0", "gpu:0"}, 1},
                    Replicas{"OneAndACpu", {"cpu", "gpu:0"}, 1}),
    [](const auto &each) { return std::string(each.param.name); });

TEST_P(GpuReplicas, EachCollectiveLiesBetweenKernels) {
  using enum distribute::Reduction;
  auto results = onEachMember(2, [](const Group &group) {
    auto step = sessionOf(group).jit([&](const Tensor &given) {
      Tensor x = given * 2;
      return std::vector{group.allReduce(x, Sum) + 1,
                         group.allReduce(x) + 1,
                         group.allReduce(x, Min) + 1,
                         group.allReduce(x, Max) + 1,
                         group.broadcast(x, 1) + 1,
                         group.allGather(x) + 1,
                         group.barrier(group.reduceScatter(x)) + 1};
    });
    step(Array::zeros({2}));
    std::vector<Numbers> outputs;
    for (const Array &output :
         step(arrayOf({2}, group.rank() == 0 ? Numbers{1, 8} : Numbers{3, -2})))
      outputs.push_back(numbersOf(output));
    return outputs;
  });
  for (int rank : {0, 1})
    EXPECT_THAT(results[rank],
                ElementsAre(Numbers{9, 13}, Numbers{5, 7}, Numbers{3, -3},
                            Numbers{7, 17}, Numbers{7, -3},
                            Numbers{3, 17, 7, -3},
                            Numbers{rank == 0 ? 9.0 : 13.0}));
}

TEST_P(GpuReplicas, ANanReachesEveryMembersMaximum) {
  auto results = onEachMember(2, [](const Group &group) {
    return sessionOf(group)
        .jit([&](const Tensor &x) {
          return group.allReduce(x, distribute::Reduction::Max);
        })(Array::full({}, group.rank() == 0 ? 1 : kNan))
        .item<double>();
  });
  EXPECT_THAT(results, Each(testing::IsNan()));
}

/// The losses and weights of a small model. Its last batch is of one example,
/// which leaves a shard empty.
Numbers fit(const Session &session) {
  nn::Model model = nn::Model::sequential(
      {5}, {nn::dense({.units = 7, .activation = nn::Activation::Relu}),
            nn::dense({.units = 3, .activation = nn::Activation::Softmax})});
  model.initialize(Session(), 0);
  data::Dataset source(
      waves({11, 5}),
      arrayOf({11}, {0, 1, 2, 2, 1, 0, 0, 1, 2, 1, 0}, DType::I32));
  Numbers all;
  for (const nn::Progress &epoch :
       nn::fit(session, model,
               {nn::sparseCategoricalCrossentropy(),
                nn::sgd({.learningRate = 0.1, .momentum = 0.9})},
               source, {.batch = 5, .epochs = 2}))
    all.push_back(epoch.scores.front().value);
  for (const NamedArray &weight : model.weights())
    std::ranges::copy(numbersOf(weight.array), std::back_inserter(all));
  return all;
}

TEST_P(GpuReplicas, MirroredTrainingGivesOneCpusModelAndRepeats) {
  Numbers trained = fit(mirrored());
  EXPECT_THAT(trained,
              testing::Pointwise(testing::DoubleNear(2e-6), fit(Session())));
  EXPECT_EQ(fit(mirrored()), trained);
}

TEST_P(GpuReplicas, AFailedCheckOnOneReplicaChangesNone) {
  Variable counts(Array::zeros({3}));
  auto step = mirrored().jit([&](const Tensor &labels) {
    return sum(oneHot(labels, 3) *
               counts.assign(counts + sum(oneHot(labels, 3), 0)));
  });
  for (const Numbers &labels : {Numbers{7, 1}, Numbers{1, 7}})
    EXPECT_THAT([&] { step(arrayOf({2}, labels, DType::I32)); },
                throwsError(ErrorCode::OutOfRange, "7"));
  // Each replica adds its own copy's count of its label.
  EXPECT_EQ(step(arrayOf({2}, {1, 1}, DType::I32)).item<double>(), 4);
  EXPECT_THAT(numbersOf(counts.value()), ElementsAre(0, 2, 0));
}

class TwoSimulatedGpus : public testing::Test, protected GpusAtHand {
protected:
  void SetUp() override {
    if (!onSimulator())
      GTEST_SKIP() << "it needs the simulator";
  }

  /// Adds the sum of its input to `total`.
  auto adder(Collectives collectives = Collectives::Automatic) {
    return Strategy::mirrored({"gpu:0", "gpu:1"}, {}, collectives)
        .session()
        .jit([&](const Tensor &x) { return total.assign(total + sum(x)); });
  }

  Variable total{Array::zeros({})};
  Array x = arrayOf({2}, {1, 2});
};

TEST_F(TwoSimulatedGpus, GoThroughTheHostIfAsked) {
  EXPECT_EQ(adder(Collectives::Gloo)(x).item<double>(), 3);
  EXPECT_THAT(callsOf({"nccl"}), testing::IsEmpty());
}

TEST_F(TwoSimulatedGpus, AnAsynchronousErrorLeavesTheLastStepsVariables) {
  ScopedEnv fault("WEFT_SIMULATOR_NCCL_FAULT", "error,1,2");
  auto step = adder();
  step(x);
  EXPECT_THAT([&] { step(x); },
              throwsError(ErrorCode::Unavailable, "simulated network is down"));
  EXPECT_EQ(total.value().item<double>(), 3);
  EXPECT_EQ(adder()(x).item<double>(), 6);
}

TEST_F(TwoSimulatedGpus, AWarmStepNeitherAllocatesNorCaptures) {
  auto step = adder();
  step(x);
  std::filesystem::remove(folder / "calls");
  step(x);
  EXPECT_THAT(callsOf({"cuMemAlloc", "cuMemFree", "cuStreamBegin",
                       "cuEventCreate", "ncclCommInit"}),
              testing::IsEmpty());
  EXPECT_EQ(callsOf({"cuGraphLaunch"}).size(), 4);
}

TEST_F(TwoSimulatedGpus, TheBackwardPassGoesOnBesideACollective) {
  nn::Model model = nn::Model::sequential({4}, {nn::dense({.units = 1100}),
                                                nn::dense({.units = 1100}),
                                                nn::dense({.units = 1100})});
  model.initialize(Session(), 0);
  nn::trainStep(Strategy::mirrored({"gpu:0", "gpu:1"}).session(), model,
                {nn::meanSquaredError(), nn::sgd()})(
      {waves({2, 4}), waves({2, 1100})});
  auto calls = callsOf({"ncclAllReduce", "  matmul", "cuEventQuery"});
  // No replica can start a collective before both have queued their first
  // stage.
  std::span beforeAnyWait(std::ranges::find(calls, "ncclAllReduce"),
                          std::ranges::find(calls, "cuEventQuery"));
  EXPECT_THAT(beforeAnyWait,
              testing::Contains(testing::StartsWith("  matmul")));
}

class GpuPlacement : public testing::Test, protected GpusAtHand {};

TEST_F(GpuPlacement, AGraphCrossesACpuAndTwoGpus) {
  if (!hasGpus(2))
    GTEST_SKIP() << "it needs 2 GPUs";
  Variable w = [] {
    DeviceScope scope("/device:GPU:1");
    return Variable(arrayOf({2}, {1, 2}));
  }();
  auto on = [](const char *device, const auto &body) {
    DeviceScope scope(device);
    return body();
  };
  auto step = Session().jit([&](const Tensor &x) {
    Tensor checked = on("/device:GPU:0", [&] {
      return require(x, x >= 0, "{} is negative") * 2;
    });
    Tensor shifted = on("/device:CPU:0", [&] { return checked + 1; });
    Tensor updated =
        on("/device:GPU:1", [&] { return w.assign(w + shifted * checked); });
    return on("/device:GPU:0", [&] { return sum(updated * checked); });
  });
  EXPECT_EQ(step(arrayOf({2}, {1, 2})).item<double>(), (7 * 2) + (22 * 4));
  EXPECT_THAT([&] { step(arrayOf({2}, {1, -3})); },
              throwsError(ErrorCode::OutOfRange, "-3 is negative"));
  EXPECT_THAT(numbersOf(w.value()), ElementsAre(7, 22));
  EXPECT_EQ(step(arrayOf({2}, {1, 0})).item<double>(), 13 * 2);
  if (onSimulator())
    EXPECT_THAT(callsOf({"cuModuleLoadData"}), testing::SizeIs(2));
}

} // namespace
} // namespace weft::test
