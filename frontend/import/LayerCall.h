#pragma once

#include "frontend/import/Layers.h"
#include "frontend/import/Node.h"

namespace weft::keras {

/// The kinds of the layers that stand before and after a call that bypasses its
/// mask. They pass their first input on.
inline constexpr const char *kDropMask = "DropMask",
                            *kRestoreMask = "RestoreMask";

/// A node's arguments, as a layer or a nested model takes them.
struct LayerCall {
  /// `kind` is the layer's class, and `tensors` are those that `node` names.
  LayerCall(const std::string &kind, const Node &node,
            const std::vector<nn::Symbol> &tensors, Dialect dialect);

  std::vector<nn::Symbol> applyTo(const nn::LayerPtr &layer) const;

  std::vector<nn::Symbol> inputs;
  nn::UseOptions options;
  AttentionFlags flags;
  /// Given first states, a recurrent layer of Keras 3 uses no mask but one that
  /// is passed by keyword. It still hands its input's mask on.
  bool bypassesMask = false;
};

/// Whether this is the class of a model that Weft can read.
bool isModelClass(std::string_view kind);
/// Whether it is that of a layer around a cell. A Bidirectional is not.
bool isRecurrent(std::string_view kind);
/// Whether its inputs after the first are first states.
bool takesStates(std::string_view kind);

} // namespace weft::keras
