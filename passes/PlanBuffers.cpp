#include "ir/Builder.h"
#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Alignment.h"
#include "passes/Dependencies.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/Replicas.h"

#include <map>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PLANBUFFERS
#include "passes/Passes.h.inc"

namespace {

bool outlastsRun(Value value, Operation *reader) {
  Operation *producer = value.getDefiningOp();
  return producer && producer->hasAttr(kPreparesAttr) &&
         !reader->hasAttr(kPreparesAttr);
}

bool mayRunTogether(Operation *a, Operation *b) {
  return shareLaunch(a, b) && a->getAttr(kChainAttr) != b->getAttr(kChainAttr);
}

/// Whether `fusion` may write over `input`: nothing later reads it, and the
/// kernel reads an element of it only to compute the one in the same place.
bool mayOverwrite(FusionOp fusion, Value input) {
  llvm::SetVector<Value> derived;
  for (OpOperand &use : input.getUses()) {
    if (fusion->isBeforeInBlock(use.getOwner()) ||
        mayRunTogether(fusion, use.getOwner()))
      return false;
    if (use.getOwner() == fusion)
      derived.insert(fusion.getBody()->getArgument(use.getOperandNumber()));
  }
  for (size_t next = 0; next < derived.size(); ++next)
    for (Operation *user : derived[next].getUsers()) {
      if (!keepsPositions(user) && !isa<YieldOp>(user))
        return false;
      derived.insert_range(user->getResults());
    }
  return true;
}

Value buildCopy(Builder b, Value value) {
  auto copy = FusionOp::create(b, value.getType(), FusionKind::Loop, value);
  Block *body =
      b.createBlock(&copy.getRegion(), {}, value.getType(), b.getLoc());
  YieldOp::create(b, body->getArguments());
  return copy.getResult(0);
}

/// First-fit allocation, as the program would do it when it ran.
class Arena {
public:
  int64_t allocate(int64_t bytes) {
    auto gap = llvm::find_if(
        gaps, [&](auto each) { return each.second - each.first >= bytes; });
    auto [offset, end] = *gap;
    gaps.erase(gap);
    if (offset + bytes < end)
      gaps[offset + bytes] = end;
    taken[offset] = offset + bytes;
    peak = std::max(peak, offset + bytes);
    return offset;
  }

  void release(int64_t offset) {
    auto block = taken.extract(offset);
    if (!block)
      return;
    int64_t end = block.mapped();
    if (auto after = gaps.extract(end))
      end = after.mapped();
    auto next = gaps.lower_bound(offset);
    if (next != gaps.begin() && std::prev(next)->second == offset)
      offset = std::prev(next)->first;
    gaps[offset] = end;
  }

  int64_t size() const { return peak; }

private:
  /// Where each starts, and where it ends.
  std::map<int64_t, int64_t> taken, gaps = {{0, INT64_MAX}};
  int64_t peak = 0;
};

class Planner {
public:
  /// All bodies of a function share its arena and its constants.
  Planner(Block &body, Arena &arena, int64_t &constantBytes)
      : body(body), arena(arena), constantBytes(constantBytes) {}

  void plan() {
    placeResults();
    for (Operation &op : body)
      for (Value operand : op.getOperands())
        lastReader[operand] = outlastsRun(operand, &op) ? &body.back() : &op;
    for (Operation &op : body.without_terminator())
      place(&op);
  }

private:
  BufferAttr buffer(Place place, int64_t position) {
    return BufferAttr::get(body.getParentOp()->getContext(), place, position);
  }

  void placeResults() {
    Operation *lastRisk = lastThatMayFail(body);
    Operation *exit = body.getTerminator();
    for (OpOperand &result : exit->getOpOperands()) {
      BlockArgument variable = variableUpdatedBy(result);
      if (!variable) {
        buffers[result.get()] =
            buffer(Place::Result, result.getOperandNumber());
        continue;
      }
      auto writer = result.get().getDefiningOp<FusionOp>();
      bool isTooSoon = lastRisk && writer->isBeforeInBlock(lastRisk) &&
                       !isEarlyUpdate(result);
      if (isTooSoon || !mayOverwrite(writer, variable))
        result.set(buildCopy(Builder(exit), result.get()));
      buffers[result.get()] = buffer(Place::Argument, variable.getArgNumber());
    }
  }

