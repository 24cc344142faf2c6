#include "frontend/Access.h"
#include "frontend/distribute/Tasks.h"
#include "frontend/distribute/TfConfig.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"

#include <algorithm>
#include <cctype>

namespace weft::distribute {

using weft::detail::Access;

ClusterSpec makeCluster(const std::map<Task, std::string> &addresses) {
  if (addresses.empty())
    fail(ErrorCode::InvalidArgument, "the cluster has no tasks");
  auto cluster = Access::make<ClusterSpec>();
  std::map<std::string_view, Task> owners;
  int chiefs = 0;
  for (const auto &[written, address] : addresses) {
    Task task = canonical(written);
    if (!isWord(task.job, "_") || !std::isalpha(task.job.front()))
      fail(ErrorCode::InvalidArgument,
           "the job name {} is not a letter followed by letters, digits and _",
           excerpt(task.job));
    if (task.job == kChief && ++chiefs > 1)
      fail(ErrorCode::InvalidArgument,
           R"(the cluster has more than one "chief" or "master" task)");
    checkAddress(address, "the address of " + task.name());
    if (auto [owner, isNew] = owners.emplace(address, task); !isNew)
      fail(ErrorCode::InvalidArgument, "{} and {} both have the address {}",
           owner->second.name(), task.name(), address);
    Access::addresses(cluster).emplace(task, address);
  }
  return cluster;
}

ClusterSpec::ClusterSpec(const Jobs &jobs) {
  std::map<Task, std::string> numbered;
  for (const auto &[job, list] : jobs)
    for (int index = 0; index < std::ssize(list); ++index)
      numbered[{job, index}] = list[index];
  *this = makeCluster(numbered);
}

ClusterSpec ClusterSpec::load(const std::filesystem::path &file) {
  std::string text = InputFile(file).readUpTo(kMaxConfigBytes + 1);
  return within(file.string(), [&] { return parseCluster(text); });
}

std::vector<Task> ClusterSpec::tasks() const {
  std::vector<Task> tasks;
  for (const auto &entry : addresses)
    tasks.push_back(entry.first);
  // By name, the chief is ahead of the workers.
  std::ranges::sort(tasks, {}, [](const Task &task) {
    return std::pair(!trains(task), task);
  });
  return tasks;
}

/// As in "chief 0; worker 0 to 3, 7".
static std::string listTasks(const std::vector<Task> &tasks) {
  std::string list;
  for (auto first = tasks.begin(); first != tasks.end();) {
    auto last = first;
    while (last + 1 != tasks.end() && last[1].job == last->job &&
           last[1].index - 1 == last->index)
      ++last;
    if (first != tasks.begin() && first[-1].job == first->job)
      list += ", ";
    else
      list += (list.empty() ? "" : "; ") + first->job + " ";
    list += first == last ? std::to_string(first->index)
                          : fmt::format("{} to {}", first->index, last->index);
    first = last + 1;
  }
  return list;
}

const std::string &ClusterSpec::address(const Task &task) const {
  auto found = addresses.find(canonical(task));
  if (found == addresses.end())
    fail(ErrorCode::NotFound, "the cluster has no {}; its tasks are {}",
         task.name(), listTasks(tasks()));
  return found->second;
}

} // namespace weft::distribute
