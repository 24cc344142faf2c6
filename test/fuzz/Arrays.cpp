// NumPy's files, zip and gzip, safetensors, checkpoints and caches of examples.
#include "frontend/data/pipeline/CacheFile.h"
#include "frontend/data/pipeline/Encoding.h"
#include "runtime/Files.h"
#include "runtime/io/Gzip.h"
#include "runtime/io/Safetensors.h"
#include "test/fuzz/Examples.h"
#include "weft/Npy.h"
#include "weft/checkpoint/Checkpoint.h"
#include "weft/data/Open.h"

namespace weft::fuzz {

/// Shows the sanitizers each element.
static void touch(const std::vector<NamedArray> &arrays) {
  for (const NamedArray &each : arrays)
    each.array.astype(DType::F64);
}

static void readNpy(const Parts &parts) {
  Array array = loadNpy(store("a.npy", parts[0]));
  saveNpy(pathOf("b.npy"), array);
  Array again = loadNpy(pathOf("b.npy"));
  require(again.type() == array.type() &&
              asChars(again.bytes()) == asChars(array.bytes()),
          "an array is the same once it is saved");
  attempt([] { readSome(data::open(pathOf("a.npy"))); });
}

static void readNpyHeader(const Parts &parts) {
  readNpy({"\x93NUMPY\2" + std::string(1, '\0') +
           bytesOf<std::uint32_t>(parts[0].size()) + parts[0] +
           partAt(parts, 1)});
}

static void readNpz(const std::filesystem::path &path) {
  touch(loadNpz(path));
  readSome(data::open(path));
}

static void readGzip(const Parts &parts) {
  Scratch scratch;
  openInflated(store("a.gz", parts[0]), scratch);
}

/// The first part overwrites the file's end, which is its index.
static void readCache(const Parts &parts) {
  std::size_t next = 1;
  data::writeCacheFile(pathOf("cache"), /*key=*/0, [&] {
    std::optional example = data::decode(partAt(parts, next++));
    require(!example || data::encode(*example).size() == parts[next - 1].size(),
            "an example takes as many bytes as it came in");
    return example;
  });
  std::string file = readFile(pathOf("cache"));
  file.resize(file.size() - std::min(file.size(), parts[0].size()));
  auto cache = data::openCacheFile(store("cache", file + parts[0]), /*key=*/0);
  for (std::int64_t index = 0; index < cache->size(); ++index)
    touch(cache->read(index).features);
}

Readers arrayReaders() {
  return {
      {"npy", readNpy},
      {"npy-header", readNpyHeader},
      {"npz", [](const Parts &parts) { readNpz(store("a.npz", parts[0])); }},
      {"npz-members",
       [](const Parts &parts) { readNpz(storeZip("a.npz", parts)); }},
      {"gzip", readGzip},
      {"safetensors",
       [](const Parts &parts) {
         touch(checkpoint::read(store("a.safetensors", parts[0])).arrays);
       }},
      {"checkpoint",
       [](const Parts &parts) {
         touch(checkpoint::read(storeSealed(parts)).arrays);
       }},
      {"cache", readCache}};
}

} // namespace weft::fuzz
