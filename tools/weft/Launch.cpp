#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/ReservedPort.h"
#include "runtime/cpu/Host.h"
#include "tools/common/Main.h"
#include "tools/weft/Commands.h"
#include "tools/weft/Output.h"
#include "tools/weft/Supervisor.h"

#include <unistd.h>

#include <array>
#include <cstring>

namespace weft::cli {
namespace {

/// Keeps the machine's other users out of the job.
void ensureToken() {
  if (!environment("WEFT_TOKEN").empty())
    return;
  std::array<std::uint8_t, 32> secret;
  if (getentropy(secret.data(), secret.size()) != 0)
    fail(ErrorCode::Io, "cannot make a token: {}", std::strerror(errno));
  setenv("WEFT_TOKEN", fmt::format("{:02x}", fmt::join(secret, "")).c_str(),
         /*replace=*/1);
}

bool asksForMpi(const Command &command) {
  constexpr std::array<std::string_view, 2> kWords = {"--collectives", "mpi"};
  return !std::ranges::search(command, kWords).empty() ||
         std::ranges::count(command, "--collectives=mpi") > 0;
}

/// `ports` holds theirs until the next call.
std::vector<Process> tasksWithTfConfig(const LaunchOptions &options,
                                       const Command &command, int workers,
                                       std::vector<ReservedPort> &ports) {
  ports.clear();
  Json cluster;
  for (int i = 0; i < workers + options.parameterServers; ++i)
    cluster[i < workers ? "worker" : "ps"].push_back(
        fmt::format("127.0.0.1:{}",
                    ports.emplace_back(ReservedPort::On::Loopback).number()));
  // Another program might not be able to share them.
  if (options.exec)
    ports.clear();

  std::vector<Process> processes;
  auto add = [&](const char *job, int count, Process::Kind kind) {
    for (int index = 0; index < count; ++index) {
      Json config = {{"cluster", cluster},
                     {"task", {{"type", job}, {"index", index}}}};
      processes.push_back({.name = fmt::format("{} {}", job, index),
                           .kind = kind,
                           .command = command,
                           .variables = {{"TF_CONFIG", config.dump()}}});
    }
  };
  add("ps", options.parameterServers, Process::Kind::Server);
  add("worker", workers, Process::Kind::Worker);
  add("evaluator", options.hasEvaluator ? 1 : 0, Process::Kind::Evaluator);
  return processes;
}

/// A rank's command goes round mpirun, which would take words such as ":" and
/// "--mca" for its own.
std::string wordVariable(std::size_t position) {
  return fmt::format("WEFT_LAUNCH_WORD_{}", position);
}

Process mpirunOf(const Command &command, int workers, bool crowded) {
  // These would describe some other job.
  unsetenv("TF_CONFIG");
  unsetenv("WEFT_COORDINATOR");
  auto prefer = [](const std::string &setting, const char *value) {
    setenv(("OMPI_MCA_" + setting).c_str(), value, /*replace=*/0);
  };
  // Stay on this machine, even inside a scheduler's job, and need no ssh.
  prefer("plm", "isolated");
  prefer("ras", "^slurm,tm,gridengine,lsf");
  prefer("oob_tcp_if_include", "lo");
  prefer("btl", "self,vader");
  prefer("mpi_yield_when_idle", crowded ? "1" : "0");

  Process mpirun{.name = "mpirun",
                 .kind = Process::Kind::Launcher,
                 .command = {"mpirun", "--allow-run-as-root", "--oversubscribe",
                             "--bind-to", "none", "-n", std::to_string(workers),
                             thisProgram(), std::string(kRankCommand)}};
  for (std::size_t i = 0; i < command.size(); ++i)
    mpirun.variables[wordVariable(i)] = command[i];
  return mpirun;
}

} // namespace

void launchCommand(const LaunchOptions &options) {
  Command command = options.arguments;
  if (!options.exec)
    command.insert(command.begin(), thisProgram());
  ensureToken();
  bool usesMpi = asksForMpi(command);
  int others = options.parameterServers + (options.hasEvaluator ? 1 : 0);
  if (usesMpi && others > 0)
    throw UsageError(
        fmt::format("{} does not go with --collectives mpi",
                    options.hasEvaluator ? "--evaluator" : "--ps"));
  unsetenv(kMaxWorkersVariable);
  if (options.minWorkers < options.maxWorkers)
    setenv(kMaxWorkersVariable, std::to_string(options.maxWorkers).c_str(),
           /*replace=*/1);

  int cores = cpu::usableCores();
  std::vector<ReservedPort> ports;
  auto processes = [&](int workers) {
    int share = cores / (workers + others);
    setenv("WEFT_CORES", std::to_string(std::max(share, 1)).c_str(),
           /*replace=*/1);
    if (usesMpi)
      return std::vector{mpirunOf(command, workers, /*crowded=*/share == 0)};
    return tasksWithTfConfig(options, command, workers, ports);
  };
  supervise({.processes = processes,
             .minWorkers = options.minWorkers,
             .maxWorkers = options.maxWorkers,
             .maxRestarts = options.maxRestarts.value_or(options.maxWorkers -
                                                         options.minWorkers)});
}

void rankCommand() {
  Command command;
  while (const char *word = std::getenv(wordVariable(command.size()).c_str())) {
    command.emplace_back(word);
    unsetenv(wordVariable(command.size() - 1).c_str());
  }
  const char *rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (command.empty() || !rank)
    throw UsageError(
        fmt::format("{} is for `weft launch` to run, through Open MPI's mpirun",
                    kRankCommand));
  Process worker{.name = fmt::format("worker {}", rank), .command = command};
  supervise({.processes = [&](int) { return std::vector{worker}; }});
}

} // namespace weft::cli
