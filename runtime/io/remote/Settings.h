// What the environment says about remote files. docs/remote.md lists it.
#pragma once

#include <chrono>
#include <string>

namespace weft::remote {

using Seconds = std::chrono::duration<double>;

Seconds timeout();
int retryLimit();
/// Empty if there is no cache.
std::string cacheFolder();
/// Empty if there is none.
std::string delegationToken();

} // namespace weft::remote
