#include "passes/StoredOps.h"

#include "ir/Queries.h"
#include "passes/Steady.h"

#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;

namespace weft::ir {
namespace {

/// This bounds the emitters' recursion.
constexpr int64_t kMaxDepth = 64;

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

} // namespace

Value writtenResultOf(DotOp dot) {
  auto transpose =
      dot->hasOneUse() ? dyn_cast<TransposeOp>(*dot->user_begin()) : nullptr;
  return transpose ? transpose.getResult() : dot.getResult();
}

bool laysOutDot(Operation *op, bool forLibraries) {
  auto dot =
      isa<TransposeOp>(op) ? op->getOperand(0).getDefiningOp<DotOp>() : nullptr;
  return dot && !forLibraries && writtenResultOf(dot) == op->getResult(0);
}

DenseSet<Operation *> chooseStoredOps(Block &body, bool forLibraries) {
  DenseSet<Operation *> storedOps;
  DenseMap<Operation *, SmallVector<Reader, 1>> readersOf;
  DenseSet<Operation *> cuts = findCuts(body);
  DenseSet<Operation *> repeatable = findRepeatable(body);
  DenseSet<Value> steady = forLibraries ? DenseSet<Value>() : findSteady(body);
  auto isStored = [&](Operation *op, ArrayRef<Reader> readers) {
    if (readers.empty() || laysOutDot(*op->user_begin(), forLibraries))
      return false;
    return cuts.contains(op) || laysOutDot(op, forLibraries) ||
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
  return storedOps;
}

} // namespace weft::ir
