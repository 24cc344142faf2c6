// Follows the batch axis forwards from the inputs. A value that depends on no
// example, such as the gradient of a mean or a dropout mask, has no such axis
// until an op needs a shard of it; then only that shard is computed.

#include "ir/Builder.h"
#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Bodies.h"
#include "passes/PartialResults.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/ShardingRules.h"
#include "passes/Sums.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_REPLICATE
#include "passes/Passes.h.inc"

namespace {

/// For each of some values, the axis along which it is cut into shards, or
/// nothing if it is whole.
using BatchAxes = SmallVector<std::optional<int64_t>>;

/// Builds this replica's ops beside the global ones, which it then leaves dead.
class Replicator {
public:
  Replicator(Block &body, IntsRef shards, MemberAttr member)
      : body(body), b(&body.back()), shards(shards),
        batch(llvm::sum_of(shards)), member(member) {}

  /// Gives the block's arguments the types of their shards. A result is cut
  /// along its axis in `results`. If it has none, a `yield` leaves it as it is
  /// and fills that in, and a `return` gathers it.
  void run(const BatchAxes &arguments, BatchAxes &results) {
    SmallVector<std::pair<Value, Value>> standIns;
    for (auto [number, axis] : llvm::enumerate(arguments))
      if (Value input = body.getArgument(number); axis) {
        standIns.emplace_back(
            input, body.addArgument(shardType(input, *axis), input.getLoc()));
        markSharded(input, *axis, standIns.back().second);
      }
    for (Operation &op : llvm::make_early_inc_range(body.without_terminator()))
      visit(&op);
    b.setInsertionPoint(&body.back());
    b.setLoc(body.back().getLoc());
    for (auto [result, axis] :
         llvm::zip(body.back().getOpOperands(), results)) {
      if (!axis && isa<YieldOp>(body.back()))
        axis = batchAxisOf(result.get());
      result.set(partOf(result.get(), axis));
    }

    eraseDeadOps(body);
    for (auto [input, standIn] : standIns) {
      input.setType(standIn.getType());
      standIn.replaceAllUsesWith(input);
    }
    body.eraseArguments(arguments.size(), standIns.size());
  }

private:
  /// A value, and the axis along which it is cut.
  using Cut = std::pair<Value, int64_t>;

  /// An axis may hold several positions for each example.
  int64_t widthOf(Value value, int64_t axis) const {
    return shapeOf(value)[axis] / batch;
  }

  RankedTensorType shardType(Value value, int64_t axis) const {
    Ints shape(shapeOf(value));
    shape[axis] = widthOf(value, axis) * shards[member.getRank()];
    return typeOf(value).clone(shape);
  }

  void markSharded(Value value, int64_t axis, Value shard) {
    batchAxes[value] = axis;
    shardsOf[{value, axis}] = shard;
  }

  std::optional<int64_t> batchAxisOf(Value value) const {
    return batchAxes.contains(value) ? std::optional(batchAxes.at(value))
                                     : std::nullopt;
  }

  /// A shard of `value`, or with no axis the whole of it.
  Value partOf(Value value, std::optional<int64_t> axis) {
    if (!axis)
      return wholeOf(value);
    buildShard({value, *axis});
    return shardsOf.at({value, *axis});
  }

  /// A copy of a control op with this replica's bodies. A carry is cut if it
  /// ever is, and so is a result if it is in either branch.
  OwningOpRef<Operation *> replicateBodies(Operation *op, BatchAxes &arguments,
                                           BatchAxes &results) const {
    size_t carries = Roles(op).carries;
    std::copy_n(arguments.begin(), carries, results.begin());
    for (;;) {
      BatchAxes assumed = results;
      OwningOpRef<Operation *> piece = op->clone();
      for (Block *inner : bodiesOf(*piece)) {
        Replicator(*inner, shards, member).run(arguments, results);
        addBeforeSumming(*inner);
      }
      if (results == assumed)
        return piece;
      std::copy_n(results.begin(), carries, arguments.begin());
    }
  }

