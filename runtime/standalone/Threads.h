// runtime/cpu/ThreadPool's job, with nothing but the C library.
#pragma once

#include "runtime/cpu/FloatMode.h"
#include "runtime/cpu/Ranges.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <linux/futex.h>
#include <new>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace weft::standalone {

using Kernel = void (*)(void *const *buffers, std::int64_t firstTask,
                        std::int64_t endTask);

/// A number that threads can wait on.
class alignas(64) Counter {
public:
  void awaitChange(int from) {
    // Long enough to span the gap between two kernels.
    constexpr int kSpins = 2000;
    for (int spin = 0; spin < kSpins && value == from; ++spin)
      cpu::relax();
    while (value == from) {
      ++sleepers;
      syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, from, nullptr);
      --sleepers;
    }
  }

  void wake() {
    if (sleepers > 0)
      syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  std::atomic<int> value = 0;

private:
  std::atomic<int> sleepers = 0;
};

class Threads {
public:
  static constexpr int kMost = 256;

  /// The caller of `run` is one of them. If some cannot start, the rest do
  /// their work.
  explicit Threads(int wanted) {
    while (workerCount + 1 < std::min(wanted, kMost) &&
           pthread_create(&workers[workerCount], nullptr, serve, this) == 0)
      ++workerCount;
  }

  ~Threads() {
    stopping = true;
    ++round.value;
    round.wake();
    for (int i = 0; i < workerCount; ++i)
      pthread_join(workers[i], nullptr);
  }

  /// While another caller has the threads, this one works alone.
  void run(Kernel kernel, void *const *buffers, std::int64_t tasks,
           std::int64_t cycles) {
    auto ranges = static_cast<int>(std::min<std::int64_t>(
        {tasks, cycles / cpu::kMinRangeCycles, workerCount + 1}));
    if (ranges <= 1 || inUse.exchange(true))
      return kernel(buffers, 0, tasks);

    work = {kernel, buffers, tasks, ranges};
    unfinished.value = ranges;
    unclaimed = ranges;
    ++round.value;
    round.wake();
    runRanges();
    while (int left = unfinished.value)
      unfinished.awaitChange(left);
    inUse = false;
  }

private:
  static void *serve(void *pointer) {
    auto &self = *static_cast<Threads *>(pointer);
    cpu::KernelFloatMode mode;
    for (int seen = self.round.value; !self.stopping; seen = self.round.value) {
      self.runRanges();
      self.round.awaitChange(seen);
    }
    return nullptr;
  }

  /// `work` stays as it is for as long as a range is unfinished.
  void runRanges() {
    auto firstTaskOf = [&](std::int64_t range) {
      return cpu::startOfRange(range, work.ranges, work.tasks);
    };
    for (int left = unclaimed; left > 0;) {
      if (!unclaimed.compare_exchange_weak(left, left - 1))
        continue;
      work.kernel(work.buffers, firstTaskOf(left - 1), firstTaskOf(left));
      if (--unfinished.value == 0)
        unfinished.wake();
      left = unclaimed;
    }
  }

  struct Work {
    Kernel kernel;
    void *const *buffers;
    std::int64_t tasks, ranges;
  };

  Counter round, unfinished;
  std::atomic<int> unclaimed = 0;
  std::atomic<bool> inUse = false, stopping = false;
  Work work = {};
  int workerCount = 0;
  pthread_t workers[kMost] = {};
};

} // namespace weft::standalone
