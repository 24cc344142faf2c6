#pragma once

#include "frontend/LocalSession.h"
#include "frontend/RecentlyUsed.h"
#include "frontend/distribute/TaskDevices.h"

namespace weft {
struct Part;
} // namespace weft

namespace weft::distribute {

class Homes;
class Plan;

/// Makes steps of placed graphs, over this process's devices and those of
/// tasks. Threads may share one.
class Placer {
public:
  /// The devices of this process. `own` has the one that `options` name, and
  /// must outlive the placer.
  struct Here {
    LocalSession &own;
    SessionOptions options;
    std::string task = "/job:localhost/task:0";
  };

  /// Without `homes` there are no tasks.
  explicit Placer(std::optional<Here> here,
                  std::shared_ptr<Homes> homes = nullptr);
  ~Placer();

  Step prepare(const LoweredGraph &graph, std::span<const ArrayType> inputs);

private:
  struct Placement;

  std::shared_ptr<const Placement> place(const LoweredGraph &graph,
                                         std::span<const ArrayType> inputs);
  std::vector<Part> partitionAndSettle(const LoweredGraph &graph,
                                       std::span<const ArrayType> inputs);
  Placement load(const LoweredGraph &graph, const std::vector<Part> &parts,
                 int inputCount);
  std::vector<std::string> homesOf(const LoweredGraph &graph) const;
  LocalSession &sessionOn(const std::string &device);

  const std::optional<Here> here;
  const std::shared_ptr<Homes> homes;
  std::vector<TaskDevice> localDevices;
  std::vector<std::string> devices;

  /// Held while homes are chosen.
  std::mutex placing;
  /// Guards `others`.
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<LocalSession>> others;
  RecentlyUsed<Placement> recent;
};

} // namespace weft::distribute
