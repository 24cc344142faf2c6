#include "test/fuzz/Input.h"

#include "frontend/Scanning.h"
#include "frontend/checkpoint/Sealed.h"
#include "runtime/ToNumber.h"
#include "runtime/io/Zip.h"

#include <fstream>
#include <iostream>
#include <unistd.h>

namespace weft::fuzz {

namespace fs = std::filesystem;

static constexpr std::string_view kSeparator = "\n<part>\n";

Input Input::parse(std::string_view bytes) {
  auto takeUntil = [&](std::string_view mark) {
    std::string taken(bytes.substr(0, bytes.find(mark)));
    bytes.remove_prefix(std::min(taken.size() + mark.size(), bytes.size()));
    return taken;
  };
  Input input{takeUntil("\n")};
  while (bytes.find(kSeparator) != std::string_view::npos)
    input.parts.push_back(takeUntil(kSeparator));
  input.parts.emplace_back(bytes);
  return input;
}

std::string Input::serialize() const {
  std::string bytes = reader + '\n' + parts.front();
  for (std::size_t i = 1; i < parts.size(); ++i)
    bytes.append(kSeparator).append(parts[i]);
  return bytes;
}

std::optional<std::string> feed(const Input &input) {
  static const Readers readers = [] {
    Readers all;
    for (auto some : {arrayReaders, datasetReaders, graphReaders, imageReaders,
                      importReaders, kerasReaders, remoteReaders, stringReaders,
                      workerReaders})
      all.merge(some());
    return all;
  }();
  auto reader = readers.find(input.reader);
  if (reader == readers.end())
    return "there is no such reader";
  try {
    reader->second(input.parts);
    return std::nullopt;
  } catch (const Error &error) {
    require(error.code() != ErrorCode::Internal, error.what());
    return error.what();
  }
}

void reportFinding(std::string_view what) {
  std::cerr << "finding: " << what << '\n';
  std::abort();
}

std::string partAt(const Parts &parts, std::size_t index) {
  return index < parts.size() ? parts[index] : "";
}

fs::path pathOf(std::string_view name) {
  static const struct Folder {
    Folder() { fs::create_directories(path); }
    ~Folder() { fs::remove_all(path); }
    fs::path path =
        fs::temp_directory_path() / ("weft-fuzz-" + std::to_string(getpid()));
  } folder;
  return folder.path / name;
}

fs::path store(std::string_view name, std::string_view contents) {
  std::ofstream(pathOf(name), std::ios::binary) << contents;
  return pathOf(name);
}

fs::path storeZip(std::string_view name, const Parts &parts) {
  std::vector<ZipMember> members;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
    members.push_back({parts[i], {parts[i + 1]}});
  writeZip(pathOf(name), members);
  return pathOf(name);
}

static fs::path storeSafetensors(const Parts &parts) {
  return store("plain.safetensors", bytesOf<std::uint64_t>(parts[0].size()) +
                                        parts[0] + partAt(parts, 1));
}

fs::path storeSealed(const Parts &parts) {
  constexpr std::string_view kPrefix = "weft.";
  auto [arrays, metadata] = loadSafetensors(storeSafetensors(parts));
  metadata.erase("weft.checksum");
  Sealed contents{.arrays = arrays};
  for (const auto &[key, text] : metadata)
    if (key.starts_with(kPrefix))
      contents.fields[key.substr(kPrefix.size())] = text;
    else
      contents.notes[key] = text;
  Format format{metadata["weft.format"],
                toNumber<int>(metadata["weft.version"]).value_or(0)};
  writeSealed(pathOf("sealed"), format, contents);
  return pathOf("sealed");
}

} // namespace weft::fuzz
