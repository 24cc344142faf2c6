#include "tools/weft/Profile.h"

#include "tools/weft/OutputChecks.h"
#include "weft/Profiler.h"

#include <fmt/format.h>

namespace weft::cli {

void withProfile(const ModelOptions &options, int rank,
                 const std::function<void()> &work) {
  if (!options.profile)
    return work();
  std::filesystem::path trace = *options.profile;
  if (rank > 0)
    trace.replace_extension(
        fmt::format(".worker_{}{}", rank, trace.extension().string()));
  checkOutput(trace, {options.path, options.weights});

  Profiler profiler;
  work();
  profiler.save(trace);
  // With --json, standard output has nothing but objects.
  if (rank == 0)
    fmt::print(options.json ? stderr : stdout, "\n{}", profiler.table());
}

void noteNothingToProfile(const ModelOptions &options) {
  if (options.profile)
    fmt::print(stderr,
               "note: this command runs no step, so {} is not written\n",
               options.profile->string());
}

} // namespace weft::cli
