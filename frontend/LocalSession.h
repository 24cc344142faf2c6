#pragma once

#include "codegen/Compiler.h"
#include "frontend/RecentlyUsed.h"
#include "frontend/SessionState.h"

namespace weft {

namespace distribute {
class Placer;
} // namespace distribute

/// A device of this process, and the executables that it has loaded lately.
class LocalSession : public detail::SessionState {
public:
  explicit LocalSession(const SessionOptions &options);
  ~LocalSession() override;

  int threads() const override { return device ? device->threads() : 1; }
  Numerics numerics() const override {
    return {options.checkNumerics, options.allowWinograd};
  }
  Step prepare(const LoweredGraph &graph,
               std::span<const ArrayType> inputs) override;
  /// For this session's own device, whatever devices the graph names.
  Step prepareWhole(const LoweredGraph &graph,
                    std::span<const ArrayType> inputs);

  /// Compiles `graph` for these inputs, unless it was among the last to be.
  std::shared_ptr<const LoadedExecutable>
  load(const LoweredGraph &graph, std::span<const ArrayType> inputs,
       const std::optional<Replica> &replica = std::nullopt);
  /// Compiles one part of a placed graph. The interpreter cannot.
  std::shared_ptr<const LoadedExecutable> loadPart(const std::string &graph);
  bool interprets() const { return !device; }
  /// As `Device::gpuId`.
  std::uint64_t gpuId() const { return device ? device->gpuId() : 0; }

private:
  const SessionOptions options;
  /// Null for the interpreter.
  std::shared_ptr<Device> device;
  RecentlyUsed<LoadedExecutable> recent;
  /// Made for the first graph that names a device.
  std::once_flag hasPlacer;
  std::unique_ptr<distribute::Placer> placer;
};

} // namespace weft
