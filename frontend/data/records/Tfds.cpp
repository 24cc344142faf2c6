#include "frontend/data/records/Tfds.h"

#include "frontend/data/Classes.h"
#include "frontend/data/records/TfRecords.h"
#include "frontend/data/records/TfdsFeatures.h"
#include "frontend/data/records/TfdsSplit.h"
#include "runtime/Advice.h"
#include "runtime/io/FirstBytes.h"
#include "runtime/io/JsonChecks.h"

#include "llvm/ADT/StringExtras.h"

#include <nlohmann/json.hpp>

namespace weft::data {
namespace {

using Json = nlohmann::json;

std::optional<std::string> readIfPresent(const std::string &path) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 20;
  std::optional<FileInfo> found = fileInfo(path);
  if (!found)
    return std::nullopt;
  if (found->size > kMaxBytes)
    fail(ErrorCode::ResourceExhausted,
         "'{}' has {} bytes, and the limit is {} MiB", path, found->size,
         kMaxBytes >> 20);
  return firstBytes(*RandomAccessFile::open(path), kMaxBytes);
}

/// What `use` makes of a JSON file, or nothing if there is none.
template <typename Use> auto readJson(const std::string &path, Use use) {
  std::optional<std::string> text = readIfPresent(path);
  if (text)
    within(path, [&] { requireJsonWithinLimits(*text); });
  try {
    return text ? std::optional(use(Json::parse(*text))) : std::nullopt;
  } catch (const Json::exception &error) {
    fail(ErrorCode::InvalidArgument, "'{}' is damaged: {}", path, error.what());
  }
}

/// `name` comes from the folder's own files, which may say anything.
std::string pathIn(const std::string &folder, const std::string &name) {
  if (('/' + name).find("/../") != std::string::npos)
    fail(ErrorCode::InvalidArgument,
         "'{}' names a file outside its folder: {:?}", folder, name);
  return folder + '/' + name;
}

std::vector<FileInfo> shardsOf(const TfdsSplit &split,
                               const std::string &folder) {
  std::vector<FileInfo> shards;
  for (std::int64_t index = 0; index < split.shards; ++index) {
    std::string name = split.shardName(index);
    std::optional<FileInfo> file = fileInfo(pathIn(folder, name));
    if (!file)
      fail(ErrorCode::NotFound, "'{}' lacks its shard '{}'", folder, name);
    shards.push_back(*file);
  }
  return shards;
}

std::vector<std::string> readClassNames(const std::string &path) {
  std::string text = readIfPresent(path).value_or("");
  std::vector<std::string> names;
  for (llvm::StringRef line : llvm::split(text, '\n'))
    if (llvm::StringRef name = line.trim(" \t\r"); !name.empty())
      names.push_back(name.str());
  return names;
}

} // namespace

Dataset openTfds(const std::string &folder, const std::string &splitName,
                 const OpenOptions &options) {
  std::optional<TfdsSplit> split =
      readJson(folder + "/dataset_info.json", [&](const Json &info) {
        return parseTfdsSplit(info, folder, splitName);
      });
  if (!split)
    fail(ErrorCode::NotFound, "'{}' has no dataset_info.json", folder);
  std::vector<FileInfo> shards = shardsOf(*split, folder);
  std::map<std::string, TfdsFeature> features =
      readJson(folder + "/features.json", parseTfdsFeatures)
          .value_or(std::map<std::string, TfdsFeature>());
  auto featureNamed = [&](const std::string &name) {
    auto found = features.find(name);
    if (found == features.end())
      return TfdsFeature{.stem = name};
    if (!found->second.unsupported.empty())
      fail(ErrorCode::Unsupported,
           "the feature {:?} of '{}' is {}, which Weft does not read", name,
           folder, found->second.unsupported);
    return found->second;
  };

  OpenOptions chosen = options;
  if (chosen.features.empty())
    chosen.features = split->features;
  if (chosen.labels.empty())
    chosen.labels = split->labels;
  std::string input = chosen.features.empty() ? "image" : chosen.features[0],
              label = chosen.labels.empty() ? "label" : chosen.labels[0];
  if (chosen.image.channels == kUnknown && chosen.features.size() <= 1)
    chosen.image.channels = featureNamed(input).channels;

  DeclaredTypes declared;
  for (const auto &names : {chosen.features, chosen.labels, {input, label}})
    for (const std::string &name : names)
      if (std::optional<ArrayType> type = featureNamed(name).type)
        declared[name] = *type;
  std::string vocabularyPath =
      pathIn(folder, featureNamed(input).stem + ".text.subwords");
  std::optional<std::string> vocabulary = readIfPresent(vocabularyPath);
  if (vocabulary)
    declared[input] = {DType::I64, {kUnknown}};

  std::vector<std::string> classes =
      readClassNames(pathIn(folder, featureNamed(label).stem + ".labels.txt"));
  if (!classes.empty())
    chosen.classes.clear();

  Dataset dataset = openTfRecords(shards, chosen, declared);
  if (std::int64_t size = *dataset.knownSize();
      size != split->size.value_or(size) && !options.onBadExample)
    fail(ErrorCode::InvalidArgument,
         "the shards of '{}' hold {} examples, but its dataset_info.json says "
         "{}",
         folder, size, *split->size);
  if (vocabulary)
    dataset.encoder = within(
        vocabularyPath, [&] { return SubwordEncoder::parse(*vocabulary); });

  if (classes.empty() || !options.labelSource.empty())
    return dataset;
  dataset.classes = classes;
  if (options.classes.empty() || options.classes == classes)
    return dataset;
  return within(folder,
                [&] { return renumbered(dataset, Classes(options.classes)); });
}

} // namespace weft::data
