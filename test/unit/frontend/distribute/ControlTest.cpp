// Branches, loops, `print` and checks of numerics, on replicas and on servers.

#include "test/unit/frontend/Printed.h"
#include "test/unit/frontend/distribute/Members.h"
#include "test/unit/frontend/distribute/Servers.h"
#include "test/unit/frontend/distribute/Waves.h"

namespace weft::test {
namespace {

using distribute::Group;
using distribute::Strategy;
using Tensors = std::vector<Tensor>;

auto near(const Numbers &expected) {
  return testing::Pointwise(testing::DoubleNear(2e-5), expected);
}

/// From a batch [examples, 3 steps, 8] and weights [2, 8] to what is summed.
using Model = std::function<Tensor(const Tensor &x, const Variable &w)>;

Tensor overTime(const Tensor &x,
                const std::function<Tensor(const Tensor &)> &mix,
                const Variable &w) {
  auto cell = [&](const Tensors &state, const Tensors &row) -> Scanned {
    Tensor z = row[0] + matmul(mix(state[0]), w);
    auto gate = [&](std::int64_t i) {
      return slice(z, {{}, {2 * i, 2 * i + 2}});
    };
    Tensor c = sigmoid(gate(1)) * state[1] + sigmoid(gate(0)) * tanh(gate(2));
    Tensor h = sigmoid(gate(3)) * tanh(c);
    return {{h, c, state[2] + mean(square(h))}, {h, max(c)}};
  };
  Tensor start = zeros({x.dim(0), 2});
  auto [last, all] =
      scan(cell, {start, start, ones({})}, {transpose(x, {1, 0, 2})});
  return mean(all[0], 0) + last[2] + sum(all[1]);
}

const std::map<std::string, Model> &models() {
  static const std::map<std::string, Model> all = {
      {"Lstm",
       [](const Tensor &x, const Variable &w) {
         return overTime(
             x, [](const Tensor &h) { return require(h, h < 2, "{}"); }, w);
       }},
      {"LstmThatMixesExamples",
       [](const Tensor &x, const Variable &w) {
         return overTime(x, [](const Tensor &h) { return h - mean(h, 0); }, w);
       }},
      {"ScanOverTheExamples",
       [](const Tensor &x, const Variable &w) {
         auto step = [&](const Tensors &h, const Tensors &row) -> Scanned {
           return {{tanh(h[0] + matmul(row[0], transpose(w)))}, h};
         };
         return scan(step, {ones({3, 2})}, {x}).outputs[0];
       }},
      {"NestedScans",
       [](const Tensor &x, const Variable &w) {
         auto layer = [&](const Tensors &h, const Tensors &) -> Scanned {
           Tensor y = overTime(h[0], std::identity(), w);
           return {{h[0] + reshape(sum(y, 1), {-1, 1, 1}) / 8}};
         };
         return scan(layer, {x}, {}, {.steps = 2}).carries[0];
       }},
      {"NestedScansOfEachExample",
       [](const Tensor &x, const Variable &w) {
         auto step = [&](const Tensors &h, const Tensors &row) -> Scanned {
           return {{tanh(row[0] + matmul(matmul(h[0], transpose(w)), w) / 4)}};
         };
         auto pass = [&](const Tensors &h, const Tensors &) {
           return scan(step, h, {transpose(x, {1, 0, 2})});
         };
         return scan(pass, {ones({x.dim(0), 8})}, {}, {.steps = 2}).carries[0];
       }},
      {"Branches",
       [](const Tensor &x, const Variable &w) {
         auto scores = [&] { return Tensors{sin(matmul(x, transpose(w)))}; };
         auto penalty = [&] {
           return Tensors{broadcastTo(mean(square(w), 1), {x.dim(0), 3, 2})};
         };
         return cond(max(x) > 0, scores, penalty)[0] +
                cond(max(x) < 0, scores, penalty)[0];
       }},
      {"WhileLoop",
       [](const Tensor &x, const Variable &w) {
         auto halve = [](const Tensors &y) {
           return Tensors{y[0] / 2, y[1] + 1};
         };
         Tensors y = {x, zeros({})};
         y = whileLoop([](const Tensors &y) { return y[1] < 2; }, halve, y);
         y = whileLoop([](const Tensors &y) { return max(y[0]) > 0.1; }, halve,
                       y);
         return matmul(y[0], transpose(w)) * y[1];
       }},
  };
  return all;
}

/// The results and the weights after two steps.
Numbers train(const Session &session, const Model &model, const Array &batch) {
  Variable w(waves({2, 8}));
  auto step = session.jit([&](const Tensor &x) {
    GradientTape tape;
    Tensor y = model(x, w);
    w.assign(w - tape.gradient(mean(square(y)), w) / 8);
    return concat({reshape(y, {-1}), reshape(w, {-1})});
  });
  step(batch);
  return numbersOf(step(batch));
}

const Array kBatch = waves({8, 3, 8});

Numbers expectedOf(const Model &model) {
  return train(Session({.device = "interpreter"}), model, kBatch);
}

class Replicated : public testing::TestWithParam<const char *> {};
INSTANTIATE_TEST_SUITE_P(, Replicated,
                         testing::Values("Lstm", "LstmThatMixesExamples",
                                         "ScanOverTheExamples", "NestedScans",
                                         "NestedScansOfEachExample", "Branches",
                                         "WhileLoop"),
                         kNamedByDevice);

TEST_P(Replicated, TrainsAsOneProcessOnUnevenAndEmptyShards) {
  const Model &model = models().at(GetParam());
  auto results = onEachMember(3, [&](const Group &group) {
    constexpr std::array kBounds = {0, 5, 5, 8};
    return train(Strategy::allReduce(group, {.threads = 1}).session(), model,
                 kBatch.rows(kBounds[group.rank()], kBounds[group.rank() + 1]));
  });
  EXPECT_THAT(results[0], near(expectedOf(model)));
  EXPECT_THAT(results, testing::Each(results[0]));
}

TEST(ReplicatedOnGpus, TakeDecisionsBetweenCollectives) {
  if (!hasGpus(2))
    GTEST_SKIP() << "it needs 2 GPUs";
  for (const char *name : {"Lstm", "Branches"})
    EXPECT_THAT(train(Strategy::mirrored({"gpu:0", "gpu:1"}).session(),
                      models().at(name), kBatch),
                near(expectedOf(models().at(name))));
}

/// The loop is on one task, and its weights and what follows it on another.
TEST(Placed, LoopsTravelToTheirTask) {
  Servers servers({{"worker", 2}});
  auto placed = [](const Tensor &x, const Variable &w) {
    return on("/job:worker/task:1", [&] { return models().at("Lstm")(x, w); });
  };
  DeviceScope scope("/job:worker/task:0");
  Numbers actual = train(servers.connect(), placed, kBatch);
  DeviceScope nowhere = DeviceScope::none();
  EXPECT_THAT(actual, near(expectedOf(models().at("Lstm"))));
}

TEST(Debugging, PrintsTheGlobalBatchOnceAndWhatATaskComputes) {
  Servers servers({{"worker", 1}});
  for (const Session &session :
       {Strategy::mirrored().session(), servers.connect()}) {
    auto step = session.jit([](const Tensor &x) { print("twice", x * 2); });
    EXPECT_EQ(printedBy([&] { step(floats({1, 2, 3})); }),
              "twice: [2, 4, 6]\n");
  }
}

TEST(Debugging, NamesAnotherReplicasNanOnAll) {
  onEachMember(2, [](const Group &group) {
    auto step =
        Strategy::allReduce(group, {.threads = 1, .checkNumerics = true})
            .session()
            .jit([](const Tensor &x) { return sum(sqrt(x)); });
    EXPECT_THAT([&] { step(floats({1, group.rank() == 0 ? 1.0F : -1.0F})); },
                throwsError(ErrorCode::OutOfRange, "sqrt gives nan"));
    EXPECT_EQ(step(floats({1, 4})).item<float>(), 6);
    return 0;
  });
}

TEST(Debugging, NamesANanBesideAParameterServer) {
  Servers servers({{"worker", 1}, {"ps", 1}});
  servers.start({"ps", 0});
  Strategy strategy =
      Strategy::parameterServer({servers.cluster, {"worker", 0}}, {},
                                {.threads = 1, .checkNumerics = true});
  Variable w(floats({1, 2}));
  auto step = strategy.session().jit([&](const Tensor &x) {
    GradientTape tape;
    w.assign(w - tape.gradient(sqrt(w * x), w));
  });
  EXPECT_THAT([&] { step(floats({1, 0})); },
              throwsError(ErrorCode::OutOfRange, "the gradient of sqrt"));
  EXPECT_THAT(w.value(), holds(floats({1, 2})));
}

} // namespace
} // namespace weft::test
