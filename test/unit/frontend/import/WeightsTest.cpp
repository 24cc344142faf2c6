#include "runtime/io/Zip.h"
#include "test/unit/frontend/import/WithHdf5.h"
#include "weft/Npy.h"

namespace weft::test {
namespace {

using enum ErrorCode;

/// y = (x * [1, 2] + [3, 4]) . [5, 6], in layers whose names are each other's
/// groups.
class KerasWeights : public WithHdf5 {
protected:
  keras::ModelFile loadArchive(const std::string &hdf5) const {
    writeZip(archivePath, std::vector<ZipMember>{{"config.json", {json}},
                                                 {"model.weights.h5", {hdf5}}});
    return keras::ModelFile::load(archivePath);
  }

  /// Adam's step count and rate, and then two moments for each variable.
  void addOptimizerState() {
    int count = 0;
    for (const Shape &shape :
         std::vector<Shape>{{}, {}, {1, 2}, {1, 2}, {2}, {2}, {2, 1}, {2, 1}}) {
      arrays["optimizer/vars/" + std::to_string(count)] =
          Array::full(shape, 10 + count);
      ++count;
    }
  }

  std::filesystem::path archivePath = dir / "model.keras";
  std::string json = modelJson(
      {inputJson("1"), layerJson("Dense", R"("name": "dense_1", "units": 2)"),
       layerJson("Flatten"),
       layerJson("Dense", R"("name": "dense", "units": 1, "use_bias": false)")},
      R"("optimizer": "adam")");
  Arrays arrays = {{"layers/dense/vars/0", floats({1, 2}, {1, 2})},
                   {"layers/dense/vars/1", floats({2}, {3, 4})},
                   {"layers/dense_1/vars/0", floats({2, 1}, {5, 6})}};
};

TEST_F(KerasWeights, AreFoundByTheLayersClassAndNotItsName) {
  nn::Model model = loadArchive(hdf5Of(arrays)).model();
  EXPECT_EQ(model.weights()[0].name, "dense_1/kernel");
  EXPECT_THAT(valuesOf(model(floats({1, 1}, {1}))), near({56}));
}

TEST_F(KerasWeights, OfTwoOpenFilesStayApart) {
  keras::ModelFile first = loadArchive(hdf5Of(arrays));
  arrays["layers/dense/vars/1"] = floats({2}, {7, 8});
  EXPECT_THAT(weightsOf(loadArchive(hdf5Of(arrays)).model()),
              near({1, 2, 7, 8, 5, 6}));
}

TEST_F(KerasWeights, ComeFromAnyOfThreeFormats) {
  saveNpz(dir / "weights.npz", loadArchive(hdf5Of(arrays)).model().weights());
  for (const auto &path : {hdf5Path, archivePath, dir / "weights.npz"}) {
    nn::Model model = loadText(json).model();
    keras::loadWeights(model, path);
    EXPECT_THAT(weightsOf(model), near({1, 2, 3, 4, 5, 6}));
  }
  writeFile(hdf5Path, json);
  EXPECT_THAT([&] { keras::loadWeights(loadText(json).model(), hdf5Path); },
              throwsError(InvalidArgument, "not an .npz, an .h5 or"));
}

TEST_F(KerasWeights, ThatDoNotFitAreNamedAndNoneIsSet) {
  nn::Model model = loadText(json).model();
  auto loading = [&](const Arrays &contents) {
    hdf5Of(contents);
    return [&] { keras::loadWeights(model, hdf5Path); };
  };
  Arrays misshapen = arrays, fewer = arrays, more = arrays;
  misshapen["layers/dense_1/vars/0"] = Array::zeros({1, 2});
  fewer.erase("layers/dense/vars/1");
  more["layers/conv2d/vars/0"] = Array::zeros({1});
  EXPECT_THAT(loading(misshapen),
              throwsError(InvalidArgument, "[1,2] where the model has [2,1]"));
  EXPECT_THAT(
      loading(fewer),
      throwsError(InvalidArgument, "\"dense_1\" (Dense): it has 2 weight(s)"));
  EXPECT_THAT(loading(more),
              throwsError(InvalidArgument, "the file has 4 weights"));
  EXPECT_THAT(loading({{"model_weights/kernel", Array::zeros({1})}}),
              throwsError(Unsupported, "no group \"layers\""));
  EXPECT_THAT(weightsOf(model), testing::Each(0));
}

TEST_F(KerasWeights, AreNeverReadFromAnotherFile) {
  const char *bias = "layers/dense/vars/1";
  std::filesystem::path other = dir / "other.h5";
  writeFile(other, hdf5Of(arrays));
  arrays.erase(bias);

  std::string linked = hdf5Of(arrays, [&](hid_t file) {
    H5Lcreate_external(other.c_str(), bias, file, bias, H5P_DEFAULT,
                       H5P_DEFAULT);
  });
  EXPECT_THAT([&] { loadArchive(linked); },
              throwsError(InvalidArgument, "the file has 1 under"));

  std::string stored = hdf5Of(arrays, [&](hid_t file) {
    hsize_t size = 2;
    hid_t space = H5Screate_simple(1, &size, nullptr);
    hid_t storage = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_external(storage, other.c_str(), 0, size * sizeof(float));
    H5Dclose(H5Dcreate2(file, bias, H5T_NATIVE_FLOAT, space, H5P_DEFAULT,
                        storage, H5P_DEFAULT));
    H5Pclose(storage);
    H5Sclose(space);
  });
  EXPECT_THAT([&] { loadArchive(stored); },
              throwsError(Unsupported, "in another file"));
}

TEST_F(KerasWeights, WithOversizedElementsAreRefused) {
  const char *bias = "layers/dense/vars/1";
  arrays.erase(bias);
  std::string wide = hdf5Of(arrays, [&](hid_t file) {
    hsize_t size = 2;
    hid_t space = H5Screate_simple(1, &size, nullptr);
    hid_t element = H5Tcopy(H5T_NATIVE_FLOAT);
    H5Tset_size(element, 1024);
    H5Dclose(H5Dcreate2(file, bias, element, space, H5P_DEFAULT, H5P_DEFAULT,
                        H5P_DEFAULT));
    H5Tclose(element);
    H5Sclose(space);
  });
  EXPECT_THAT([&] { loadArchive(wide); },
              throwsError(Unsupported, "of up to 64 bits"));
}

TEST_F(KerasWeights, ThatAreCutOffGetOneMessageAndHdf5PrintsNothing) {
  std::string whole = hdf5Of(arrays);
  testing::internal::CaptureStderr();
  for (std::size_t size : {std::size_t{10}, whole.size() / 2, whole.size() - 1})
    EXPECT_THAT(
        [&] { loadArchive(whole.substr(0, size)); },
        throwsError(InvalidArgument, "HDF5 data is cut off or damaged"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(KerasWeights, NeedAWholeArchiveOfTheRightKind) {
  auto loading = [&] { keras::ModelFile::load(archivePath); };
  loadArchive(hdf5Of(arrays));
  writeFile(archivePath, readFile(archivePath).substr(0, 1000));
  EXPECT_THAT(loading, throwsError(InvalidArgument, "cut off"));
  writeZip(archivePath, std::vector<ZipMember>{{"config.json", {json}}});
  EXPECT_THAT(loading, throwsError(InvalidArgument, "model.weights.h5"));
  saveNpz(archivePath, {{"x", Array::zeros({1})}});
  EXPECT_THAT(loading, throwsError(InvalidArgument, "not a Keras model"));
}

TEST_F(KerasWeights, IncludeTheOptimizersState) {
  addOptimizerState();
  keras::ModelFile file = loadArchive(hdf5Of(arrays));
  nn::Optimizer optimizer = file.optimizer().value();
  EXPECT_EQ(optimizer.iterations().value().item<int>(), 10);
  std::vector<Variable> moments =
      optimizer.slots(file.model().trainableVariables()[1]);
  EXPECT_THAT(moments[0].value().toVector<float>(), near({14, 14}));
  EXPECT_THAT(moments[1].value().toVector<float>(), near({15, 15}));
}

TEST_F(KerasWeights, IncludeAKeras2OptimizerThoughItSavesNoRate) {
  addOptimizerState();
  for (int i = 1; i < 7; ++i)
    arrays["optimizer/vars/" + std::to_string(i)] =
        arrays["optimizer/vars/" + std::to_string(i + 1)];
  arrays.erase("optimizer/vars/7");
  keras::ModelFile file = loadArchive(hdf5Of(arrays));
  Variable moment =
      file.optimizer()->slots(file.model().trainableVariables()[1])[0];
  EXPECT_THAT(moment.value().toVector<float>(), near({14, 14}));
}

TEST_F(KerasWeights, LeaveTheOptimizerNewIfItsStateIsForOtherVariables) {
  addOptimizerState();
  keras::ModelFile file = loadArchive(hdf5Of(arrays));
  file.model().layers()[0]->trainable = false;
  EXPECT_EQ(file.optimizer()->iterations().value().item<int>(), 0);
}

TEST_F(KerasWeights, IncludeSumsOfGradientsAndEachKindOfSlotInTurn) {
  json = modelJson({inputJson("1"), layerJson("Dense", R"("units": 1)")},
                   R"("optimizer": )" + layerJson("RMSprop", R"("momentum": 0.5,
                       "gradient_accumulation_steps": 2)"));
  arrays = {{"layers/dense/vars/0", Array::zeros({1, 1})},
            {"layers/dense/vars/1", Array::zeros({1})}};
  for (int i = 0; i < 8; ++i)
    arrays["optimizer/vars/" + std::to_string(i)] =
        Array::full(i < 2        ? Shape{}
                    : i % 2 == 0 ? Shape{1, 1}
                                 : Shape{1},
                    i);
  keras::ModelFile file = loadArchive(hdf5Of(arrays));
  std::vector<Variable> slots =
      file.optimizer()->slots(file.model().trainableVariables()[1]);
  EXPECT_EQ(slots[0].value().item<int>(), 5);
  EXPECT_EQ(slots[1].value().item<int>(), 7);
}

TEST_F(KerasWeights, OfNestedSharedAndCompoundLayersAreFoundInTheirGroups) {
  std::string shared = extended(layerJson("Dense", R"("units": 1,
      "name": "shared", "use_bias": false)"),
                                R"("shared_object_id": 7)");
  std::string rnn = layerJson("SimpleRNN", R"("units": 1, "use_bias": false)");
  json = modelJson({inputJson("1, 1"), modelJson({shared}), shared,
                    layerJson("Bidirectional", R"("layer": )" + rnn)});
  arrays.clear();
  for (const char *path : {"sequential/layers/dense/vars/0",
                           "bidirectional/forward_layer/cell/vars/0",
                           "bidirectional/forward_layer/cell/vars/1",
                           "bidirectional/backward_layer/cell/vars/0",
                           "bidirectional/backward_layer/cell/vars/1"})
    arrays.emplace("layers/" + std::string(path),
                   Array::full({1, 1}, static_cast<double>(arrays.size() + 1)));
  EXPECT_THAT(weightsOf(loadArchive(hdf5Of(arrays)).model()),
              near({1, 2, 3, 4, 5}));
}

TEST_F(KerasWeights, GoToTheBranchesOfAnyModelInKerassOrder) {
  // Keras puts "deep" first, since it is furthest from the output.
  auto dense = [](const char *name) {
    return nn::dense({.units = 1, .useBias = false}).named(name);
  };
  nn::Symbol x = nn::input({1});
  nn::Symbol close = dense("near")(x), far = dense("deep")(x);
  nn::Model model =
      nn::Model::functional({x}, {nn::add()({close, nn::reluLayer()(far)})});
  hdf5Of({{"layers/dense/vars/0", floats({1, 1}, {1})},
          {"layers/dense_1/vars/0", floats({1, 1}, {2})}});
  keras::loadWeights(model, hdf5Path);
  EXPECT_EQ(model.layer("deep")->weights()[0].variable.value().item<int>(), 1);

  hdf5Of({{"layers/functional/layers/dense/vars/0", floats({1, 1}, {3})},
          {"layers/functional/layers/dense_1/vars/0", floats({1, 1}, {4})}});
  keras::loadWeights(nn::Model::sequential({1}, {model.asLayer()}), hdf5Path);
  EXPECT_EQ(model.layer("deep")->weights()[0].variable.value().item<int>(), 3);
}

TEST_F(KerasWeights, GoToHeadsInTheOrderOfTheOutputsWhateverTheirNames) {
  auto head = [](const char *name) {
    return nn::dense({.units = 1, .useBias = false}).named(name);
  };
  nn::Symbol x = nn::input({1});
  nn::Symbol a = head("a")(x), b = head("b")(x);
  nn::Model model = nn::Model::functional({x}, {b, a}, {"first", "second"});
  hdf5Of({{"layers/dense/vars/0", floats({1, 1}, {1})},
          {"layers/dense_1/vars/0", floats({1, 1}, {2})}});
  keras::loadWeights(model, hdf5Path);
  EXPECT_EQ(model.layer("b")->weights()[0].variable.value().item<int>(), 1);
}

} // namespace
} // namespace weft::test
