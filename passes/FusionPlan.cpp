// Fusion takes two sweeps. The first, in StoredOps.cpp, goes backwards. This
// one goes forwards, and merges a stored op into the kernel that produces its
// input.

#include "passes/FusionPlan.h"

#include "passes/LibraryCall.h"
#include "passes/StoredOps.h"

using namespace mlir;

namespace weft::ir {

/// Whether two ops of a kind can share one loop nest.
static bool loopAlike(Operation *a, Operation *b, FusionKind kind) {
  if (kind == FusionKind::Loop)
    return shapeOf(a->getResult(0)) == shapeOf(b->getResult(0));
  return kind == FusionKind::Reduction &&
         shapeOf(a->getOperand(0)) == shapeOf(b->getOperand(0)) &&
         a->getAttr("axes") == b->getAttr("axes");
}

struct FusionPlan::Expression {
  Operation *stored;
  llvm::SmallSetVector<Operation *, 16> ops;
  llvm::SmallSetVector<Value, 8> inputs;
  /// The inputs that it reads at other positions than the one it writes.
  llvm::SmallSetVector<Value, 8> displaced;
};

FusionPlan::FusionPlan(Block &body, bool forLibraries)
    : forLibraries(forLibraries),
      storedOps(chooseStoredOps(body, forLibraries)) {
  Rank lastOrdered = rankOfProducer({});
  for (Operation &op : body)
    if (storedOps.contains(&op)) {
      place(&op);
    } else if (standsApart(&op)) {
      for (Value operand : op.getOperands())
        lastOrdered = std::max(lastOrdered, rankOfProducer(operand));
      orderedRanks[&op] = lastOrdered = {lastOrdered.first + 1, 0};
    }
}

/// The lowest of all if there is no value, or nothing computes it.
Rank FusionPlan::rankOfProducer(Value value) const {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  const Kernel *kernel = kernelOf.lookup(op);
  return kernel ? kernel->rank : orderedRanks.lookup_or(op, Rank(-1, 0));
}

FusionKind FusionPlan::kindOf(Operation *stored) const {
  return laysOutDot(stored, forLibraries) ? FusionKind::Contraction
                                          : rootKind(stored);
}

FusionPlan::Expression FusionPlan::expressionOf(Operation *stored) const {
  Expression expression{stored};
  // Each op is visited at most twice: in place, and displaced.
  llvm::SmallSetVector<llvm::PointerIntPair<Operation *, 1, bool>, 16> visits;
  visits.insert({stored, false});
  for (size_t next = 0; next < visits.size(); ++next) {
    Operation *op = visits[next].getPointer();
    bool displaced = visits[next].getInt() || !keepsPositions(op);
    expression.ops.insert(op);
    for (Value operand : op->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      if (producer && !storedOps.contains(producer) &&
          (isa<ShapeRule>(producer) || isSplat(operand))) {
        visits.insert({producer, displaced});
        continue;
      }
      expression.inputs.insert(operand);
      if (displaced)
        expression.displaced.insert(operand);
    }
  }
  return expression;
}

bool FusionPlan::completesCall(const Kernel &call, Operation *stored) const {
  std::optional<LibraryCall> match = matchLibraryCall(stored->getResult(0));
  if (!match || match->contraction != call.members.front())
    return false;
  Operation *bias = match->bias ? match->bias.getDefiningOp() : nullptr;
  return !bias || storedOps.contains(bias) ||
         (isa<ConstantOp>(bias) && !isSplat(match->bias));
}

/// A host never ranks below the producer of `last`, the expression's latest
/// input, so that merging cannot make a cycle.
Kernel *FusionPlan::findHost(const Expression &expression, Value last) const {
  Kernel *latest = last ? kernelOf.lookup(last.getDefiningOp()) : nullptr;
  auto hasRoom = [&](const Kernel *kernel) {
    return kernel->ops.size() + kernel->inputs.size() + expression.ops.size() +
               expression.inputs.size() <=
           kMaxKernelSize;
  };
  FusionKind kind = kindOf(expression.stored);
  auto takesEpilogue = [&](const Kernel *kernel) {
    if (forLibraries && kernel->kind == FusionKind::Contraction)
      return completesCall(*kernel, expression.stored);
    return kernel->kind != FusionKind::Scatter && hasRoom(kernel);
  };
  // An epilogue takes each element as its producer computes it.
  if (kind == FusionKind::Loop && latest && takesEpilogue(latest) &&
      llvm::none_of(expression.displaced,
                    [&](Value input) { return producerOf(input) == latest; }))
    return latest;
  // Siblings read their common input once.
  for (Value input : expression.inputs)
    if (kind != FusionKind::Loop || !expression.displaced.contains(input))
      for (Kernel *sibling : siblingsOf.lookup(input))
        if (sibling->kind == kind &&
            loopAlike(sibling->members.front(), expression.stored, kind) &&
            rankOfProducer(last) < sibling->rank && hasRoom(sibling))
          return sibling;
  return nullptr;
}

void FusionPlan::place(Operation *stored) {
  Expression expression = expressionOf(stored);
  Value last;
  for (Value input : expression.inputs)
    if (rankOfProducer(last) < rankOfProducer(input))
      last = input;

  Kernel *host = findHost(expression, last);
  if (!host) {
    host = &kernels.emplace_back();
    host->kind = kindOf(stored);
    host->rank = {rankOfProducer(last).first + 1, std::ssize(kernels)};
    for (Value input : expression.inputs)
      if (host->kind == FusionKind::Reduction ||
          (rankOfProducer(input).first >= 0 &&
           !expression.displaced.contains(input)))
        siblingsOf[input].push_back(host);
  }
  host->members.push_back(stored);
  host->ops.insert_range(expression.ops);
  for (Value input : expression.inputs)
    if (producerOf(input) != host)
      host->inputs.insert(input);
  kernelOf[stored] = host;
}

} // namespace weft::ir
