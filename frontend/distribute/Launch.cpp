#include "frontend/distribute/Launch.h"

#include "frontend/distribute/LauncherVariables.h"
#include "frontend/distribute/SlurmLists.h"
#include "frontend/distribute/Tasks.h"
#include "frontend/distribute/TfConfig.h"
#include "frontend/distribute/Yarn.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <numeric>

namespace weft::distribute {
namespace {

using launcher::isSet, launcher::number, launcher::variable;

/// The names of a launcher's variables.
struct RankVariables {
  const char *rank, *size, *localRank;
};

Meeting readRanks(const RankVariables &names) {
  Meeting meeting;
  meeting.size = number(names.size);
  auto rankIn = [&](const char *name) {
    int rank = number(name);
    if (rank >= meeting.size)
      fail(ErrorCode::InvalidArgument, "{} is {}, but {} is only {}", name,
           rank, names.size, meeting.size);
    return rank;
  };
  meeting.rank = rankIn(names.rank);
  if (isSet(names.localRank))
    meeting.localRank = rankIn(names.localRank);
  meeting.coordinator = variable("WEFT_COORDINATOR");
  if (!meeting.coordinator.empty())
    checkAddress(meeting.coordinator, "WEFT_COORDINATOR");
  return meeting;
}

bool isMpiRank() {
  return isSet("OMPI_COMM_WORLD_RANK") || isSet("OMPI_COMM_WORLD_SIZE");
}

Meeting openMpiMeeting() {
  Meeting meeting = readRanks({"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                               "OMPI_COMM_WORLD_LOCAL_RANK"});
  meeting.underMpi = true;
  return meeting;
}

/// The first `most` nodes of the step.
std::vector<std::string> slurmNodes(std::size_t most) {
  std::string_view list = variable("SLURM_STEP_NODELIST");
  std::optional<std::vector<std::string>> nodes = expandNodes(list, most);
  if (!nodes)
    fail(ErrorCode::InvalidArgument,
         "SLURM_STEP_NODELIST is {}, which is not a list of nodes such as "
         "node[001,007-015],host2",
         excerpt(list));
  return *nodes;
}

/// A step on one node has no need to listen beyond it.
std::string slurmHost(const std::string &node) {
  return node == variable("SLURM_STEP_NODELIST") ? "127.0.0.1" : node;
}

/// Differs between jobs, and the steps of a job, that are likely to share a
/// node. It is below the ports that Linux and Kubernetes hand out.
int slurmPort(int localTask = 0) {
  constexpr int kFirstPort = 20000, kPorts = 10000, kStepsApart = 37;
  constexpr std::uint64_t kTasksApart = 1009;
  auto id = [](const char *name) {
    return std::strtoull(std::string(variable(name)).c_str(), nullptr, 10);
  };
  return kFirstPort +
         static_cast<int>(((id("SLURM_JOB_ID") * kStepsApart) +
                           id("SLURM_STEP_ID") + (localTask * kTasksApart)) %
                          kPorts);
}

Meeting slurmMeeting() {
  // In the shell that salloc opens, SLURM_NTASKS counts the job's tasks.
  const char *size =
      isSet("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS";
  Meeting meeting = readRanks({"SLURM_PROCID", size, "SLURM_LOCALID"});
  if (meeting.coordinator.empty())
    meeting.coordinator =
        fmt::format("{}:{}", slurmHost(slurmNodes(1).front()), slurmPort());
  return meeting;
}

/// They go node by node, however Slurm has dealt out its ranks.
Seats slurmSeats(std::size_t size) {
  std::vector<std::string> nodes = slurmNodes(size);
  std::string_view list = variable("SLURM_STEP_TASKS_PER_NODE");
  std::vector<int> tasks =
      expandCounts(list, size).value_or(std::vector<int>());
  std::size_t ownNode = number("SLURM_NODEID");
  int ownTask = number("SLURM_LOCALID");
  if (tasks.size() != nodes.size() ||
      std::reduce(tasks.begin(), tasks.end(), std::size_t{0},
                  std::plus<std::size_t>()) != size ||
      ownNode >= nodes.size() || ownTask >= tasks[ownNode])
    fail(ErrorCode::InvalidArgument,
         "SLURM_STEP_TASKS_PER_NODE is {}, which does not fit Slurm's other "
         "variables",
         excerpt(list));
  Seats seats;
  for (std::size_t node = 0; node < nodes.size(); ++node)
    for (int task = 0; task < tasks[node]; ++task) {
      if (node == ownNode && task == ownTask)
        seats.own = static_cast<int>(seats.names.size());
      seats.addresses.push_back(
          fmt::format("{}:{}", slurmHost(nodes[node]), slurmPort(task)));
      seats.names.push_back(fmt::format("task {} of {}", task, nodes[node]));
    }
  return seats;
}

std::optional<Membership> readTfConfig() {
  if (!isSet("TF_CONFIG"))
    return std::nullopt;
  return within("TF_CONFIG",
                [] { return parseMembership(variable("TF_CONFIG")); });
}

} // namespace

std::optional<Membership> Membership::fromEnvironment() {
  static std::mutex joining;
  std::scoped_lock lock(joining);
  std::optional<Membership> membership = readTfConfig();
  // The ranks of an mpirun inside one container all inherit its variables.
  if (membership || !isYarnTask() || isMpiRank())
    return membership;
  membership = joinThroughYarn();
  // The others ask for the addresses only once, so later calls, and the program
  // that a restart runs, must find the same ones.
  setenv("TF_CONFIG", toTfConfig(*membership).c_str(), /*replace=*/1);
  return membership;
}

Meeting meetingOf(const Membership &membership) {
  Task self = canonical(membership.task);
  if (!trains(self))
    fail(ErrorCode::InvalidArgument,
         "{} takes no part in collectives: only the chief and the workers do",
         self.name());
  membership.cluster.address(self);
  std::vector<Task> members = membership.cluster.tasks();
  std::erase_if(members, std::not_fn(trains));

  Meeting meeting;
  meeting.rank =
      static_cast<int>(std::ranges::find(members, self) - members.begin());
  meeting.size = static_cast<int>(members.size());
  meeting.coordinator = membership.cluster.address(members.front());
  for (const Task &member : members)
    meeting.names.push_back(member.name());
  return meeting;
}

Meeting meetingFromEnvironment() {
  if (std::optional<Membership> membership = Membership::fromEnvironment())
    return meetingOf(*membership);
  // Inside a Slurm job, mpirun's processes inherit the variables of its
  // daemons.
  if (isMpiRank())
    return openMpiMeeting();
  // A batch script has SLURM_PROCID and SLURM_NTASKS too, but runs only once.
  if (isSet("SLURM_STEP_NODELIST"))
    return slurmMeeting();
  return {};
}

Seats seatsFromEnvironment() {
  Meeting all = meetingFromEnvironment();
  checkGroupSize(all.size);
  std::optional<Membership> membership = Membership::fromEnvironment();
  if (!membership)
    return slurmSeats(all.size);
  Seats seats{.names = all.names, .own = all.rank};
  for (const Task &task : membership->cluster.tasks())
    if (trains(task))
      seats.addresses.push_back(membership->cluster.address(task));
  return seats;
}

} // namespace weft::distribute
