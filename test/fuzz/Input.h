// An input is the name of a reader on one line, and then its parts. A reader
// frames them, adds any checksums, and hands them to Weft.
#pragma once

#include "weft/Error.h"

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace weft::fuzz {

using Parts = std::vector<std::string>;

struct Input {
  static Input parse(std::string_view bytes);
  std::string serialize() const;

  std::string reader;
  /// At least one.
  Parts parts;
};

/// By name. Each throws what Weft throws.
using Readers = std::map<std::string, void (*)(const Parts &)>;

Readers arrayReaders();
Readers datasetReaders();
Readers graphReaders();
Readers imageReaders();
Readers importReaders();
Readers kerasReaders();
Readers remoteReaders();
Readers stringReaders();
Readers workerReaders();

/// Gives the message if Weft refuses the input. Aborts on a finding, which is
/// any other way to fail.
std::optional<std::string> feed(const Input &input);

[[noreturn]] void reportFinding(std::string_view what);

inline void require(bool holds, std::string_view claim) {
  if (!holds)
    reportFinding(claim);
}

/// Goes on after a refusal.
template <typename Action> void attempt(const Action &action) {
  try {
    action();
  } catch (const Error &error) {
    require(error.code() != ErrorCode::Internal, error.what());
  }
}

/// Empty if there are too few.
std::string partAt(const Parts &parts, std::size_t index);

/// A path in a folder of this process's own. No input ever chooses `name`.
std::filesystem::path pathOf(std::string_view name);
std::filesystem::path store(std::string_view name, std::string_view contents);

/// A zip archive, of parts that are a name and its contents by turns.
std::filesystem::path storeZip(std::string_view name, const Parts &parts);
/// A safetensors file, of a header and its data, with a right checksum and the
/// format that its header names.
std::filesystem::path storeSealed(const Parts &parts);

template <typename Number> std::string bytesOf(Number number) {
  return {reinterpret_cast<const char *>(&number), sizeof number};
}

} // namespace weft::fuzz
