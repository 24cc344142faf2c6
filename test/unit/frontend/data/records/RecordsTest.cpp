#include "frontend/data/pipeline/Order.h"
#include "test/unit/frontend/data/records/Support.h"

#include "frontend/data/records/Framing.h"

#include <random>

namespace weft::test {
namespace {

using namespace std::string_literals;
using data::Record;
using testing::ElementsAre;
using enum ErrorCode;

TEST(Record, IsWrittenAsTensorFlowWritesIt) {
  TempDir dir;
  Record record;
  record.setNumbers("n", listOf<int>({1, 300, -1}))
      .setNumbers("f", listOf<float>({0.5}))
      .setStrings("s", {"a", ""});
  std::string hex;
  for (std::uint8_t byte : readFile(writeRecords(dir / "one", {record})))
    hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  // From tf.io.TFRecordWriter, with SerializeToString(deterministic=True).
  EXPECT_EQ(hex, "3700000000000000e7e8ca590a350a0d0a0166120812060a040000003f0a"
                 "160a016e12111a0f0a0d01ac02ffffffffffffffffff010a0c0a01731207"
                 "0a050a01610a00ab7b2c6c");
}

TEST(Record, KeepsAnyValues) {
  std::mt19937_64 random(1);
  for (int length = 0; length < 200; ++length) {
    Integers integers(length);
    for (std::int64_t &value : integers)
      value = static_cast<std::int64_t>(random() >> (random() % 64));
    std::vector<std::string> strings(length % 5, std::string(length, '\0'));
    Record record = Record::parse(Record()
                                      .setNumbers("i", listOf(integers))
                                      .setStrings("", strings)
                                      .serialize());
    EXPECT_EQ(record.numbers("i").toVector<std::int64_t>(), integers);
    EXPECT_EQ(record.strings(""), strings);
  }
}

TEST(Record, ReadsListsThatAreNotPacked) {
  Record record = Record::parse(
      "\x0a\x20"
      "\x0a\x0d\x0a\x01i\x12\x08\x1a\x06\x08\x07\x0a\x02\xac\x02"
      "\x0a\x0f\x12\x0a\x12\x05\x0d\x00\x00\x00\x3f\x22\x01?\x0a\x01x"s);
  EXPECT_THAT(record.numbers("i"), isArray("i64[2]", {7, 300}));
  EXPECT_THAT(record.numbers("x"), isArray("f32[1]", {0.5}));
}

TEST(Record, SaysWhatItHas) {
  Record record = numbered(1)[0].setStrings("name", {"a"});
  EXPECT_THAT([&] { record.numbers("x"); },
              throwsError(InvalidArgument, R"(["image", "label", "name"])"));
  EXPECT_THAT([&] { record.numbers("name"); },
              throwsError(InvalidArgument, "holds strings"));
  EXPECT_THAT([&] { record.strings("label"); },
              throwsError(InvalidArgument, "holds integers"));
}

TEST(RecordWriter, LeavesNoFileUntilItIsClosed) {
  TempDir dir;
  data::RecordWriter(dir / "dropped.gz").write("bytes");
  EXPECT_THAT(dir.list(), ElementsAre());
  data::RecordWriter writer(dir / "closed");
  writer.close();
  EXPECT_THAT([&] { writer.write("late"); },
              throwsError(InvalidArgument, "it is closed"));
}

TEST(ReadRecords, LetsAMapReachAnyField) {
  TempDir dir;
  writeRecords(dir / "a", numbered(2));
  writeRecords(dir / "b.gz", numbered(1, 2));
  data::Dataset labels =
      data::readRecords(dir / "*").map([](data::Example raw) {
        return data::example(
            Record::parse(data::asText(raw.x())).numbers("label"));
      });
  EXPECT_THAT(allOf(labels).x(), isArray("i64[3,1]", {0, 1, 2}));
  EXPECT_THAT([&] { data::readRecords(dir / "c*"); },
              throwsError(NotFound, "c*"));
}

TEST(TfRecords, GiveAnyOrderAcrossPlainGzippedJoinedAndEmptyFiles) {
  TempDir dir;
  writeRecords(dir / "0", numbered(9000));
  writeRecords(dir / "1", {});
  std::string joined =
      readFile(writeRecords(dir / "2.gz", numbered(9000, 9000)));
  joined += readFile(writeRecords(dir / "2.gz", {}));
  joined += readFile(writeRecords(dir / "2.gz", numbered(2000, 18000)));
  writeFile(dir / "2.gz", joined);
  data::Dataset dataset = openRecords(dir / "*");
  ASSERT_EQ(dataset.knownSize(), 20000);

  Integers order = data::shuffledOrder(20000, 3, 0);
  for (int pass = 0; pass < 2; ++pass, std::ranges::sort(order)) {
    data::Example batch = data::example(Array::zeros({20000, 2}),
                                        Array::zeros({20000}, DType::I64));
    ASSERT_TRUE(data::readerOf(dataset)->readRows(order, batch));
    Floats expected;
    for (std::int64_t i : order)
      expected.insert(expected.end(), {i + 0.0F, i + 0.5F});
    EXPECT_EQ(batch.x().toVector<float>(), expected);
    EXPECT_EQ(batch.y().toVector<std::int64_t>(), order);
  }
}

TEST(TfRecords, AreKnownByTheirChecksumEvenIfALengthLooksLikeGzip) {
  TempDir dir;
  writeFile(dir / "plain", data::frameRecord(std::string(0x088b1f, 'x')));
  EXPECT_TRUE(data::looksLikeTfRecords(dir / "plain"));
  EXPECT_EQ(exampleAt(data::readRecords(dir / "plain"), 0).x().size(),
            0x088b1f);
  EXPECT_TRUE(
      data::looksLikeTfRecords(writeRecords(dir / "a.gz", numbered(1))));
  writeFile(dir / "table", "x^2,y\n1,2\n3,4\n5,6\n");
  EXPECT_FALSE(data::looksLikeTfRecords(dir / "table"));
}

TEST(TfRecords, JoinSingleNumbersAndNameOtherFields) {
  TempDir dir;
  std::vector<Record> records = numbered(2);
  for (Record &record : records)
    record.setNumbers("size", Array::scalar(2.5));
  std::string path = writeRecords(dir / "a", records);
  data::Dataset row = openRecords(path, {.features = {"size", "label"}});
  EXPECT_THAT(allOf(row).x(), isArray("f32[2,2]", {2.5, 0, 2.5, 1}));
  EXPECT_THAT(exampleAt(row, 1).x(), isArray("f32[2]", {2.5, 1}));

  data::Example named = allOf(
      openRecords(path, {.features = {"size", "image"}, .labels = {"size"}}));
  EXPECT_THAT(
      named.features,
      ElementsAre(
          testing::FieldsAre("size", isArray("f32[2,1]", {2.5, 2.5})),
          testing::FieldsAre("image", isArray("f32[2,2]", {0, 0.5, 1, 1.5}))));
  EXPECT_THAT(named.y(), isArray("f32[2]", {2.5, 2.5}));
  EXPECT_THAT([&] { openRecords(path, {.labels = {"kind"}}); },
              throwsError(InvalidArgument,
                          R"(["image" (floats), "label" (integers), "size")"));
}

TEST(TfRecords, NumberClassNamesInSortedOrAskedOrder) {
  TempDir dir;
  std::vector<Record> records = numbered(300);
  for (int i = 0; i < 300; ++i)
    records[i].setStrings("label", {i == 1 ? "ant" : i % 2 ? "cat" : "dog"});
  std::string path = writeRecords(dir / "a", records);
  data::Dataset sorted = openRecords(path);
  EXPECT_THAT(sorted.classes, ElementsAre("ant", "cat", "dog"));
  EXPECT_THAT(allOf(sorted.take(4)).y(), isArray("i32[4]", {2, 0, 2, 1}));

  data::Dataset asked = openRecords(path, {.classes = {"dog", "cat"}});
  EXPECT_THAT(exampleAt(asked, 3).y(), isArray("i32[]", {1}));
  EXPECT_THAT([&] { exampleAt(asked, 1); },
              throwsError(InvalidArgument, "its class, \"ant\""));
}

TEST(TfRecords, ShapeRawPixelsByTheirSizeFields) {
  TempDir dir;
  auto raw = [](int height, int width, const std::string &bytes) {
    return Record()
        .setStrings("image_raw", {bytes})
        .setNumbers("height", Array::scalar(height))
        .setNumbers("width", Array::scalar(width))
        .setNumbers("depth", Array::scalar(1));
  };
  std::string path = writeRecords(
      dir / "a", {raw(1, 2, "\1\2"), raw(2, 2, "\1\2\3\4"), raw(2, 2, "\1")});
  data::Dataset stored = openRecords(path, {.features = {"image_raw"}});
  EXPECT_THAT(exampleAt(stored, 1).x(), isArray("u8[2,2,1]", {1, 2, 3, 4}));
  EXPECT_THAT([&] { exampleAt(stored, 2); },
              throwsError(InvalidArgument, "do not make u8[2,2,1]"));
  data::Dataset fitted =
      openRecords(path, {.features = {"image_raw"},
                         .image = {1, 2, 1, data::Layout::Nchw}});
  EXPECT_THAT(allOf(fitted.take(2)).x(), isArray("f32[2,1,1,2]", {1, 2, 2, 3}));
}

TEST(TfRecords, TellSequencesFromRowsThatAreShort) {
  TempDir dir;
  auto write = [&](const Integers &lengths, DType dtype) {
    std::vector<Record> records;
    for (std::int64_t length : lengths)
      records.push_back(
          Record().setNumbers("image", Array::full({length}, 7, dtype)));
    return writeRecords(dir / "a", records);
  };
  data::Dataset tokens = openRecords(write({1, 3, 0, 2}, DType::I64));
  EXPECT_THAT(exampleAt(tokens, 1).x(), isArray("i64[3]", {7, 7, 7}));
  EXPECT_THAT(exampleAt(tokens, 2).x(), isArray("i64[0]", {}));

  for (DType dtype : {DType::I64, DType::F32}) {
    std::string path = write({2, 3, 3, 3}, dtype);
    EXPECT_THAT([&] { exampleAt(openRecords(path), 0); },
                throwsError(InvalidArgument, "\"image\" has 2 values"));
    EXPECT_EQ(exampleAt(openRecords(path, {.maxLength = 9}), 0).x().size(), 2);
  }
}

} // namespace
} // namespace weft::test
