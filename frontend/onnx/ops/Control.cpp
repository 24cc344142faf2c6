// Function calls, branches and loops. They stay in the graph where Weft's own
// can hold them, which is where only tensors of fixed shapes pass through.
// Otherwise, their conditions must be known, and they are written out.

#include "weft/Control.h"
#include "frontend/onnx/Read.h"
#include "frontend/onnx/ops/Rules.h"

namespace weft::onnx {

using foreign::GraphPtr;
using foreign::knownValue;
using Tensors = std::vector<Tensor>;

static Tensors tensorsIn(std::span<const Value> values) {
  Tensors tensors;
  for (const Value &value : values)
    tensors.push_back(tensorIn(value));
  return tensors;
}

template <typename T>
static std::vector<T> joined(std::vector<T> first, const auto &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

static bool isKnownTrue(const Tensor &condition) {
  std::optional known = knownValue(condition);
  return known && known->item<bool>();
}

namespace {

/// Ways to build a node, from the best down.
class Attempts {
public:
  std::optional<Results> attempt(const std::function<Results()> &build) {
    try {
      return build();
    } catch (const Error &error) {
      if (error.code() == ErrorCode::ResourceExhausted)
        throw;
      obstacle = error.what();
      return std::nullopt;
    }
  }

  /// A condition or a count, for the last resort of writing the node out.
  Array require(const Tensor &x) const {
    try {
      return foreign::requireKnown(x);
    } catch (const Error &error) {
      fail(ErrorCode::Unsupported,
           "it depends on data, and cannot stay in the graph: {}",
           obstacle.empty() ? error.what() : obstacle);
    }
  }

private:
  std::string obstacle;
};

class Loop {
public:
  explicit Loop(Op &op);
  Results build();

private:
  /// The next condition, the next carries, and a row of each other output.
  Values step(const Tensor &iteration, const Values &current);
  Results asScan();
  Results asWhile();
  Results writtenOut();

  Op &op;
  GraphPtr body;
  std::optional<Tensor> trips, condition;
  Values carries;
  Repetition repetition;
  Attempts attempts;
};

} // namespace

Loop::Loop(Op &op)
    : op(op), body(op.get<GraphPtr>("body")), carries(valuesOf(op, 2)) {
  if (op.has(0))
    trips = maximum(scalarOf(op[0]), 0);
  if (op.has(1))
    condition = scalarOf(op[1]);
  check(trips || condition, "it has no count and no condition, so never ends");
  check(body->inputs.size() == 2 + carries.size() &&
            body->outputs.size() > carries.size(),
        "its body does not fit its inputs");
}

Values Loop::step(const Tensor &iteration, const Values &current) {
  auto declared = [&](std::size_t i, const Tensor &scalar) {
    return body->inputs[i].shape == Shape{1} ? expandDims(scalar, 0) : scalar;
  };
  Tensor yes = Array::scalar(true);
  Values results = repetition.call(
      op, *body,
      joined(Values{declared(0, iteration), declared(1, yes)}, current));
  results[0] = condition ? scalarOf(tensorIn(results[0])) : yes;
  return results;
}

/// This has a gradient, and gives the rows of all steps.
Results Loop::asScan() {
  auto [last, rows] = scan(
      [&](const Tensors &current, const Tensors &iteration) -> Scanned {
        Tensors next = tensorsIn(step(iteration[0], joined(Values(), current)));
        if (!isKnownTrue(next[0]))
          refuse("a number of outputs that depends on the condition");
        auto end = next.begin() + 1 + std::ssize(current);
        return {{next.begin() + 1, end}, {end, next.end()}};
      },
      tensorsIn(carries), {foreign::positionsBelow(*trips)});
  return joined(last, rows);
}

Results Loop::asWhile() {
  Tensors start = {zeros({}, DType::I64),
                   condition.value_or(Array::scalar(true))};
  Tensors last = whileLoop(
      [&](const Tensors &state) {
        return trips ? state[1] & (state[0] < *trips) : state[1];
      },
      [&](const Tensors &state) {
        Values next = step(state[0], Values(state.begin() + 2, state.end()));
        return joined(Tensors{state[0] + 1},
                      tensorsIn(std::span(next).first(1 + carries.size())));
      },
      joined(start, tensorsIn(carries)));
  return Tensors(last.begin() + 2, last.end());
}

Results Loop::writtenOut() {
  auto count =
      trips ? attempts.require(*trips).item<std::int64_t>() : INT64_MAX;
  Tensor goesOn = condition.value_or(Array::scalar(true));
  std::vector<Values> rows(body->outputs.size() - 1 - carries.size());
  Values results = carries;
  for (std::int64_t i = 0; i < count && attempts.require(goesOn).item<bool>();
       ++i) {
    Values next = step(Array::scalar(i), results);
    goesOn = tensorIn(next[0]);
    std::copy_n(next.begin() + 1, results.size(), results.begin());
    for (std::size_t j = 0; j < rows.size(); ++j)
      rows[j].push_back(next[1 + results.size() + j]);
  }
  for (const Values &each : rows)
    if (each.empty() || !op.isWanted(results.size()))
      results.push_back(foreign::Unsupported{"the rows of a loop of no steps"});
    else
      results.push_back(stack(tensorsIn(each)));
  return results;
}

Results Loop::build() {
  bool givesRows = false;
  for (std::size_t i = carries.size(); i + 1 < body->outputs.size(); ++i)
    givesRows |= op.isWanted(i);
  // Exporters write a count that is no limit as the largest integer.
  std::optional count = trips ? knownValue(*trips) : std::nullopt;
  bool isCounted =
      count ? count->item<std::int64_t>() < INT32_MAX : trips && givesRows;

  std::optional<Results> results;
  if (isCounted && (!condition || isKnownTrue(*condition) ||
                    (givesRows && attempts.require(*condition).item<bool>())))
    results = attempts.attempt([&] { return asScan(); });
  if (!results && !givesRows)
    results = attempts.attempt([&] { return asWhile(); });
  return results ? *results : writtenOut();
}

static Results ifRule(Op &op) {
  auto onTrue = op.get<GraphPtr>("then_branch");
  auto onFalse = op.get<GraphPtr>("else_branch");
  Tensor condition = scalarOf(op[0]);
  if (std::optional known = knownValue(condition))
    return op.call(known->item<bool>() ? *onTrue : *onFalse, {});

  Repetition repetition;
  Attempts attempts;
  std::optional results = attempts.attempt([&] {
    return cond(
        condition, [&] { return tensorsIn(repetition.call(op, *onTrue, {})); },
        [&] { return tensorsIn(repetition.call(op, *onFalse, {})); });
  });
  if (results)
    return *results;
  return op.call(attempts.require(condition).item<bool>() ? *onTrue : *onFalse,
                 {});
}

/// Scan as it is since opset 9, on its states and then its other inputs.
static Scanned scanOnce(Op &op, Tensors states, Tensors inputs,
                        std::string_view directionsName) {
  auto body = op.get<GraphPtr>("body");
  check(body->outputs.size() >= states.size(), "its body has too few outputs");
  auto each = [&](std::string_view attribute, std::size_t count) {
    Ints list = op.get(attribute, Ints(count, 0));
    check(list.size() == count, "a list of axes or directions does not fit");
    return list;
  };
  Ints axes = each("scan_input_axes", inputs.size());
  Ints backwards = each(directionsName, inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Tensor rows = ops::moveAxis(inputs[i], axes[i], 0);
    inputs[i] = backwards[i] ? reverse(rows, 0) : rows;
  }
  Scanned result = scan(
      [&](const Tensors &current, const Tensors &rows) -> Scanned {
        Tensors next =
            tensorsIn(op.call(*body, joined(joined(Values(), current), rows)));
        auto end = next.begin() + std::ssize(current);
        return {{next.begin(), end}, {end, next.end()}};
      },
      states, inputs);
  axes = each("scan_output_axes", result.outputs.size());
  backwards = each("scan_output_directions", result.outputs.size());
  for (std::size_t i = 0; Tensor &rows : result.outputs) {
    rows = ops::moveAxis(backwards[i] ? reverse(rows, 0) : rows, 0, axes[i]);
    ++i;
  }
  return result;
}

static Results scanRule(Op &op) {
  bool hasBatch = op.version() < 9;
  std::int64_t scanned = countOf(op, "num_scan_inputs");
  auto run = [&](const Tensors &all) {
    check(scanned <= std::ssize(all), "num_scan_inputs is too large");
    auto [last, rows] =
        scanOnce(op, {all.begin(), all.end() - scanned},
                 {all.end() - scanned, all.end()},
                 hasBatch ? "directions" : "scan_input_directions");
    return joined(last, rows);
  };
  if (!hasBatch)
    return run(op.tensors());
  if (op.has(0))
    refuse("the input sequence_lens");
  return scan([&](const Tensors &,
                  const Tensors &example) { return Scanned{{}, run(example)}; },
              {}, op.tensors(1))
      .outputs;
}

static Results callRule(Op &op) {
  auto body = op.get<GraphPtr>("body");
  Values arguments = valuesOf(op);
  check(arguments.size() <= body->inputs.size(),
        "it has more inputs than its function");
  arguments.resize(body->inputs.size());
  return op.call(*body, std::move(arguments));
}

Rules controlRules() {
  return {{std::string(kCall), callRule},
          {"If", ifRule},
          {"Loop", [](Op &op) { return Loop(op).build(); }},
          {"Scan", scanRule}};
}

} // namespace weft::onnx
