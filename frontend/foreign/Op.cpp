#include "frontend/foreign/Builder.h"
#include "frontend/foreign/Known.h"
#include "runtime/Fail.h"

namespace weft::foreign {

Op::Op(Builder &builder, const Node &node, Values inputs)
    : builder(builder), described(node), values(std::move(inputs)),
      usedInputs(values.size()) {}

bool Op::isWanted(std::size_t output) const {
  return output < described.outputs.size() &&
         builder.isUsed(described.outputs[output]);
}

Values Op::call(const Graph &graph, Values arguments) {
  return builder.build(graph, std::move(arguments));
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

bool Op::has(std::size_t input) const {
  return input < values.size() &&
         !std::holds_alternative<std::monostate>(values[input]);
}

void Op::ignoreInput(std::size_t input) {
  if (input < values.size())
    usedInputs[input] = true;
}

Value Op::value(std::size_t input) {
  ignoreInput(input);
  return has(input) ? values[input] : Value();
}

Values valuesOf(Op &op, std::size_t first) {
  Values values;
  for (std::size_t input = first; input < op.inputCount(); ++input)
    values.push_back(op.value(input));
  return values;
}

Tensor Op::operator[](std::size_t input) {
  return requireTensor(value(input), fmt::format("its input {}", input));
}

std::optional<Tensor> Op::optional(std::size_t input) {
  return has(input) ? std::optional((*this)[input]) : std::nullopt;
}

std::vector<Tensor> Op::tensors(std::size_t first, std::size_t end) {
  std::vector<Tensor> list;
  for (std::size_t input = first; input < std::min(end, values.size()); ++input)
    list.push_back((*this)[input]);
  return list;
}

Array Op::known(std::size_t input) { return requireKnown((*this)[input]); }

Ints Op::ints(std::size_t input) {
  return known(input).toVector<std::int64_t>();
}

std::int64_t Op::integer(std::size_t input) {
  Ints list = ints(input);
  if (list.size() != 1)
    fail(ErrorCode::InvalidArgument,
         "its input {} must be one number, but has {}", input, list.size());
  return list.front();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

void Op::ignore(std::initializer_list<std::string_view> attributes) {
  for (std::string_view name : attributes)
    if (auto found = described.attributes.find(name);
        found != described.attributes.end())
      usedAttributes.push_back(found->first);
}

template <typename T> constexpr bool kIsList = false;
template <typename T> constexpr bool kIsList<std::vector<T>> = true;

/// What a file holds as a `Stored`, if that can stand for a `T`.
template <typename T, typename Stored>
static std::optional<T> convert(const Stored &stored) {
  if constexpr (std::same_as<T, Stored>)
    return stored;
  else if constexpr (std::same_as<Stored, std::int64_t> &&
                     std::is_arithmetic_v<T>)
    return static_cast<T>(stored);
  else if constexpr (kIsList<T> && kIsList<Stored>)
    return stored.empty() ? std::optional(T()) : std::nullopt;
  else
    return std::nullopt;
}

template <typename T> std::optional<T> Op::find(std::string_view name) {
  auto found = described.attributes.find(name);
  if (found == described.attributes.end())
    return std::nullopt;
  usedAttributes.push_back(found->first);
  std::optional<T> converted = std::visit(
      [](const auto &stored) { return convert<T>(stored); }, found->second);
  if (converted)
    return converted;
  if (const auto *unsupported = std::get_if<Unsupported>(&found->second))
    fail(ErrorCode::Unsupported, "its attribute \"{}\" is not supported: {}",
         name, unsupported->what);
  fail(ErrorCode::InvalidArgument, "its attribute \"{}\" has the wrong type",
       name);
}

template <typename T> T Op::get(std::string_view name) {
  std::optional<T> found = find<T>(name);
  if (!found)
    fail(ErrorCode::InvalidArgument, "its attribute \"{}\" is missing", name);
  return *std::move(found);
}

#define WEFT_ATTRIBUTE(T)                                                      \
  template std::optional<T> Op::find<T>(std::string_view);                     \
  template T Op::get<T>(std::string_view)
WEFT_ATTRIBUTE(bool);
WEFT_ATTRIBUTE(std::int64_t);
WEFT_ATTRIBUTE(double);
WEFT_ATTRIBUTE(std::string);
WEFT_ATTRIBUTE(DType);
WEFT_ATTRIBUTE(Array);
WEFT_ATTRIBUTE(GraphPtr);
WEFT_ATTRIBUTE(Ints);
WEFT_ATTRIBUTE(std::vector<double>);
WEFT_ATTRIBUTE(std::vector<std::string>);
WEFT_ATTRIBUTE(std::vector<DType>);
WEFT_ATTRIBUTE(std::vector<Ints>);
WEFT_ATTRIBUTE(std::vector<GraphPtr>);

} // namespace weft::foreign
