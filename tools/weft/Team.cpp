#include "tools/weft/Team.h"

#include "frontend/distribute/GroupState.h"
#include "frontend/distribute/Launch.h"
#include "frontend/distribute/LauncherVariables.h"
#include "frontend/distribute/Tasks.h"
#include "runtime/Device.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/Timeouts.h"
#include "tools/common/Main.h"
#include "tools/weft/Profile.h"
#include "tools/weft/Recovery.h"

#include <sstream>
#include <thread>

namespace weft::cli {
namespace {

using distribute::Group;
using distribute::Membership;
using distribute::Strategy;

std::string readToken(const std::filesystem::path &file) {
  constexpr std::size_t kMaxBytes = 4096;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = InputFile(file).readUpTo(kMaxBytes + 1);
  if (text.size() > kMaxBytes)
    fail(ErrorCode::ResourceExhausted,
         "{} is past the limit of {} bytes for a token", file.string(),
         kMaxBytes);
  if (text.starts_with(kByteOrderMark))
    text.erase(0, kByteOrderMark.size());
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  auto isPrintable = [](char c) { return c >= ' ' && c <= '~'; };
  if (text.empty() || !std::ranges::all_of(text, isPrintable))
    fail(ErrorCode::InvalidArgument,
         "{} should hold a token: one line of ASCII, as from `openssl rand "
         "-hex 32`",
         file.string());
  return text;
}

bool namesSeveralDevices(const ModelOptions &model) {
  return model.session.device.find(',') != std::string::npos;
}

std::vector<std::string> mirroredDevices(const ModelOptions &model) {
  std::vector<std::string> devices;
  const std::string &list = model.session.device;
  if (!model.namesDevice)
    return devices;
  if (list == "cpu")
    return {"cpu", "cpu"};
  if (list == "gpu") {
    for (const GpuInfo &gpu : visibleGpus())
      devices.push_back(gpu.device());
    return devices;
  }
  std::istringstream stream(list + ',');
  for (std::string device; std::getline(stream >> std::ws, device, ',');)
    devices.push_back(device);
  return devices;
}

bool hasParameterServers(const std::optional<Membership> &membership) {
  return membership && std::ranges::count(membership->cluster.tasks(),
                                          distribute::kParameterServer,
                                          &distribute::Task::job) > 0;
}

Team teamOf(const Strategy &strategy) {
  return {strategy.session(), strategy.workers(), /*hasStrategy=*/true,
          /*fullSize=*/strategy.workers().size()};
}

/// In a job that restarts, a server may not have done so yet.
Strategy joinServers(const ModelOptions &model,
                     const distribute::ClusterOptions &cluster, bool retries) {
  constexpr std::chrono::milliseconds kPause(200);
  auto deadline = std::chrono::steady_clock::now() + timeoutOf(cluster);
  for (;; std::this_thread::sleep_for(kPause))
    try {
      return Strategy::parameterServer(Membership::fromEnvironment().value(),
                                       cluster, model.session);
    } catch (const Error &error) {
      if (!retries || error.code() != ErrorCode::Unavailable ||
          std::chrono::steady_clock::now() >= deadline)
        throw;
    }
}

/// Of a job that `weft launch` may have shrunk, if this process is still in it.
int workersAtLaunch() {
  std::optional<int> count = distribute::parseIndex(
      distribute::launcher::variable(kMaxWorkersVariable));
  if (!count)
    return 0;
  bool isInJob = Membership::fromEnvironment() ||
                 distribute::meetingFromEnvironment().underMpi;
  return isInJob ? *count : 0;
}

/// For one of the workers. `recovery` may be null.
Team join(std::optional<StrategyKind> kind, const ModelOptions &model,
          const TeamOptions &options, Recovery *recovery) {
  distribute::ClusterOptions cluster = clusterOptions(options.cluster);
  if (kind == StrategyKind::ParameterServer)
    return teamOf(joinServers(model, cluster, /*retries=*/recovery != nullptr));

  int workers = distribute::meetingFromEnvironment().size;
  if (kind == StrategyKind::Mirrored) {
    if (workers > 1)
      fail(ErrorCode::InvalidArgument,
           "a mirrored strategy is for the devices of one process, and this is "
           "one of {} workers; give each one device, with --strategy allreduce",
           workers);
    return teamOf(Strategy::mirrored(mirroredDevices(model), model.session,
                                     cluster.collectives));
  }
  Group group = recovery ? recovery->join(cluster) : Group::join(cluster);
  int fullSize = std::max(workers, workersAtLaunch());
  if (!kind && fullSize == 1)
    return alone(model);
  Team team =
      teamOf(Strategy::allReduce(group, model.session, options.savings));
  team.fullSize = fullSize;
  if (recovery)
    team.recovery = recovery->callback(group);
  return team;
}

void checkSavings(std::optional<StrategyKind> kind,
                  const distribute::AllReduceOptions &savings) {
  bool narrows = savings.gradientPrecision != DType::F32;
  if ((narrows || savings.shardOptimizer) && kind &&
      kind != StrategyKind::AllReduce)
    throw UsageError(
        fmt::format("{} is for --strategy allreduce, and not for {}",
                    narrows ? "--gradient-precision" : "--shard-optimizer",
                    kind == StrategyKind::Mirrored ? "mirrored devices"
                                                   : "parameter servers"));
}

/// Nothing, if only the number of workers can tell.
std::optional<StrategyKind>
chooseStrategy(Purpose purpose, const ModelOptions &model,
               std::optional<StrategyKind> asked,
               const std::optional<Membership> &membership) {
  if (namesSeveralDevices(model)) {
    if (asked.value_or(StrategyKind::Mirrored) != StrategyKind::Mirrored)
      throw UsageError("only --strategy mirrored takes a list of devices");
    return StrategyKind::Mirrored;
  }
  bool hasServers = hasParameterServers(membership);
  if (asked == StrategyKind::ParameterServer && !hasServers)
    fail(ErrorCode::InvalidArgument,
         "--strategy ps needs a cluster with a \"ps\" job; set TF_CONFIG, or "
         "use `weft launch --ps 1`");
  bool trains = purpose == Purpose::Training ||
                purpose == Purpose::TrainingWithCheckpoints;
  if (!asked && hasServers && trains)
    return StrategyKind::ParameterServer;
  return asked;
}

void serve(Purpose purpose, const Membership &membership,
           const ModelOptions &model, const ClusterFlags &flags) {
  std::optional<checkpoint::DeferredTermination> deferred;
  if (purpose == Purpose::TrainingWithCheckpoints)
    deferred.emplace();
  // The variables stay on the host, and leave the GPUs to the workers.
  distribute::Server(membership.cluster, membership.task, clusterOptions(flags),
                     {.threads = model.session.threads,
                      .memoryLimit = model.session.memoryLimit})
      .waitForWorkers();
}

void workWith(const Team &team, const ModelOptions &model,
              const std::function<void(const Team &)> &work) {
  try {
    withProfile(model, team.workers.rank(), [&] { work(team); });
  } catch (const std::exception &error) {
    // The others would learn only that this worker has gone, and not why.
    detail::Access::shared(team.workers)->communicator->abort(error.what());
    throw;
  }
}

} // namespace

Team alone(const ModelOptions &model) {
  SessionOptions options = model.session;
  options.device = options.device.substr(0, options.device.find(','));
  return {Session(options), Group::local(1).front()};
}

distribute::ClusterOptions clusterOptions(const ClusterFlags &flags) {
  distribute::ClusterOptions options = flags.options;
  if (flags.tokenFile)
    options.token = readToken(*flags.tokenFile);
  return options;
}

void workInTeam(Purpose purpose, const ModelOptions &model,
                const TeamOptions &options,
                const std::function<void(const Team &)> &work) {
  std::optional<Membership> membership = Membership::fromEnvironment();
  std::optional<StrategyKind> kind =
      chooseStrategy(purpose, model, options.strategy, membership);
  checkSavings(kind, options.savings);
  distribute::Task task = membership ? membership->task : distribute::Task{};
  bool serves = task.job == distribute::kParameterServer;
  bool evaluates = task.job == distribute::kEvaluator;

  if (options.recovery.minWorkers && kind == StrategyKind::ParameterServer)
    throw UsageError("--min-workers is for --strategy allreduce");
  std::optional<Recovery> recovery;
  if (options.recovery.maxRestarts)
    recovery.emplace(options.recovery);
  auto attempt = [&](const std::function<void()> &part) {
    recovery ? recovery->run(part) : part();
  };

  if (serves && kind == StrategyKind::ParameterServer) {
    attempt([&] { serve(purpose, *membership, model, options.cluster); });
  } else if (evaluates && purpose == Purpose::Evaluation) {
    withProfile(model, /*rank=*/0, [&] { work(alone(model)); });
  } else if (serves || evaluates) {
    fmt::print(stderr, "note: {} has no part in this, and ends\n", task.name());
  } else {
    attempt([&] {
      Team team = join(kind, model, options, recovery ? &*recovery : nullptr);
      workWith(team, model, work);
      // Should the chief be lost before its outputs are saved, another saves
      // them.
      if (recovery)
        team.workers.barrier();
    });
  }
}

} // namespace weft::cli
