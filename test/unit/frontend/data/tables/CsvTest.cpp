#include "frontend/data/tables/Csv.h"

#include "frontend/data/Reader.h"
#include "frontend/data/tables/CsvWriter.h"
#include "runtime/Files.h"
#include "test/unit/Support.h"

#include <fmt/format.h>

#include <bit>

namespace weft::data {
namespace {

using enum ErrorCode;
using test::throwsError;
using testing::ElementsAre;
using Strings = std::vector<std::string>;
using Rows = std::vector<std::vector<float>>;

/// Each example's features, and then its labels.
Rows rowsOf(const Dataset &dataset) {
  Rows rows;
  std::shared_ptr<const Reader> reader = readerOf(dataset);
  for (std::int64_t i = 0; i < reader->size(); ++i) {
    Example example = reader->read(i);
    rows.emplace_back();
    for (const auto *part : {&example.features, &example.labels})
      for (const NamedArray &column : *part)
        for (float value : column.array.toVector<float>())
          rows.back().push_back(value);
  }
  return rows;
}

Dataset openCsv(const std::vector<FileInfo> &files,
                const OpenOptions &options) {
  return data::rowsOf(openTable(files, options));
}

class Csv : public testing::Test {
protected:
  /// They are named <prefix>0, <prefix>1, ...
  std::vector<FileInfo> write(const Strings &texts,
                              const std::string &prefix = "t") {
    std::vector<FileInfo> files;
    for (const std::string &text : texts) {
      files.push_back({folder / (prefix + std::to_string(files.size()))});
      writeFile(files.back().path, {text}, Durability::Disposable);
    }
    return files;
  }
  Dataset open(const std::string &text, const OpenOptions &options = {}) {
    return openCsv(write({text}), options);
  }
  Rows read(const std::string &text, const OpenOptions &options = {}) {
    return rowsOf(open(text, options));
  }
  void expectRefusal(const std::string &text, const std::string &message,
                     const OpenOptions &options = {}) {
    EXPECT_THAT([&] { read(text, options); },
                throwsError(InvalidArgument, message))
        << text;
  }

