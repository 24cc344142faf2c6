// ONNX, and TensorFlow's graphs and checkpoints. Every op is traced, and
// nothing is compiled.
#include "frontend/data/records/Framing.h"
#include "frontend/foreign/Formats.h"
#include "frontend/foreign/Import.h"
#include "frontend/import/Hdf5.h"
#include "frontend/tensorflow/Files.h"
#include "test/fuzz/Input.h"
#include "test/fuzz/Wire.h"
#include "weft/import/Keras.h"

#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include <cstring>
#include <span>

namespace weft::fuzz {

static void trace(const std::filesystem::path &path, bool trainable) {
  auto import = foreign::open(path, {.trainable = trainable});
  import->requireSupported();
  import->probe(/*batch=*/2, /*other=*/6);
}

/// Any second part is an initializer, whose external data is in a fixed file.
template <bool Trainable> static void readOnnx(const Parts &parts) {
  constexpr int kGraph = 7, kInitializer = 5, kExternalData = 13;
  std::string model = parts[0], tensor = partAt(parts, 1);
  if ((tensor + model).find("location") != std::string::npos)
    throw Error(ErrorCode::InvalidArgument, "it may name a file");
  if (!tensor.empty()) {
    store("data.bin", std::string(256, '\1'));
    std::string place =
        sized(kExternalData, sized(1, "location") + sized(2, "data.bin"));
    model.insert(0, sized(kGraph, sized(kInitializer, place + tensor)));
  }
  trace(store("a.onnx", model), Trainable);
}

template <bool Trainable> static void readGraphDef(const Parts &parts) {
  trace(store("a.pb", parts[0]), Trainable);
}

static std::uint32_t maskedChecksum(const std::string &bytes) {
  std::string frame = data::frameRecord(bytes);
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, &frame[frame.size() - sizeof checksum],
              sizeof checksum);
  return checksum;
}

static void storeTable(const std::filesystem::path &path,
                       const std::map<std::string, std::string> &rows) {
  leveldb::WritableFile *opened = nullptr;
  require(leveldb::Env::Default()->NewWritableFile(path, &opened).ok(),
          "the table can be written");
  std::unique_ptr<leveldb::WritableFile> file(opened);
  leveldb::TableBuilder table({}, file.get());
  for (const auto &[key, value] : rows)
    table.Add(key, value);
  require(table.Finish().ok() && file->Close().ok(), "the table is written");
}

/// Of one shard. Each entry is three parts: a key, a message and the data.
static std::filesystem::path storeBundle(std::span<const std::string> parts) {
  constexpr int kShard = 3, kOffset = 4, kSize = 5, kChecksum = 6;
  std::map<std::string, std::string> rows = {
      {"", serialize({{1, Field::Varint, 1}})}};
  std::string shard;
  for (; parts.size() >= 3; parts = parts.subspan(3)) {
    std::string stored = parts[2], summed = stored;
    if (parts[0] == "_CHECKPOINTABLE_OBJECT_GRAPH") {
      std::string length = bytesOf<std::uint32_t>(stored.size());
      std::string rest = bytesOf(maskedChecksum(length)) + stored;
      summed = length + rest;
      stored = varint(stored.size()) + rest;
    }
    // Of a field that comes twice, the last counts.
    rows.emplace(
        parts[0],
        serialize({{kOffset, Field::Varint, shard.size()},
                   {kSize, Field::Varint, stored.size()},
                   {kChecksum, Field::Fixed32, maskedChecksum(summed)}}) +
            serialize(parseFields(parts[1]).value_or(Fields())) +
            serialize({{kShard, Field::Varint, 0}}));
    shard += stored;
  }
  std::filesystem::create_directories(pathOf("saved/variables"));
  storeTable(pathOf("saved/variables/variables.index"), rows);
  store("saved/variables/variables.data-00000-of-00001", shard);
  return pathOf("saved/variables/variables");
}

static void readSavedModel(const Parts &parts) {
  storeBundle(std::span(parts).subspan(1));
  trace(store("saved/saved_model.pb", parts[0]), /*trainable=*/true);
}

static void readKerasWeights(const Parts &parts) {
  if (!keras::looksLikeHdf5(parts[0]))
    keras::ModelFile::load(store("a.json", parts[0]))
        .loadWeights(storeBundle(std::span(parts).subspan(1)));
}

Readers importReaders() {
  return {{"onnx", readOnnx<false>},
          {"onnx-trainable", readOnnx<true>},
          {"graphdef", readGraphDef<false>},
          {"graphdef-trainable", readGraphDef<true>},
          {"saved-model", readSavedModel},
          {"keras-checkpoint", readKerasWeights},
          {"index", [](const Parts &parts) {
             tensorflow::readTable(store("a.index", parts[0]));
           }}};
}

} // namespace weft::fuzz
