#pragma once

#include "frontend/distribute/LoadedShare.h"
#include "frontend/distribute/MemoryBudget.h"
#include "frontend/distribute/Roster.h"
#include "frontend/distribute/TaskDevices.h"
#include "runtime/Device.h"

namespace weft::distribute {

/// All that a worker needs from outside its own memory. The fuzzer has
/// stand-ins, so that it makes no connection and runs no machine code.
struct Facilities {
  std::function<decltype(Device::open)> openDevice = Device::open;
  std::function<decltype(devicesOf)> listDevices = devicesOf;
  std::function<decltype(rpc::dial)> dial = rpc::dial;
  LoadedShare::Compile compile = compileFor;

  static proto::Executable compileFor(const proto::Graph &graph,
                                      const Device &device);
};

/// A task's devices, and what sessions keep on them. It serves the calls of
/// Worker.proto, and trusts nothing in them.
class Worker {
public:
  Worker(ClusterSpec cluster, const Task &task, const ClusterOptions &options,
         const SessionOptions &devices, Facilities facilities = {});
  ~Worker();

  /// No call may outlast the worker.
  rpc::Handlers handlers();

  Roster roster;

private:
  struct Client;
  using Held = std::shared_ptr<detail::VariableState>;

  void attend(rpc::Stream &stream);
  void load(rpc::Stream &stream);
  void run(rpc::Stream &stream);
  void deliver(rpc::Stream &stream);
  void write(rpc::Stream &stream);
  void read(rpc::Stream &stream);
  void release(rpc::Stream &stream);
  void publish(rpc::Stream &stream);
  void locate(rpc::Stream &stream);

  std::shared_ptr<Client> clientOf(std::uint64_t session);
  Device &deviceNamed(const std::string &wanted);
  std::shared_ptr<rpc::Peer> peerNamed(Client &client,
                                       const std::string &wanted);
  /// Null if there is none. Throws if it has another type.
  Held find(Client &client, const wire::VariableName &variable,
            const ArrayType &type);
  Held require(Client &client, const wire::VariableName &variable,
               const ArrayType &type);
  void releaseIdleMemory();

  const ClusterSpec cluster;
  const std::string name;
  const ClusterOptions options;
  const DeviceOptions deviceSettings;
  const Facilities facilities;
  std::vector<TaskDevice> devices;
  MemoryBudget budget;

  std::mutex opening;
  std::map<std::string, std::shared_ptr<Device>> opened;

  /// Guards these, and the maps of each client.
  std::mutex mutex;
  std::map<std::uint64_t, std::shared_ptr<Client>> clients;
  /// The variables of a parameter-server job, which outlive its workers.
  std::map<std::string, Held> shared;
  std::vector<MemoryBudget::Reservation> published;
};

} // namespace weft::distribute
