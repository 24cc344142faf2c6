// The ops that are not functions of tensors alone. Those are in ops/.
#pragma once

#include "frontend/foreign/Op.h"

namespace weft::tensorflow {

/// Stands for an op that parses tf.Example. Its "advice" says what to feed.
inline constexpr const char *kParser = "#Parser";

foreign::Rules branchRules();
foreign::Rules listRules();
foreign::Rules loopRules();
foreign::Rules variableRules();

/// What a condition of any type and shape counts as.
Tensor truthOf(const Tensor &condition);

} // namespace weft::tensorflow
