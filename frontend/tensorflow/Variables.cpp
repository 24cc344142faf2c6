// A variable's handle is its value, unless the graph assigns to it. Then it is
// the `Variable`.

#include "frontend/foreign/Known.h"
#include "frontend/ops/Indexing.h"
#include "frontend/tensorflow/Rules.h"
#include "runtime/Fail.h"
#include "weft/Variable.h"

namespace weft::tensorflow {
namespace {
using namespace foreign;

std::optional<Variable> variableOf(Op &op) {
  op.ignore({"dtype"});
  Value handle = op.value(0);
  if (const auto *variable = findIn<Variable>(handle))
    return *variable;
  return std::nullopt;
}

Tensor valueOf(Op &op) {
  std::optional<Variable> variable = variableOf(op);
  return variable ? Tensor(*variable) : op[0];
}

/// `next` is given the old value.
Rule assignment(const std::function<Tensor(Op &, const Tensor &)> &next) {
  return [next](Op &op) -> Results {
    op.ignore({"validate_shape"});
    std::optional<Variable> variable = variableOf(op);
    if (!variable) {
      op[0]; // A variable that has no value says so.
      fail(ErrorCode::Unsupported,
           "Weft assigns only to variables, and not in a branch or loop");
    }
    return variable->assign(next(op, *variable));
  };
}

ops::Outside outsideOf(Op &op) {
  return op.get<std::string>("bad_indices_policy", "") == "IGNORE"
             ? ops::Outside::Skipped
             : ops::Outside::Fails;
}

struct Combiner {
  const char *name;
  ops::Update update;
  bool negates = false;
};

void addScatters(Rules &rules, const Combiner &how) {
  auto updatesOf = [how](Op &op) { return how.negates ? -op[2] : op[2]; };
  for (std::string prefix : {"Scatter", "ResourceScatter"}) {
    rules[prefix + how.name] = assignment([=](Op &op, const Tensor &old) {
      Tensor updates = updatesOf(op);
      if (updates.rank() == 0)
        updates = broadcastAs(updates, shapeOf(gather(old, op[1])));
      return ops::put(old, op[1], updates, how.update);
    });
    if (how.update != ops::Update::Multiply)
      rules[prefix + "Nd" + how.name] = assignment([=](Op &op,
                                                       const Tensor &old) {
        return ops::putNd(old, op[1], updatesOf(op), how.update, outsideOf(op));
      });
  }
}

} // namespace

Rules variableRules() {
  Rules rules = {
      {"DisableCopyOnRead",
       [](Op &op) {
         op.ignoreInput(0);
         return Values{};
       }},
      {"ReadVariableOp", valueOf},
      {"ResourceGather",
       [](Op &op) {
         auto batch = op.get<std::int64_t>("batch_dims", 0);
         batch += batch < 0 ? op[1].rank() : 0;
         return ops::take(valueOf(op), op[1], batch, ops::Outside::Fails,
                          batch);
       }},
      {"ResourceGatherNd",
       [](Op &op) { return ops::takeNd(valueOf(op), op[1], outsideOf(op)); }},
      {"VariableShape", [](Op &op) {
         return cast(shapeOf(valueOf(op)), op.get("out_type", DType::I32));
       }}};
  for (std::string suffix : {"", "VariableOp"}) {
    rules["Assign" + suffix] =
        assignment([](Op &op, const Tensor &) { return op[1]; });
    rules["AssignAdd" + suffix] =
        assignment([](Op &op, const Tensor &old) { return old + op[1]; });
    rules["AssignSub" + suffix] =
        assignment([](Op &op, const Tensor &old) { return old - op[1]; });
  }
  using enum ops::Update;
  for (const Combiner &how : {Combiner{"Update", Replace},
                              {"Add", Add},
                              {"Sub", Add, true},
                              {"Mul", Multiply},
                              {"Min", Min},
                              {"Max", Max}})
    addScatters(rules, how);
  return rules;
}

} // namespace weft::tensorflow