  /// False if the op is to run on whole operands, as one must whose steps mix
  /// examples.
  bool shareControl(Operation *op) {
    Roles roles(op);
    BatchAxes arguments, results(op->getNumResults());
    for (auto [number, operand] : llvm::enumerate(roles.operands)) {
      std::optional<int64_t> axis = batchAxisOf(operand.get());
      if (axis && roles.isInput(number))
        axis = *axis > 0 ? std::optional(*axis - 1) : std::nullopt;
      arguments.push_back(axis);
    }
    if (llvm::all_of(arguments, std::logical_not()))
      return false;
    OwningOpRef<Operation *> piece = replicateBodies(op, arguments, results);
    std::optional<Completions> completions =
        leaveResultsPartial(*piece, member);
    if (!completions)
      return false;

    for (auto [number, operand, axis] :
         llvm::enumerate(Roles(*piece).operands, arguments)) {
      if (axis && roles.isInput(number))
        ++*axis;
      operand.set(partOf(operand.get(), axis));
      if (roles.isCarry(number) && (*completions)[number])
        operand.set(onTheFirst(b, operand.get(), member));
    }
    Operation *own = b.insert(piece.release());
    for (auto [number, global, local, type, axis, combiner] :
         llvm::enumerate(op->getResults(), own->getResults(),
                         resultTypesOf(own), results, *completions)) {
      local.setType(type);
      if (axis)
        markSharded(global, *axis + (roles.isStacked(number) ? 1 : 0), local);
      else
        global.replaceAllUsesWith(
            combiner ? b.allReduce(*combiner, local, member) : local);
    }
    return true;
  }

  void visit(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (isControl(op) && shareControl(op))
      return;
    std::optional<Link> link = followBatch(op, linksOf(op, batch), batchAxes);
    if (!link) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(wholeOf(operand.get()));
      return;
    }
    for (auto [operand, axis] : llvm::zip(op->getOperands(), link->operands))
      if (axis)
        buildShard({operand, *axis});
    Value result = op->getResult(0), piece = buildPiece(op, *link);
    if (link->result)
      markSharded(result, *link->result, piece);
    else
      result.replaceAllUsesWith(
          b.convert(b.allReduce(link->combiner, widen(piece), member),
                    elementOf(result)));
  }

  /// A part of a sum of narrow floats may overflow where the whole does not.
  /// Contractions stay narrow, as a GPU is several times faster so.
  static Value widen(Value part) {
    auto reduce = part.getDefiningOp<ReduceOp>();
    if (!reduce || !isa<FloatType>(elementOf(part)))
      return part;
    Type wide = accumulatorOf(elementOf(part));
    reduce.getInputMutable().set(
        Builder(reduce).convert(reduce.getInput(), wide));
    part.setType(typeOf(part).clone(wide));
    return part;
  }

