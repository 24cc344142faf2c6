#include "frontend/distribute/Worker.h"

#include "codegen/Compiler.h"
#include "codegen/GraphFormat.h"
#include "frontend/Devices.h"
#include "frontend/distribute/RunningStep.h"
#include "frontend/distribute/Tasks.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"

namespace weft::distribute {
namespace {

struct Share {
  std::unique_ptr<const LoadedShare> loaded;
  RunningStep::Peers peers;
};

struct HeldVariable {
  MemoryBudget::Reservation memory;
  detail::VariableState state;
};

/// What a variable costs besides its elements, so that many small ones count.
constexpr std::uint64_t kBytesOfBookkeeping = 512;

/// Keeps an entry in a map until the end of the scope.
template <typename Map> class ScopedEntry {
public:
  ScopedEntry(std::mutex &mutex, Map &map, std::uint64_t key,
              Map::mapped_type value, std::string_view what)
      : mutex(mutex), map(map), key(key) {
    if (std::scoped_lock lock(mutex); !map.emplace(key, value).second)
      fail(ErrorCode::InvalidArgument, "{} {} exists already", what, key);
  }
  ScopedEntry(const ScopedEntry &) = delete;
  ~ScopedEntry() {
    std::scoped_lock lock(mutex);
    map.erase(key);
  }

private:
  std::mutex &mutex;
  Map &map;
  std::uint64_t key;
};

/// The pointer with this key, or null.
template <typename Map>
Map::mapped_type lookUp(std::mutex &mutex, const Map &map, const auto &key) {
  std::scoped_lock lock(mutex);
  auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

} // namespace

struct Worker::Client {
  /// Empty unless it is a worker of a parameter-server job.
  const std::string worker;
  std::stop_source ended;
  std::map<std::uint64_t, std::shared_ptr<const Share>> shares;
  std::map<std::uint64_t, Held> variables;
  std::map<std::uint64_t, std::shared_ptr<Mailbox>> steps;
  RunningStep::Peers peers;

