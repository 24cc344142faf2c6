// Matches `--input` and `--fetch` to a model's inputs and outputs.
#pragma once

#include "weft/Program.h"

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace weft {

using Run = std::function<std::vector<Array>(const std::vector<Array> &)>;

/// Gives `run` the array of a file for each of `ports`, converted to the port's
/// element type. A flag is NAME=FILE.npy, or FILE.npy for the first port that
/// is left. A value that a port of integers or bools cannot hold is an error,
/// and if `run` refuses a shape, that error names the file.
std::vector<Array> runOnFiles(const std::vector<std::string> &flags,
                              const std::vector<Port> &ports, const Run &run);

/// The positions of `fetches` in `outputs`, or all positions if there are none.
std::vector<std::size_t> findFetches(const std::vector<std::string> &fetches,
                                     const std::vector<Port> &outputs);

/// The `results` at `positions`, with the names of their `outputs`.
std::vector<NamedArray>
selectResults(const std::vector<Array> &results,
              const std::vector<Port> &outputs,
              const std::vector<std::size_t> &positions);

} // namespace weft
