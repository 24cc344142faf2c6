#pragma once

#include "weft/nn/Layer.h"

#include <map>
#include <string>

namespace weft::nn {

/// Names layers after their kinds as Keras does: "conv2d", "re_lu", "conv2d_1".
class KindCounter {
public:
  std::string next(const std::string &kind);

private:
  std::map<std::string, int> counts;
};

/// The first of `stem`, `stem_1`, `stem_2` and so on that `accepts` does.
std::string
firstFreeName(const std::string &stem,
              const std::function<bool(const std::string &)> &accepts);

/// As in "re_lu" for "ReLU".
std::string snakeCase(const std::string &name);

/// The layer's name, or one after its kind while it has none.
std::string nameOf(const Layer &layer);

/// Keras's name for it, if it has one.
std::optional<std::string_view> nameOf(Activation activation);
/// The module in which Keras 3 keeps functions of Keras 2's.
inline constexpr const char *kLegacyBackend = "keras._legacy.backend";

/// A weight's name within a model: "<layer>/<variable>".
std::string weightPath(const Layer &layer, const std::string &weightName);

/// As in `layer "head" (Dense)`.
std::string describe(const Layer &layer);

} // namespace weft::nn
