// From the name of a source to its examples.
#include "frontend/data/Classes.h"
#include "frontend/data/Reader.h"
#include "frontend/data/images/ImageFolder.h"
#include "frontend/data/images/ImageTable.h"
#include "frontend/data/named/Catalog.h"
#include "frontend/data/npz/Npz.h"
#include "frontend/data/open/Adapt.h"
#include "frontend/data/open/Detect.h"
#include "frontend/data/open/Labelled.h"
#include "frontend/data/open/Part.h"
#include "frontend/data/open/Slice.h"
#include "frontend/data/open/Source.h"
#include "frontend/data/pipeline/Origin.h"
#include "frontend/data/pipeline/Stage.h"
#include "frontend/data/records/TfRecords.h"
#include "frontend/data/records/Tfds.h"
#include "frontend/data/tables/Csv.h"
#include "frontend/data/text/TextFolder.h"
#include "runtime/Advice.h"

namespace weft::data {
namespace {

/// What a source has turned out to be, before any example is read.
struct Place {
  /// A named data set's name, a TFDS folder, or else the source as it is given.
  std::string name;
  std::string split = {};
  /// A named data set has none.
  std::optional<Format> format = std::nullopt;
  std::vector<FileInfo> files = {};
  std::vector<FoundFile> found = {};
};

/// A source, before its labels are joined and it is sliced.
struct Opened : Source {
  /// Set if each example is a file.
  std::function<std::string(std::int64_t)> pathOf = nullptr;
  /// Set if the examples are a table's rows.
  SharedTable table = nullptr;
};

/// As "FOLDER" or "FOLDER:SPLIT".
std::optional<Place> asTfds(const std::string &source, bool exists) {
  std::size_t colon = exists ? source.npos : source.rfind(':');
  std::string split = colon == source.npos ? "" : source.substr(colon + 1);
  // A URL's scheme and port have colons too.
  std::size_t path =
      isUrl(source) ? source.find('/', source.find("//") + 2) : 0;
  if (!exists &&
      (colon == source.npos || colon < path || split.find('/') != split.npos))
    return std::nullopt;
  std::optional<FileInfo> folder = fileInfo(source.substr(0, colon));
  if (folder && folder->isFolder)
    if (std::optional<std::string> prepared = findPrepared(folder->path))
      return Place{*prepared, split, Format::Tfds, listFolder(*prepared)};
  return std::nullopt;
}

Place locate(const std::string &source, const OpenOptions &options) {
  std::size_t colon = source.find(':');
  std::string name = source.substr(0, colon);
  bool exists = fileInfo(source).has_value();
  bool mayBeTfds = options.format.value_or(Format::Tfds) == Format::Tfds;
  if (std::optional place = mayBeTfds ? asTfds(source, exists) : std::nullopt)
    return *place;
  if (!exists && isNamedDataset(name))
    return {name, colon == source.npos ? "" : source.substr(colon + 1)};

  if (!exists && !isUrl(source) && name.find_first_of("./*?[") == name.npos)
    fail(
        ErrorCode::NotFound,
        "\"{}\" is neither a file nor a data set that Weft knows, which are {}",
        source, fmt::join(namedDatasets(), ", "));
  if (options.format == Format::Tfds)
    fail(ErrorCode::NotFound,
         "{} is not a folder of TensorFlow Datasets, which has a "
         "dataset_info.json",
         source);
  auto [format, files, found] = detectFiles(source, options);
  return {.name = source,
          .format = format,
          .files = std::move(files),
          .found = std::move(found)};
}

Opened fromFiles(FileExamples files) {
  return {{std::move(files.examples)}, std::move(files.pathOf)};
}

Opened fromTable(const Place &place, const Reading &options) {
  SharedTable table = openTable(place.files, options);
  Opened opened = table->hasImagePaths()
                      ? fromFiles(openImageTable(table, options.image))
                      : Opened{{rowsOf(table)}, nullptr, table};
  opened.labelNames = table->labelNames();
  if (table->guessesLabel() && !opened.labelNames.empty() && options.usesLabels)
    opened.notes.push_back(
        fmt::format("the labels of {} are taken to be its column {:?}",
                    table->name(), opened.labelNames.front()));
  return opened;
}

Opened openPlace(const Place &place, const Reading &options) {
  if (!place.format)
    return {{openNamed(place.name, place.split, options)}};
  switch (*place.format) {
  case Format::Npz:
    return {{withClasses(openNpz(place.files, options), place.name,
                         options.classes)}};
  case Format::Images:
    return fromFiles(openImages(place.name, place.found, options));
  case Format::TfRecord:
    return {{openTfRecords(place.files, options)}};
  case Format::Csv:
    return fromTable(place, options);
  case Format::Text:
    return fromFiles(openTexts(place.name, place.found, options));
  case Format::Tfds:
    return {{openTfds(place.name, place.split, options)}};
  }
  fail(ErrorCode::InvalidArgument, "there is no such format");
}

Opened openLabels(const Place &place, const Reading &options) {
  Reading own(
      OpenOptions{.dataDir = options.dataDir, .labels = options.labels});
  if (place.format == Format::Npz)
    own.features =
        options.labels.empty() ? std::vector<std::string>{"y"} : options.labels;
  else
    own.classes = options.classes;
  if (place.format != Format::Csv)
    return openPlace(place, own);
  own.labelNames = options.labelNames;
  own.usesLabels = options.usesLabels;
  SharedTable table = openLabelTable(place.files, own);
  return {{.examples = rowsOf(table), .labelNames = table->labelNames()},
          nullptr,
          table};
}

/// A slice of the examples is of their labels too, unless those have their own.
Dataset join(const Opened &features, const std::string &slice,
             const Opened &labels, const std::string &ownSlice) {
  if (features.pathOf && labels.table)
    if (std::optional<Dataset> named =
            labelByName({features.examples, features.pathOf}, labels.table))
      return applySlice(*named, slice);
  if (!ownSlice.empty())
    return joinLabels(applySlice(features.examples, slice),
                      applySlice(labels.examples, ownSlice));
  return applySlice(features.table && labels.table
                        ? pairRows(features.table, labels.table)
                        : joinLabels(features.examples, labels.examples),
                    slice);
}

/// Adds the labels' files to `files`.
Source openWithLabels(const Place &place, const std::string &slice,
                      Reading options, std::vector<FileInfo> &files) {
  // A record that an index dropped would shift the labels of all after it.
  if (place.format != Format::Images)
    options.onBadExample = nullptr;
  std::string ownSlice = splitSlice(options.labelSource).slice;
  Place other = locate(splitSlice(options.labelSource).whole, {});
  files.insert(files.end(), other.files.begin(), other.files.end());

  Opened features = openPlace(place, options);
  Opened labels = openLabels(other, options);
  Dataset joined = within(
      fmt::format("{}{} and {}", place.name, slice, options.labelSource), [&] {
        return options.usesLabels ? join(features, slice, labels, ownSlice)
                                  : applySlice(features.examples, slice);
      });
  joined.classes = labels.examples.classes;
  if (other.format == Format::Npz)
    joined = withClasses(joined, other.name, options.classes);
  return {.examples = joined, .labelNames = labels.labelNames};
}

Source openAlone(const Place &place, const std::string &source,
                 const std::string &slice, const Reading &options) {
  Opened all = openPlace(place, options);
  return {.examples =
              within(source, [&] { return applySlice(all.examples, slice); }),
          .labelNames = all.labelNames,
          .notes = all.notes};
}

/// All that decides the examples, but for the files.
std::string originOf(const std::string &source, const OpenOptions &options) {
  auto [height, width, channels, layout] = options.image;
  return fmt::format(
      "{} {}",
      std::tie(source, options.labelSource, options.features, options.labels,
               options.classes, options.columnNames),
      std::tuple(height, width, channels, fmt::underlying(layout),
                 options.maxLength.value_or(kUnknown),
                 options.encoder ? options.encoder->serialize() : ""));
}

/// A checkpoint has the recipe, and must notice if the labels change places.
Dataset withLabelOrder(const Dataset &examples,
                       const std::vector<std::string> &names) {
  if (names.size() < 2 || !examples.classes.empty())
    return examples;
  Stage stage = *Stage::of(examples);
  stage.recipe += fmt::format(" with the labels {}", fmt::join(names, " "));
  return stage.asDataset(examples);
}

} // namespace

Source openPart(const std::string &source, const Reading &options) {
  if (options.maxLength.value_or(1) < 1)
    fail(ErrorCode::InvalidArgument,
         "the greatest length must be at least 1, not {}", *options.maxLength);
  auto [whole, slice] = splitSlice(source);
  Place place = locate(whole, options);
  std::vector<FileInfo> files = place.files;
  Source opened = options.labelSource.empty()
                      ? openAlone(place, source, slice, options)
                      : openWithLabels(place, slice, options, files);
  opened.format = place.format;
  // Who names one shard wants no others.
  if (!files.empty() && files.front().path != whole &&
      place.format != Format::Tfds)
    std::ranges::move(missingShards(files), std::back_inserter(opened.notes));

  Dataset &examples = opened.examples;
  if (options.onBadExample) {
    opened.kept = goodExamples(examples, options.onBadExample);
    if (std::ssize(opened.kept) != examples.knownSize())
      examples = subset(examples, opened.kept);
  }
  if (examples.knownSize() == 0)
    return opened;

  // An .npz's bytes are numbers.
  if (options.encoder && place.format != Format::Npz)
    examples = encodeText(examples, *options.encoder);
  if (options.maxLength)
    examples = cutSequences(examples, *options.maxLength);
  examples.scaling = options.scaling;
  examples = withFiles(withOrigin(examples, originOf(source, options)),
                       std::move(files));
  examples = withLabelOrder(examples, opened.labelNames);
  return opened;
}

Source openSource(const std::string &source, const Reading &options) {
  Source opened = openPart(source, options);
  if (opened.examples.knownSize() == 0)
    fail(ErrorCode::InvalidArgument, "{} has no {}examples", source,
         options.onBadExample ? "good " : "");
  return opened;
}

std::vector<FileInfo> filesOf(const std::string &source,
                              const OpenOptions &options) {
  return locate(splitSlice(source).whole, options).files;
}

Dataset open(const std::string &source, const OpenOptions &options) {
  Source opened = openSource(source, options);
  for (const std::string &note : opened.notes)
    fmt::print(stderr, "note: {}\n", note);
  return fitImages(opened.examples, options.image);
}

} // namespace weft::data
