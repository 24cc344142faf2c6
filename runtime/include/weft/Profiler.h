#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace weft {

namespace tracing {
struct Recording;
} // namespace tracing

/// All runs of one kernel at one place in a step.
struct KernelTime {
  /// As `perf` shows it, such as "contraction_3".
  std::string kernel;
  /// The functions that it computes, and the type of its result.
  std::string work;
  /// The layers, or other name scopes, that it came from.
  std::vector<std::string> layers;
  std::int64_t runs = 0;
  double seconds = 0;
  /// Twice the multiply-accumulates of its contraction, over all runs.
  double flops = 0;
};

/// Records the steps, kernels, input and collectives of all sessions in the
/// process for as long as it lives. There can be one at a time.
class Profiler {
public:
  Profiler();
  Profiler(const Profiler &) = delete;
  ~Profiler();

  /// Writes a trace that Perfetto opens, of the first 500,000 events.
  void save(const std::filesystem::path &path) const;
  /// The slowest first. These count all events.
  std::vector<KernelTime> kernels() const;
  /// The first `rows` of those as text, and a line for the rest.
  std::string table(std::size_t rows = 40) const;

private:
  std::unique_ptr<tracing::Recording> recording;
};

} // namespace weft
