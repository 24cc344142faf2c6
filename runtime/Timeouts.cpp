#include "runtime/Timeouts.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <algorithm>

namespace weft {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::chrono::seconds kDefaultTimeout(60);
/// As good as for ever, and far from overflowing a clock.
constexpr std::chrono::milliseconds kMaxTimeout = std::chrono::days(365);
constexpr int kTimeoutsOfPatience = 30;

} // namespace

std::chrono::milliseconds timeoutOf(const distribute::ClusterOptions &options) {
  if (options.timeout.count() < 0)
    fail(ErrorCode::InvalidArgument,
         "a cluster's timeout cannot be negative, and this one is {}",
         inSeconds(options.timeout));
  if (options.timeout.count() > 0)
    return std::min(options.timeout, kMaxTimeout);
  std::string_view text = environment("WEFT_TIMEOUT");
  if (text.empty())
    return kDefaultTimeout;
  double seconds = toNumber<double>(text).value_or(0);
  if (!(seconds > 0))
    fail(ErrorCode::InvalidArgument,
         "WEFT_TIMEOUT is '{}', but must be a positive number of seconds",
         text);
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::min<Seconds>(Seconds(seconds), kMaxTimeout));
}

std::chrono::milliseconds
patienceOf(const distribute::ClusterOptions &options) {
  return kTimeoutsOfPatience * timeoutOf(options);
}

std::string inSeconds(std::chrono::milliseconds time) {
  return fmt::format("{:g} s", Seconds(time).count());
}

} // namespace weft