  test::TempDir folder;
};

TEST_F(Csv, ReadsTheSameHoweverItWasSaved) {
  for (const char *text : {
           "a,b,label\n1.5,-2,dog\n1234.5,4,cat\n",
           "a,b,label\r\n1.5,-2,dog\r\n1234.5,4,cat",
           "a,b,label\r1.5,-2,dog\r1234.5,4,cat\r",
           "\xEF\xBB\xBFlabel,a,b\ndog,1.5,-2\ncat,1234.5,4\n",
           "a;b;label\n1,5;-2;dog\n1234,5;4;cat\n",
           "a;b;label\n1.5;-2;dog\n1234.5;4;cat\n",
           "a;b;label\n1,5;-2;dog\n1.234,5;4;cat\n",
           "a;b;label\n1,5;\u22122;dog\n1\u00A0234,5;4;cat\n",
           "a, cm;b, cm;label\n1,5;-2;dog\n1234,5;4;cat\n",
           "a\tb\tlabel\n1,5\t-2\tdog\n1234,5\t4\tcat\n",
           "\ta\tb\tlabel\n0\t1.5\t-2\tdog\n1\t1234.5\t4\tcat\n",
           "a|b|label\n1.5|-2|dog\n1234.5|4|cat\n",
           "a,b,label\n\"1,5\",-2,dog\n\"1234,5\",4,cat\n",
           "a,b,label\n1.5,-2,dog\n\"1,234.5\",4,cat\n",
           "\"a\";\"b\";\"label\"\n\"1.5\";-2;\"dog\"\n1234.5;\"4\";cat\n",
           "\"a\n(cm)\",b,label\n1.5,-2,dog\n1234.5,4,cat\n",
           "a , b , LABEL \n 1.5 , -2 , dog\n1.2345e3, +4, cat \n",
           "\n\na,b,label\n\n1.5,-2,dog\n  \n,,\n1234.5,4,cat\n",
           "a,b,label\n1.5,-2,dog\n1234.5,4,cat\n\"\",\"\",\"\"\n",
           "a,b,label,\n1.5,-2,dog,\n1234.5,4,cat,\n",
           "a,b,label\n1.5,-2,dog,\n1234.5,4,cat,,\n",
           ",a,,b,label\n,1.5,,-2,dog\n,1234.5,,4,cat\n",
           "Pets, 2024\na,b,label\n1.5,-2,dog\n1234.5,4,cat\n",
           "Pets;;\nRows;2;\n;;\na;b;label\n1,5;-2;dog\n1234,5;4;cat\n",
           "sep=;\na;b;label\n1,5;-2;dog\n1234,5;4;cat\n",
           "# label,a,b\ndog,1.5,-2\ncat,1234.5,4\n",
           "0,1,label\n1.5,-2,dog\n1234.5,4,cat\n",
       }) {
    SCOPED_TRACE(text);
    Dataset table = open(text);
    EXPECT_EQ(rowsOf(table), (Rows{{1.5, -2, 1}, {1234.5, 4, 0}}));
    EXPECT_THAT(table.classes, ElementsAre("cat", "dog"));
  }
}

TEST_F(Csv, FindsAHeaderWhoseNamesItDoesNotKnow) {
  for (const char *above : {"", "a,b,c\n", "Title\n", "Title\n\na,b,c\n",
                            "Size,,Mass\na,b,c\n", "Rows,2\na,b,c\n"})
    EXPECT_EQ(read(above + std::string("1,2,3\n4,5,6\n")),
              (Rows{{1, 2, 3}, {4, 5, 6}}))
        << above;
  EXPECT_EQ(read("0,1,2,3\n4,5,6,7\n").size(), 2U);
  EXPECT_EQ(read(",0,1,2\n0,7,8,9\n"), (Rows{{7, 8, 9}}));
}

TEST_F(Csv, ChoosesColumnsByNameNumberRangeAndPattern) {
  std::string rows = "1,2,3,4\n", named = "id,px1,px2,Größe\n" + rows;
  EXPECT_EQ(read(rows, {.labels = {"0"}}), (Rows{{2, 3, 4, 1}}));
  EXPECT_EQ(read(rows, {.features = {"1-2"}, .labels = {"-1"}}),
            (Rows{{2, 3, 4}}));
  EXPECT_EQ(read(named, {.features = {"PX*"}, .labels = {"GRÖSSE"}}),
            (Rows{{2, 3, 4}}));
  EXPECT_EQ(read(named, {.features = {"px2", "id"}}), (Rows{{3, 1}}));
  EXPECT_EQ(read("x,X\n1,2\n", {.features = {"X"}}), (Rows{{2}}));
  EXPECT_EQ(read("note,a,more\n\"x,\ny\",1,NA\nz;w,2,\n", {.features = {"a"}}),
            (Rows{{1}, {2}}));
  expectRefusal(named, "no column \"y\"; it has \"id\", ", {.labels = {"y"}});
  expectRefusal(rows, "from 0 to 3", {.labels = {"4"}});
  expectRefusal(rows, "twice", {.features = {"1"}, .labels = {"1"}});
  expectRefusal("x,x\n1,2\n", "both named", {.features = {"x"}});
}

TEST_F(Csv, FollowsTheColumnsOfTheFirstFileAndOfTheTrainingData) {
  Dataset table = openCsv(write({"", "a,b,label\n1,2,0\n", "b,label,a\n",
                                 "LABEL;B;A;x\n1;4;3,5;y\n", "5,6,2\n"}),
                          {});
  EXPECT_EQ(rowsOf(table), (Rows{{1, 2, 0}, {3.5, 4, 1}, {5, 6, 2}}));
  OpenOptions trained{.columnNames = table.columnNames};
  EXPECT_EQ(read("id,B,a\n9,2,1\n", trained), (Rows{{1, 2}}));
  EXPECT_EQ(read("u,v\n2,1\n", trained), (Rows{{2, 1}}));
  expectRefusal("a,c\n1,2\n", "\"b\", which the training data has", trained);
  for (auto [later, message] :
       {std::pair{"a,c\n1,2\n", "t1 has no column \"b\""},
        {"1,2,3\n", "t1, line 1: the rows have 3"}})
    EXPECT_THAT([&] { openCsv(write({"a,b\n1,2\n", later}), {}); },
                throwsError(InvalidArgument, message));
}

TEST_F(Csv, SaysWhereAndWhyACellIsRefused) {
  for (auto [text, message] : {
           std::pair{
               "a,b\n1,2\n\n3,\n",
               "t0, line 4, column 2 (\"b\"): the cell is empty; fill it in"},
           {"T\r\n\r\na,b\r\n1,2\r\n3,4x\r\n",
            "line 5, column 2 (\"b\"): \"4x\" is not a number"},
           {"\"a\nb\",c\n1,2\nnan,3\n", "line 4, column 1"},
           {"1,x,3\n4,5,6\n", "line 1, column 2 (index 1): \"x\" is not"},
           {"NA,NA\n4,5\n", "line 1, column 1"},
           {"a,b\n1,2\n3,1e39\n", "too large for an f32"},
           {"a,b\n1,2\n3,inf\n", "\"inf\" is not a number"},
           {"a,b\n1,2\n3\n4,5\n",
            "line 3, column 2 (\"b\"): the row has 1 cell"},
           {"a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3, column 3: the row has 3"},
           {"a,b\n1,2\n3,\"4\n5,6\n",
            "line 3, column 2 (\"b\"): a quote opens"},
           {"a;b\n1.234;2\n",
            "line 2, column 1 (\"a\"): \"1.234\" is ambiguous"},
           {"a\tb\n1,234\t2\n", "\"1,234\" is ambiguous"},
           {"a,b\n\"1,234\",2\n", "\"1,234\" is ambiguous"},
           {"a;b\n1,5;2.5\n", "\"2.5\" does not fit"},
           {"a\n1,5\n2,5\n", "line 1, column 2: the header ends here"},
           {"a,b\ncm,kg\n1,2\n3,4\n", "line 2, column 1: \"cm\" is not"},
           {"0,1,2,3\n5,5,5,5\n", "line 1: 0, 1, 2, ... may be data"},
           {"a,label\n1,0\n2,1\n3,one\n", "line 4, column 2 (\"label\")"},
           {"a,label\n1,x\n2,\n", "line 3, column 2 (\"label\"): the cell is"},
           {"a,label\n1,cat\n2,Cat\n", "\"cat\" may be the same as \"Cat\""},
           {"a,label\n1,caf\xE9\n", "UTF-8"},
           {"\xFF\xFE"
            "a",
            "UTF-16"},
           {"a,label\n", "no rows"},
           {"", "no rows"},
       })
    expectRefusal(text, message);
}

TEST_F(Csv, ALateCellSettlesTheDecimalMarkOfAllFiles) {
  std::string text = "a\tb\n";
  for (int i = 0; i < 500; ++i)
    text += "1,250\t2\n";
  Rows rows = rowsOf(openCsv(write({text, text + "0,5\t2\n"}), {}));
  EXPECT_THAT(rows.front(), ElementsAre(1.25, 2));
  EXPECT_THAT(read(text + "0.5\t2\n").front(), ElementsAre(1250, 2));
}

TEST_F(Csv, AStrayQuoteSpoilsOnlyItsOwnRow) {
  auto reader =
      readerOf(open("a,note\n1,\"x\n2,y\n3,\"z\"\n", {.features = {"a"}}));
  ASSERT_EQ(reader->size(), 3);
  EXPECT_THAT([&] { reader->read(0); }, throwsError(InvalidArgument, "line 2"));
  EXPECT_EQ(reader->read(1).x().item<float>(), 2);
}

TEST_F(Csv, RefusesARowPastTheLimit) {
  EXPECT_THAT([&] { open(std::string((16 << 20) + 1, '1')); },
              throwsError(ResourceExhausted, "line 1: the row is past"));
}

TEST_F(Csv, LabelsAreNumbersNamesOrOneHotRows) {
  auto typeOf = [&](const std::string &text) {
    return readerOf(open(text))->read(0).y().type().str();
  };
  EXPECT_EQ(typeOf("a,label\n1,2.0\n1,7\n"), "i32[]");
  EXPECT_EQ(typeOf("a,label\n1,2\n1,7.5\n"), "f32[]");
  EXPECT_EQ(typeOf("a,label_0,label_1\n1,1,0\n1,1,1\n"), "f32[2]");
  EXPECT_EQ(read("a,label_0,label_1\n5,False,True\n6,1.0,0\n"),
            (Rows{{5, 1}, {6, 0}}));
  EXPECT_EQ(read("a,label\n1,\n2,\n"), (Rows{{1}, {2}}));
  EXPECT_THAT(open("a,label\n1,a\n1,A\n1,e\u0301\n1,\u00E9\n").classes,
              ElementsAre("A", "a", "\u00E9"));

  OpenOptions given{.classes = {"dog", "cat", "7"}};
  EXPECT_EQ(read("a,label\n1,cat\n", given), (Rows{{1, 1}}));
  EXPECT_EQ(read("a,label\n1,7\n", given), (Rows{{1, 2}}));
  EXPECT_EQ(read("a,label\n1,0\n", given), (Rows{{1, 0}}));
  expectRefusal("a,label\n1,eel\n", "is not one of dog, cat, 7", given);
  given.labels = {"is_*"};
  EXPECT_EQ(read("a,is_cat,is_dog\n1,1,0\n", given), (Rows{{1, 1}}));
}

TEST_F(Csv, PairsPartsOfFeaturesWithPartsOfLabels) {
  std::vector<FileInfo> features = write({"1,2\n3,4\n", "", "5,6\n"}, "part-0");
  auto pair = [&](const Strings &labels, const std::string &prefix = "y") {
    return rowsOf(pairRows(openTable(features, {}),
                           openLabelTable(write(labels, prefix), {})));
  };
  Rows expected = {{1, 2, 1}, {3, 4, 0}, {5, 6, 1}};
  EXPECT_EQ(pair({"1\n0\n", "", "1\n"}), expected);
  EXPECT_EQ(pair({"0.0,1.0\n1.0,0.0\n", "", "0.0,1.0\n"}), expected);
  EXPECT_EQ(pair({"dog\ncat\n", "", "dog\n"}), expected);
  EXPECT_EQ(pair({"id,label\n7,dog\n8,cat\n9,dog\n"}), expected);
  EXPECT_THAT([&] { pair({"1\n", "", "0\n1\n"}); },
              throwsError(InvalidArgument, "part-00 has 2 rows, and"));
  EXPECT_THAT([&] { pair({"1\n0\n"}); },
              throwsError(InvalidArgument, "and 2 labels"));
  EXPECT_THAT([&] { pair({"1\n0\n", "", "1\n"}, "part-1"); },
              throwsError(InvalidArgument, "do not pair up"));
}

TEST_F(Csv, ListsPathsFromItsOwnFolder) {
  EXPECT_FALSE(openTable(write({"a,label\n1,cat\n"}), {})->hasImagePaths());
  for (const char *text :
       {"x/a.PNG,dog\n/b.jpg,cat\n", "kind;file\ndog;x\\a.PNG\ncat;/b.jpg\n",
        "id,path,label\n1,\"x/a.PNG\",dog\n2,/b.jpg,cat\n"}) {
    SharedTable table = openTable(write({text}), {});
    ASSERT_TRUE(table->hasImagePaths()) << text;
    ASSERT_EQ(table->size(), 2) << text;
    EXPECT_EQ(table->pathIn(0, table->textAt(0)), folder / "x/a.PNG");
    EXPECT_EQ(table->pathIn(1, table->textAt(1)), "/b.jpg");
    EXPECT_EQ(readerOf(data::rowsOf(table))->read(0).y().item<int>(), 1);
  }
}

/// The files span many of the scanner's blocks, and mix plain and quoted rows.
TEST_F(Csv, AnyFloatSurvivesWritingAndReadingInAnyOrder) {
  constexpr std::int64_t kRows = 2000, kWidth = 23;
  std::mt19937 random(1);
  Array numbers = Array::zeros({kRows, kWidth});
  for (float &number : numbers.data<float>())
    do
      number = random() % 2 ? std::bit_cast<float>(std::uint32_t(random()))
                            : float(random() >> (random() % 32));
    while (!std::isfinite(number));
  CsvNumbers cells(numbers);
  Strings texts(2);
  for (std::int64_t row = 0; row < kRows; ++row) {
    std::string &text = texts[row * 2 / kRows];
    cells.appendRow(row, text);
    text += fmt::format("{0}{1}{0}{2}", random() % 9 ? "" : "\"", row,
                        random() % 2 ? "\r\n" : "\n\n");
  }

  auto reader = readerOf(openCsv(write(texts), {.labels = {"-1"}}));
  ASSERT_EQ(reader->size(), kRows);
  std::vector<std::int64_t> order(kRows);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.begin() + 300, random);
  Example batch =
      example(Array::zeros({kRows, kWidth}), Array::zeros({kRows}, DType::I32));
  ASSERT_TRUE(reader->readRows(order, batch));
  EXPECT_EQ(batch.y().toVector<std::int64_t>(), order);
  for (std::int64_t i = 0; i < kRows; ++i)
    ASSERT_EQ(asChars(batch.x().rows(i, i + 1).bytes()),
              asChars(numbers.rows(order[i], order[i] + 1).bytes()));
}

TEST_F(Csv, RoundsOnceAndNotByWayOfADouble) {
  // Just above halfway between 1 and the next f32, and a double is at halfway.
  EXPECT_EQ(read("1.00000005960464478,16777217\n"),
            (Rows{{std::nextafter(1.0F, 2.0F), 16777216}}));
}

TEST(CsvText, IsOneCellAndNeverAFormula) {
  for (auto [text, cell] : {std::pair{"T-shirt/top", "T-shirt/top"},
                            {"猫", "猫"},
                            {"", "\"\""},
                            {"a;\"b\"\nc", "\"a;\"\"b\"\" c\""},
                            {"=1+2", "\"'=1+2\""},
                            {"\t@x", "\"' @x\""},
                            {"＋1", "\"'＋1\""}})
    EXPECT_EQ(csvText(text), cell);
}

} // namespace
} // namespace weft::data
