#include "runtime/io/Safetensors.h"

#include "runtime/Files.h"
#include "test/unit/Support.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

class SafetensorsFile : public testing::Test {
protected:
  void write(const std::string &header, std::string_view data) const {
    std::uint64_t length = header.size();
    writeFile(path,
              {asChars(std::as_bytes(std::span(&length, 1))), header, data});
  }

  TempDir folder;
  std::filesystem::path path = folder / "x.safetensors";
};

TEST_F(SafetensorsFile, KeepsEveryTypeAndShape) {
  Safetensors saved{.metadata = {{"a \"key\"\n", "caf\u00e9"}}};
  for (const DTypeInfo &row : kDTypes)
    for (const Shape &shape : std::vector<Shape>{{}, {3}, {2, 0}})
      saved.arrays.push_back({ArrayType{row.dtype, shape}.str(),
                              Array::full(shape, 1, row.dtype)});
  saveSafetensors(path, saved);

  Safetensors loaded = loadSafetensors(path);
  EXPECT_EQ(loaded.metadata, saved.metadata);
  EXPECT_EQ(loadSafetensorsMetadata(path), saved.metadata);
  ASSERT_EQ(loaded.arrays.size(), saved.arrays.size());
  for (const auto &[name, array] : loaded.arrays) {
    EXPECT_EQ(array.type().str(), name);
    EXPECT_THAT(array.toVector<double>(), testing::Each(1));
  }
}

TEST_F(SafetensorsFile, AlignsEachArray) {
  saveSafetensors(path, {{{"a", Array::scalar<std::uint8_t>(7)},
                          {"b", Array::scalar<std::int16_t>(0x0908)}}});
  std::string bytes = readFile(path);
  EXPECT_EQ(bytes.size() % 8, 3U);
  EXPECT_THAT(bytes, testing::EndsWith("\x08\x09\x07"));
}

TEST_F(SafetensorsFile, ReadsInTheOrderOfTheBytes) {
  write(R"({"a": {"dtype": "U8", "shape": [], "data_offsets": [2, 3]},
            "b": {"data_offsets": [0, 2], "shape": [2], "dtype": "I8"}}  )",
        "\xff\x02\x03");
  std::vector<NamedArray> arrays = loadSafetensors(path).arrays;
  ASSERT_EQ(arrays.size(), 2U);
  EXPECT_THAT(arrays[0].array.toVector<int>(), ElementsAre(-1, 2));
  EXPECT_EQ(arrays[1].array.item<int>(), 3);
}

TEST_F(SafetensorsFile, RefusesWhatBreaksTheFormat) {
  auto one = [](std::string dtype, std::string shape, std::string offsets) {
    return R"({"w": {"dtype": )" + dtype + R"(, "shape": )" + shape +
           R"(, "data_offsets": )" + offsets + "}}";
  };
  for (const auto &[header, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"[]", "not a JSON object"},
           {std::string(100'000, '['), "limit of 64 levels"},
           {R"({"w": 1})", "no valid dtype"},
           {R"({"__metadata__": {"step": 1}})", "\"step\" is not text"},
           {"{}", "goes on past its last array"},
           {one("\"F8_E4M3\"", "[4]", "[0, 4]"), "F8_E4M3, which Weft lacks"},
           {one("\"U8\"", "[-4]", "[0, 4]"), "no valid shape"},
           {one("\"U8\"", "[4]", "[4]"), "does not fit its offsets"},
           {one("\"U8\"", "[4]", "[4, 0]"), "does not fit its offsets"},
           {one("\"F64\"", "[4611686018427387904, 4]", "[0, 0]"),
            "does not fit"},
           {one("\"U8\"", "[3]", "[1, 4]"), "does not start where"},
           {one("\"U8\"", "[1000000000004]", "[0, 1000000000004]"),
            "cut off, by 1000000000000 bytes"}}) {
    write(header, "data");
    EXPECT_THAT([&] { loadSafetensors(path); },
                throwsError(ErrorCode::InvalidArgument, cause));
  }
}

TEST_F(SafetensorsFile, RefusesNamesThatItCannotHold) {
  for (auto [name, cause] : {std::pair("w", "\"w\" is taken"),
                             {"__metadata__", "is taken"},
                             {"\xff", "not UTF-8"}})
    EXPECT_THAT([&] { saveSafetensors(path, {{{"w", {}}, {name, {}}}}); },
                throwsError(ErrorCode::InvalidArgument, cause));
  EXPECT_THAT(folder.list(), testing::IsEmpty());
}

} // namespace
} // namespace weft::test
