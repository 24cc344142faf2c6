#include "frontend/data/named/Store.h"

#include "frontend/data/Classes.h"
#include "frontend/data/named/Catalog.h"
#include "frontend/data/named/Fetch.h"
#include "frontend/data/named/FolderLock.h"
#include "frontend/data/named/Formats.h"
#include "frontend/data/named/ProgressBar.h"
#include "frontend/data/open/Detect.h"
#include "frontend/data/records/Tfds.h"
#include "runtime/Advice.h"

#include <fmt/ranges.h>

namespace fs = std::filesystem;

namespace weft::data {

static std::vector<fs::path> filesIn(const fs::path &folder,
                                     const Split &split) {
  std::vector<fs::path> paths;
  for (const PublishedFile &file : split.files)
    paths.push_back(folder / file.name());
  return paths;
}

/// Numbers the classes as `wanted` does.
static void renumber(Examples &examples,
                     const std::vector<std::string> &wanted) {
  if (wanted.empty() || wanted == examples.classes)
    return;
  if (examples.labels) {
    examples.labels = examples.labels->clone();
    Classes classes(wanted);
    for (std::int32_t &label : examples.labels->data<std::int32_t>())
      label = classes.numberOf(examples.classes[label]);
  }
  examples.classes = wanted;
}

static void requireField(const std::vector<std::string> &asked,
                         std::string_view kind, const std::string &only) {
  if (!asked.empty() && asked != std::vector{only})
    fail(ErrorCode::NotFound, "its only {} is \"{}\", and not \"{}\"", kind,
         only, fmt::join(asked, "\", \""));
}

Store::Store(const fs::path &dataDir) : folder(dataFolder(dataDir)) {
  if (isUrl(folder.string()))
    fail(ErrorCode::InvalidArgument,
         "the data folder must be a local one; to download named data sets "
         "from a URL, set WEFT_DATA_MIRROR to it");
}

fs::path Store::preparedPath(const Entry &entry, const Split &split) const {
  return folder / entry.name / (split.name + ".weftdata");
}

Location Store::locate(const Entry &entry, const Split &split) const {
  fs::path versions = folder / (entry.alias.empty() ? entry.name : entry.alias);
  if (auto tfds = isPresent(versions) ? findPrepared(versions) : std::nullopt)
    return {Location::Tfds, *tfds};
  fs::path prepared = preparedPath(entry, split);
  if (isPresent(prepared))
    return {Location::Prepared, prepared};
  if (!entry.installed.empty()) {
    auto isOurs = [&](const fs::path &path) {
      return isPresent(path) && !isAnothers(entry, path);
    };
    if (std::ranges::any_of(filesIn(folder, split), isOurs))
      return {Location::Loose, folder};
    if (std::ranges::all_of(filesIn(entry.installed, split), isPresent))
      return {Location::Installed, entry.installed};
  }
  return {Location::Missing, prepared};
}

void Store::convert(const Entry &entry, const Split &split,
                    const std::optional<SubwordEncoder> &encoder) const {
  std::vector<fs::path> files;
  for (const PublishedFile &file : split.files)
    files.push_back(fetch(entry, file, folder));

  ProgressBar bar(fmt::format("preparing {}:{}", entry.name, split.name),
                  split.examples);
  PreparedWriter output(preparedPath(entry, split), entry.type,
                        [&](std::int64_t count) { bar.show(count); });
  output.classes = entry.classes;
  output.encoder = encoder;
  entry.convert({entry, split, files, output});
  if (output.count() != split.examples)
    fail(ErrorCode::InvalidArgument, "{} has {} examples, and should have {}",
         files.front().string(), output.count(), split.examples);
  output.commit();
}

Location Store::prepare(const Entry &entry, const Split &split) const {
  Location location = locate(entry, split);
  if (location.kind != Location::Missing &&
      location.kind != Location::Installed)
    return location;

  std::optional<SubwordEncoder> encoder;
  if (const Split &first = entry.splits.front();
      entry.vocabularySize > 0 && split.name != first.name)
    encoder = open(entry, first).encoder;

  fs::path path = preparedPath(entry, split);
  within(fmt::format("cannot prepare {}:{}", entry.name, split.name), [&] {
    createFolder(path.parent_path());
    FolderLock lock(folder / entry.family());
    if (isPresent(path))
      return;
    removeAbandonedDrafts(folder / entry.family());
    removeAbandonedDrafts(path.parent_path());
    convert(entry, split, encoder);
  });
  return {Location::Prepared, path};
}

Dataset Store::open(const Entry &entry, const Split &split,
                    const OpenOptions &options) const {
  Location location = locate(entry, split);
  if (location.kind == Location::Tfds)
    return openTfds(location.path, split.name, options);

  within(entry.name, [&] {
    requireField(options.features, "feature", entry.field);
    if (options.labelSource.empty())
      requireField(options.labels, "label", "label");
  });
  if (location.kind == Location::Missing)
    location = prepare(entry, split);
  Examples examples = location.kind == Location::Prepared
                          ? loadPrepared(location.path)
                          : readIdx(entry, filesIn(location.path, split));
  if (options.labelSource.empty())
    within(entry.name, [&] { renumber(examples, options.classes); });
  return examples.dataset();
}

} // namespace weft::data
