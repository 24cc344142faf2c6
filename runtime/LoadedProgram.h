#pragma once

#include "runtime/Device.h"

#include <deque>

namespace weft {

/// What is behind a `Program`. Weft's tools use it to choose the device.
class LoadedProgram {
public:
  /// With no name in `chosen`, the device is the kind that the program was
  /// compiled for.
  LoadedProgram(const std::filesystem::path &path, DeviceOptions chosen);
  /// The same, for what has been read from `path` already.
  LoadedProgram(const proto::Executable &stored,
                const std::filesystem::path &path, DeviceOptions chosen);

  const ProgramInfo &info() const { return description; }
  const std::string &deviceName() const { return options.device; }
  int threads() const { return device->threads(); }
  std::vector<NamedArray> variables();
  /// A copy of one of them.
  Array variable(std::size_t index);
  /// `value` has its type. The caller keeps this apart from all other calls.
  void setVariable(std::size_t index, const Array &value);
  /// If there is a `queue`, `inputs` are its front.
  std::vector<Array> run(std::span<const Array> inputs,
                         InputQueue *queue = nullptr);

private:
  DeviceOptions options;
  ProgramInfo description;
  std::shared_ptr<Device> device;
  std::unique_ptr<LoadedExecutable> executable;
  std::deque<Storage> storages;
  std::vector<Storage *> bound;
  bool writesVariables = false;
  std::mutex writing;
};

} // namespace weft
