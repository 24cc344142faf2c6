// A search over models, in one process, must not run out of anything.
#include "test/unit/Support.h"
#include "test/unit/soak/Usage.h"
#include "weft/nn/Nn.h"

namespace weft {
namespace {

using namespace nn;
using test::Usage;
using enum Activation;

constexpr std::int64_t kExamples = 16, kSide = 6, kClasses = 3;

/// No two numbers below 5 * 7 * 8 give the same model.
Model modelNumber(int number) {
  std::int64_t width = 2 + number % 7, units = 3 + number % 8;
  std::vector<LayerPtr> layers;
  switch (number % 5) {
  case 0:
    layers = {conv1d({.filters = width, .kernelSize = 3}),
              batchNormalization()};
    break;
  case 1:
    layers = {dense({.units = width, .activation = Gelu}), dropout(0.1)};
    break;
  case 2:
    layers = {gru({.units = width})};
    break;
  case 3:
    layers = {dense({.units = width}), layerNormalization(), maxPooling1d()};
    break;
  default:
    layers = {separableConv1d({.filters = width, .kernelSize = 2})};
  }
  layers.push_back(flatten());
  // Names are new too, in case something keeps every one that it has seen.
  layers.push_back(dense({.units = units, .activation = Tanh})
                       .named("hidden_" + std::to_string(number)));
  layers.push_back(dense({.units = kClasses, .activation = Softmax}));
  return Model::sequential({kSide, kSide}, layers);
}

void train(const Session &session, int number) {
  Random random(number);
  // Sessions that come and go must leave nothing either.
  std::vector<Array> data =
      Session().run({}, {random.normal({kExamples, kSide, kSide}),
                         random.uniform({kExamples}, 0, kClasses, DType::I32)});
  data::Dataset source(data[0], data[1]);
  Training training{sparseCategoricalCrossentropy(),
                    adam({.learningRate = 0.02})};
  std::vector history =
      fit(session, modelNumber(number), training, source,
          {.batch = kExamples, .epochs = 10, .validation = source});
  EXPECT_LT(history.back().score("loss"), history.front().score("loss"))
      << "model " << number;
}

/// Pushes the models' programs out of the few dozen that a session remembers.
void forgetPrograms(const Session &session) {
  for (std::int64_t size = 1; size <= 70; ++size)
    session.eval(zeros({size}));
}

/// The process keeps one copy of each shape, small constant and name that it
/// has traced, which is about 10 KiB for each of these models.
constexpr std::int64_t kKiBPerModel = 32;

TEST(ManyModels, LeaveNoProgramsOrArraysBehind) {
  test::TempDir cache;
  test::ScopedEnv compileEach("WEFT_CACHE_DIR", cache.path().string());
  const int warmUp = 5, models = test::longTests() ? 200 : 12;
  Session session;
  auto usageAfter = [&](int begin, int end) {
    for (int number = begin; number < end; ++number)
      train(session, number);
    forgetPrograms(session);
    Usage usage = Usage::now();
    std::cout << "after " << end << " models: " << usage << '\n';
    return usage;
  };
  Usage before = usageAfter(0, warmUp), after = usageAfter(warmUp, models);

  std::int64_t allowance = (models - warmUp) * kKiBPerModel;
  // The compiler's own code is read from disk as it is first needed.
  expectGrowthWithin(
      before, after,
      {.heapKiB = allowance, .residentKiB = allowance + 4096, .mappings = 8});
}

} // namespace
} // namespace weft
