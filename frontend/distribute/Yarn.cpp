#include "frontend/distribute/Yarn.h"

#include "frontend/distribute/LauncherVariables.h"
#include "frontend/distribute/Tasks.h"
#include "frontend/distribute/Yarn.pb.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"
#include "runtime/HostName.h"
#include "runtime/PlainCall.h"
#include "runtime/ReservedPort.h"
#include "runtime/Rpc.h"
#include "runtime/Timeouts.h"

#include <thread>

namespace weft::distribute {
namespace {

using namespace std::chrono_literals;

constexpr const char *kRegister =
    "/clusterspecgenerator.ClusterSpecGenerator/RegisterContainer";
constexpr const char *kList =
    "/clusterspecgenerator.ClusterSpecGenerator/GetClusterSpec";
/// Every task asks one master, which logs each call.
constexpr std::chrono::milliseconds kFirstPause = 20ms, kLongestPause = 1s;

/// What the variables say.
struct Application {
  std::string id, masterAddress;
  int workers, servers;
  Task self;

  bool has(const Task &task) const {
    return task.index >= 0 &&
           ((task.job == kWorker && task.index < workers) ||
            (task.job == kParameterServer && task.index < servers));
  }
  std::int64_t size() const { return std::int64_t{workers} + servers; }
  std::string sizes() const {
    return fmt::format("YARNTF_WORKERS is {} and YARNTF_PSES is {}", workers,
                       servers);
  }
};

Application readApplication() {
  using launcher::number, launcher::required;
  Application application{.id = std::string(required("YARNTF_APPLICATION_ID")),
                          .masterAddress =
                              std::string(required("YARNTF_AM_ADDRESS")),
                          .workers = number("YARNTF_WORKERS"),
                          .servers = number("YARNTF_PSES"),
                          .self = {std::string(required("YARNTF_JOB_NAME")),
                                   number("YARNTF_TASK_INDEX")}};
  checkAddress(application.masterAddress, "YARNTF_AM_ADDRESS");
  // The master only counts, so a stray task would take the place of a real one.
  if (!application.has(application.self))
    fail(ErrorCode::InvalidArgument,
         R"(YARNTF_JOB_NAME is {} and YARNTF_TASK_INDEX is {}, which is no )"
         R"("worker" or "ps" task where {})",
         excerpt(application.self.job), application.self.index,
         application.sizes());
  return application;
}

yarn::Container describeSelf(const Application &application) {
  // Only tasks on its own machine can reach a master on loopback.
  bool isLocal = rpc::isLoopback(application.masterAddress);
  // Another process must not get the port while this one compiles or restarts.
  static const ReservedPort port(isLocal ? ReservedPort::On::Loopback
                                         : ReservedPort::On::AllInterfaces);
  port.keepAcrossExec();

  yarn::Container container;
  container.set_application(application.id);
  // A name, like the master's own. The address that leads to the master would
  // be loopback on the master's machine.
  container.set_host(isLocal ? "127.0.0.1" : hostName());
  container.set_port(port.number());
  container.set_job(application.self.job);
  container.set_index(application.self.index);
  container.set_board_port(-1);
  return container;
}

std::string addressOf(const yarn::Container &container) {
  const std::string &host = container.host();
  bool isBareIpv6 = host.find(':') != host.npos && !host.starts_with('[');
  return fmt::format("{}:{}", isBareIpv6 ? "[" + host + "]" : host,
                     container.port());
}

yarn::Listing awaitListing(const rpc::PlainServer &master,
                           const Application &application) {
  auto deadline = std::chrono::steady_clock::now() + master.timeout;
  yarn::Query query;
  query.set_application(application.id);
  for (auto pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    yarn::Listing listing;
    master.call(kList, query, listing);
    if (!listing.containers().empty())
      return listing;
    if (std::chrono::steady_clock::now() >= deadline)
      fail(ErrorCode::Unavailable,
           "not all {} tasks registered within {} with {} at {}; it does not "
           "say which are missing",
           application.size(), inSeconds(master.timeout), master.name,
           master.address);
    std::this_thread::sleep_for(pause);
  }
}

/// Errors say what is wrong with the listing, and the caller says whose it is.
ClusterSpec toCluster(const yarn::Listing &listing,
                      const Application &application,
                      const std::string &ownAddress) {
  std::map<Task, std::string> addresses;
  for (const yarn::Container &container : listing.containers()) {
    Task task{container.job(), container.index()};
    if (container.application() != application.id)
      fail(ErrorCode::InvalidArgument, "it has a task of the application {}",
           excerpt(container.application()));
    if (!application.has(task))
      fail(ErrorCode::InvalidArgument, "it has task {} of the job {}, but {}",
           task.index, excerpt(task.job), application.sizes());
    if (!addresses.emplace(task, addressOf(container)).second)
      fail(ErrorCode::InvalidArgument, "it has {} twice", task.name());
  }
  if (std::ssize(addresses) != application.size())
    fail(ErrorCode::InvalidArgument, "it has only {} of the tasks, where {}",
         addresses.size(), application.sizes());
  ClusterSpec cluster = makeCluster(addresses);
  if (cluster.address(application.self) != ownAddress)
    fail(ErrorCode::InvalidArgument,
         "it has {} at {}, and this process registered as that at {}",
         application.self.name(), cluster.address(application.self),
         ownAddress);
  return cluster;
}

} // namespace

bool isYarnTask() {
  return launcher::isSet("YARNTF_AM_ADDRESS") ||
         launcher::isSet("YARNTF_JOB_NAME");
}

Membership joinThroughYarn() {
  Application application = readApplication();
  // It never answers a call that has the wrong id, so errors show the id.
  rpc::PlainServer master{.address = application.masterAddress,
                          .name = "the master of the YARN application " +
                                  excerpt(application.id),
                          .timeout = timeoutOf({})};
  yarn::Registration registration;
  *registration.mutable_container() = describeSelf(application);
  yarn::Receipt receipt;
  master.call(kRegister, registration, receipt);

  yarn::Listing listing = awaitListing(master, application);
  ClusterSpec cluster =
      within(fmt::format("{} at {} sent a wrong list of tasks", master.name,
                         master.address),
             [&] {
               return toCluster(listing, application,
                                addressOf(registration.container()));
             });
  return {cluster, application.self};
}

} // namespace weft::distribute
