#include "runtime/Fail.h"
#include "tools/weft/Output.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Runnable.h"
#include "tools/weft/bench/Benchmark.h"
#include "weft/Npy.h"

#include <chrono>
#include <ctime>
#include <fstream>
#include <numeric>

namespace weft::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kBatches = 4, kWarmUpSteps = 3, kLeastTimedSteps = 5;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Unlike getrusage, this leaves out the process that started this one.
double peakResidentMiB() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:")
    ;
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

struct Timing {
  double firstStepSeconds = 0;
  /// Of the timed steps, in ascending order.
  std::vector<double> milliseconds;
  /// By this worker, in the timed steps.
  std::uint64_t bytesSent = 0;
  /// Both on the first batch.
  std::vector<Array> firstResults, lastResults;
};

/// Workers must take the same number of steps, whatever their clocks say.
bool allAgree(const distribute::Group &workers, bool vote) {
  return workers.size() == 1 ? vote : workers.average(vote ? 0 : 1) == 0;
}

Timing timeSteps(const Benchmark &benchmark, const std::vector<Batch> &batches,
                 double seconds, const distribute::Group &workers) {
  Timing timing;
  InputQueue queue(INT64_MAX,
                   [&](std::int64_t step) { return batches[step % kBatches]; });
  Clock::time_point start = Clock::now();
  timing.firstResults = benchmark.step(queue);
  timing.firstStepSeconds = secondsSince(start);

  std::size_t step = 1;
  for (; step <= kWarmUpSteps; ++step)
    benchmark.step(queue);
  for (start = Clock::now();; ++step) {
    std::uint64_t sent = workers.bytesSent();
    Clock::time_point before = Clock::now();
    timing.lastResults = benchmark.step(queue);
    timing.milliseconds.push_back(1e3 * secondsSince(before));
    timing.bytesSent += workers.bytesSent() - sent;
    if (step % kBatches == 0 &&
        timing.milliseconds.size() >= kLeastTimedSteps &&
        allAgree(workers, secondsSince(start) >= seconds))
      break;
  }
  std::ranges::sort(timing.milliseconds);
  return timing;
}

Json countParameters(const std::vector<nn::Model> &models) {
  if (models.empty())
    return nullptr;
  std::int64_t count = 0;
  for (const nn::Model &model : models)
    for (const nn::LayerSummary &layer : model.summary())
      count += layer.trainableParameters;
  return count;
}

/// A loss itself, or the trace of a Hessian.
double asNumber(const Array &result) {
  if (result.rank() != 2)
    return result.item<double>();
  std::vector<double> matrix = result.toVector<double>();
  double trace = 0;
  for (std::size_t i = 0; i < matrix.size(); i += result.shape()[1] + 1)
    trace += matrix[i];
  return trace;
}

/// Taken when the process has only loaded its libraries.
struct Start {
  double importSeconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  Clock::time_point time = Clock::now();
};

Json measure(const BenchOptions &options, const Team &team, Start start) {
  Benchmark benchmark = loadBenchmark(options, team);
  double loadSeconds = secondsSince(start.time);

  std::mt19937 random(1 + team.workers.rank());
  std::vector<Batch> batches(kBatches);
  for (Batch &batch : batches)
    batch = benchmark.randomBatch(random);
  Timing timing = timeSteps(benchmark, batches, options.seconds, team.workers);

  bool trains = benchmark.mode == nn::Mode::Training;
  auto loss = [&](const std::vector<Array> &results) {
    return trains ? Json(asNumber(results.at(0))) : Json();
  };
  const std::vector<double> &times = timing.milliseconds;
  std::size_t steps = times.size();
  return {{"peer", "weft"},
          {"version", WEFT_VERSION},
          {"workload", options.model.path.string()},
          {"mode", trains ? "train" : "infer"},
          {"threads", benchmark.threads},
          {"device", benchmark.device},
          {"median_ms", (times[(steps - 1) / 2] + times[steps / 2]) / 2},
          {"mean_ms", std::reduce(times.begin(), times.end()) / steps},
          {"min_ms", times.front()},
          {"steps", steps},
          {"first_step_s", loadSeconds + timing.firstStepSeconds},
          {"import_s", start.importSeconds},
          {"peak_rss_mb", peakResidentMiB()},
          {"first_loss", loss(timing.firstResults)},
          {"last_loss", loss(timing.lastResults)},
          {"parameters", countParameters(benchmark.models)},
          {"workers", team.workers.size()},
          {"sent_bytes", timing.bytesSent / steps}};
}

