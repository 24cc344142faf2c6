// What an entry of an importer's table sees of a node, and gives for it.
#pragma once

#include "frontend/foreign/Graph.h"
#include "weft/Ops.h"

#include <any>
#include <functional>

namespace weft::foreign {

/// What flows along an edge: nothing, a tensor, or something of the format's
/// own, such as a sequence or a resource.
using Value = std::variant<std::monostate, Unsupported, Tensor, std::any>;
using Values = std::vector<Value>;

/// Null unless `value` is something of the format's own, and a `T`.
template <typename T> const T *findIn(const Value &value) {
  return std::any_cast<T>(std::get_if<std::any>(&value));
}

/// The results of a node. Those that the file does not use may be left off.
struct Results {
  Results(Tensor only) : values{std::move(only)} {}
  Results(const std::vector<Tensor> &all) : values(all.begin(), all.end()) {}
  Results(Values all) : values(std::move(all)) {}

  Values values;
};

class Builder;

/// A node with its inputs. Errors get the file, the node and its op as a
/// prefix. An attribute that its rule neither reads nor ignores is refused, as
/// is such an input.
class Op {
public:
  Op(Builder &builder, const Node &node, Values inputs);

  const Node &node() const { return described; }
  std::int64_t version() const { return described.version; }
  /// Whether a result needs this output.
  bool isWanted(std::size_t output) const;

  std::size_t inputCount() const { return values.size(); }
  bool has(std::size_t input) const;
  Tensor operator[](std::size_t input);
  std::optional<Tensor> optional(std::size_t input);
  /// The inputs from `first` up to `end`.
  std::vector<Tensor> tensors(std::size_t first = 0,
                              std::size_t end = SIZE_MAX);
  Value value(std::size_t input);

  // An input that decides a shape or an axis: see `requireKnown`.
  Array known(std::size_t input);
  Ints ints(std::size_t input);
  std::int64_t integer(std::size_t input);

  /// `T` is a type of `Attribute`, or bool. An empty list is one of any type.
  template <typename T> std::optional<T> find(std::string_view name);
  /// Throws if it is missing.
  template <typename T> T get(std::string_view name);
  template <typename T> T get(std::string_view name, T fallback) {
    return find<T>(name).value_or(std::move(fallback));
  }
  /// For those that cannot change a result.
  void ignore(std::initializer_list<std::string_view> attributes);
  void ignoreInput(std::size_t input);

  /// Builds a subgraph or function here, and gives its outputs.
  Values call(const Graph &graph, Values arguments);

private:
  friend class Builder;
  Builder &builder;
  const Node &described;
  Values values;
  std::vector<bool> usedInputs;
  std::vector<std::string_view> usedAttributes;
};

/// The inputs from `first` on, whatever they hold.
Values valuesOf(Op &op, std::size_t first = 0);

using Rule = std::function<Results(Op &)>;
/// By the name of the op. Each file of rules gives one, and they are merged.
using Rules = std::map<std::string, Rule, std::less<>>;

/// What a format's reader gives.
struct File {
  /// As in "ONNX, opset 17".
  std::string kind;
  Graph graph;
  const Rules *rules = nullptr;
  /// The names of all of the file's signatures, if it has any.
  std::vector<std::string> signatures = {};
};

} // namespace weft::foreign