  /// This replica's piece of `op`. The shards of its operands must be built.
  Value buildPiece(Operation *op, const Link &link) {
    auto operands =
        llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &use) {
          std::optional<int64_t> axis = link.operands[use.getOperandNumber()];
          return axis ? shardsOf.at({use.get(), *axis}) : wholeOf(use.get());
        });
    Value result = op->getResult(0);
    RankedTensorType type =
        link.result ? shardType(result, *link.result) : typeOf(result);
    return copyAsPiece(b, op, operands, type);
  }

  /// How to compute one shard of a value that is whole.
  std::optional<Link> linkTo(Cut cut) const {
    auto [value, axis] = cut;
    if (Operation *op = value.getDefiningOp(); op && !batchAxes.contains(value))
      return linkGiving(linksOf(op, batch), axis);
    return std::nullopt;
  }

  void buildShard(Cut goal) {
    SmallVector<Cut> stack = {goal};
    while (!stack.empty()) {
      Cut cut = stack.back();
      if (shardsOf.contains(cut)) {
        stack.pop_back();
        continue;
      }
      Operation *op = cut.first.getDefiningOp();
      std::optional<Link> link = linkTo(cut);
      size_t height = stack.size();
      if (link)
        for (auto [operand, axis] :
             llvm::zip(op->getOperands(), link->operands))
          if (axis && !shardsOf.contains({operand, *axis}))
            stack.emplace_back(operand, *axis);
      if (stack.size() == height)
        shardsOf.insert({cut, link ? buildPiece(op, *link) : sliceShard(cut)});
    }
  }

  Value sliceShard(Cut cut) {
    auto [value, axis] = cut;
    int64_t width = widthOf(value, axis), rank = member.getRank();
    return b.sliceAlong(wholeOf(value), axis,
                        width * llvm::sum_of(shards.take_front(rank)),
                        width * shards[rank]);
  }

  Value wholeOf(Value value) {
    if (!batchAxes.contains(value))
      return value;
    if (!gathered.contains(value))
      gathered.insert({value, gather(value, batchAxes.at(value))});
    return gathered.at(value);
  }

  /// Every replica must send as much, so shards are padded to the largest.
  Value gather(Value value, int64_t axis) {
    int64_t width = widthOf(value, axis),
            room = width * *llvm::max_element(shards);
    Ints order = join(IntsRef(axis), otherAxes(rankOf(value), axis));
    Value own = b.transpose(shardsOf.at({value, axis}), order);
    Ints none(rankOf(value), 0), padding = none;
    padding[0] = room - shapeOf(own)[0];
    Value all = b.infer<AllGatherOp>(b.pad(own, 0, none, padding), member);
    if (!llvm::all_equal(shards)) {
      SmallVector<Value> pieces;
      for (int64_t examples : shards)
        pieces.push_back(
            b.sliceAlong(all, 0, std::ssize(pieces) * room, width * examples));
      all = b.infer<ConcatOp>(pieces, 0);
    }
    return b.transpose(all, invertPermutationVector(order));
  }

  Block &body;
  Builder b;
  IntsRef shards;
  int64_t batch;
  MemberAttr member;
  /// Of the values that depend on an example, and so exist only as shards.
  DenseMap<Value, int64_t> batchAxes;
  DenseMap<Cut, Value> shardsOf;
  DenseMap<Value, Value> gathered;
};

struct Replicate : impl::ReplicateBase<Replicate> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto inputs =
        llvm::filter_to_vector(function.getArguments(), holdsExamples);
    if (failed(verifyGraph(function, {Need::KnownSizes, Need::Primitives})) ||
        failed(verifyShards(inputs)))
      return signalPassFailure();
    if (shards.size() == 1 || llvm::sum_of(shards) == 0)
      return;
    auto member = MemberAttr::get(&getContext(), rank, std::ssize(shards));
    Block &body = function.front();
    BatchAxes arguments(body.getNumArguments()),
        results(function.getNumResults());
    for (BlockArgument input : inputs)
      arguments[input.getArgNumber()] = 0;
    Replicator(body, shards, member).run(arguments, results);
    function.setType(FunctionType::get(&getContext(), body.getArgumentTypes(),
                                       function.getResultTypes()));
    if (!llvm::all_equal(shards))
      takeSumsFromTheFirst(body, member);
    addBeforeSumming(body);
  }

  LogicalResult verifyShards(ArrayRef<BlockArgument> inputs) {
    func::FuncOp function = getOperation();
    auto isSize = [](int64_t size) { return size >= 0 && !isTooLarge(size); };
    if (!llvm::all_of(shards, isSize))
      return function.emitError("a shard needs a number of examples");
    if (failed(MemberAttr::verify([&] { return function.emitError(); }, rank,
                                  std::ssize(shards))))
      return failure();
    for (BlockArgument input : inputs)
      if (shapeOf(input)[0] != llvm::sum_of(shards))
        return emitError(input.getLoc(), "an input is ")
               << describe(typeOf(input)) << ", but the shards have "
               << llvm::sum_of(shards) << " examples";
    for (Operation &op : function.front())
      if (op.hasTrait<Exchange>())
        return op.emitOpError(
            "cannot be in a strategy's step, which is written "
            "for the global batch and needs no collective");
    return success();
  }
};

} // namespace
} // namespace weft::ir