  void requireWorker() const {
    if (worker.empty())
      fail(ErrorCode::InvalidArgument,
           "only the workers of a parameter-server job share variables");
  }
};

proto::Executable Facilities::compileFor(const proto::Graph &graph,
                                         const Device &device) {
  return weft::compile(
      {.graph = decodeGraph(graph), .target = device.target()});
}

Worker::Worker(ClusterSpec spec, const Task &task,
               const ClusterOptions &options, const SessionOptions &settings,
               Facilities given)
    : roster(spec, options), cluster(std::move(spec)), name(task.name()),
      options(options), deviceSettings(deviceOptions(settings)),
      facilities(std::move(given)),
      budget(settings.memoryLimit, [this] { releaseIdleMemory(); }) {
  std::shared_ptr<Device> own = facilities.openDevice(deviceSettings);
  devices = facilities.listDevices(name, settings.device);
  opened[devices.front().name] = std::move(own);
}

Worker::~Worker() = default;

rpc::Handlers Worker::handlers() {
  auto signing = [this](void (Worker::*method)(rpc::Stream &)) {
    return [this, method](rpc::Stream &stream) {
      try {
        (this->*method)(stream);
      } catch (...) {
        Error error = currentError();
        fail(error.code(), "{}: {}", name, error.what());
      }
    };
  };
  return {{kAttend, signing(&Worker::attend)},
          {kLoad, signing(&Worker::load)},
          {kRun, signing(&Worker::run)},
          {kDeliver, signing(&Worker::deliver)},
          {kWrite, signing(&Worker::write)},
          {kRead, signing(&Worker::read)},
          {kRelease, signing(&Worker::release)},
          {kPublish, signing(&Worker::publish)},
          {kLocate, signing(&Worker::locate)}};
}

//===----------------------------------------------------------------------===//
// Sessions
//===----------------------------------------------------------------------===//

/// Waits for the end of a session, and gives the reason if that is a failure.
static std::optional<Error> awaitFarewell(rpc::Stream &lease,
                                          const std::string &who) {
  wire::Farewell farewell;
  try {
    lease.expect(farewell);
  } catch (...) {
    return Error(ErrorCode::Unavailable, who + " is lost");
  }
  if (!farewell.has_failure())
    return std::nullopt;
  return Error(ErrorCode::Unavailable,
               who + " gave up: " + farewell.failure().message());
}

void Worker::attend(rpc::Stream &stream) {
  auto hello = expect<wire::Hello>(stream);
  if (hello.version() != kProtocolVersion)
    fail(ErrorCode::Unsupported,
         "it speaks version {} of Weft's protocol, and the session version {}",
         kProtocolVersion, hello.version());
  if (hello.task() != name)
    fail(ErrorCode::InvalidArgument,
         "the session expects {} at its address; give both the same cluster",
         excerpt(hello.task()));

  auto client = std::make_shared<Client>(hello.worker());
  ScopedEntry entry(mutex, clients, hello.session(), client, "session");
  wire::Welcome welcome;
  for (const TaskDevice &device : devices)
    welcome.add_devices(device.name);
  if (client->worker.empty())
    stream.write(welcome);
  else
    roster.arrive(client->worker, stream, welcome);

  std::optional<Error> failure = awaitFarewell(stream, client->worker);
  client->ended.request_stop();
  if (!client->worker.empty())
    roster.leave(client->worker, failure);
}

std::shared_ptr<Worker::Client> Worker::clientOf(std::uint64_t session) {
  std::shared_ptr<Client> client = lookUp(mutex, clients, session);
  if (!client)
    fail(ErrorCode::Unavailable,
         "it does not know this session; it has restarted, or took the "
         "session for lost");
  return client;
}

void Worker::release(rpc::Stream &stream) {
  auto request = expect<wire::ReleaseRequest>(stream);
  std::shared_ptr<Client> client = clientOf(request.session());
  // These are freed after the lock.
  decltype(client->shares)::node_type share;
  decltype(client->variables)::node_type variable;
  std::scoped_lock lock(mutex);
  if (request.has_share())
    share = client->shares.extract(request.share());
  if (request.has_variable())
    variable = client->variables.extract(request.variable());
}

void Worker::releaseIdleMemory() {
  std::vector<std::shared_ptr<const Share>> all;
  std::unique_lock lock(mutex);
  for (const auto &[session, client] : clients)
    for (const auto &[number, share] : client->shares)
      all.push_back(share);
  lock.unlock();
  for (const std::shared_ptr<const Share> &share : all)
    share->loaded->releaseIdleMemory();
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

Device &Worker::deviceNamed(const std::string &wanted) {
  auto device = std::ranges::find(devices, wanted, &TaskDevice::name);
  if (device == devices.end())
    fail(ErrorCode::NotFound, "it has no device {}", excerpt(wanted));
  std::scoped_lock lock(opening);
  std::shared_ptr<Device> &open = opened[wanted];
  if (!open) {
    DeviceOptions settings = deviceSettings;
    settings.device = device->option;
    open = facilities.openDevice(settings);
  }
  return *open;
}

/// The address is from this task's own cluster, so no session can point it at
/// another host.
std::shared_ptr<rpc::Peer> Worker::peerNamed(Client &client,
                                             const std::string &wanted) {
  if (std::shared_ptr<rpc::Peer> known = lookUp(mutex, client.peers, wanted))
    return known;
  std::vector<Task> tasks = cluster.tasks();
  auto task = std::ranges::find(tasks, wanted, &Task::name);
  if (task == tasks.end())
    fail(ErrorCode::NotFound, "its cluster has no task {}", excerpt(wanted));
  std::shared_ptr<rpc::Peer> peer = facilities.dial(
      cluster.address(*task), wanted, options, client.ended.get_token());
  std::scoped_lock lock(mutex);
  return client.peers[wanted] = peer;
}

void Worker::load(rpc::Stream &stream) {
  auto request = expect<wire::LoadRequest>(stream);
  std::shared_ptr<Client> client = clientOf(request.session());
  if (request.bytes() > kMaxShareBytes)
    fail(ErrorCode::ResourceExhausted,
         "its part of the graph has {} bytes; the limit is {}", request.bytes(),
         kMaxShareBytes);
  auto memory = budget.reserve(request.bytes(), "a graph");
  std::string bytes(request.bytes(), '\0');
  stream.readBytes(std::as_writable_bytes(std::span(bytes)));
  wire::Share parts;
  if (!parts.ParseFromString(bytes) || parts.parts().empty())
    fail(ErrorCode::InvalidArgument, "the graph is malformed");

  auto share = std::make_shared<Share>(std::make_unique<LoadedShare>(
      parts, name, std::bind_front(&Worker::deviceNamed, this),
      facilities.compile, budget));
  for (const auto &[tag, task] : share->loaded->destinations)
    if (!task.empty())
      share->peers[task] = peerNamed(*client, task);
  wire::LoadReply reply;
  for (const ArrayType &type : share->loaded->results)
    *reply.add_results() = toMessage(type);
  if (std::scoped_lock lock(mutex);
      !client->shares.emplace(request.share(), share).second)
    fail(ErrorCode::InvalidArgument, "graph {} exists already",
         request.share());
  stream.write(reply);
}

void Worker::run(rpc::Stream &stream) {
  auto request = expect<wire::RunRequest>(stream);
  std::shared_ptr<Client> client = clientOf(request.step().session());
  auto share = lookUp(mutex, client->shares, request.share());
  if (!share)
    fail(ErrorCode::NotFound, "it has no graph {}", request.share());
  const LoadedShare &loaded = *share->loaded;
  if (std::ssize(loaded.variables) != request.variables_size())
    fail(ErrorCode::InvalidArgument, "the graph takes {} variables, not {}",
         loaded.variables.size(), request.variables_size());

  RunningStep step(loaded, stream, name);
  auto given = request.variables().begin();
  for (const auto &[number, type] : loaded.variables)
    step.arguments.variables[number] = require(*client, *given++, type);
  ScopedEntry entry(mutex, client->steps, request.step().number(),
                    step.mailbox(), "step");
  if (request.awaits_others()) {
    sayReady(stream);
    awaitReady(stream);
  }
  step.serve(request.step(), share->peers);
}

void Worker::deliver(rpc::Stream &stream) {
  auto step = expect<wire::Step>(stream);
  std::shared_ptr<Mailbox> mailbox =
      lookUp(mutex, clientOf(step.session())->steps, step.number());
  acceptTensors(stream, mailbox.get());
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

Worker::Held Worker::find(Client &client, const wire::VariableName &variable,
                          const ArrayType &type) {
  if (variable.has_identity())
    client.requireWorker();
  Held held = variable.has_identity()
                  ? lookUp(mutex, shared, variable.identity())
                  : lookUp(mutex, client.variables, variable.number());
  if (held && held->contents.type() != type)
    fail(ErrorCode::InvalidArgument, "its variable is {}, not {}",
         held->contents.type().str(), type.str());
  return held;
}

Worker::Held Worker::require(Client &client, const wire::VariableName &variable,
                             const ArrayType &type) {
  Held held = find(client, variable, type);
  if (!held)
    fail(ErrorCode::NotFound, "it has no such variable");
  return held;
}

// Other workers wait while one holds a shared variable, so nobody holds it
// across the network. A session keeps its own variables' users apart itself,
// and those are not copied.

void Worker::write(rpc::Stream &stream) {
  auto request = expect<wire::VariableRequest>(stream);
  std::shared_ptr<Client> client = clientOf(request.session());
  const wire::VariableName &variable = request.variable();
  ArrayType type = toArrayType(request.type());
  Held held = find(*client, variable, type);
  if (held && !variable.has_identity()) {
    auto lock = held->lockForWriting();
    return stream.readBytes(
        held->contents.onHost(Storage::Use::Replace).bytes());
  }

  auto memory = budget.reserve(byteSize(type) + kBytesOfBookkeeping +
                                   variable.identity().size(),
                               "the variable " + excerpt(request.name()));
  Array contents = Array::uninitialized(type);
  stream.readBytes(contents.bytes());
  if (held) {
    auto lock = held->lockForWriting();
    return held->contents.write(contents.bytes());
  }
  std::shared_ptr<HeldVariable> made(
      new HeldVariable{memory, {.contents = Storage(contents)}});
  std::scoped_lock lock(mutex);
  (variable.has_identity() ? shared[variable.identity()]
                           : client->variables[variable.number()]) =
      Held(made, &made->state);
}

void Worker::read(rpc::Stream &stream) {
  auto request = expect<wire::VariableRequest>(stream);
  ArrayType type = toArrayType(request.type());
  Held held = require(*clientOf(request.session()), request.variable(), type);
  if (!request.variable().has_identity()) {
    auto lock = held->lockForReading();
    return stream.writeBytes(held->contents.onHost(Storage::Use::Read).bytes());
  }

  auto memory = budget.reserve(byteSize(type), "a copy of the variable " +
                                                   excerpt(request.name()));
  auto lock = held->lockForReading();
  Array contents = held->contents.read();
  lock.unlock();
  stream.writeBytes(contents.bytes());
}

void Worker::publish(rpc::Stream &stream) {
  auto home = expect<wire::Home>(stream);
  clientOf(home.session())->requireWorker();
  auto memory = budget.reserve(home.ByteSizeLong() + kBytesOfBookkeeping,
                               "the list of variables");
  roster.publish(home);
  std::scoped_lock lock(mutex);
  published.push_back(std::move(memory));
}

void Worker::locate(rpc::Stream &stream) {
  auto wanted = expect<wire::Home>(stream);
  std::shared_ptr<Client> client = clientOf(wanted.session());
  client->requireWorker();
  stream.write(roster.locate(wanted.identity(), client->ended.get_token()));
}

} // namespace weft::distribute
