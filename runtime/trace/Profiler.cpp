#include "weft/Profiler.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/trace/Recording.h"

#include <algorithm>
#include <mutex>
#include <span>

#include <unistd.h>

namespace weft {

using tracing::Recording;

static constexpr std::size_t kMaxEvents = 500'000;

/// Guards `current` and all that it holds.
static std::mutex mutex;
static Recording *current = nullptr;

std::atomic<bool> tracing::hasProfiler = false;

void tracing::record(ActivityPtr activity, Clock::time_point start,
                     Clock::time_point end) {
  static thread_local const int thread = gettid();
  std::scoped_lock lock(mutex);
  if (!current || start < current->start)
    return;
  if (current->events.size() < kMaxEvents)
    current->events.push_back({activity.get(), start, end, thread});
  Recording::Total &total = current->totals[std::move(activity)];
  ++total.runs;
  total.time += end - start;
}

Profiler::Profiler() : recording(std::make_unique<Recording>()) {
  std::scoped_lock lock(mutex);
  if (current)
    fail(ErrorCode::InvalidArgument, "another profiler is already recording");
  current = recording.get();
  tracing::hasProfiler = true;
}

Profiler::~Profiler() {
  std::scoped_lock lock(mutex);
  current = nullptr;
  tracing::hasProfiler = false;
}

void Profiler::save(const std::filesystem::path &path) const {
  std::unique_lock lock(mutex);
  Recording copy = *recording;
  lock.unlock();
  writeFile(path, tracing::toTraceEvents(copy));
}

std::vector<KernelTime> Profiler::kernels() const {
  std::vector<KernelTime> times;
  std::scoped_lock lock(mutex);
  for (const auto &[activity, total] : recording->totals)
    if (activity->category == tracing::Category::Kernel)
      times.push_back({activity->name, activity->work, activity->layers,
                       total.runs,
                       std::chrono::duration<double>(total.time).count(),
                       static_cast<double>(activity->flops) *
                           static_cast<double>(total.runs)});
  std::ranges::sort(times, std::greater(), &KernelTime::seconds);
  return times;
}

static double secondsOf(std::span<const KernelTime> times) {
  double seconds = 0;
  for (const KernelTime &time : times)
    seconds += time.seconds;
  return seconds;
}

std::string Profiler::table(std::size_t rows) const {
  std::vector<KernelTime> times = kernels();
  rows = std::min(rows, times.size());
  double percent = secondsOf(times) / 100;
  std::string text =
      fmt::format("{:>6} {:>10} {:>7} {:>8}  {:<16} {}\n", "share", "ms a run",
                  "runs", "GFLOP/s", "kernel", "layers: work");
  for (const KernelTime &time : std::span(times).first(rows))
    text += fmt::format(
        "{:>5.1f}% {:>10.4f} {:>7} {:>8}  {:<16} {}{}{}\n",
        time.seconds / percent,
        time.seconds * 1e3 / static_cast<double>(time.runs), time.runs,
        time.flops > 0 ? fmt::format("{:.1f}", time.flops / time.seconds / 1e9)
                       : "-",
        time.kernel, fmt::join(time.layers, ", "),
        time.layers.empty() ? "" : ": ", time.work);
  if (rows < times.size())
    text += fmt::format("{:>5.1f}% in {} more kernels\n",
                        secondsOf(std::span(times).subspan(rows)) / percent,
                        times.size() - rows);
  return text;
}

} // namespace weft
