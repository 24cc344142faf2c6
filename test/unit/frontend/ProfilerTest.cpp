#include "runtime/Files.h"
#include "test/unit/frontend/OnDevice.h"

#include <nlohmann/json.hpp>

namespace weft::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Profile : public OnDevice {
protected:
  /// Runs a layer and the gradient of its weights.
  void step(const std::string &layer) {
    session.jit([&](Tensor x, Tensor w) {
      GradientTape tape;
      NameScope outer("model");
      NameScope inner(layer);
      return tape.gradient(tanh(matmul(x, w)), w);
    })(Array::full({8, 6}, 1), Array::full({6, 4}, 1));
  }
};
WEFT_TEST_ON_COMPILED_DEVICES(Profile);

std::vector<std::string> layersOfProducts(const Profiler &profiler) {
  std::vector<std::string> layers;
  for (const KernelTime &time : profiler.kernels())
    if (time.flops > 0)
      layers.push_back(time.layers.at(0));
  return layers;
}

TEST_P(Profile, GivesEachKernelsTimeWorkAndLayers) {
  step("dense");
  Profiler profiler;
  step("dense");
  step("dense");
  double flops = 0;
  for (const KernelTime &time : profiler.kernels()) {
    EXPECT_EQ(time.runs, 2);
    EXPECT_GT(time.seconds, 0);
    flops += time.flops;
  }
  EXPECT_EQ(flops, 2 * 2 * (2 * 8 * 6 * 4));
  EXPECT_THAT(
      layersOfProducts(profiler),
      testing::UnorderedElementsAre("model/dense", "model/dense (gradient)"));
  EXPECT_THAT(profiler.table(),
              HasSubstr("model/dense (gradient): matmul f32[6,4]"));
  EXPECT_THAT(profiler.table(1), HasSubstr("more kernels"));
}

TEST_P(Profile, TakesNoNamesFromAnEqualGraph) {
  step("first");
  Profiler profiler;
  step("second");
  EXPECT_THAT(layersOfProducts(profiler), Contains("model/second"));
}

TEST_P(Profile, SavesATraceWithKernelsInsideTheirStep) {
  Profiler profiler;
  step("a \"quoted\" name\xff");
  profiler.save(cache / "trace.json");

  std::map<std::string, nlohmann::json> last;
  auto trace = nlohmann::json::parse(readFile(cache / "trace.json"));
  for (const nlohmann::json &event : trace.at("traceEvents"))
    last[event.at("cat")] = event;
  EXPECT_THAT(
      last.at("kernel").at("args").at("layers").at(0).get<std::string>(),
      HasSubstr("a \"quoted\" name"));
  double start = last.at("step").at("ts"), length = last.at("step").at("dur");
  EXPECT_GT(last.at("kernel").at("ts"), start);
  EXPECT_LT(last.at("kernel").at("ts"), start + length);
}

TEST_P(Profile, CountsEachRoundOfALoop) {
  Profiler profiler;
  auto power = session.jit([](Tensor x) {
    return whileLoop([](const auto &carries) { return carries[1] < 3; },
                     [&](const auto &carries) {
                       return std::vector{matmul(carries[0], x),
                                          carries[1] + 1};
                     },
                     {x, zeros({})})[0];
  });
  expect(power(Array::full({2, 2}, 1)), "f32[2,2]", {8, 8, 8, 8});
  EXPECT_THAT(profiler.kernels(),
              Contains(testing::Field(&KernelTime::flops, 3 * 16)));
}

TEST(Profiler, RefusesASecond) {
  Profiler first;
  EXPECT_THAT([] { Profiler second; }, rejects("already recording"));
  EXPECT_THAT(first.kernels(), testing::IsEmpty());
}

} // namespace
} // namespace weft::test
