#include "runtime/cpu/Host.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <algorithm>
#include <fstream>
#include <sched.h>
#include <thread>

namespace weft::cpu {
namespace {

#if defined(__x86_64__)
constexpr std::string_view kArchitecture = "x86_64";

bool hasFeature(std::string_view name) {
  // The builtin takes only literals. It asks the operating system too.
#define HAS(feature) (name == (feature) && __builtin_cpu_supports(feature))
  return HAS("sse4.2") || HAS("avx") || HAS("avx2") || HAS("fma") ||
         HAS("f16c") || HAS("bmi") || HAS("bmi2") || HAS("lzcnt") ||
         HAS("movbe") || HAS("popcnt") || HAS("avx512f") || HAS("avx512vl") ||
         HAS("avx512bw") || HAS("avx512dq") || HAS("avx512cd");
#undef HAS
}
#elif defined(__aarch64__)
constexpr std::string_view kArchitecture = "aarch64";

/// Kernels use only NEON, which the architecture includes.
bool hasFeature(std::string_view name) { return false; }
#else
#error "Weft runs on x86-64 and AArch64"
#endif

/// A launcher's share for this process.
std::int64_t allottedCores() {
  std::string_view text = environment("WEFT_CORES");
  if (text.empty())
    return INT64_MAX;
  std::int64_t cores = toNumber<std::int64_t>(text).value_or(0);
  if (cores < 1)
    fail(ErrorCode::InvalidArgument,
         "WEFT_CORES is {:?}, but should be a whole number, from 1", text);
  return cores;
}

} // namespace

int usableCores() {
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::thread::hardware_concurrency();
  // This holds microseconds of quota and of period, or "max" for no quota.
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  if (std::int64_t quota = 0, period = 0;
      limit >> quota >> period && period > 0)
    cores = std::min(cores, (quota + period - 1) / period);
  return std::max(static_cast<int>(std::min(cores, allottedCores())), 1);
}

void checkHostSupports(const proto::CpuCode &code) {
  std::string architecture = code.triple().substr(0, code.triple().find('-'));
  if (architecture != kArchitecture)
    fail(ErrorCode::Unsupported,
         "the program was compiled for '{}', but this machine is {}; compile "
         "the model again here",
         architecture, kArchitecture);
  std::vector<std::string_view> missing;
  for (const std::string &feature : code.features())
    if (!hasFeature(feature))
      missing.push_back(feature);
  if (!missing.empty())
    fail(ErrorCode::Unsupported,
         "the program was compiled for {}, and needs CPU features that this "
         "machine lacks: {}; compile the model again here, or for an older "
         "--target",
         code.cpu(), fmt::join(missing, ", "));
}

} // namespace weft::cpu
