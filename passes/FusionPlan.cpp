// Fusion takes two sweeps. Going backwards, it chooses the ops to store: an op
// is computed inside its reader unless that would repeat more than a little
// work. Going forwards, it merges a stored op into the kernel that produces its
// input.

#include "passes/FusionPlan.h"

#include "passes/LibraryCall.h"
#include "passes/Steady.h"

#include <map>

using namespace mlir;

namespace weft::ir {
namespace {

/// These bound the emitters' recursion, the time that LLVM takes, and a
/// kernel's parameters. Its size is the number of its ops and inputs.
constexpr int64_t kMaxDepth = 64;
constexpr size_t kMaxKernelSize = 256;

/// What a reader needs of the ops between itself and memory.
enum class Demand : uint8_t {
  None,
  /// It reads some elements more than once, so only views will do.
  Views,
  /// It is a contraction, whose addresses must be linear in its counters.
  Strides,
  /// The same, past a reshape that merges axes. Only memory will do.
  Memory,
  /// It is a library, which takes a whole buffer in any shape.
  Buffer,
};

/// One way in which a value's elements are read.
struct Reader {
  /// The op that the reading kernel stores.
  Operation *stored;
  /// The last op that changed the index. Null if none has.
  Operation *through = nullptr;
  /// Tells apart readers that come through one op by different ways.
  size_t route = 0;
  Demand demand = Demand::None;
  int64_t depth = 0;

