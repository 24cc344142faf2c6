// A program as a user of Weft 0.1 would write it. It runs in a copy of stored/.
#include "weft/Program.h"
#include "weft/Export.h"
#include "weft/Npy.h"
#include "weft/Weft.h"
#include "weft/board/Callback.h"
#include "weft/checkpoint/Callbacks.h"
#include "weft/data/Open.h"
#include "weft/data/Records.h"
#include "weft/distribute/Distribute.h"
#include "weft/import/Imported.h"
#include "weft/import/Keras.h"
#include "weft/nn/Nn.h"

#include <cmath>
#include <iostream>

using namespace weft;
using Floats = std::vector<float>;

static void check(bool holds,
                  SourceLocation where = SourceLocation::current()) {
  if (!holds)
    throw std::runtime_error("wrong at line " + std::to_string(where.line()));
}

static bool isNear(const Array &array, const Floats &expected) {
  return std::ranges::equal(
      array.toVector<float>(), expected,
      [](float a, float b) { return std::abs(a - b) < 1e-5; });
}

static void computesAndDifferentiates(const Session &session) {
  Tensor x = placeholder({DType::F32, {kUnknown, 2}}, "x");
  Array rows({2, 2}, Floats{1, 2, 3, 4});
  std::vector<Array> results =
      session.run({{x, rows}}, {sum(x, 0), softmax(x * 0), argmax(x)});
  check(isNear(results[0], {4, 6}) && isNear(results[2], {1, 1}));
  check(isNear(results[1], {0.5, 0.5, 0.5, 0.5}));

  Variable weight(Array::scalar(3.0F), "weight");
  auto step = session.jit([&](const Tensor &factor) {
    GradientTape tape;
    Tensor loss = factor * square(weight);
    weight.assign(weight - 0.25 * tape.gradient(loss, weight));
    return loss;
  });
  check(step(Array::scalar(1.0F)).item<float>() == 9);
  check(weight.value().item<float>() == 1.5);

  Scanned totals =
      scan([](const auto &carries,
              const auto &row) -> Scanned { return {{carries[0] + row[0]}}; },
           {zeros({2})}, {rows});
  check(isNear(session.eval(totals.carries[0]), {4, 6}));
}

static void throwsErrorsWithCodes() {
  try {
    matmul(ones({2, 3}), ones({2, 3}));
  } catch (const Error &error) {
    return check(error.code() == ErrorCode::InvalidArgument);
  }
  check(false);
}

namespace {

class Gain : public nn::Layer {
public:
  Gain() : Layer("Gain") {}

private:
  void build(const std::vector<ArrayType> &inputs) override {
    gain = addWeight("gain", {}, 2.0);
  }
  std::vector<nn::Features> call(const std::vector<nn::Features> &inputs,
                                 const nn::CallContext &) const override {
    return {inputs[0].value * *gain};
  }

  std::optional<Variable> gain;
};

struct StepCounter : nn::Callback {
  void afterStep(nn::Fit &fit) override { steps = fit.progress().step; }
  std::int64_t steps = 0;
};

} // namespace

static void takesLayersOfItsOwn(const Session &session) {
  nn::Symbol x = nn::input({1});
  nn::LayerPtr gain = std::make_shared<Gain>();
  nn::Model model = nn::Model::functional({x}, {nn::add()({x, gain(x)})});
  model.initialize(session, 0);
  check(isNear(session.eval(model(ones({1, 1}))), {3}));
}

/// From a kernel of 0, one step of 0.1 on (1, 2) and (2, 4) leads to 1.
static void trainsAndSaves(const Session &session) {
  nn::Model model = nn::Model::sequential(
      {1},
      {nn::dense({.units = 1, .useBias = false, .kernelInitializer = 0.0})});
  Array x({2, 1}, Floats{1, 2});
  data::Dataset examples(x, Array({2, 1}, Floats{2, 4}));
  auto counter = std::make_shared<StepCounter>();
  std::vector<nn::Progress> history =
      nn::fit(session, model,
              {.loss = nn::meanSquaredError(),
               .optimizer = nn::sgd({.learningRate = 0.1})},
              examples,
              {.batch = 2,
               .callbacks = {counter, checkpoint::periodic("saves"),
                             board::log("logs")}});
  check(counter->steps == 1 && history[0].score("loss") == 10);
  check(isNear(nn::predict(session, model, examples)[0], {1, 2}));
  check(checkpoint::read("saves").step == 1);

  SavedModel::save("line.weftmodel", model);
  keras::save("line.keras", model);
  exportOnnx("line.onnx", model);
  for (const Function &loaded :
       {SavedModel::load("line.weftmodel").function(session),
        nn::forwardStep(session, keras::ModelFile::load("line.keras").model()),
        ImportedModel::load("line.onnx").function(session)})
    check(isNear(loaded({x})[0], {1, 2}));
}

static void readsData() {
  saveNpy("x.npy", Array({3}, Floats{1, 2, 3}));
  data::RecordWriter writer("x.tfrecord");
  writer.write(data::Record().setNumbers("x", loadNpy("x.npy")));
  writer.close();
  data::Example record = *data::readRecords("x.tfrecord").begin();
  check(isNear(data::Record::parse(data::asText(record.x())).numbers("x"),
               {1, 2, 3}));
}

static void opensStoredFiles() {
  // Weft refuses a cache that it takes for another dataset's.
  data::Dataset cached = data::Dataset(Array({3}, Floats{1, 2, 3}))
                             .skip(1)
                             .cache("examples.cache");
  check(isNear(cached.batch(2).begin()->x(), {2, 3}));

  data::Dataset prepared = data::open("mnist:test", {.dataDir = "."});
  data::Example first = *prepared.begin();
  check(isNear(first.x(), {0, 1, 2, 3}) && isNear(first.y(), {7}));

  auto encoder = data::SubwordEncoder::load("words.subwords");
  check(isNear(encoder.encode("warp weft"), {1, 2}));
}

int main() try {
  Session session;
  computesAndDifferentiates(session);
  throwsErrorsWithCodes();
  takesLayersOfItsOwn(session);
  trainsAndSaves(distribute::Strategy::mirrored({"cpu", "cpu"}).session());
  readsData();
  opensStoredFiles();
  std::cout << "all as promised\n";
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
