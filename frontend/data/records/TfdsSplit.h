#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <vector>

namespace weft::data {

/// What TensorFlow Datasets' dataset_info.json says of one split.
struct TfdsSplit {
  /// Relative to the folder.
  std::string shardName(std::int64_t index) const;

  /// The name of a shard, with a variable for its index.
  std::string pattern;
  std::int64_t shards = 0;
  std::optional<std::int64_t> size;
  std::vector<std::string> features, labels;
};

/// With no `name`, the only split. `folder` is for errors. It also throws what
/// nlohmann::json throws.
TfdsSplit parseTfdsSplit(const nlohmann::json &info, const std::string &folder,
                         const std::string &name);

} // namespace weft::data
