#include "test/unit/runtime/cuda/LibraryTest.h"

#include "test/unit/Gpus.h"
#include "test/unit/codegen/Oracle.h"

#include <fstream>

namespace weft::test {

void LibraryTest::SetUp() {
  setEnv("WEFT_CACHE_DIR", folder / "cache");
  setEnv("WEFT_DUMP", folder / "dump");
  if (!hasGpus())
    GTEST_SKIP() << "there is no GPU";
}

void SimulatedLibraryTest::SetUp() {
  if (!onSimulator())
    GTEST_SKIP() << "it needs the simulator";
  LibraryTest::SetUp();
}

std::int64_t LibraryTest::freshSize() {
  static std::int64_t last = 40;
  return ++last;
}

Array LibraryTest::wholeNumbers(const Shape &shape, DType dtype) {
  return test::wholeNumbers(shape, dtype, random, /*limit=*/2);
}

testing::AssertionResult
LibraryTest::isExact(const Function::Body &body,
                     const std::vector<Array> &inputs) {
  std::vector<Array> actual = Session(options).function(body)(inputs);
  std::vector<Array> expected =
      Session({.device = "interpreter"}).function(body)(inputs);
  return agree(actual, expected);
}

std::string LibraryTest::choices() {
  std::filesystem::path path = folder / "dump/gpu/libraries.txt";
  std::ifstream file(path);
  std::string text(std::istreambuf_iterator<char>(file), {});
  std::filesystem::remove(path);
  return text;
}

void LibraryTest::setEnv(const std::string &name, const std::string &value) {
  // Newest first, so that they are restored in that order.
  variables.emplace_front(name, value);
}

} // namespace weft::test
