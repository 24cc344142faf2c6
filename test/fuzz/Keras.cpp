// Keras's files and settings. HDF5's own structures are the library's to parse,
// so they are written whole, from a description in JSON.
#include "weft/import/Keras.h"

#include "frontend/import/Hdf5.h"
#include "frontend/import/Json.h"
#include "runtime/io/JsonChecks.h"
#include "test/fuzz/Input.h"

#include <nlohmann/json.hpp>

namespace weft::fuzz {

using keras::Json;

static void readModel(const std::filesystem::path &path) {
  keras::ModelFile file = keras::ModelFile::load(path);
  attempt([&] { keras::checkSavable(file.model(), file.training()); });
  file.compileSettings();
}

static void addArrays(keras::Hdf5Writer &file, const Json &arrays) {
  constexpr std::int64_t kMostElements = 1 << 16;
  for (const auto &[path, sizes] : arrays.items()) {
    Shape shape;
    for (const Json &size : sizes)
      shape.push_back(static_cast<std::int64_t>(wholeNumber(size)));
    Array array = Array::uninitialized({DType::F32, shape});
    if (array.size() <= kMostElements && array.rank() <= 8)
      file.addArray(path, Array::zeros(array.shape()));
  }
}

/// `heap` overwrites the start of the strings, which Weft finds by itself.
static std::string hdf5Of(const std::string &description,
                          const std::string &heap) {
  keras::Hdf5Writer file;
  try {
    Json contents = keras::parseJson(description);
    for (const Json &group : contents.at("groups"))
      file.addGroup(group);
    addArrays(file, contents.at("arrays"));
    for (const Json &attribute : contents.at("attributes")) {
      std::vector<std::string> texts;
      for (const Json &text : attribute.at(2))
        texts.push_back(text.is_string() ? text.get<std::string>()
                                         : text.dump());
      file.addTexts(attribute.at(0), attribute.at(1), texts);
    }
  } catch (const Json::exception &error) {
    throw Error(ErrorCode::InvalidArgument, error.what());
  }
  constexpr std::size_t kLeastHeapBytes = 4096;
  std::string bytes = file.bytes(), start = heap.substr(0, kLeastHeapBytes);
  if (std::size_t at = bytes.find(std::string("GCOL\1\0\0\0", 8));
      at != std::string::npos)
    bytes.replace(at, start.size(), start);
  return bytes;
}

static void readArchive(const Parts &parts) {
  readModel(storeZip("a.keras", {"config.json", parts[0], "metadata.json",
                                 partAt(parts, 1), "model.weights.h5",
                                 hdf5Of(partAt(parts, 2), "")}));
}

Readers kerasReaders() {
  return {{"keras-json",
           [](const Parts &parts) {
             if (!keras::looksLikeHdf5(parts[0]))
               readModel(store("a.json", parts[0]));
           }},
          {"keras", readArchive},
          {"h5",
           [](const Parts &parts) {
             readModel(store("a.h5", hdf5Of(parts[0], partAt(parts, 1))));
           }},
          {"loss", [](const Parts &parts) { keras::parseLoss(parts[0]); }},
          {"metric", [](const Parts &parts) { keras::parseMetric(parts[0]); }},
          {"optimizer",
           [](const Parts &parts) { keras::parseOptimizer(parts[0]); }}};
}

} // namespace weft::fuzz
