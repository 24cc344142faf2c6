// Fails each allocation of a call in turn. It replaces `operator new`, and so
// is a program of its own.
#include "runtime/ProgramFile.h"
#include "test/unit/runtime/CCalls.h"
#include "test/unit/runtime/Handmade.h"

#include <cstdlib>

/// Once this thread has had so many more allocations, all its others fail.
static thread_local long allowed = -1;
static thread_local long live = 0;

void *operator new(std::size_t bytes) {
  if (allowed == 0)
    throw std::bad_alloc();
  allowed -= allowed > 0 ? 1 : 0;
  ++live;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}

void operator delete(void *memory) noexcept {
  live -= memory ? 1 : 0;
  std::free(memory);
}

void operator delete(void *memory, std::size_t) noexcept {
  operator delete(memory);
}

namespace weft::test {
namespace {

class CApiWithoutMemory : public testing::Test {
protected:
  CApiWithoutMemory() {
    // With two results, a failure can come between them.
    proto::Executable executable = handmadeExecutable(4);
    *executable.add_results() = executable.results(0);
    saveProgram(path, executable, std::vector{x, x});
  }

  /// Gives `call` one more allocation each time, until it succeeds.
  static void starve(const std::function<weft_status()> &call,
                     const std::function<void()> &afterFailure) {
    for (long count = 0;; ++count) {
      allowed = count;
      weft_status status = call();
      allowed = -1;
      if (status == WEFT_OK) {
        EXPECT_GT(count, 0);
        return;
      }
      ASSERT_THAT(status, failsWith(WEFT_RESOURCE_EXHAUSTED, "out of memory"));
      afterFailure();
    }
  }

  TempDir folder;
  std::filesystem::path path = folder / "model.weft";
  Array x = Array::full({4}, 2);
  DLTensor input = viewOf(x);
};

TEST_F(CApiWithoutMemory, LoadingGivesNoModel) {
  const char *options[] = {"threads=1", nullptr};
  weft_model *model = nullptr;
  starve([&] { return weft_load(path.c_str(), options, &model); },
         [&] { EXPECT_EQ(model, nullptr); });
  weft_free(model);
}

TEST_F(CApiWithoutMemory, ARunGivesNoResultAndLeaksNone) {
  CModel model(path, {"threads=1"});
  std::array<DLManagedTensor *, 2> outputs{};
  long kept = 0;
  auto run = [&] {
    long before = live;
    weft_status status = weft_run(model, &input, 1, outputs.data(), 2);
    if (status == WEFT_OK)
      for (DLManagedTensor *output : outputs)
        output->deleter(output);
    kept = live - before;
    return status;
  };
  // The first run makes an arena, which the model keeps.
  starve(run, [&] { EXPECT_THAT(outputs, testing::Each(nullptr)); });
  starve(run, [&] { EXPECT_EQ(kept, 0); });
  EXPECT_EQ(kept, 0);
}

TEST_F(CApiWithoutMemory, AVariableStaysAsItWas) {
  CModel model(path);
  DLManagedTensor *value = nullptr;
  starve([&] { return weft_get_variable(model, "scale", &value); },
         [&] { EXPECT_EQ(value, nullptr); });
  EXPECT_TRUE(haveSameBits(Array::fromDLPack(value), x));

  Array zeros = Array::zeros({4});
  input = viewOf(zeros);
  starve([&] { return weft_set_variable(model, "scale", &input); },
         [&] { EXPECT_TRUE(haveSameBits(model.get("scale"), x)); });
  EXPECT_TRUE(haveSameBits(model.get("scale"), zeros));
}

TEST_F(CApiWithoutMemory, SavingLeavesAWholeFileOrNone) {
  CModel model(path);
  std::filesystem::path copy = folder / "copy.weft";
  auto afterFailure = [&] {
    if (std::filesystem::exists(copy)) {
      EXPECT_EQ(readFile(copy), readFile(path));
      std::filesystem::remove(copy);
    }
    EXPECT_THAT(folder.list(), testing::ElementsAre("model.weft"));
  };
  starve([&] { return weft_save(model, copy.c_str()); }, afterFailure);
  EXPECT_EQ(readFile(copy), readFile(path));
}

} // namespace
} // namespace weft::test
