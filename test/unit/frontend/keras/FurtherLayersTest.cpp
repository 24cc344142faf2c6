// Layouts, wrappers, noise, constraints, and what only older files have.
#include "test/unit/frontend/import/Support.h"
#include "test/unit/frontend/nn/Samples.h"

namespace weft::test {
namespace {

using enum ErrorCode;
using namespace nn;

Model withCountingWeights(const Model &model) {
  std::vector<NamedArray> weights = model.weights();
  for (NamedArray &weight : weights)
    weight.array = counting(weight.array.shape());
  model.setWeights(weights);
  return model;
}

Model loadLayer(const std::string &example, const std::string &kind,
                const std::string &settings) {
  return withCountingWeights(
      loadText(modelJson({inputJson(example), layerJson(kind, settings)}))
          .model());
}

TEST(ChannelsFirst, KeepsTheKernelsLayout) {
  // Channels [1,2,3] and [4,5,6]; the kernel is [[1,2],[3,4]] by step and
  // channel.
  Model model = loadLayer(
      "2, 3", "Conv1D",
      R"("filters": 1, "kernel_size": 2, "use_bias": false, "data_format": "channels_first")");
  EXPECT_EQ(model.outputs()[0].type.str(), "f32[?,1,2]");
  EXPECT_THAT(valuesOf(model(counting({1, 2, 3}))), near({35, 45}));
}

TEST(ChannelsFirst, FlattensWithChannelsLast) {
  Model model = Model::sequential({2, 3}, {channelsFirst(flatten())});
  EXPECT_THAT(valuesOf(model(counting({1, 2, 3}))), near({1, 4, 2, 5, 3, 6}));
}

TEST(ChannelsFirst, TakesASoftmaxAlongTheLastAxis) {
  Model model = withCountingWeights(Model::sequential(
      {1, 4}, {channelsFirst(conv1d({.filters = 1,
                                     .kernelSize = 1,
                                     .activation = Activation::Softmax}))}));
  EXPECT_THAT(valuesOf(model(Array::zeros({1, 1, 4}))),
              near({0.25, 0.25, 0.25, 0.25}));
  EXPECT_THAT([] { channelsFirst(dense({.units = 1})); },
              throwsError(Unsupported, "no \"channels_first\" form"));
}

TEST(TimeDistributed, TreatsEachStepAsAnExample) {
  Model model = loadLayer("2, 2, 1", "TimeDistributed",
                          R"("layer": )" + layerJson("GlobalMaxPooling1D"));
  EXPECT_THAT(valuesOf(model(counting({2, 2, 2, 1}))), near({2, 4, 6, 8}));
}

TEST(LocallyConnected, HasAKernelForEachPositionInEachStorage) {
  auto outputs = [](const std::string &storage) {
    return valuesOf(loadLayer(
        "3, 1", "LocallyConnected1D",
        R"("filters": 2, "kernel_size": 2, "use_bias": false, "implementation": )" +
            storage)(counting({1, 3, 1})));
  };
  EXPECT_THAT(outputs("1"), near({7, 10, 31, 36}));
  EXPECT_THAT(outputs("2"), near({11, 14, 47, 52}));
  EXPECT_THAT(outputs("3"), near({5, 11, 28, 38}));
}

TEST(ConvLstm, WithAWindowOfOneIsAnLstmAtEachPlace) {
  RecurrentOptions options{.units = 2, .returnSequences = true};
  Model plain = Model::sequential({3, 2}, {lstm(options)});
  Model sliding = Model::sequential({3, 1, 2}, {convLstm1d(options, {1})});
  plain.initialize(interpreter(), 0);
  for (std::size_t i = 0; i < 3; ++i) {
    Variable weight = sliding.variables()[i].variable;
    weight.setValue(plain.weights()[i].array.reshape(weight.shape()));
  }
  sliding.markRestored();
  EXPECT_THAT(valuesOf(sliding(counting({2, 3, 1, 2}))),
              near(valuesOf(plain(counting({2, 3, 2})))));
}

TEST(Stateful, GoesOnFromTheLastBatchUntilItIsReset) {
  Model model =
      Model::sequential({2, 1}, {simpleRnn({.units = 1,
                                            .activation = Activation::Linear,
                                            .statefulBatch = 1,
                                            .kernelInitializer = 1.0,
                                            .recurrentInitializer = 1.0})});
  model.initialize(interpreter(), 0);
  Function step = forwardStep(interpreter(), model);
  auto next = [&](std::int64_t batch) {
    return step({counting({batch, 2, 1})})[0].item<float>();
  };
  EXPECT_EQ(next(1), 3);
  EXPECT_EQ(next(1), 6);
  resetStates(model);
  EXPECT_EQ(next(1), 3);
  EXPECT_THAT([&] { next(2); },
              testing::ThrowsMessage<Error>(
                  testing::HasSubstr("needs batches of 1, and not of 2")));
}

TEST(Noise, HasItsMomentsInTrainingAlone) {
  auto moments = [](const LayerPtr &layer, const Tensor &x, Mode mode) {
    Tensor y = Model::sequential({40'000}, {layer})(x, mode);
    return valuesOf(stack({mean(y), variance(y)}));
  };
  auto about = [](float mean, float variance) {
    return testing::Pointwise(testing::FloatNear(0.03), {mean, variance});
  };
  Tensor one = ones({1, 40'000});
  EXPECT_THAT(moments(gaussianNoise(0.5), one, Mode::Training), about(1, 0.25));
  EXPECT_THAT(moments(gaussianDropout(0.2), 2 * one, Mode::Training),
              about(2, 1));
  EXPECT_THAT(
      moments(alphaDropout(0.3), Random(1).normal({1, 40'000}), Mode::Training),
      about(0, 1));
  EXPECT_THAT(moments(gaussianNoise(0.5), one, Mode::Inference), near({1, 0}));
}

TEST(Normalization, TakesStatisticsFromWeightsOrSettings) {
  Array x = floats({1, 2}, {3, 6});
  EXPECT_THAT(valuesOf(loadLayer("2", "Normalization", "")(x)),
              near({2, std::sqrt(8.F)}));
  EXPECT_THAT(valuesOf(loadLayer(
                  "2", "Normalization",
                  R"("mean": [1, 2], "variance": [4, 9], "invert": true)")(x)),
              near({7, 20}));
}

TEST(PlainAttention, WeighsValuesByTheirMatches) {
  Symbol query = input({1, 1}), value = input({2, 1});
  Model model =
      Model::functional({query, value}, {attention()({query, value})});
  Array values = floats({1, 2, 1}, {1, 2});
  // The shares are 3 and 9 out of 12.
  EXPECT_THAT(valuesOf(model
                           .call({floats({1, 1, 1}, {std::log(3.F)}), values},
                                 Mode::Inference)[0]
                           .value),
              near({1.75}));
}

TEST(Constraints, ApplyAfterEachUpdate) {
  auto trained = [](const std::string &constraint) {
    Model model = loadLayer(
        "2", "Dense",
        R"("units": 1, "use_bias": false, "bias_constraint": "non_neg", "kernel_constraint": )" +
            constraint);
    // Without a constraint, this takes the kernel from [1,2] to [-3,4].
    trainStep(interpreter(), model,
              {.loss = meanAbsoluteError(), .optimizer = sgd({1})})(
        {floats({1, 2}, {4, -2}), floats({1, 1}, {-1})});
    return weightsOf(model);
  };
  EXPECT_THAT(trained("null"), near({-3, 4}));
  EXPECT_THAT(trained(R"("non_neg")"), near({0, 4}));
  EXPECT_THAT(trained(R"("unit_norm")"), near({-0.6, 0.8}));
  EXPECT_THAT(trained(R"("max_norm")"), near({-1.2, 1.6}));
  EXPECT_THAT(
      trained(layerJson("MinMaxNorm",
                        R"("min_value": 15, "max_value": 20, "rate": 0.5)")),
      near({-6, 8}));
}

TEST(OlderFiles, AGruWithNoWordOnItsResetIsTheOlderKind) {
  std::string json =
      modelJson({inputJson("2, 1"), layerJson("GRU", R"("units": 1)")});
  EXPECT_EQ(
      loadText(fromKeras("2.0.8", json)).model().weights()[2].array.shape(),
      Shape{3});
  EXPECT_EQ(loadText(json).model().weights()[2].array.shape(), (Shape{2, 3}));
}

TEST(OlderFiles, MayHaveNumbersForTruths) {
  EXPECT_EQ(loadLayer("2", "BatchNormalization", R"("scale": 1, "center": 0)")
                .weights()[1]
                .name,
            "batch_normalization/moving_mean");
}

std::string graphOpJson(const std::string &node, const std::string &constants) {
  return functionalJson(
      {itemJson("x", inputJson("2, 3")),
       itemJson("y",
                layerJson("TensorFlowOpLayer", R"("node_def": {)" + node +
                                                   R"(}, "constants": {)" +
                                                   constants + "}"),
                R"([["x", 0, 0, {}]])")},
      R"([["x", 0, 0]])", R"([["y", 0, 0]])");
}

TEST(OlderFiles, HoldNodesOfTensorFlowsGraphs) {
  auto outputs = [](const std::string &node, const std::string &constants) {
    return valuesOf(
        loadText(graphOpJson(node, constants)).model()(counting({1, 2, 3})));
  };
  EXPECT_THAT(
      outputs(
          R"("op": "Transpose", "input": ["x", "p"], "attr": {"T": {"type": "DT_FLOAT"}})",
          R"("1": [0, 2, 1])"),
      near({1, 4, 2, 5, 3, 6}));
  EXPECT_THAT(outputs(R"("op": "Sub", "input": ["c", "x"])", R"("0": 7.0)"),
              near({6, 5, 4, 3, 2, 1}));
  EXPECT_THAT(
      outputs(
          R"("op": "Sum", "input": ["x", "a"], "attr": {"keep_dims": {"b": false}})",
          R"("1": 2)"),
      near({6, 15}));
  EXPECT_THAT(
      outputs(
          R"("op": "StridedSlice", "input": ["x", "b", "e", "s"], "attr": {"begin_mask": {"i": "1"}, "end_mask": {"i": "5"}, "shrink_axis_mask": {"i": "2"}})",
          R"("1": [0, 1, 1], "2": [0, 2, 0], "3": [1, 1, 1])"),
      near({5, 6}));
  EXPECT_THAT(
      loading(graphOpJson(
          R"("op": "Relu", "input": ["x"], "attr": {"tilt": {"f": 1}})", "")),
      throwsError(Unsupported, "\"tilt\""));
  EXPECT_THAT(loading(graphOpJson(R"("op": "Sub", "input": ["c", "x"])", "")),
              throwsError(InvalidArgument, "has 2 input(s)"));
}

TEST(MissingLayers, AreAllNamedAtOnce) {
  EXPECT_THAT(
      loading(modelJson(
          {inputJson("2, 3"), layerJson("Lambda"),
           layerJson("TimeDistributed", R"("layer": )" + layerJson("Capsule")),
           graphOpJson(R"("op": "FFT", "input": ["x"])", ""),
           layerJson("Lambda")})),
      throwsError(Unsupported,
                  R"(3 of its layers and ops: "Capsule", "FFT", "Lambda")"));
}

} // namespace
} // namespace weft::test
