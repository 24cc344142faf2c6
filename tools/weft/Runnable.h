// What `run` and `bench` make of a model, whatever its format.
#pragma once

#include "tools/weft/Models.h"

namespace weft::cli {

/// A model of any format, as a function of arrays.
struct Runnable {
  struct Prepared {
    std::vector<Port> outputs;
    /// Runs on the front of the queue, and pops that.
    std::function<std::vector<Array>(InputQueue &)> runNext;
  };

  /// Sizes may be unknown.
  std::vector<Port> inputs;
  /// For inputs of these types.
  std::function<Prepared(const std::vector<ArrayType> &)> prepare;
  /// As in "cpu" or "gpu:1", and the threads of the host that it uses.
  std::string device;
  int threads;
};
/// `step` gives the ranks that an imported graph leaves open.
Runnable loadRunnable(const ModelOptions &options,
                      const StepOptions &step = {});

/// A queue of one run.
InputQueue only(std::vector<Array> inputs);

} // namespace weft::cli