void printReport(const Json &report) {
  auto text = [&](const char *key) { return report[key].get<std::string>(); };
  auto number = [&](const char *key) { return report[key].get<double>(); };
  std::vector<Row> rows = {
      {"workload", fmt::format("{} ({})", text("workload"), text("mode"))},
      {"device",
       fmt::format("{} (threads: {})", text("device"), number("threads"))},
      {"step",
       fmt::format("{:.4f} ms (median of {}; fastest {:.4f} ms)",
                   number("median_ms"), number("steps"), number("min_ms"))},
      {"first step", fmt::format("{:.3f} s", number("first_step_s"))},
      {"peak memory", fmt::format("{:.0f} MiB", number("peak_rss_mb"))}};
  if (!report["first_loss"].is_null())
    rows.push_back(
        {"loss", fmt::format("{:.6g}, then {:.6g}", number("first_loss"),
                             number("last_loss"))});
  if (number("workers") > 1)
    rows.push_back({"workers", fmt::format("{} (the chief sends {} a step)",
                                           number("workers"),
                                           formatBytes(report["sent_bytes"]))});
  printTable(rows);
}

/// Takes one step from given data and weights, so that another program can
/// check that the timed step does the same work as its own.
void stepOnce(const BenchOptions &options, const Team &team,
              const std::filesystem::path &from,
              const std::filesystem::path &output) {
  if (team.workers.size() > 1)
    fail(ErrorCode::Unsupported, "--from is for one process, and there are {}",
         team.workers.size());
  checkOutput(output, {from, options.model.path, options.model.weights});
  std::vector<NamedArray> given = loadNpz(from);
  auto take = [&](const std::string &name, const ArrayType &type) {
    auto found = std::ranges::find(given, name, &NamedArray::name);
    if (found == given.end())
      fail(ErrorCode::InvalidArgument, "{} has no \"{}\", which should be {}",
           from.string(), name, type.str());
    if (found->array.shape() != type.shape ||
        isFloat(found->array.dtype()) != isFloat(type.dtype))
      fail(ErrorCode::InvalidArgument,
           "{}: \"{}\" is {}, but the timed step takes {}", from.string(), name,
           found->array.type().str(), type.str());
    return found->array.astype(type.dtype);
  };

  Benchmark benchmark = loadBenchmark(options, team);
  if (benchmark.models.empty())
    fail(ErrorCode::Unsupported,
         "--from sets the weights of layers, and {} has none; use `weft run`",
         options.model.path.string());
  std::mt19937 random(1);
  Batch batch = benchmark.randomBatch(random);
  for (std::size_t i = 0; i < batch.size(); ++i)
    batch[i] = take(benchmark.inputs[i].name, batch[i].type());
  std::vector<Variable> weights = benchmark.trainableVariables();
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i].setValue(take(fmt::format("w{}", i), weights[i].type()));

  InputQueue queue = only(batch);
  std::vector<NamedArray> results = {{"result", benchmark.step(queue).front()}};
  for (std::size_t i = 0; i < weights.size(); ++i)
    results.push_back({fmt::format("w{}", i), weights[i].value()});
  saveNpz(output, results);
}

} // namespace

void benchCommand(const BenchOptions &options) {
  Start start;
  workInTeam(Purpose::Timing, options.model, options.team,
             [&](const Team &team) {
               if (options.from && options.output)
                 return stepOnce(options, team, *options.from, *options.output);
               Json report = measure(options, team, start);
               if (team.isChief())
                 (options.model.json ? printJson : printReport)(report);
             });
}

} // namespace weft::cli
