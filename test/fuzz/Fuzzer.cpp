// libFuzzer's entry points. An input keeps its reader through all changes, so
// the seeds in a folder make a target. test/fuzz/run sets the variables.
#include "test/fuzz/Mutator.h"

#include <google/protobuf/stubs/logging.h>

#include <csignal>
#include <fstream>
#include <iterator>

using namespace weft::fuzz;

static std::vector<std::string> words;

static std::size_t change(Input input, Parts donor, char *result,
                          std::size_t room, unsigned seed) {
  Mutator(seed, words, std::move(donor)).change(input.parts);
  return input.serialize().copy(result, room);
}

/// libFuzzer's own limit is by the clock, which says little on a busy machine.
/// At this signal it prints its totals and ends.
static void stopAfterCpuTime(long seconds) {
  sigevent event{.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_SIGNAL};
  itimerspec once{.it_value = {.tv_sec = seconds}};
  timer_t timer{};
  require(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0 &&
              timer_settime(timer, 0, &once, nullptr) == 0,
          "a timer can be set");
}

// NOLINTBEGIN(readability-identifier-naming): they are libFuzzer's names.
extern "C" {
int LLVMFuzzerInitialize(int *, char ***) {
  google::protobuf::SetLogHandler(nullptr);
  if (const char *path = std::getenv("WEFT_FUZZ_WORDS")) {
    std::ifstream file(path);
    words.assign(std::istream_iterator<std::string>(file), {});
  }
  if (const char *seconds = std::getenv("WEFT_FUZZ_SECONDS"))
    stopAfterCpuTime(std::stol(seconds));
  return 0;
}

int LLVMFuzzerTestOneInput(const char *data, std::size_t size) {
  feed(Input::parse({data, size}));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char *data, std::size_t size,
                                    std::size_t room, unsigned seed) {
  Input input = Input::parse({data, size});
  return change(input, input.parts, data, room, seed);
}

std::size_t LLVMFuzzerCustomCrossOver(const char *data, std::size_t size,
                                      const char *other, std::size_t otherSize,
                                      char *result, std::size_t room,
                                      unsigned seed) {
  return change(Input::parse({data, size}),
                Input::parse({other, otherSize}).parts, result, room, seed);
}
}
// NOLINTEND(readability-identifier-naming)
