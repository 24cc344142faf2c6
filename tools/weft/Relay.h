// How the messages of a job's processes reach the user.
#pragma once

#include "runtime/Files.h"

namespace weft::cli {

inline constexpr std::string_view kErrorLabel = "weft: error: ";

/// Writes to standard error. A job goes on though nobody reads its messages.
void say(const std::string &text);

/// Copies a pipe to standard error in whole lines, so that none are mixed.
class Relay {
public:
  Relay(FileDescriptor pipe, std::string prefix);

  /// What to poll, which is negative after the end.
  int source() const { return ended ? -1 : pipe.get(); }
  /// Weft's error if it gave one, or else the last line.
  const std::string &explanation() const { return last; }

  /// Returns whether there was anything to read.
  bool copySome();
  void copyRest();

private:
  void endLine();

  FileDescriptor pipe;
  std::string prefix, line, last;
  bool ended = false;
};

} // namespace weft::cli
