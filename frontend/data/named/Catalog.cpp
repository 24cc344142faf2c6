#include "frontend/data/named/Catalog.h"

#include "frontend/data/named/Store.h"
#include "runtime/Environment.h"

namespace fs = std::filesystem;

namespace weft::data {

std::vector<std::string> namedDatasets() {
  std::vector<std::string> names;
  for (const Entry &entry : entries())
    names.push_back(entry.name);
  return names;
}

bool isNamedDataset(std::string_view name) { return findEntry(name); }

Dataset openNamed(std::string_view name, std::string_view split,
                  const OpenOptions &options) {
  const Entry &entry = entryNamed(name);
  return Store(options.dataDir).open(entry, entry.split(split), options);
}

fs::path dataFolder(const fs::path &named) {
  if (!named.empty())
    return named;
  if (fs::path folder = environment("WEFT_DATA_DIR"); !folder.empty())
    return folder;
  // The XDG specification says to ignore a relative path.
  fs::path base = environment("XDG_DATA_HOME");
  if (!base.is_absolute())
    base = fs::path(environment("HOME")) / ".local" / "share";
  return base / "weft" / "datasets";
}

} // namespace weft::data
