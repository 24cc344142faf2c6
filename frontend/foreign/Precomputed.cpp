#include "frontend/foreign/Precomputed.h"

#include "frontend/SessionState.h"
#include "frontend/Sizes.h"
#include "frontend/foreign/Evaluator.h"
#include "frontend/foreign/Known.h"
#include "ir/Queries.h"

#include "llvm/ADT/DenseSet.h"

#include <cmath>

namespace weft::foreign {

using detail::Node;

/// Up to here, the interpreter takes less time than a compilation.
static constexpr std::int64_t kMaxInterpreted = 4096;
/// The steps that are allowed outright, and for each stored element. What would
/// take more is left to the runs.
static constexpr double kFreeSteps = 1 << 26, kStepsPerElement = 64;

/// Roughly, for the op of `x` alone.
static double stepsFor(const Tensor &x) {
  auto steps = static_cast<double>(sizeOf(x));
  double product = steps;
  for (const Tensor &operand : nodeOf(x).operands) {
    steps = std::max(steps, static_cast<double>(sizeOf(operand)));
    product *= static_cast<double>(sizeOf(operand));
  }
  mlir::Operation *op = opOf(x);
  if (llvm::isa<ir::DotOp>(op))
    return std::max(steps, std::sqrt(product));
  return ir::isConvolution(op) ? std::max(steps, product) : steps;
}

/// Finds the largest computations on constants that take no more room than
/// what they start from.
class Precomputed::Search {
public:
  struct Constant {
    /// The elements behind it: a broadcast has only those of its operand.
    std::int64_t stored = 0;
    /// Whether it is more than a constant in another shape.
    bool takesWork = false;
    /// Zero if no later trace can have the same.
    std::uintptr_t number = 0;
  };

  Search(Precomputed &cache, const std::vector<Tensor> &roots,
         std::uint64_t since)
      : cache(cache), since(since) {
    std::vector<Tensor> pending = roots;
    for (const Tensor &x : ancestorsOf(roots, since)) {
      for (const Tensor &operand : nodeOf(x).operands)
        if (nodeOf(operand).sequence < since &&
            nodeOf(operand).operands.empty())
          classify(operand);
      if (!classify(x))
        llvm::append_range(pending, nodeOf(x).operands);
    }
    choose(std::move(pending));
  }

  std::uintptr_t numberOf(const Tensor &x) const {
    return constants.at(&nodeOf(x)).number;
  }

  std::vector<Tensor> chosen;

private:
  std::uintptr_t numberFor(std::vector<std::uintptr_t> key) {
    return cache.numbers.try_emplace(std::move(key), cache.numbers.size() + 1)
        .first->second;
  }

  bool classify(const Tensor &x) {
    if (constants.contains(&nodeOf(x)))
      return true;
    std::optional<Constant> constant =
        holderOf(x) ? ofStored(x) : ofComputed(x);
    if (constant)
      constants.try_emplace(&nodeOf(x), *constant);
    return constant.has_value();
  }

  std::optional<Constant> ofStored(const Tensor &x) {
    if (!detail::Access::state(*holderOf(x)).device.empty())
      return std::nullopt;
    stepsLeft += kStepsPerElement * static_cast<double>(sizeOf(x));
    std::uint64_t sequence = nodeOf(x).sequence;
    return Constant{.stored = sizeOf(x),
                    .number = sequence < since ? numberFor({sequence}) : 0};
  }

  std::optional<Constant> ofComputed(const Tensor &x) {
    const Node &node = nodeOf(x);
    mlir::Operation *op = opOf(x);
    if (!isPlain(op) || node.device || !isKnown(x.shape()) ||
        node.operands.size() != op->getNumOperands())
      return std::nullopt;
    // The context keeps one copy of each of these, for ever.
    std::vector<std::uintptr_t> key;
    for (const void *part : std::array<const void *, 3>{
             op->getName().getAsOpaquePointer(),
             op->getAttrDictionary().getAsOpaquePointer(),
             op->getResult(0).getType().getAsOpaquePointer()})
      key.push_back(reinterpret_cast<std::uintptr_t>(part));

    Constant constant{
        .takesWork =
            !llvm::isa<ir::ConstantOp, ir::ReshapeOp, ir::BroadcastOp>(op)};
    if (auto literal = llvm::dyn_cast<ir::ConstantOp>(op))
      constant.stored =
          llvm::cast<mlir::DenseElementsAttr>(literal.getValue()).isSplat()
              ? 1
              : sizeOf(x);
    for (const Tensor &operand : node.operands) {
      auto found = constants.find(&nodeOf(operand));
      if (found == constants.end())
        return std::nullopt;
      constant.stored += found->second.stored;
      constant.takesWork |= found->second.takesWork;
      key.push_back(found->second.number);
    }
    double steps = constant.takesWork ? stepsFor(x) : 0;
    if (steps > stepsLeft)
      return std::nullopt;
    stepsLeft -= steps;
    constant.stored = std::min(constant.stored, sizeOf(x));
    if (!llvm::is_contained(key, 0))
      constant.number = numberFor(std::move(key));
    return constant;
  }

  void choose(std::vector<Tensor> pending) {
    llvm::DenseSet<const Node *> seen;
    while (!pending.empty()) {
      Tensor x = pending.back();
      pending.pop_back();
      const Node &node = nodeOf(x);
      auto found = constants.find(&node);
      if (found == constants.end() || !found->second.takesWork ||
          node.sequence < since || !seen.insert(&node).second)
        continue;
      if (found->second.stored == sizeOf(x))
        chosen.push_back(x);
      else
        llvm::append_range(pending, node.operands);
    }
  }

  Precomputed &cache;
  std::uint64_t since;
  double stepsLeft = kFreeSteps;
  llvm::DenseMap<const Node *, Constant> constants;
};

/// `constant` is one that nothing else uses, or else a large one.
static void replace(const Tensor &x, const Tensor &constant) {
  auto &node = const_cast<Node &>(nodeOf(x));
  if (const auto *read = nodeOf(constant).as<Node::Read>())
    node.kind.emplace<Node::Read>(*read);
  else
    node.kind = std::move(const_cast<Node &>(nodeOf(constant)).kind);
  node.operands.clear();
}

/// `Session::run` would refuse, inside a trace.
static std::vector<Array> computeOnHost(const std::vector<Tensor> &tensors) {
  if (tensors.empty())
    return {};
  Session host({.threads = 1});
  return detail::Access::state(host).prepare(
      lower(ancestorsOf(tensors), {}, tensors), {})({}, nullptr);
}

std::vector<Tensor>
Precomputed::settle(const std::function<std::vector<Tensor>()> &build) {
  std::uint64_t since = nextSequence();
  std::vector<Tensor> roots = build();
  std::scoped_lock lock(mutex);
  Search search(*this, roots, since);
  std::vector<Tensor> large;
  for (const Tensor &x : search.chosen) {
    std::optional<Array> small =
        sizeOf(x) <= kMaxInterpreted ? knownValue(x) : std::nullopt;
    if (small)
      replace(x, *small);
    else if (auto found = results.find(search.numberOf(x));
             found != results.end())
      replace(x, found->second);
    else
      large.push_back(x);
  }

  std::vector<Array> values = computeOnHost(large);
  for (std::size_t i = 0; i < large.size(); ++i) {
    Tensor constant(std::exchange(values[i], {}));
    if (std::uintptr_t number = search.numberOf(large[i]);
        number != 0 && holderOf(constant))
      results.try_emplace(number, constant);
    replace(large[i], constant);
  }
  return roots;
}

} // namespace weft::foreign
