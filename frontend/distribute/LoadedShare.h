#pragma once

#include "frontend/Access.h"
#include "frontend/distribute/Crew.h"
#include "frontend/distribute/Mailbox.h"
#include "frontend/distribute/MemoryBudget.h"
#include "frontend/distribute/Worker.pb.h"
#include "runtime/Device.h"
#include "runtime/Pool.h"

namespace weft::distribute {

/// The parts of a graph that one task runs, verified and compiled for its own
/// devices. Threads may run it at once.
class LoadedShare {
  /// What one run at a time needs.
  struct Instance {
    explicit Instance(const LoadedShare &share);

    MemoryBudget::Reservation memory;
    std::vector<std::unique_ptr<LoadedExecutable>> executables;
  };

public:
  using FindDevice = std::function<Device &(const std::string &name)>;
  using Compile = std::function<proto::Executable(const proto::Graph &graph,
                                                  const Device &device)>;
  using Room = Pool<Instance>::Lease;

  /// By their numbers in the whole graph.
  struct Arguments {
    std::map<std::uint32_t, Array> inputs;
    std::map<std::uint32_t, std::shared_ptr<detail::VariableState>> variables;
  };

  LoadedShare(const wire::Share &share, const std::string &task,
              const FindDevice &findDevice, const Compile &compile,
              MemoryBudget &budget);

  /// The memory of one run: its inputs, temporaries, transfers and results.
  Room reserve() const { return instances.take(*this); }
  void releaseIdleMemory() const { instances.clear(); }

  /// Gives the results of each part in turn.
  std::vector<Array> run(Room &room, const Arguments &arguments,
                         Mailbox &mailbox, Crew &crew) const;

  /// By their numbers in the whole graph.
  std::map<std::uint32_t, ArrayType> inputs, variables;
  std::vector<ArrayType> results;
  Expected receives;
  /// By tag, for what leaves this task. An empty name is the session's process.
  std::map<std::uint64_t, std::string> destinations;

private:
  struct Part {
    Device *device;
    proto::Executable executable;
    std::vector<std::uint32_t> inputs, variables;
    std::vector<bool> isWritten;
    std::vector<std::uint64_t> receives;
  };

  void addArguments(Part &part, const wire::Share::Part &given);
  void addTransfers(Part &part, const wire::Share::Part &given,
                    const std::string &task);
  void needBytes(std::uint64_t bytes);
  std::vector<Array> runPart(const Part &part,
                             const LoadedExecutable &executable,
                             const Arguments &arguments, Mailbox &mailbox,
                             const Crew &crew) const;

  MemoryBudget &budget;
  const bool asynchronous;
  std::vector<Part> parts;
  std::vector<MemoryBudget::Reservation> code;
  std::uint64_t bytesOfRun = 0;
  Pool<Instance> instances;
};

} // namespace weft::distribute
