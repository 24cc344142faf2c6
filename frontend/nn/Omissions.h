#pragma once

#include "weft/nn/Layer.h"

namespace weft::nn {

/// The settings in a model file that Weft lacks, and that inference does not
/// need. A layer with any refuses to be trained or saved.
struct Omissions {
  static std::vector<std::string> &of(Layer &layer) { return layer.omissions; }
  static const std::vector<std::string> &of(const Layer &layer) {
    return layer.omissions;
  }
};

} // namespace weft::nn
