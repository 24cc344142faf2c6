// weft-fuzz-replay FILE...: prints what becomes of each input, on a line.
// weft-fuzz-replay --add-seeds FOLDER: adds the seeds that take C++ to write.
#include "codegen/GraphFormat.h"
#include "runtime/Files.h"
#include "test/fuzz/Input.h"
#include "test/unit/frontend/data/images/Encoders.h"

#include <fmt/format.h>

using namespace weft;
using fuzz::Input;

static void save(const std::filesystem::path &path, const Input &input) {
  writeFile(path, {input.serialize()}, Durability::Disposable);
}

/// The stored form of each graph that is there as text.
static void addGraphs(const std::filesystem::path &folder) {
  for (const auto &path : std::vector<std::filesystem::path>(
           std::filesystem::directory_iterator(folder), {}))
    if (Input text = Input::parse(readFile(path)); text.reader == "mlir")
      fuzz::attempt([&] {
        save(path.string() + "-encoded",
             {"graph", {encodeGraph(text.parts[0]).SerializeAsString()}});
      });
}

static void addImages(const std::filesystem::path &folder) {
  int count = 0;
  auto add = [&](std::int64_t channels, const test::JpegKind &kind) {
    Array samples = test::randomSamples({17, 19, channels}, /*limit=*/24);
    save(folder / fmt::format("own-jpeg-{}", count++),
         {"image", {test::encodeJpeg(samples, kind)}});
  };
  add(1, {.stored = JCS_GRAYSCALE, .ownCodes = true});
  add(3, {.quality = 80});
  add(3, {.orientation = 6, .ownCodes = true, .restartInterval = 1});
  add(3, {.progressive = true, .sampling = std::pair(2, 1)});
  add(4, {.stored = JCS_YCCK, .ownCodes = true});
}

int main(int count, char **words) {
  std::vector<std::filesystem::path> paths(words + 1, words + count);
  if (paths.size() == 2 && paths.front() == "--add-seeds") {
    addGraphs(paths.back() / "graphs");
    addImages(paths.back() / "images");
    return 0;
  }
  for (const std::filesystem::path &path : paths) {
    // The name comes first, for an input that ends the process.
    fmt::print("{}: ", path.string());
    std::fflush(stdout);
    std::optional refusal = fuzz::feed(Input::parse(readFile(path)));
    fmt::print("{}\n", refusal ? fmt::format("{:?}", *refusal) : "accepted");
  }
}
