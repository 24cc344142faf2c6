// Records, tables, text, and the files of named data sets.
#include "frontend/data/named/Formats.h"
#include "frontend/data/records/Framing.h"
#include "frontend/data/records/TfdsFeatures.h"
#include "frontend/data/records/TfdsSplit.h"
#include "frontend/data/tables/Csv.h"
#include "runtime/io/JsonChecks.h"
#include "test/fuzz/Examples.h"
#include "weft/data/Records.h"

#include <nlohmann/json.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft::fuzz {

using namespace data;

static void readExample(const Parts &parts) {
  Record record = Record::parse(parts[0]);
  for (const std::string &name : record.names()) {
    attempt([&] { record.numbers(name); });
    attempt([&] { record.strings(name); });
  }
  require(Record::parse(record.serialize()).names() == record.names(),
          "a record is the same once it is written");
}

static void readRecordFile(const Parts &parts) {
  std::string path = store("a.tfrecord", parts[0]);
  attempt([&] { readSome(open(path, {.image = {5, 4, 3}})); });
  attempt([&] {
    readSome(open(path, {.features = {"a", "b"},
                         .labels = {"c"},
                         .onBadExample = [](const Error &) {}}));
  });
  readSome(open(path));
}

static void readFramedRecords(const Parts &parts) {
  std::string file;
  for (const std::string &part : parts)
    file += frameRecord(part);
  readRecordFile({file});
}

/// It stops short of the files that these name.
static void readTfds(const Parts &parts) try {
  for (const std::string &part : parts)
    requireJsonWithinLimits(part);
  TfdsSplit split =
      parseTfdsSplit(nlohmann::json::parse(parts[0]), "folder", "train");
  split.shardName(split.shards - 1);
  parseTfdsFeatures(nlohmann::json::parse(partAt(parts, 1)));
} catch (const nlohmann::json::exception &error) {
  throw Error(ErrorCode::InvalidArgument, error.what());
}

/// A column of paths comes as text, so no file that it names is opened.
static void readTables(const Parts &parts) {
  std::vector<FileInfo> files;
  for (std::size_t i = 0; i < std::min<std::size_t>(parts.size(), 3); ++i)
    files.push_back({store(std::to_string(i) + ".csv", parts[i])});
  attempt([&] { readSome(rowsOf(openLabelTable(files, {}))); });
  attempt([&] {
    readSome(rowsOf(openTable(
        files, OpenOptions{.features = {"b", "a"}, .labels = {"c", "d"}})));
  });
  attempt([&] {
    readSome(rowsOf(openTable(
        files, OpenOptions{.labels = {"0"}, .classes = {"cat", "7", "dog"}})));
  });
  // With a vocabulary, a column of text is a feature. Its seed has "text".
  OpenOptions options;
  if (parts[0].starts_with('t'))
    options.encoder =
        SubwordEncoder::parse("### SubwordTextEncoder\n### Metadata: {}\n");
  readSome(rowsOf(openTable(files, options)));
}

static void encodeAndDecode(const SubwordEncoder &encoder,
                            const std::string &text) {
  encoder.decode(encoder.encode(text));
  SubwordEncoder::parse(encoder.serialize());
}

static void readText(const Parts &parts) {
  std::filesystem::create_directories(pathOf("texts/class"));
  store("texts/class/a.txt", parts[0]);
  store("texts/class/b.txt", partAt(parts, 1));
  Dataset texts = open(pathOf("texts"));
  encodeAndDecode(SubwordEncoder::build(texts, 300), parts[0]);
}

/// The parts are all of the file before its footer, and the footer.
static void readPrepared(const Parts &parts) {
  std::string footer = partAt(parts, 1);
  std::string file = parts[0] + footer + bytesOf<std::uint64_t>(footer.size());
  file += bytesOf(XXH3_64bits(file.data(), file.size()));
  readSome(loadPrepared(store("a.weftdata", file)).dataset());
}

static void convert(std::string_view name,
                    std::vector<std::filesystem::path> files) {
  const Entry &entry = entryNamed(name);
  PreparedWriter output(pathOf("b.weftdata"), entry.type, [](std::int64_t) {});
  output.classes = entry.classes;
  entry.convert({entry, entry.splits.front(), std::move(files), output});
}

Readers datasetReaders() {
  return {{"example", readExample},
          {"records", readFramedRecords},
          {"tfrecord", readRecordFile},
          {"tfds", readTfds},
          {"prepared", readPrepared},
          {"idx",
           [](const Parts &parts) {
             convert("mnist", {store("images", parts[0]),
                               store("labels", partAt(parts, 1))});
           }},
          {"cifar",
           [](const Parts &parts) {
             convert("cifar100", {storeZip("a.zip", parts)});
           }},
          {"imdb",
           [](const Parts &parts) {
             convert("imdb_reviews", {storeZip("a.zip", parts)});
           }},
          {"csv", readTables},
          {"subwords",
           [](const Parts &parts) {
             encodeAndDecode(SubwordEncoder::parse(parts[0]), partAt(parts, 1));
           }},
          {"text", readText}};
}

} // namespace weft::fuzz
