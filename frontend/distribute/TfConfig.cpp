#include "frontend/distribute/TfConfig.h"

#include "frontend/JsonErrors.h"
#include "frontend/distribute/Tasks.h"
#include "runtime/Fail.h"
#include "runtime/io/JsonChecks.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace weft::distribute {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormsOfAJob =
    R"(a list of addresses, as in ["a:2222"], or a range, as in "a{0..3}:2222")";

/// A list or an object is named by its kind.
std::string describe(const Json &value) {
  if (value.is_structured())
    return value.is_array() ? "a list" : "an object";
  return value.is_string() ? excerpt(value.get<std::string>()) : value.dump();
}

[[noreturn]] void refuse(std::string_view what, const Json &value,
                         std::string_view expected) {
  fail(ErrorCode::InvalidArgument, "{} is {}, but should be {}", what,
       describe(value), expected);
}

Json parseObject(std::string_view text) {
  if (text.size() > kMaxConfigBytes)
    fail(ErrorCode::ResourceExhausted, "it is past the limit of {} MiB",
         kMaxConfigBytes >> 20);
  requireJsonWithinLimits(text);
  // The library would keep the last of two equal keys, and so lose a task.
  if (std::optional<std::string> key = findRepeatedKey(text))
    fail(ErrorCode::InvalidArgument, "it has the key {} twice", excerpt(*key));
  Json config;
  try {
    config = Json::parse(text, nullptr, /*allow_exceptions=*/true,
                         /*ignore_comments=*/true);
  } catch (const Json::exception &error) {
    fail(ErrorCode::InvalidArgument, "it is not valid JSON in UTF-8: {}",
         causeOf(error));
  }
  if (!config.is_object())
    refuse("its JSON", config, "an object");
  return config;
}

/// Launchers write null or {} for what they leave out.
const Json *member(const Json &object, const char *key) {
  auto found = object.find(key);
  return found == object.end() || found->empty() ? nullptr : &*found;
}

int toIndex(const Json &value, std::string_view what) {
  std::optional<int> index;
  if (value.is_primitive())
    index =
        parseIndex(value.is_string() ? value.get<std::string>() : value.dump());
  if (!index)
    refuse(what, value, "a whole number, from 0");
  return *index;
}

/// The list of addresses that a pattern such as "node{08..11}:2222" stands for.
/// Their bytes come out of `room`.
Json expandRange(const Json &job, const std::string &what, std::size_t &room) {
  std::string_view pattern = job.get_ref<const std::string &>();
  std::size_t open = pattern.find('{'), dots = pattern.find("..", open),
              close = pattern.find('}', dots);
  if (close == std::string_view::npos)
    refuse(what, job, kFormsOfAJob);
  std::string_view from = pattern.substr(open + 1, dots - open - 1);
  std::optional<int> first = parseIndex(from),
                     last =
                         parseIndex(pattern.substr(dots + 2, close - dots - 2));
  if (!first || !last || *last < *first)
    refuse(what, job, "a range of whole numbers that rises, as in {0..3}");

  Json addresses = Json::array();
  for (std::int64_t number = *first; number <= *last; ++number) {
    std::string address =
        fmt::format("{}{:0{}}{}", pattern.substr(0, open), number, from.size(),
                    pattern.substr(close + 1));
    if (address.size() > room)
      fail(ErrorCode::ResourceExhausted,
           "the addresses of {} are past the limit of {} MiB", what,
           kMaxConfigBytes >> 20);
    room -= address.size();
    addresses.push_back(address);
  }
  return addresses;
}

ClusterSpec toCluster(const Json &jobs) {
  if (!jobs.is_object())
    refuse(R"("cluster")", jobs, R"(an object, as in {"worker": ["a:2222"]})");
  std::map<Task, std::string> addresses;
  std::size_t room = kMaxConfigBytes;
  for (auto job = jobs.begin(); job != jobs.end(); ++job) {
    std::string what = "the job " + excerpt(job.key());
    Json list = job->is_string() ? expandRange(*job, what, room) : *job;
    if (!list.is_structured() && !list.is_null())
      refuse(what, list, kFormsOfAJob);
    // The keys of a list are its positions.
    for (const auto &entry : list.items()) {
      Task task{job.key(), toIndex(entry.key(), "a task's number in " + what)};
      if (!entry.value().is_string())
        refuse("an address in " + what, entry.value(), R"(a "host:port")");
      if (!addresses.emplace(task, entry.value().get<std::string>()).second)
        fail(ErrorCode::InvalidArgument, "{} has task {} twice", what,
             task.index);
    }
  }
  return makeCluster(addresses);
}

Task toTask(const Json &json, const ClusterSpec &cluster) {
  if (!json.is_object())
    refuse(R"("task")", json, R"(an object with a "type" and an "index")");
  const Json *type = member(json, "type"), *index = member(json, "index");
  if (!type)
    fail(ErrorCode::InvalidArgument, R"(its "task" has no "type")");
  if (!type->is_string() || !isWord(type->get<std::string>(), "_"))
    refuse("task.type", *type, "the name of a job");
  Task task = canonical(
      {type->get<std::string>(), index ? toIndex(*index, "task.index") : 0});
  auto peers = std::ranges::count(cluster.tasks(), task.job, &Task::job);
  if (!index && peers > 1)
    fail(ErrorCode::InvalidArgument,
         R"(its "task" has no "index", and the job "{}" has {} tasks)",
         task.job, peers);
  // Nobody connects to an evaluator, so it needs no address.
  if (task.job != kEvaluator || peers > 0)
    cluster.address(task);
  return task;
}

} // namespace

ClusterSpec parseCluster(std::string_view text) {
  Json config = parseObject(text);
  return toCluster(config.contains("cluster") ? config["cluster"] : config);
}

std::optional<Membership> parseMembership(std::string_view text) {
  Json config = parseObject(text);
  const Json *jobs = member(config, "cluster"), *task = member(config, "task");
  // Other keys that hold lists or objects may be a misspelt or bare cluster,
  // and each process would then train alone without a word.
  auto holdsTasks = [](const Json &value) {
    return value.is_structured() && !value.empty();
  };
  if (!jobs && !task && std::ranges::none_of(config, holdsTasks))
    return std::nullopt;
  if (!jobs)
    fail(ErrorCode::InvalidArgument,
         R"(it has no "cluster", as in "cluster": {{"worker": ["a:2222"]}})");
  ClusterSpec cluster = toCluster(*jobs);
  if (!task)
    fail(ErrorCode::InvalidArgument,
         R"(it has no "task", as in "task": {{"type": "worker", "index": 0}})");
  return Membership{cluster, toTask(*task, cluster)};
}

std::string toTfConfig(const Membership &membership) {
  Json jobs;
  for (const Task &task : membership.cluster.tasks())
    jobs[task.job][std::to_string(task.index)] =
        membership.cluster.address(task);
  Json task = {{"type", membership.task.job}, {"index", membership.task.index}};
  return Json{{"cluster", jobs}, {"task", task}}.dump();
}

} // namespace weft::distribute
