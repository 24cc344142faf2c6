// Branches, loops and checks.

#include "frontend/onnx/export/Op.h"

namespace weft::onnx::out {
namespace {

/// ONNX has no assertion, but an index out of range is an error, which runtimes
/// report under the node's name.
void check(const Op &op, const Value &condition) {
  Value all = condition.whole();
  Wire failures =
      reduced("ReduceSum", cast(compute("Not", {all.wire}), DType::I64),
              axisRange(0, all.rank()));
  op.await(op.nodes().add("Gather", {list(failures, {0}), failures},
                          {DType::I64}, {}, "check: " + op.text("message"))[0]);
}

Results require(const Op &op) {
  check(op, op.input(1));
  return op.input();
}

Results assertion(const Op &op) {
  check(op, op.input());
  return Values();
}

void addOutput(Subgraph &body, const Wire &wire, const Shape &shape) {
  body.outputs.push_back(
      {wire.nodes->output(wire, wire.nodes->reserve("result")), shape});
}

/// If the op has checks, a guard follows the body's results.
void addOutputs(Subgraph &body, const Op &op, const Translated &translated) {
  for (const Value &result : translated.results)
    addOutput(body, result.plain(), knownOf(result.sizes));
  if (op.hasChecks())
    addOutput(body, translated.guard.value_or(scalarOf(op.nodes(), {0})), {});
}

Results addControl(const Op &op, const std::string &name, const Wires &inputs,
                   const Attributes &bodies) {
  std::vector<DType> types;
  for (int i = 0; i < op.resultCount(); ++i)
    types.push_back(carrierOf(op.type(i).dtype));
  if (op.hasChecks())
    types.push_back(DType::I64);
  Wires wires = op.nodes().add(name, inputs, types, bodies);
  // A loop gives the guards of all its steps.
  if (op.hasChecks())
    op.await(name == "If" ? wires.back()
                          : reduced("ReduceSum", wires.back(), {0}));
  Values results;
  for (int i = 0; i < op.resultCount(); ++i)
    results.push_back(Value::of(wires[i], op.type(i)));
  return results;
}

Results cond(const Op &op) {
  Values captures = op.inputs();
  captures.erase(captures.begin());
  auto branch = [&](int number) {
    return op.nodes().collect([&] {
      Subgraph body;
      addOutputs(body, op, op.call(number, captures));
      return body;
    });
  };
  return addControl(op, "If", {op.input().wire},
                    {{"then_branch", branch(0)}, {"else_branch", branch(1)}});
}

/// The inputs of a Loop's body: the step, the condition and the carries. Those
/// replace the first of `arguments`.
Subgraph beginStep(const Op &op, std::int64_t carries, Values &arguments) {
  Nodes &nodes = op.nodes();
  Subgraph body{.inputs = {{nodes.input(DType::I64, "step")},
                           {nodes.input(DType::Bool, "condition")}}};
  std::vector<ArrayType> types = op.argumentsOf(0);
  for (std::int64_t i = 0; i < carries; ++i) {
    Wire carry = nodes.input(carrierOf(types[i].dtype), "carry");
    body.inputs.push_back({carry, types[i].shape});
    arguments[i] = Value::of(carry, types[i]);
  }
  return body;
}

Results addLoop(const Op &op, Wires inputs, int carries,
                const std::function<Subgraph()> &step) {
  for (int i = 0; i < carries; ++i)
    inputs.push_back(op.input(i).plain());
  return addControl(op, "Loop", inputs, {{"body", op.nodes().collect(step)}});
}

Results whileLoop(const Op &op) {
  return addLoop(op, {Wire(), op.input().wire}, op.resultCount(), [&] {
    Values arguments = op.inputs();
    Subgraph body = beginStep(op, op.resultCount(), arguments);
    Translated next = op.call(0, arguments);
    addOutput(body, next.results[0].wire, {});
    addOutputs(body, op, next);
    return body;
  });
}

/// Unlike ONNX's Scan, a Loop may have no inputs, or no steps.
Results scan(const Op &op) {
  auto carries = static_cast<int>(op.integer("carry_count"));
  bool isBackward = op.integer("direction") != 1;
  Size count = op.integer("steps") == kUnknown ? op.input(carries).sizes[0]
                                               : Size{op.integer("steps")};
  Wire steps = scalarOf(op.nodes(), count);
  Wires sequences;
  for (int i = 0; i < op.integer("input_count"); ++i)
    sequences.push_back(op.input(carries + i).plain());

  Wire always = op.nodes().constant(Array::scalar(true));
  Results results = addLoop(op, {steps, always}, carries, [&] {
    Values arguments = op.inputs();
    Subgraph body = beginStep(op, carries, arguments);
    Wire step = body.inputs[0].wire;
    Wire index = isBackward ? steps - number(step, 1) - step : step;
    std::vector<ArrayType> types = op.argumentsOf(0);
    for (std::size_t i = 0; i < sequences.size(); ++i) {
      Value &row = arguments[carries + i];
      row = Value::of(compute("Gather", {sequences[i], index}),
                      types[carries + i], axisRange(0, row.rank() - 1),
                      {row.sizes.begin() + 1, row.sizes.end()});
    }
    addOutput(body, body.inputs[1].wire, {});
    addOutputs(body, op, op.call(0, arguments));
    return body;
  });
  if (isBackward)
    for (Value &stacked : std::span(results).subspan(carries))
      stacked.wire = reversed(stacked.wire, {0});
  return results;
}

} // namespace

Rules controlRules() {
  return {
      {"assert", assertion}, {"cond", cond},       {"require", require},
      {"scan", scan},        {"while", whileLoop},
  };
}

} // namespace weft::onnx::out