  bool readsLike(const Reader &other) const {
    return stored == other.stored && through == other.through &&
           route == other.route;
  }
};

bool onlySplitsAxes(ReshapeOp op) {
  IntsRef parts = shapeOf(op);
  for (int64_t size : shapeOf(op.getInput())) {
    int64_t joined = 1;
    while (joined < size)
      joined *= parts.consume_front();
    if (joined != size)
      return false;
  }
  return true;
}

bool repeatsElements(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (auto unfold = dyn_cast<UnfoldOp>(op))
    return unfold.getWindow().overlaps();
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return operand == scatter.getIndicesMutable();
  return isa<BroadcastOp, GatherOp>(op);
}

/// How `reader` of `op` reads an operand of it.
Reader passThrough(Reader reader, OpOperand &operand, size_t route,
                   bool forLibraries) {
  Operation *op = operand.getOwner();
  ++reader.depth;
  if (!keepsPositions(op)) {
    reader.through = op;
    reader.route = route;
  }
  if (rootKind(op) == FusionKind::Contraction)
    reader.demand = forLibraries ? Demand::Buffer : Demand::Strides;
  else if (repeatsElements(operand))
    reader.demand = std::max(reader.demand, Demand::Views);
  else if (auto reshape = dyn_cast<ReshapeOp>(op);
           reshape && reader.demand == Demand::Strides &&
           !onlySplitsAxes(reshape))
    reader.demand = Demand::Memory;
  return reader;
}

/// Whether something reads `a` after the last that reads `b`.
bool outlives(Value a, Value b) {
  return llvm::any_of(a.getUsers(), [&](Operation *late) {
    return llvm::all_of(b.getUsers(), [&](Operation *user) {
      return user->isBeforeInBlock(late);
    });
  });
}

/// The ops that cost less to compute again than to store: a few simple steps
/// from broadcasts and one tensor, as in a normalisation. That tensor must be
/// no larger, or be kept for as long anyway.
/// Outside contractions nothing is an FMA, so each reader gets the same bits.
DenseSet<Operation *> findRepeatable(Block &body) {
  constexpr int64_t kMaxSteps = 8;
  struct Run {
    Value source;
    int64_t steps;
  };
  DenseMap<Value, Run> runs;
  DenseSet<Operation *> repeatable;
  for (Operation &op : body) {
    if (!isCheap(&op))
      continue;
    llvm::SmallSetVector<Value, 3> sources;
    int64_t steps = 0;
    for (Value operand : op.getOperands())
      if (!isSplat(operand) && !operand.getDefiningOp<BroadcastOp>()) {
        Run run = runs.lookup_or(operand, Run{operand, 0});
        sources.insert(run.source);
        steps = std::max(steps, run.steps + 1);
      }
    if (sources.size() != 1 || steps > kMaxSteps)
      continue;
    runs[op.getResult(0)] = {sources[0], steps};
    Operation *origin = sources[0].getDefiningOp();
    bool isMoved =
        origin && origin->hasTrait<View>() && !keepsPositions(origin);
    if (!isMoved && (bytesOf(sources[0]) <= bytesOf(op.getResult(0)) ||
                     outlives(sources[0], op.getResult(0))))
      repeatable.insert(&op);
  }
  return repeatable;
}

/// Whether `op` adds a product to a longer sum, as for the gradient of a shared
/// weight. If it is stored, the products need not all be kept until the last.
bool accumulatesProduct(Operation *op) {
  auto isProduct = [](Value term) {
    while (isa_and_present<ReshapeOp, TransposeOp>(term.getDefiningOp()))
      term = term.getDefiningOp()->getOperand(0);
    return isa_and_present<DotOp>(term.getDefiningOp());
  };
  return isa<AddOp>(op) && isa<AddOp>(*op->user_begin()) &&
         llvm::any_of(op->getOperands(), isProduct);
}

/// Whether `op` lays out a factor that can be kept from one run to the next.
bool isPacking(Operation *op, ArrayRef<Reader> readers,
               const DenseSet<Value> &steady) {
  Value result = op->getResult(0);
  return isa<TransposeOp>(op) && steady.contains(result) &&
         readers.front().demand == Demand::Strides &&
         !steady.contains(readers.front().stored->getResult(0)) &&
         !isSplat(viewedBy(result)) &&
         sizeOf(result) <= sizeOf(viewedBy(result));
}

bool mustStore(Operation *op, ArrayRef<Reader> readers, bool isRepeatable) {
  constexpr size_t kMaxRepeats = 6;
  Demand demand = Demand::None;
  for (const Reader &reader : readers) {
    if (!isa<ShapeRule>(reader.stored) || reader.depth > kMaxDepth)
      return true;
    demand = std::max(demand, reader.demand);
  }
  if (demand == Demand::Buffer)
    return !isa<ReshapeOp>(op) || isSplat(op->getOperand(0));
  if (op->hasTrait<View>())
    return demand == Demand::Memory;
  if (isa<IotaOp>(op))
    return demand >= Demand::Strides;
  // Margins around whole rows cost a reader one branch.
  if (auto pad = dyn_cast<PadOp>(op);
      pad && demand == Demand::Views && rankOf(pad) > 0 &&
      shapeOf(pad).back() == shapeOf(pad.getInput()).back())
    return false;
  return rootKind(op) != FusionKind::Loop || demand != Demand::None ||
         readers.size() > (isRepeatable ? kMaxRepeats : 1);
}

/// The ops at which expressions too large for one kernel are cut: the largest
/// operands, until the rest fits. An op's size is shared among its uses.
DenseSet<Operation *> findCuts(Block &body) {
  DenseSet<Operation *> cuts;
  DenseMap<Operation *, double> sizes;
  for (Operation &op : body) {
    if (!isa<ShapeRule>(op))
      continue;
    double size = 1;
    std::multimap<double, Operation *, std::greater<>> parts;
    for (Value operand : op.getOperands())
      if (Operation *part = operand.getDefiningOp(); sizes.contains(part))
        size += parts.emplace(sizes[part], part)->first;
      else
        size += 1;
    for (auto part = parts.begin();
         part != parts.end() && size > kMaxKernelSize; ++part) {
      size -= part->first - 1;
      cuts.insert(part->second);
    }
    if (rootKind(&op) == FusionKind::Loop && !op.use_empty())
      sizes[&op] = size / op.getResult(0).getNumUses();
  }
  return cuts;
}

/// Whether two ops of a kind can share one loop nest.
bool loopAlike(Operation *a, Operation *b, FusionKind kind) {
  if (kind == FusionKind::Loop)
    return shapeOf(a->getResult(0)) == shapeOf(b->getResult(0));
  return kind == FusionKind::Reduction &&
         shapeOf(a->getOperand(0)) == shapeOf(b->getOperand(0)) &&
         a->getAttr("axes") == b->getAttr("axes");
}

} // namespace

Value writtenResultOf(DotOp dot) {
  auto transpose =
      dot->hasOneUse() ? dyn_cast<TransposeOp>(*dot->user_begin()) : nullptr;
  return transpose ? transpose.getResult() : dot.getResult();
}

struct FusionPlan::Expression {
  Operation *stored;
  llvm::SmallSetVector<Operation *, 16> ops;
  llvm::SmallSetVector<Value, 8> inputs;
  /// The inputs that it reads at other positions than the one it writes.
  llvm::SmallSetVector<Value, 8> displaced;
};

FusionPlan::FusionPlan(Block &body, bool forLibraries)
    : forLibraries(forLibraries) {
  chooseStoredOps(body);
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

/// Whether `op` is a transpose that its `dot`'s kernel does as it writes.
bool FusionPlan::laysOutDot(Operation *op) const {
  auto dot =
      isa<TransposeOp>(op) ? op->getOperand(0).getDefiningOp<DotOp>() : nullptr;
  return dot && !forLibraries && writtenResultOf(dot) == op->getResult(0);
}

FusionKind FusionPlan::kindOf(Operation *stored) const {
  return laysOutDot(stored) ? FusionKind::Contraction : rootKind(stored);
}

void FusionPlan::chooseStoredOps(Block &body) {
  DenseMap<Operation *, SmallVector<Reader, 1>> readersOf;
  DenseSet<Operation *> cuts = findCuts(body);
  DenseSet<Operation *> repeatable = findRepeatable(body);
  DenseSet<Value> steady = forLibraries ? DenseSet<Value>() : findSteady(body);
  auto isStored = [&](Operation *op, ArrayRef<Reader> readers) {
    if (readers.empty() || laysOutDot(*op->user_begin()))
      return false;
    return cuts.contains(op) || laysOutDot(op) ||
           isPacking(op, readers, steady) ||
           (!forLibraries && accumulatesProduct(op)) ||
           mustStore(op, readers, repeatable.contains(op));
  };
  for (Operation &op : llvm::reverse(body)) {
    SmallVector<Reader, 1> readers = std::move(readersOf[&op]);
    if (!isa<ShapeRule>(op)) {
      readers = {{&op}};
    } else if (isStored(&op, readers)) {
      storedOps.insert(&op);
      readers = {{&op}};
    }
    size_t route = 0;
    for (OpOperand &operand : op.getOpOperands()) {
      Operation *producer = operand.get().getDefiningOp();
      if (!isa_and_present<ShapeRule>(producer))
        continue;
      for (const Reader &reader : readers) {
        Reader next = passThrough(reader, operand, route++, forLibraries);
        SmallVector<Reader, 1> &known = readersOf[producer];
        auto *same = llvm::find_if(
            known, [&](const Reader &other) { return next.readsLike(other); });
        if (same == known.end())
          known.push_back(next);
        else
          same->depth = std::max(same->depth, next.depth);
      }
    }
  }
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
