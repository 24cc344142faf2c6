#include "runtime/Device.h"

#include "runtime/Fail.h"
#include "runtime/ToNumber.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cuda/GpuDevice.h"

#include <optional>

namespace weft {

/// The N of "gpu:N", and 0 for "gpu".
static std::optional<int> gpuOrdinal(std::string_view name) {
  constexpr std::string_view kPrefix = "gpu:";
  if (name == "gpu")
    return 0;
  if (!name.starts_with(kPrefix))
    return std::nullopt;
  name.remove_prefix(kPrefix.size());
  return name.starts_with('-') ? std::nullopt : toNumber<int>(name);
}

std::vector<GpuInfo> visibleGpusIfAny() try {
  return visibleGpus();
} catch (const Error &) {
  return {};
}

std::shared_ptr<Device> Device::open(const DeviceOptions &options) {
  if (options.threads < 0 || options.threads > kMaxThreads)
    fail(ErrorCode::InvalidArgument,
         "cannot run on {} threads; ask for 1 to {}, or 0 for one a core",
         options.threads, kMaxThreads);
  if (options.device == "cpu")
    return cpu::openDevice(options.threads);
  std::optional<int> ordinal = gpuOrdinal(options.device);
  if (!ordinal)
    fail(ErrorCode::NotFound,
         "there is no device '{}'; the devices are: cpu, gpu and gpu:N",
         options.device);
  try {
    return cuda::openDevice(*ordinal, options);
  } catch (const Error &error) {
    fail(error.code(), "cannot use the device '{}': {}", options.device,
         error.what());
  }
}

} // namespace weft
