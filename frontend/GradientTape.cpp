#include "weft/GradientTape.h"

#include "frontend/Operands.h"
#include "frontend/Trace.h"

namespace weft {

using detail::Node;

GradientTape::GradientTape() : start(nextSequence()) {}

static Tensor targetOf(const Operand &operand, std::uint64_t start) {
  if (!numberOf(operand) && !isFloat(tensorOf(operand).dtype()))
    reject("takes floats, not {}; no gradient passes through an integer or a "
           "bool, so differentiate a loss of the scores",
           tensorOf(operand).type().str());
  Tensor target = tensorOf(operand, Takes::Floats);
  if (nodeOf(target).sequence < start)
    reject("cannot differentiate {}, which was built before the tape; make the "
           "tape first",
           target.type().str());
  return target;
}

/// A body has its own copy of each op, which no tensor outside it names.
static Tensor sourceOf(const Tensor &source) {
  const Node &node = nodeOf(source);
  if (!node.as<Node::Read>() && !Trace::isInside(node.body))
    reject("cannot differentiate by {}, which was built inside a branch or a "
           "loop; build it before that",
           source.type().str());
  return tensorOf(source, Takes::Floats);
}

/// The type of a derivative by `source` that keeps `kept` axes of `target`.
static ArrayType typeFor(const Tensor &target, std::int64_t kept,
                         ArrayType source) {
  source.shape.insert(source.shape.begin(), target.shape().begin(),
                      target.shape().begin() + kept);
  requireValid(source.shape);
  return source;
}

/// One backward pass, for all of `sources`.
static std::vector<Tensor> differentiate(const Tensor &target,
                                         const std::vector<Tensor> &sources,
                                         std::int64_t kept = 0) {
  if (sources.empty())
    return {};
  auto types = llvm::map_to_vector(sources, [&](const Tensor &x) -> mlir::Type {
    return tensorTypeOf(typeFor(target, kept, x.type()));
  });
  Tensor request =
      Draft().create<ir::GradientOp>(types, target, sources, kept).finish();
  std::vector<Tensor> gradients;
  for (unsigned i = 0; i < sources.size(); ++i)
    gradients.push_back(addNode(
        Node::Result{i}, typeFor(target, kept, sources[i].type()), {request}));
  return gradients;
}

/// The same, for the reads of each variable from `start` on.
static std::vector<Tensor> differentiate(const Tensor &target,
                                         const std::vector<Variable> &variables,
                                         std::uint64_t start,
                                         std::int64_t kept = 0) {
  auto keyOf = [](const Variable &variable) {
    return &detail::Access::state(variable);
  };
  llvm::DenseMap<detail::VariableState *, std::optional<Tensor>> totals;
  for (const Variable &variable : variables) {
    if (!isFloat(variable.dtype()))
      reject("takes floats, but the variable \"{}\" is {}; create it from "
             "floats, or leave it out",
             variable.name(), variable.type().str());
    totals.try_emplace(keyOf(variable));
  }

  std::vector<Tensor> reads;
  for (const Tensor &x : ancestorsOf({&target, 1}, start))
    if (const auto *read = nodeOf(x).as<Node::Read>();
        read && totals.contains(keyOf(read->variable)))
      reads.push_back(x);
  for (auto [read, part] :
       llvm::zip(reads, differentiate(target, reads, kept))) {
    std::optional<Tensor> &total =
        totals[keyOf(nodeOf(read).as<Node::Read>()->variable)];
    total = total ? *total + part : part;
  }

  auto zerosFor = [&](const Variable &variable) {
    Sizes sizes = kept > 0 ? sizesOf(target) : Sizes();
    sizes.append(sizesOf(variable.shape()));
    return stretch(zeros({}, variable.dtype()), sizes);
  };
  std::vector<Tensor> gradients;
  for (const Variable &variable : variables) {
    const std::optional<Tensor> &total = totals[keyOf(variable)];
    gradients.push_back(total ? *total : zerosFor(variable));
  }
  return gradients;
}

std::vector<Gradient>
GradientTape::gradients(const Operand &target,
                        const std::vector<Variable> &variables) const {
  Call call("gradients", target);
  std::vector<Gradient> gradients;
  for (auto [variable, value] : llvm::zip(
           variables, differentiate(targetOf(target, start), variables, start)))
    gradients.push_back({variable, value});
  return gradients;
}

Tensor GradientTape::gradient(const Operand &target,
                              const Variable &variable) const {
  Call call("gradient", target);
  return gradients(target, {variable}).front().value;
}

Tensor GradientTape::gradient(const Operand &target,
                              const Tensor &source) const {
  Call call("gradient", target);
  return differentiate(targetOf(target, start), {sourceOf(source)}).front();
}

Tensor GradientTape::jacobian(const Operand &target,
                              const Variable &variable) const {
  Call call("jacobian", target);
  Tensor y = targetOf(target, start);
  return differentiate(y, {variable}, start, y.rank()).front();
}

Tensor GradientTape::jacobian(const Operand &target,
                              const Tensor &source) const {
  Call call("jacobian", target);
  Tensor y = targetOf(target, start);
  return differentiate(y, {sourceOf(source)}, y.rank()).front();
}

Tensor GradientTape::hessian(const Operand &target,
                             const std::vector<Variable> &variables) const {
  Call call("hessian", target);
  if (variables.empty())
    reject("needs a variable");
  std::vector<Tensor> parts =
      differentiate(targetOf(target, start), variables, start);
  for (Tensor &part : parts)
    part = reshape(part, {-1});
  Tensor slope = concat(parts);
  parts = differentiate(slope, variables, start, /*kept=*/1);
  for (Tensor &part : parts)
    part =
        reshapeTo(part, {slope.shape()[0],
                         ir::product(ir::IntsRef(part.shape()).drop_front())});
  return concat(parts, 1);
}

Tensor stopGradient(const Operand &x) {
  Call call("stopGradient", x);
  return build<ir::StopGradientOp>(tensorOf(x));
}

Tensor customGradient(
    const Operand &value, const std::vector<Tensor> &inputs,
    const std::function<std::vector<Tensor>(const Tensor &gradient)> &rule) {
  // The rule runs outside this call, so that its ops have their own lines.
  auto [result, seed] = [&] {
    Call call("customGradient", value);
    if (inputs.empty() || !rule)
      reject("needs an input and a rule");
    for (const Tensor &input : inputs)
      tensorOf(input, Takes::Floats);
    Tensor tensor = tensorOf(value, Takes::Floats);
    return std::pair(tensor, stopGradient(tensor));
  }();
  std::vector<Tensor> gradients, effects;
  {
    Trace trace(Trace::Of::Body);
    gradients = rule(seed);
    effects = trace.effects();
  }
  Call call("customGradient", value);
  for (const Tensor &effect : effects) {
    // It would show what stands in for the gradient.
    if (nodeOf(effect).as<Node::Print>())
      reject("cannot print in its rule; print the input's gradient instead");
    Trace::keep(effect);
  }
  if (gradients.size() != inputs.size())
    reject("has {} inputs, but its rule gives {} gradients", inputs.size(),
           gradients.size());
  return build<ir::CustomGradientOp>(result, seed, inputs, gradients);
}

static thread_local std::uint64_t recomputation = 0;

std::uint64_t currentRecomputation() { return recomputation; }

RecomputeScope::RecomputeScope() : outer(recomputation) {
  if (outer == 0)
    recomputation = nextSequence() + 1;
}

RecomputeScope::~RecomputeScope() { recomputation = outer; }

} // namespace weft
