// The C API on models that need the compiler.
#include "runtime/Files.h"
#include "test/unit/Gpus.h"
#include "test/unit/runtime/CCalls.h"
#include "weft/Ops.h"
#include "weft/SavedModel.h"
#include "weft/import/Keras.h"

#include <sys/mman.h>
#include <thread>

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char *kClassifier = R"({
  "class_name": "Sequential",
  "config": {"layers": [
    {"class_name": "InputLayer",
     "config": {"name": "x", "batch_shape": [null, 20]}},
    {"class_name": "Dropout", "config": {"rate": 0.25}},
    {"class_name": "Dense",
     "config": {"name": "scores", "units": 3, "activation": "softmax"}}]},
  "compile_config": {
    "optimizer": "adam", "loss": "sparse_categorical_crossentropy"}})";

class CApiModel : public testing::Test {
protected:
  CApiModel() {
    writeFile(json, kClassifier);
    std::mt19937 random(0);
    std::normal_distribution<float> normal;
    std::ranges::generate(x.data<float>(), [&] { return normal(random); });
  }

  /// What the C++ API makes of so many steps on `x`.
  nn::Model fitted(std::int64_t steps, std::uint64_t seed) {
    keras::ModelFile file = keras::ModelFile::load(json);
    nn::fit(session, file.model(), file.training().value(), data::Dataset(x, y),
            {.batch = 4, .epochs = steps, .shuffle = false, .seed = seed});
    return file.model();
  }

  static void expectWeights(const CModel &model, const nn::Model &expected) {
    for (const auto &[name, array] : expected.weights())
      EXPECT_TRUE(haveSameBits(model.get(name), array)) << name;
  }

  TempDir folder;
  std::filesystem::path json = folder / "model.json";
  std::filesystem::path saved = folder / "model.weftmodel";
  Session session;
  Array x = Array::zeros({4, 20});
  Array y{{4}, std::vector{0, 1, 2, 1}};
};

TEST_F(CApiModel, ListsPortsWithAnOpenBatch) {
  CModel model(json, {"train=true"});
  EXPECT_THAT(model.ports(WEFT_INPUTS), ElementsAre("x -1 20"));
  EXPECT_THAT(model.ports(WEFT_OUTPUTS), ElementsAre("scores -1 3"));
  EXPECT_THAT(model.ports(WEFT_BATCH), ElementsAre("x -1 20", "y -1"));
  EXPECT_THAT(
      model.ports(WEFT_VARIABLES),
      ElementsAre("scores/kernel 20 3", "scores/bias 3", "adam/learning_rate"));
  EXPECT_EQ(model.run(x.rows(0, 0)).shape(), (Shape{0, 3}));
}

TEST_F(CApiModel, TrainsAndRunsWithTheBitsOfTheCppApi) {
  nn::Model expected = fitted(/*steps=*/3, /*seed=*/5);
  CModel model(json, {"train=true", "seed=5", "threads=1"});
  for (int step = 0; step < 3; ++step) {
    // What a run prepares from the weights must not outlast a step.
    model.run(x);
    model.step({x, y});
  }
  expectWeights(model, expected);
  Array scores = nn::forwardStep(session, expected)({x}).front();
  EXPECT_TRUE(haveSameBits(model.run(x), scores));

  Array shifted = Array::zeros({x.size() + 1});
  std::ranges::copy(x.data<float>(), &shifted.data<float>()[1]);
  DLTensor input = viewOf(x);
  input.data = shifted.bytes().data();
  input.byte_offset = sizeof(float);
  EXPECT_TRUE(haveSameBits(model.run(input), scores));
}

TEST_F(CApiModel, TrainingResumesFromAKerasFile) {
  writeFile(json,
            std::string(kClassifier)
                .replace(std::string_view(kClassifier).find("0.25"), 4, "0"));
  CModel model(json, {"train=true"});
  model.step({x, y});
  model.save(folder / "model.keras");
  CModel resumed(folder / "model.keras", {"train=true"});
  resumed.step({x, y});
  expectWeights(resumed, fitted(/*steps=*/2, /*seed=*/0));
}

TEST_F(CApiModel, VariablesThatAreSetTakeEffect) {
  CModel model(json, {"train=true"});
  model.run(x);
  model.set("scores/kernel", Array::zeros({20, 3}));
  model.set("adam/learning_rate", Array::scalar(0.0F));
  EXPECT_FLOAT_EQ(model.step({x, y}), std::log(3.0F));
  EXPECT_THAT(model.run(x).toVector<float>(), Each(testing::FloatEq(1.0F / 3)));
}

TEST_F(CApiModel, AStepThatFailsChangesNothing) {
  CModel model(json, {"train=true"});
  auto stepping = [&](const Array &labels) {
    DLTensor batch[] = {viewOf(x), viewOf(labels)};
    return weft_step(model, batch, 2, nullptr);
  };
  EXPECT_THAT(stepping(Array::full({4}, 3, DType::I32)),
              failsWith(WEFT_OUT_OF_RANGE, "3"));
  EXPECT_THAT(
      stepping(y.astype(DType::I64)),
      failsWith(WEFT_INVALID_ARGUMENT, "must be i32[?], but is i64[4]"));
  EXPECT_EQ(stepping(y.rows(0, 3)), WEFT_INVALID_ARGUMENT);
  EXPECT_THAT(
      [&] { model.step({x.rows(0, 0), y.rows(0, 0)}); },
      testing::ThrowsMessage<std::exception>(HasSubstr("has no examples")));
  EXPECT_EQ(stepping(y), WEFT_OK);
  expectWeights(model, fitted(/*steps=*/1, /*seed=*/0));
}

