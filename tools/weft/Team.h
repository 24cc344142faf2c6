// What this process does, given its flags and the cluster that it finds.
#pragma once

#include "tools/weft/Commands.h"
#include "weft/distribute/Strategy.h"

namespace weft::cli {

/// The processes that run a command together. It may be this one alone.
struct Team {
  Session session;
  distribute::Group workers;
  /// Whether a strategy spreads the session's steps.
  bool hasStrategy = false;
  /// How many workers the job has when none is missing.
  int fullSize = 1;
  /// For the end of `fit`'s callbacks, if the workers may change.
  nn::CallbackPtr recovery = nullptr;

  /// Only the chief prints results and writes files.
  bool isChief() const { return workers.rank() == 0; }
};

/// This process, on the first of any list of devices: an evaluator has the same
/// flags as a worker that mirrors its steps.
Team alone(const ModelOptions &model);

/// With the token of --token-file.
distribute::ClusterOptions clusterOptions(const ClusterFlags &flags);

/// What a command can do with the tasks that are not workers.
enum class Purpose : std::uint8_t {
  Training, ///< `ps` tasks hold the variables.
  /// And they outlast SIGTERM, so that the chief can save those.
  TrainingWithCheckpoints,
  Evaluation, ///< An evaluator works alone.
  Timing,
};

/// Meets the other workers, and calls `work`, under any --profile. On a `ps`
/// task it serves them instead, and on a task with no part to play it returns
/// at once. Under --max-restarts the process may restart, and not return.
void workInTeam(Purpose purpose, const ModelOptions &model,
                const TeamOptions &options,
                const std::function<void(const Team &)> &work);

} // namespace weft::cli
