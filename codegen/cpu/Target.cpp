#include "codegen/cpu/Target.h"

#include "runtime/Fail.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

namespace weft::codegen::cpu {
namespace {

constexpr std::string_view kX86 = "x86_64-pc-linux-gnu";
constexpr std::string_view kArm = "aarch64-unknown-linux-gnu";

struct Level {
  std::string_view triple, name;
  /// What it adds to the level before, as far as kernels need it.
  std::vector<std::string> features;
  int64_t vectorBytes, vectorRegisters, cacheKiB;
};

/// An architecture's levels go from the oldest to the newest.
std::vector<Target> levels() {
  // clang-format off
  const std::vector<Level> table = {
      {kX86, "x86-64", {}, 16, 16, 256},
      {kX86, "x86-64-v2", {"sse4.2", "popcnt"}, 16, 16, 256},
      {kX86, "x86-64-v3", {"avx", "avx2", "fma", "f16c", "bmi", "bmi2"}, 32, 16, 512},
      {kX86, "x86-64-v4", {"avx512f", "avx512vl", "avx512bw", "avx512dq"}, 64, 32, 1024},
      {kArm, "aarch64", {}, 16, 32, 1024},
  };
  // clang-format on
  std::vector<Target> targets;
  Target target{};
  for (const Level &level : table) {
    if (target.triple != level.triple)
      target = {.triple = std::string(level.triple)};
    target.cpu = level.name;
    llvm::append_range(target.features, level.features);
    target.vectorBytes = level.vectorBytes;
    target.vectorRegisters = level.vectorRegisters;
    target.cacheBytes = level.cacheKiB << 10;
    targets.push_back(target);
  }
  return targets;
}

/// The newest level that this machine can run, tuned for it.
Target host() {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  auto hostHas = [&](llvm::StringRef name) { return features.lookup(name); };
  Target newest{};
  for (const Target &target : levels())
    if (!target.isForeign() && llvm::all_of(target.features, hostHas))
      newest = target;
  newest.cpu = llvm::sys::getHostCPUName();
  return newest;
}

} // namespace

Target Target::named(std::string_view name) {
  if (name == "cpu")
    return host();
  std::vector<std::string> known = {"cpu"};
  for (const Target &target : levels())
    if (name == known.emplace_back("cpu:" + target.cpu))
      return target;
  fail(ErrorCode::InvalidArgument,
       "there is no target '{}'; choose from {}, or a GPU's, as in cuda:sm_90",
       name, fmt::join(known, ", "));
}

bool Target::isForeign() const {
  return llvm::Triple(triple).getArch() !=
         llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

} // namespace weft::codegen::cpu
