#include "runtime/io/remote/Settings.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"
#include "runtime/io/FileSystem.h"

namespace weft::remote {

template <typename Number>
static Number setting(const char *name, Number usual, Number least,
                      Number most) {
  std::string_view text = environment(name);
  if (text.empty())
    return usual;
  std::optional<Number> number = toNumber<Number>(text);
  if (!number || !(least <= *number && *number <= most))
    fail(ErrorCode::InvalidArgument,
         "{} is '{}', but must be a {}number from {} to {}", name, text,
         std::is_integral_v<Number> ? "whole " : "", least, most);
  return *number;
}

Seconds timeout() {
  return Seconds(setting("WEFT_REMOTE_TIMEOUT", 20.0, 0.01, 86400.0));
}

int retryLimit() { return setting("WEFT_REMOTE_RETRIES", 5, 0, 1000); }

std::string cacheFolder() {
  std::string folder(environment("WEFT_REMOTE_CACHE"));
  if (isUrl(folder))
    fail(ErrorCode::InvalidArgument,
         "WEFT_REMOTE_CACHE is a URL, but must be a local folder");
  return folder;
}

std::string delegationToken() {
  return std::string(environment("WEFT_HDFS_TOKEN"));
}

} // namespace weft::remote
