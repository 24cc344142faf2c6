#include "frontend/tensorflow/LoopPlan.h"

#include "frontend/foreign/Known.h"
#include "runtime/Fail.h"

namespace weft::tensorflow {
using namespace foreign;
using enum LoopVariable::Kind;

/// Only counters and bounds within this are followed, so that nothing wraps.
constexpr std::int64_t kLargest = INT32_MAX;

static std::optional<std::int64_t> knownInteger(const Value &value) {
  const auto *tensor = std::get_if<Tensor>(&value);
  if (!tensor || tensor->rank() != 0 ||
      (tensor->dtype() != DType::I32 && tensor->dtype() != DType::I64))
    return std::nullopt;
  std::optional<Array> known = knownValue(*tensor);
  if (!known)
    return std::nullopt;
  auto number = known->item<std::int64_t>();
  return -kLargest <= number && number <= kLargest ? std::optional(number)
                                                   : std::nullopt;
}

static std::vector<std::string> effectsOf(const Graph &graph) {
  std::vector<std::string> effects = graph.effects;
  for (const Node &node : graph.nodes)
    effects.insert(effects.end(), node.after.begin(), node.after.end());
  return effects;
}

LoopPlan::LoopPlan(Op &op)
    : condition(op.get<GraphPtr>("cond")), body(op.get<GraphPtr>("body")),
      initial(valuesOf(op)), bodyWiring(*body), effects(effectsOf(*body)),
      variables(initial.size()), op(op) {
  std::size_t count = initial.size();
  if (body->inputs.size() != count || body->outputs.size() != count ||
      condition->inputs.size() != count || condition->outputs.size() != 1)
    fail(ErrorCode::InvalidArgument,
         "its condition and its body do not fit its {} input(s)", count);
  Wiring conditionWiring(*condition);
  findNeeded(conditionWiring);
  std::vector<bool> varying;
  for (const LoopVariable &variable : variables)
    varying.push_back(variable.kind != Invariant);
  findCounters(varying);
  if (effectsOf(*condition).empty())
    countSteps(conditionWiring, varying);
}

void LoopPlan::findNeeded(Wiring &conditionWiring) {
  std::vector<std::size_t> pending;
  auto need = [&](Wiring &wiring, std::string_view value) {
    std::ranges::copy(wiring.newArgumentsBehind(value),
                      std::back_inserter(pending));
  };
  auto needForEffects = [&](Wiring &wiring, const Graph &graph) {
    std::vector<std::string> names = effectsOf(graph);
    std::unordered_set<std::string_view> named(names.begin(), names.end());
    for (const Node &node : graph.nodes)
      if (named.contains(node.name))
        for (const std::string &input : node.inputs)
          need(wiring, input);
  };
  need(conditionWiring, condition->outputs.front().value);
  needForEffects(conditionWiring, *condition);
  needForEffects(bodyWiring, *body);
  for (std::size_t i = 0; i < variables.size(); ++i)
    if (bodyWiring.argument(body->outputs[i].value) == i)
      variables[i].kind = Invariant;
    else if (op.isWanted(i))
      pending.push_back(i);

  while (!pending.empty()) {
    std::size_t i = pending.back();
    pending.pop_back();
    if (variables[i].kind == Unneeded) {
      variables[i].kind = Carried;
      need(bodyWiring, body->outputs[i].value);
    }
  }
}

LoopPlan::Numbers LoopPlan::evaluate(const Graph &graph,
                                     const std::vector<std::string> &values) {
  Graph part = graph;
  part.effects.clear();
  for (Node &node : part.nodes)
    node.after.clear();
  part.outputs.clear();
  for (const std::string &value : values)
    part.outputs.push_back({value, value});
  Numbers numbers;
  for (const Value &value : op.call(part, initial))
    numbers.push_back(knownInteger(value));
  return numbers;
}

void LoopPlan::findCounters(const std::vector<bool> &varying) {
  auto changing = bodyWiring.dependingOn(varying);
  std::vector<std::size_t> candidates;
  std::vector<std::string> amounts;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const Node *next = bodyWiring.producer(body->outputs[i].value);
    if (variables[i].kind != Carried || !knownInteger(initial[i]) || !next ||
        next->inputs.size() != 2)
      continue;
    bool adds = next->op == "Add" || next->op == "AddV2";
    std::size_t own = adds && bodyWiring.argument(next->inputs[1]) == i ? 1 : 0;
    if ((adds || next->op == "Sub") &&
        bodyWiring.argument(next->inputs[own]) == i &&
        !changing.contains(bodyWiring.origin(next->inputs[1 - own]))) {
      candidates.push_back(i);
      amounts.push_back(next->inputs[1 - own]);
    }
  }
  Numbers known = evaluate(*body, amounts);
  for (std::size_t k = 0; k < known.size(); ++k) {
    std::size_t i = candidates[k];
    bool subtracts = bodyWiring.producer(body->outputs[i].value)->op == "Sub";
    if (known[k])
      variables[i].counter = {*knownInteger(initial[i]),
                              subtracts ? -*known[k] : *known[k]};
  }
}

void LoopPlan::countSteps(Wiring &wiring, const std::vector<bool> &varying) {
  /// It holds while `sign * counter < sign * bound + slack`.
  struct Limit {
    LoopVariable::Counter counter;
    std::int64_t sign, slack;
  };
  std::vector<Limit> limits;
  std::vector<std::string> bounds;
  auto changing = wiring.dependingOn(varying);
  std::unordered_set<const Node *> seen;
  std::vector<std::string_view> terms = {condition->outputs.front().value};
  while (!terms.empty()) {
    const Node *term = wiring.producer(terms.back());
    terms.pop_back();
    if (!term || term->inputs.size() != 2)
      return;
    if (!seen.insert(term).second)
      continue;
    if (term->op == "LogicalAnd") {
      terms.insert(terms.end(), term->inputs.begin(), term->inputs.end());
      continue;
    }
    bool isLess = term->op == "Less" || term->op == "LessEqual";
    if (!isLess && term->op != "Greater" && term->op != "GreaterEqual")
      return;
    std::size_t side =
        changing.contains(wiring.origin(term->inputs[1])) ? 1 : 0;
    std::optional<std::size_t> position = wiring.argument(term->inputs[side]);
    if (!position || !variables[*position].counter ||
        changing.contains(wiring.origin(term->inputs[1 - side])))
      return;
    limits.push_back({*variables[*position].counter,
                      isLess == (side == 0) ? 1 : -1,
                      term->op.ends_with("Equal") ? 1 : 0});
    bounds.push_back(term->inputs[1 - side]);
  }

  Numbers known = evaluate(*condition, bounds);
  std::int64_t least = INT64_MAX;
  for (std::size_t i = 0; i < known.size(); ++i) {
    auto [counter, sign, slack] = limits[i];
    std::int64_t pace = sign * counter.step;
    if (!known[i] || pace <= 0)
      return;
    std::int64_t gap = sign * (*known[i] - counter.start) + slack;
    least = std::min(least, gap <= 0 ? 0 : (gap + pace - 1) / pace);
  }
  if (least <= kLargest && std::ranges::all_of(limits, [&](const Limit &limit) {
        return std::abs(limit.counter.start + least * limit.counter.step) <=
               kLargest;
      }))
    steps = least;
}

bool LoopPlan::isPosition(std::string_view value) {
  std::optional<std::size_t> position = bodyWiring.argument(value);
  if (!position)
    return false;
  const auto &counter = variables[*position].counter;
  return counter && counter->start == 0 && counter->step == 1;
}

} // namespace weft::tensorflow
