#include "frontend/tensorflow/Rules.h"

#include "frontend/foreign/Known.h"
#include "frontend/tensorflow/Read.h"
#include "frontend/tensorflow/ops/Rules.h"
#include "runtime/Fail.h"
#include "weft/GradientTape.h"

namespace weft::tensorflow {
using namespace foreign;

Tensor truthOf(const Tensor &condition) {
  if (condition.rank() > 0)
    return all(shapeOf(condition) > 0);
  return cast(condition, DType::Bool);
}

namespace {

Results passOn(Op &op) { return valuesOf(op); }

Results constant(Op &op) {
  op.ignore({"dtype", "value"});
  const Attribute &value = op.node().attributes.at("value");
  if (const auto *unsupported = std::get_if<Unsupported>(&value))
    return Values{*unsupported};
  return Tensor(op.get<Array>("value"));
}

Results withoutGradient(Op &op) {
  op.ignore({"message"});
  return isFloat(op[0].dtype()) ? stopGradient(op[0]) : op[0];
}

Results assertion(Op &op) {
  Tensor holds = op[0];
  std::string message = op.get<std::string>("message");
  if (std::optional<Array> known = knownValue(all(holds));
      known && known->item<bool>())
    return Values{};
  return require(holds, holds,
                 fmt::format("the graph's assertion \"{}\" failed{}{}",
                             op.node().name, message.empty() ? "" : ": ",
                             message));
}

/// It is listed for the ops that the reader replaces, and so is met only where
/// one is out of place.
Results misplaced(Op &op) {
  fail(ErrorCode::Unsupported, "Weft does not implement this op in this place");
}

Rules basicRules() {
  Rules rules = {{"Assert", assertion},
                 {"Const", constant},
                 {"PlaceholderWithDefault",
                  [](Op &op) {
                    op.ignore({"dtype", "shape"});
                    return passOn(op);
                  }},
                 {"PreventGradient", withoutGradient},
                 {"StopGradient", withoutGradient},
                 {kParser, [](Op &op) -> Results {
                    fail(ErrorCode::Unsupported, "Weft does not read {}",
                         op.get<std::string>("advice"));
                  }}};
  for (const char *op : {"ControlTrigger", "Identity", "IdentityN", "LoopCond",
                         "NextIteration", "NoOp", "Snapshot"})
    rules[op] = passOn;
  for (const char *op :
       {"Enter", "Exit", "Merge", "PartitionedCall", "Placeholder",
        "PlaceholderV2", "StatefulPartitionedCall", "Switch", "VarHandleOp",
        "Variable", "VariableV2"})
    rules[op] = misplaced;
  return rules;
}

} // namespace

const Rules &rules() {
  static const Rules table = [] {
    Rules merged;
    for (auto part : {basicRules, branchRules, listRules, loopRules,
                      variableRules, pureRules})
      merged.merge(part());
    return merged;
  }();
  return table;
}

} // namespace weft::tensorflow
