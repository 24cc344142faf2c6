// The descriptions here have the form that TensorFlow Datasets 4.9 writes.
#include "test/unit/frontend/data/records/Support.h"

#include "frontend/data/records/Tfds.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using enum ErrorCode;

class Tfds : public testing::Test {
protected:
  Tfds() {
    describe(R"("supervisedKeys": {"tuple": {"items": [
        {"featureKey": "grid"}, {"featureKey": "meta/kind"}]}})");
    writeFile(dir / "features.json", R"({"featuresDict": {"features": {
      "grid": {"tensor": {"shape": {"dimensions": ["2", "1"]},
                          "dtype": "int16", "encoding": "bytes"}},
      "packed": {"tensor": {"shape": {}, "dtype": "int16", "encoding": "zlib"}},
      "steps": {"sequence": {"length": "-1", "feature": {
        "tensor": {"shape": {"dimensions": ["2"]}, "dtype": "float32"}}}},
      "text": {"jsonFeature": {"json": "{\"use_encoder\": true}"}},
      "meta": {"featuresDict": {"features": {
        "kind": {"classLabel": {"numClasses": "3"}}}}}}}})");
    writeFile(dir / "meta-kind.labels.txt", "zebra\r\nhorse\r\nmule\r\n");
    writeRecords(dir / "toy-train.tfrecord-00000-of-00002", {make(0), make(1)});
    writeRecords(dir / "toy-train.tfrecord-00001-of-00002", {make(2)});
  }

  static data::Record make(char i) {
    return data::Record()
        .setStrings("grid", {{i, 0, i, 1}})
        .setNumbers("steps", Array::full({2 * (i + 1)}, i))
        .setNumbers("text", listOf<int>({1, 2}))
        .setNumbers("meta/kind", Array::scalar<int>(i));
  }

  void describe(const std::string &more) {
    writeFile(dir / "dataset_info.json", R"({"name": "toy", "splits": [
        {"name": "train", "shardLengths": ["2", "1"]},
        {"name": "test", "numShards": "1"}], )" +
                                             more + "}");
  }

  data::Dataset open(const data::OpenOptions &options = {},
                     const std::string &split = "train") {
    return data::openTfds(dir.path(), split, options);
  }

  TempDir dir;
};

TEST_F(Tfds, GivesItsSupervisedKeysShapesAndClasses) {
  data::Dataset dataset = open();
  EXPECT_THAT(dataset.classes, ElementsAre("zebra", "horse", "mule"));
  EXPECT_THAT(allOf(dataset).x(),
              isArray("i16[3,2,1]", {0, 256, 1, 257, 2, 258}));
  EXPECT_THAT(allOf(dataset).y(), isArray("i64[3]", {0, 1, 2}));
  EXPECT_THAT(exampleAt(open({.features = {"steps"}}), 1).x(),
              isArray("f32[2,2]", {1, 1, 1, 1}));
}

TEST_F(Tfds, RenumbersClassesByTheirNames) {
  EXPECT_THAT(allOf(open({.classes = {"horse", "mule", "zebra"}})).y(),
              isArray("i64[3]", {2, 0, 1}));
  EXPECT_THAT([&] { open({.classes = {"horse", "zebra"}}); },
              throwsError(InvalidArgument, "\"mule\""));
}

TEST_F(Tfds, GivesTheVocabularyOfAFolderFromBeforeFeaturesJson) {
  std::filesystem::remove(dir / "features.json");
  describe(R"("supervisedKeys": {"input": "text", "output": "meta/kind"})");
  writeFile(dir / "text.text.subwords",
            "### SubwordTextEncoder\n### Metadata: {}\n'good_'\n'film'\n");
  data::Dataset dataset = open();
  ASSERT_TRUE(dataset.encoder);
  EXPECT_EQ(dataset.encoder->decode(exampleAt(dataset, 0).x()), "good film");
}

TEST_F(Tfds, TakesAnyByteButZeroForTrue) {
  writeFile(dir / "features.json", R"({"featuresDict": {"features": {"grid":
      {"tensor": {"shape": {"dimensions": ["4"]}, "dtype": "bool"}}}}})");
  data::Example last = exampleAt(open(), 2);
  EXPECT_EQ(asChars(last.x().bytes()), std::string_view("\1\0\1\1", 4));
}

TEST_F(Tfds, RefusesAbsurdNumbers) {
  writeFile(dir / "features.json", R"({"featuresDict": {"features": {"grid":
      {"image": {"shape": {"dimensions": ["4611686018427387904"]}}}}}})");
  data::OpenOptions sized;
  sized.image.height = sized.image.width = 8;
  EXPECT_THAT([&] { open(sized); },
              throwsError(ResourceExhausted, "too many elements"));
  describe(R"("splits": [{"name": "train", "numShards": 1e300}])");
  EXPECT_THAT([&] { open(); }, throwsError(ResourceExhausted, "shards"));
}

TEST_F(Tfds, SaysWhatIsWrong) {
  EXPECT_THAT([&] { open({}, ""); },
              throwsError(InvalidArgument, "needs a split"));
  EXPECT_THAT([&] { open({}, "dev"); }, throwsError(NotFound, "[train, test]"));
  EXPECT_THAT([&] { open({}, "test"); },
              throwsError(NotFound, "toy-test.tfrecord-00000-of-00001"));
  EXPECT_THAT([&] { open({.features = {"packed"}}); },
              throwsError(Unsupported, "zlib"));
  writeRecords(dir / "toy-train.tfrecord-00001-of-00002", {});
  EXPECT_THAT([&] { open(); }, throwsError(InvalidArgument, "hold 2 examples"));
  describe(R"("fileFormat": "array_record")");
  EXPECT_THAT([&] { open(); }, throwsError(Unsupported, "array_record"));
  describe(R"("name": "../toy")");
  EXPECT_THAT([&] { open(); }, throwsError(InvalidArgument, "outside"));
  describe(R"("splits": 3)");
  EXPECT_THAT([&] { open(); },
              throwsError(InvalidArgument, "dataset_info.json' is damaged"));
}

} // namespace
} // namespace weft::test
