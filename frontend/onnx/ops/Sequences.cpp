// Sequences and optionals, which exist only while a graph is being built. An
// optional that holds a value is that value.

#include "frontend/onnx/ops/Rules.h"
#include "frontend/ops/Indexing.h"

namespace weft::onnx {
namespace {

using Sequence = std::vector<Tensor>;
struct EmptyOptional {};

} // namespace

/// An input that is not merely one that Weft lacks.
static Value supportedInput(Op &op, std::size_t input) {
  Value value = op.value(input);
  return std::holds_alternative<foreign::Unsupported>(value) ? op[input]
                                                             : value;
}

static Sequence sequenceOf(Op &op, std::size_t input) {
  Value value = supportedInput(op, input);
  check(findIn<Sequence>(value) != nullptr, "it needs a sequence");
  return *findIn<Sequence>(value);
}

static Values give(Sequence sequence) {
  return {std::any(std::move(sequence))};
}

/// A position among `size` elements, which may be `beyond` past the last.
static std::int64_t positionOf(Op &op, std::size_t input, std::int64_t size,
                               std::int64_t beyond = 0) {
  std::int64_t position = op.has(input) ? op.integer(input) : size - 1 + beyond;
  if (position < -size || position >= size + beyond)
    fail(ErrorCode::InvalidArgument, "a sequence of {} has no position {}",
         size, position);
  return position < 0 ? position + size : position;
}

static Tensor sequenceAtRule(Op &op) {
  Sequence all = sequenceOf(op, 0);
  bool isUniform =
      !all.empty() && std::ranges::all_of(all, [&](const Tensor &x) {
        return x.type() == all[0].type() &&
               std::ranges::count(x.shape(), kUnknown) == 0;
      });
  if (isUniform && !foreign::knownValue(op[1]))
    return ops::take(stack(all), scalarOf(op[1]), 0, ops::Outside::FromEnd);
  return all[positionOf(op, 1, std::ssize(all))];
}

static Values sequenceInsertRule(Op &op) {
  Sequence all = sequenceOf(op, 0);
  check(std::ssize(all) < kMostRepeats, "its sequence is too long");
  all.insert(all.begin() + positionOf(op, 2, std::ssize(all), 1), op[1]);
  return give(std::move(all));
}

static Values sequenceEraseRule(Op &op) {
  Sequence all = sequenceOf(op, 0);
  all.erase(all.begin() + positionOf(op, 1, std::ssize(all)));
  return give(std::move(all));
}

static Values splitToSequenceRule(Op &op) {
  Tensor x = op[0];
  std::int64_t axis = intOf(op, "axis", 0);
  bool keepsAxis = op.get("keepdims", true) || op.has(1);
  if (op.has(1) && op[1].rank() > 0)
    return give(ops::split(x, axis, op.ints(1)));
  std::int64_t each = op.has(1) ? op.integer(1) : 1, size = knownSize(x, axis);
  check(each > 0 && size / each <= kMostRepeats,
        "its parts are empty or too many");
  Shape sizes(size / each, each);
  if (size % each != 0)
    sizes.push_back(size % each);
  return give(keepsAxis ? ops::split(x, axis, sizes) : ops::unstack(x, axis));
}

static Values sequenceMapRule(Op &op) {
  auto body = op.get<foreign::GraphPtr>("body");
  std::size_t length = sequenceOf(op, 0).size();
  Values inputs = valuesOf(op);
  std::vector<Sequence> outputs(body->outputs.size());
  Repetition repetition;
  for (std::size_t position = 0; position < length; ++position) {
    Values arguments;
    for (const Value &input : inputs) {
      const auto *all = findIn<Sequence>(input);
      check(!all || all->size() == length, "its sequences differ in length");
      arguments.push_back(all ? (*all)[position] : input);
    }
    Values results = repetition.call(op, *body, std::move(arguments));
    for (std::size_t i = 0; i < outputs.size(); ++i)
      outputs[i].push_back(tensorIn(results[i]));
  }
  Values results;
  for (Sequence &output : outputs)
    results.emplace_back(std::any(std::move(output)));
  return results;
}

static bool hasElement(Op &op) {
  return op.has(0) && !findIn<EmptyOptional>(supportedInput(op, 0));
}

Rules sequenceRules() {
  return {
      {"ConcatFromSequence",
       [](Op &op) {
         auto axis = op.get<std::int64_t>("axis");
         return op.get("new_axis", false) ? stack(sequenceOf(op, 0), axis)
                                          : concat(sequenceOf(op, 0), axis);
       }},
      {"Optional",
       [](Op &op) {
         op.ignore({"type"});
         return Values{op.has(0) ? op.value(0)
                                 : Value(std::any(EmptyOptional()))};
       }},
      {"OptionalGetElement",
       [](Op &op) {
         check(hasElement(op), "its optional is empty");
         return Values{op.value(0)};
       }},
      {"OptionalHasElement",
       [](Op &op) { return Tensor(Array::scalar(hasElement(op))); }},
      {"SequenceAt", sequenceAtRule},
      {"SequenceConstruct", [](Op &op) { return give(op.tensors()); }},
      {"SequenceEmpty",
       [](Op &op) {
         op.ignore({"dtype"});
         return give({});
       }},
      {"SequenceErase", sequenceEraseRule},
      {"SequenceInsert", sequenceInsertRule},
      {"SequenceLength",
       [](Op &op) {
         return Tensor(Array::scalar(std::ssize(sequenceOf(op, 0))));
       }},
      {"SequenceMap", sequenceMapRule},
      {"SplitToSequence", splitToSequenceRule},
  };
}

} // namespace weft::onnx