  void place(Operation *op) {
    auto dying = llvm::filter_to_vector(op->getOperands(), [&](Value operand) {
      BufferAttr held = buffers.lookup(operand);
      return held && held.getPlace() == Place::Arena &&
             lastReader[operand] == op;
    });
    // A collective runs on until its result is first read.
    for (Value operand : op->getOperands())
      if (Value input = std::exchange(inFlight[operand], {}))
        unread.push_back(input);
    if (isa<Collective>(op)) {
      Value input = dying.pop_back_val(), result = op->getResult(0);
      if (isInPlace(op))
        buffers[result] = buffers.lookup(input);
      else
        inFlight[result] = input;
    }
    if (isControl(op))
      placeControl(op, dying);
    SmallVector<Attribute> placed;
    for (Value result : op->getResults()) {
      if (!buffers.contains(result))
        buffers[result] = chooseBuffer(result, dying);
      placed.push_back(buffers[result]);
    }
    if (!placed.empty())
      op->setAttr(kBuffersAttr, ArrayAttr::get(op->getContext(), placed));
    // Another chain of this launch must not write where this one still reads.
    unread.append(dying);
    if (shareLaunch(op, op->getNextNode()))
      return;
    for (Value operand : std::exchange(unread, {}))
      arena.release(buffers[operand].getPosition());
  }

  /// A carry stays where its first value lies. The bodies run while all of the
  /// op's operands and results are alive.
  void placeControl(Operation *op, SmallVectorImpl<Value> &dying) {
    for (OpResult result : op->getResults()) {
      if (Roles(op).isCarry(result.getResultNumber())) {
        Value initial = op->getOperand(result.getResultNumber());
        buffers.insert({result, buffers.at(initial)});
        llvm::erase(dying, initial);
      } else {
        buffers[result] = allocate(result);
      }
      if (result.use_empty())
        unread.push_back(result);
    }
    if (auto map = dyn_cast<MapOp>(op))
      return placeScratch(map);
    for (Block *inner : bodiesOf(op))
      Planner(*inner, arena, constantBytes).plan();
  }

  /// A step's values lie together, so that each thread can have its own copy.
  void placeScratch(MapOp map) {
    Arena scratch;
    Planner(*map.getBody(), scratch, constantBytes).plan();
    int64_t bytes = std::max(scratch.size(), kBufferAlignment);
    int64_t start = arena.allocate(bytes);
    arena.release(start);
    mlir::Builder b(map);
    map->setAttr(kScratchAttr, b.getDenseI64ArrayAttr({start, bytes}));
    auto moved = [&](BufferAttr own) -> Attribute {
      return own.getPlace() == Place::Arena
                 ? buffer(Place::Arena, start + own.getPosition())
                 : own;
    };
    for (Operation &op : map.getBody()->without_terminator()) {
      auto places = op.getAttrOfType<ArrayAttr>(kBuffersAttr);
      op.setAttr(kBuffersAttr, b.getArrayAttr(llvm::map_to_vector(
                                   places.getAsRange<BufferAttr>(), moved)));
    }
  }

  BufferAttr allocate(Value value) {
    return buffer(Place::Arena, arena.allocate(std::max(alignedBytesOf(value),
                                                        kBufferAlignment)));
  }

  BufferAttr chooseBuffer(Value result, SmallVectorImpl<Value> &dying) {
    if (result.getDefiningOp<ConstantOp>()) {
      int64_t offset = constantBytes;
      constantBytes += alignedBytesOf(result);
      return buffer(Place::Constant, offset);
    }
    auto fusion = result.getDefiningOp<FusionOp>();
    // Memory that has just been read is in the cache already. C++ for a GPU may
    // assume that pointers to different types do not meet.
    for (Value operand : dying)
      if (elementOf(operand) == elementOf(result) &&
          sizeOf(operand) == sizeOf(result) && mayOverwrite(fusion, operand)) {
        llvm::erase(dying, operand);
        return buffers.lookup(operand);
      }
    return allocate(result);
  }

  Block &body;
  Arena &arena;
  int64_t &constantBytes;
  DenseMap<Value, BufferAttr> buffers;
  DenseMap<Value, Operation *> lastReader;
  /// Values that the present launch is the last to read.
  SmallVector<Value> unread;
  /// The operand of each collective that is not in place, by its result.
  DenseMap<Value, Value> inFlight;
};

struct PlanBuffers : impl::PlanBuffersBase<PlanBuffers> {
  void runOnOperation() override {
    if (failed(verifyGraph(getOperation(), Need::Fused)))
      return signalPassFailure();
    Arena arena;
    int64_t constantBytes = 0;
    Planner(getOperation().front(), arena, constantBytes).plan();
    getOperation()->setAttr(
        kArenaBytesAttr,
        mlir::Builder(&getContext()).getI64IntegerAttr(arena.size()));
  }
};

} // namespace
} // namespace weft::ir
