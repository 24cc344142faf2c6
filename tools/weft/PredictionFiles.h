// Where `weft predict` puts its results, batch by batch.
#pragma once

#include "tools/weft/OutputChecks.h"
#include "weft/Array.h"

#include <span>
#include <string_view>

namespace weft::cli {

/// One output, class or label, for each example of a batch.
struct PredictionColumn {
  std::string name;
  Array rows;
  /// The names of the classes that its values number, if there are any.
  std::span<const std::string> valueNames = {};
  /// The names of the classes that a row has scores for, if there are any.
  std::span<const std::string> scoreNames = {};
};

class PredictionFile {
public:
  /// The extension tells the format. Without a path it is CSV on standard
  /// output.
  static std::unique_ptr<PredictionFile>
  create(const std::optional<std::string> &path);
  virtual ~PredictionFile() = default;

  /// Every batch has the same columns. There must be one, if only of no rows.
  virtual void write(std::span<const PredictionColumn> columns) = 0;
  virtual void commit() = 0;
};

/// ".npz", ".npy" or ".csv" if `path` ends so, in any case. Otherwise empty.
std::string_view predictionExtension(std::string_view path);

/// Makes `folder`, and gives the path there of one worker's part. Throws if it
/// holds the inputs, or other parts that would pass for this run's.
std::string preparePart(std::string folder, int part, int parts,
                        const Paths &inputs);

} // namespace weft::cli
