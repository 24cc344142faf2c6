#include "runtime/cpu/ThreadPool.h"

#include "runtime/cpu/FloatMode.h"
#include "runtime/cpu/Host.h"
#include "runtime/cpu/Ranges.h"

#include <algorithm>
#include <system_error>

namespace weft::cpu {
namespace {

/// Each call of a kernel pays its set-up again, so only long kernels get spare
/// ranges, for a thread that ends early to take from one that was held up.
constexpr std::int64_t kSpareRangeCycles = 2'000'000;
constexpr std::int64_t kMaxRangesPerThread = 4;

/// Long enough to span the gap between two kernels or two steps, which is less
/// than waking a thread would cost.
constexpr std::chrono::microseconds kSpinTime(200);

/// Subtracts one, unless nothing is left. Returns what there was.
int takeOne(std::atomic<int> &left) {
  int seen = left.load();
  while (seen > 0 && !left.compare_exchange_weak(seen, seen - 1)) {
  }
  return seen;
}

} // namespace

ThreadPool::ThreadPool(int threads)
    : shares(threads),
      // With too few cores, a spinning thread would hold up one that has work.
      spinTime(threads > usableCores() ? std::chrono::microseconds(0)
                                       : kSpinTime) {}

ThreadPool::~ThreadPool() {
  stopping = true;
  ++round.value;
  round.value.notify_all();
  workers.clear();
}

std::int64_t ThreadPool::chooseRanges(std::int64_t tasks,
                                      std::int64_t cycles) const {
  std::int64_t busyThreads =
      std::clamp<std::int64_t>(cycles / kMinRangeCycles, 1, threads());
  std::int64_t rangesPerThread = std::clamp<std::int64_t>(
      cycles / busyThreads / kSpareRangeCycles, 1, kMaxRangesPerThread);
  return std::min(tasks, busyThreads == 1 ? 1 : busyThreads * rangesPerThread);
}

void ThreadPool::run(const Work &work, void *const *buffers) {
  run(work.tasks, work.ranges,
      [kernel = work.function, buffers](int, std::int64_t first,
                                        std::int64_t end) {
        kernel(buffers, first, end);
      });
}

void ThreadPool::run(std::int64_t tasks, std::int64_t ranges, const Job &job) {
  if (ranges == 0)
    return;
  std::unique_lock lock(inUse, std::defer_lock);
  if (ranges == 1 || threads() == 1 || !lock.try_lock())
    return job(0, 0, tasks);
  if (!std::exchange(started, true))
    startWorkers();

  current = {tasks, ranges, &job};
  unfinished.value = static_cast<int>(ranges);
  for (int thread = 0; thread < threads(); ++thread)
    shares[thread].value =
        static_cast<int>(firstRangeOf(thread + 1) - firstRangeOf(thread));
  ++round.value;
  round.value.notify_all();

  runRanges(0);
  while (int left = unfinished.value)
    awaitChange(unfinished, left);
}

void ThreadPool::startWorkers() {
  try {
    for (int thread = 1; thread < threads(); ++thread)
      workers.emplace_back(&ThreadPool::serve, this, thread);
  } catch (const std::system_error &) {
    // The threads that did start take over the others' shares.
  }
}

void ThreadPool::serve(int thread) {
  KernelFloatMode mode;
  for (int seen = round.value; !stopping; seen = round.value) {
    runRanges(thread);
    awaitChange(round, seen);
  }
}

std::int64_t ThreadPool::firstRangeOf(int thread) const {
  std::int64_t each = (current.ranges + threads() - 1) / threads();
  return std::min(thread * each, current.ranges);
}

void ThreadPool::runRanges(int thread) {
  auto firstTaskOf = [&](std::int64_t range) {
    return startOfRange(range, current.ranges, current.tasks);
  };
  for (int step = 0; step < threads(); ++step) {
    int owner = (thread + step) % threads();
    while (int left = takeOne(shares[owner].value)) {
      std::int64_t range = firstRangeOf(owner + 1) - left;
      (*current.job)(thread, firstTaskOf(range), firstTaskOf(range + 1));
      if (--unfinished.value == 0)
        unfinished.value.notify_one();
    }
  }
}

void ThreadPool::awaitChange(const Counter &counter, int from) const {
  auto deadline = std::chrono::steady_clock::now() + spinTime;
  while (counter.value == from)
    if (std::chrono::steady_clock::now() < deadline)
      relax();
    else
      counter.value.wait(from);
}

} // namespace weft::cpu
