#include "frontend/data/records/TfdsSplit.h"

#include "frontend/data/records/TfdsFeatures.h"
#include "runtime/Fail.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <climits>

namespace weft::data {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kMaxShards = 1'000'000;

const Json &findSplit(const Json &info, const std::string &folder,
                      const std::string &name) {
  const Json &splits = info.at("splits");
  std::vector<std::string> names;
  for (const Json &split : splits) {
    if (split.at("name") == name || (name.empty() && splits.size() == 1))
      return split;
    names.push_back(split.at("name"));
  }
  if (name.empty() && !names.empty())
    fail(ErrorCode::InvalidArgument,
         "'{0}' needs a split, as in '{0}:{1}'; it has [{2}]", folder,
         names.front(), fmt::join(names, ", "));
  fail(ErrorCode::NotFound, "'{}' has no split {:?}; it has [{}]", folder, name,
       fmt::join(names, ", "));
}

void fill(std::string &name, std::string_view variable,
          const std::string &value) {
  for (std::size_t at = 0; name.size() <= PATH_MAX; at += value.size()) {
    at = name.find(variable, at);
    if (at == std::string::npos)
      return;
    name.replace(at, variable.size(), value);
  }
  fail(ErrorCode::ResourceExhausted,
       "the name of a shard is past the limit of {} bytes", PATH_MAX);
}

std::string countText(std::int64_t shards) {
  return fmt::format("{:05}", shards);
}

std::string patternOf(const Json &info, const Json &split,
                      std::int64_t shards) {
  std::string name = split.value(
      "filepathTemplate", "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}");
  fill(name, "{SHARD_X_OF_Y}", "{SHARD_INDEX}-of-{NUM_SHARDS}");
  fill(name, "{NUM_SHARDS}", countText(shards));
  fill(name, "{FILEFORMAT}", "tfrecord");
  fill(name, "{DATASET}", info.at("name"));
  fill(name, "{SPLIT}", split.at("name"));
  return name;
}

/// The features in a tree of tuples and dictionaries.
void collectKeys(const Json &nest, std::vector<std::string> &keys) {
  if (nest.is_string())
    keys.push_back(nest);
  else if (nest.is_structured())
    for (const Json &child : nest)
      collectKeys(child, keys);
}

} // namespace

std::string TfdsSplit::shardName(std::int64_t index) const {
  std::string name = pattern;
  fill(name, "{SHARD_INDEX}",
       fmt::format("{:0{}}", index, countText(shards).size()));
  return name;
}

TfdsSplit parseTfdsSplit(const Json &info, const std::string &folder,
                         const std::string &name) {
  if (std::string format = info.value("fileFormat", "tfrecord");
      format != "tfrecord")
    fail(ErrorCode::Unsupported,
         "'{}' is stored as {}; prepare it with file_format='tfrecord'", folder,
         format);
  const Json &described = findSplit(info, folder, name);
  TfdsSplit split;
  split.shards = integerOf(described.value("numShards", Json(0)));
  if (described.contains("shardLengths")) {
    split.shards = std::ssize(described["shardLengths"]);
    std::uint64_t sum = 0;
    for (const Json &length : described["shardLengths"])
      sum += integerOf(length);
    split.size = sum;
  }
  if (split.shards <= 0)
    fail(ErrorCode::InvalidArgument, "the split of '{}' has no examples",
         folder);
  if (split.shards > kMaxShards)
    fail(ErrorCode::ResourceExhausted,
         "the split of '{}' is past the limit of {} shards", folder,
         kMaxShards);
  split.pattern = patternOf(info, described, split.shards);

  Json keys = info.value("supervisedKeys", Json::object());
  bool isTuple = keys.contains("tuple");
  collectKeys(isTuple ? keys["tuple"]["items"][0] : keys["input"],
              split.features);
  collectKeys(isTuple ? keys["tuple"]["items"][1] : keys["output"],
              split.labels);
  return split;
}

} // namespace weft::data
