// Eight processes compile the same programs at once, through one cache.
#include "test/unit/runtime/transports/Processes.h"

#include <list>

namespace fs = std::filesystem;

namespace weft::test {
namespace {

constexpr int kProcesses = 8, kPrograms = 4;

class SharedCache : public testing::Test {
protected:
  /// Two processes start at each program, so they both miss it, and then go on
  /// to one that two others are storing.
  static void runProcesses(int processes, int rounds) {
    std::list<std::pair<Process, std::string>> running;
    for (int process = 0; process < processes; ++process) {
      std::vector<std::string> command = {CACHE_USER};
      std::string expected;
      for (int turn = 0; turn < rounds * kPrograms; ++turn) {
        int factor = 3 + (2 * ((process + turn) % kPrograms));
        command.push_back(std::to_string(factor));
        expected += std::to_string(6 * factor) + ' ';
      }
      running.emplace_back(command, expected);
    }
    for (auto &[process, expected] : running) {
      EXPECT_EQ(process.output(), expected);
      EXPECT_EQ(process.status(), 0);
    }
  }

  std::uintmax_t bytes() const {
    std::uintmax_t total = 0;
    for (const std::string &name : cache.list())
      total += fs::file_size(cache / name);
    return total;
  }

  TempDir cache;
  ScopedEnv folder{"WEFT_CACHE_DIR", cache.path().string()};
  ScopedEnv defaultSize{"WEFT_CACHE_SIZE", std::nullopt};
};

TEST_F(SharedCache, ProcessesFillItWithOneSoundEntryForEachProgram) {
  runProcesses(kProcesses, /*rounds=*/1);
  std::vector names = cache.list();
  EXPECT_EQ(std::ssize(names), kPrograms);

  // An entry that was written again would be another file than its link.
  TempDir links;
  for (const std::string &name : names)
    fs::create_hard_link(cache / name, links / name);
  runProcesses(kProcesses, /*rounds=*/1);
  EXPECT_EQ(cache.list(), names);
  for (const std::string &name : names)
    EXPECT_TRUE(fs::equivalent(cache / name, links / name)) << name;
}

TEST_F(SharedCache, ProcessesEvictWhatOthersAreUsing) {
  runProcesses(/*processes=*/1, /*rounds=*/1);
  std::uintmax_t capacity = bytes() * 5 / 2 / kPrograms;
  for (const std::string &name : cache.list())
    fs::remove(cache / name);

  ScopedEnv size("WEFT_CACHE_SIZE", std::to_string(capacity));
  runProcesses(kProcesses, /*rounds=*/longTests() ? 50 : 2);
  EXPECT_LE(bytes(), capacity);
  // Sweeps that ran at once may have left nothing.
  runProcesses(/*processes=*/1, /*rounds=*/1);
  EXPECT_EQ(cache.list().size(), 2U);
}

} // namespace
} // namespace weft::test