TEST_F(CApiModel, ThreadsSeeOnlyWholeSteps) {
  constexpr int kThreads = 8, kSteps = 10;
  CModel alone(json, {"train=true"}), shared(json, {"train=true"});
  std::vector<std::vector<float>> states;
  for (int step = 0; step < kThreads * kSteps; ++step) {
    alone.step({x, y});
    states.push_back(alone.run(x).toVector<float>());
  }
  std::vector<std::jthread> callers(kThreads);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int step = 0; step < kSteps; ++step) {
        shared.step({x, y});
        EXPECT_THAT(states, testing::Contains(shared.run(x).toVector<float>()));
      }
    });
  callers.clear();
  EXPECT_EQ(shared.run(x).toVector<float>(), states.back());
}

// A copy would touch the pages that the model has no use for.
TEST_F(CApiModel, ReadsAnInputWhereItLies) {
  constexpr std::size_t kPage = 64 << 10, kBytes = 16 * kPage;
  ArrayType type{DType::F32, {kBytes / sizeof(float)}};
  SavedModel::save(
      saved, {{"head", {{"x", type}}, [](const std::vector<Tensor> &inputs) {
                 return std::vector{slice(inputs[0], {{0, 4}}) + 1};
               }}});
  void *pages =
      mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, kPage, PROT_READ), 0);
  EXPECT_THAT(CModel(saved).run(Array::wrap(type, pages)).toVector<float>(),
              ElementsAre(1, 1, 1, 1));
  munmap(pages, kBytes);
}

TEST_F(CApiModel, RunsTheSignatureThatIsNamed) {
  auto times = [](double factor) {
    return [=](const std::vector<Tensor> &in) {
      return std::vector{in[0] * factor};
    };
  };
  std::vector<Port> inputs = {{"x", {DType::F32, {kUnknown}}}};
  SavedModel::save(saved,
                   {{"twice", inputs, times(2)}, {"thrice", inputs, times(3)}});
  CModel model(saved, {"signature=thrice"});
  EXPECT_EQ(model.run(Array::full({1}, 2)).item<float>(), 6);
  EXPECT_THAT(model.ports(WEFT_BATCH), IsEmpty());
  EXPECT_THAT(loading(saved), failsWith(WEFT_NOT_FOUND, "twice"));
  EXPECT_THAT(weft_save(model, (folder / "w.npz").c_str()),
              failsWith(WEFT_INVALID_ARGUMENT, "would be empty"));
}

TEST_F(CApiModel, SaysWhatALoadLacks) {
  auto invalid = [](const char *text) {
    return failsWith(WEFT_INVALID_ARGUMENT, text);
  };
  EXPECT_THAT(loading(json), invalid("give the option weights=FILE"));
  EXPECT_THAT(loading(json, {"weights=absent.npz"}),
              failsWith(WEFT_NOT_FOUND, "absent.npz"));
  EXPECT_THAT(loading(json, {"signature=a"}), invalid("a Keras model"));
  EXPECT_THAT(loading(json, {"train=true", "seed=-1"}), invalid("'seed'"));
  EXPECT_THAT(loading(json, {"train=true", "optimizer=adan"}),
              failsWith(WEFT_UNSUPPORTED, "adan"));
  EXPECT_THAT(loading(json, {"train=true", "loss=mse("}), invalid("mse("));

  std::string_view whole = kClassifier;
  writeFile(json, {whole.substr(0, whole.find("]},") + 2), "}"});
  EXPECT_THAT(loading(json, {"train=true"}), invalid("loss=mse"));
  EXPECT_THAT(loading(json, {"train=true", "loss=mse"}),
              invalid("optimizer=adam"));
  writeFile(json, "{");
  EXPECT_THAT(loading(json), invalid("model.json"));

  writeFile(saved, "");
  EXPECT_THAT(loading(saved, {"train=true"}),
              failsWith(WEFT_UNSUPPORTED, "cannot be trained"));
  EXPECT_THAT(loading(saved, {"weights=w.npz"}), invalid("has its own"));
}

TEST_F(CApiModel, TrainsOnAGpu) {
  if (!hasGpus())
    GTEST_SKIP() << "there is no GPU";
  CModel model(json, {"train=true", "device=gpu", "optimizer=sgd"}),
      onCpu(json, {"train=true", "optimizer=sgd"});
  for (const CModel *each : {&model, &onCpu}) {
    each->step({x, y});
    each->set("scores/bias", Array({3}, std::vector{1.0F, 2.0F, 3.0F}));
    each->step({x, y});
  }
  auto isNear = [](const Array &expected) {
    return testing::Pointwise(testing::FloatNear(1e-5),
                              expected.toVector<float>());
  };
  EXPECT_THAT(model.get("scores/bias").toVector<float>(),
              isNear(onCpu.get("scores/bias")));
  EXPECT_THAT(model.run(x).toVector<float>(), isNear(onCpu.run(x)));
}

} // namespace
} // namespace weft::test
