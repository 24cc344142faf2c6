// What to do about a path on the command line that leads nowhere.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace weft::cli {

struct Argument {
  /// As in "--data" or "MODEL".
  std::string name;
  std::string value;
};

/// Calls `work`. If that misses a local file or folder that one of `arguments`
/// names, the error also names the argument, and a remedy.
void explainMissingFiles(const std::vector<Argument> &arguments,
                         const std::function<void()> &work);

} // namespace weft::cli
