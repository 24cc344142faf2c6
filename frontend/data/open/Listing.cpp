#include "frontend/data/open/Listing.h"

#include "runtime/Fail.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <ranges>

namespace weft::data {

/// Other names may begin with an underscore, as those of cameras' pictures do.
constexpr std::array kMarkerStarts = {
    ".",           "_SUCCESS",   "_temporary",       "_committed_",
    "_started_",   "_metadata",  "_common_metadata", "_spark_metadata",
    "_logs",       "__MACOSX",   "@eaDir",           "Thumbs.db",
    "desktop.ini", "__pycache__"};

bool isMarker(std::string_view name) {
  return name.ends_with(".crc") ||
         std::ranges::any_of(kMarkerStarts, [&](std::string_view start) {
           return name.starts_with(start);
         });
}

static bool hasWildcard(std::string_view text) {
  return text.find_first_of("*?[") != text.npos;
}

static std::vector<std::string_view> partsOf(std::string_view path) {
  std::vector<std::string_view> parts;
  for (auto range : std::views::split(path, '/'))
    if (std::string_view part(range.begin(), range.end());
        !part.empty() && part != ".")
      parts.push_back(part);
  return parts;
}

std::vector<FoundFile> findFiles(const std::string &source) {
  std::optional<FileInfo> itself = fileInfo(source);
  if (itself && !itself->isFolder)
    return {{*itself}};
  std::vector<FileInfo> entries = itself ? std::vector{*itself} : glob(source);
  if (entries.empty() && hasWildcard(source))
    fail(ErrorCode::NotFound, "no file matches {}", source);
  if (entries.empty())
    fail(ErrorCode::NotFound, "cannot read '{}': No such file or directory",
         source);

  std::vector root = partsOf(source);
  if (!itself)
    root.erase(std::find_if(root.begin() + (isUrl(source) ? 2 : 0), root.end(),
                            hasWildcard),
               root.end());
  auto belowRoot = [&](const FileInfo &file) {
    std::vector parts = partsOf(file.path);
    parts.erase(parts.begin(),
                parts.begin() + std::min(std::ssize(root), std::ssize(parts)));
    return parts;
  };
  std::vector<FoundFile> found;
  for (const FileInfo &entry : entries) {
    if (std::ranges::any_of(belowRoot(entry), isMarker))
      continue;
    for (const FileInfo &file :
         entry.isFolder ? listTree(entry.path) : std::vector{entry})
      if (std::vector parts = belowRoot(file);
          std::ranges::none_of(parts, isMarker))
        found.push_back({file, std::string(parts.size() > 1 ? parts[0] : ""),
                         !entry.isFolder});
  }
  if (found.empty())
    fail(ErrorCode::NotFound,
         "{} has no files, apart from any that are hidden or are markers such "
         "as _SUCCESS",
         source);
  std::ranges::sort(found, [](const FoundFile &a, const FoundFile &b) {
    return a.info.path < b.info.path;
  });
  return found;
}

std::string kindOfName(std::string_view path) {
  std::string name = llvm::StringRef(fileName(path)).lower();
  if (name.ends_with(".gz"))
    name.erase(name.rfind('.'));
  return std::filesystem::path(name).extension();
}

std::vector<std::string> missingShards(const std::vector<FileInfo> &files) {
  constexpr std::string_view kOf = "-of-";
  // By a pattern that matches the set, and the size that its names state.
  std::map<std::pair<std::string, std::size_t>, std::size_t> counts;
  for (const FileInfo &file : files) {
    std::string_view path = file.path;
    std::size_t of = path.rfind(kOf), total = 0;
    if (of == path.npos || path.find('/', of) != path.npos)
      continue;
    std::from_chars(path.begin() + of + kOf.size(), path.end(), total);
    std::string_view stem = path.substr(0, of);
    stem = stem.substr(0, stem.find_last_not_of("0123456789") + 1);
    if (stem.size() < of)
      ++counts[{fmt::format("{}*{}", stem, path.substr(of)), total}];
  }
  std::vector<std::string> notes;
  for (const auto &[set, count] : counts)
    if (count < set.second)
      notes.push_back(fmt::format("only {} of the {} shards {} are read", count,
                                  set.second, set.first));
  return notes;
}

} // namespace weft::data
