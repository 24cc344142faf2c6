// Follows the parts of the sharded variables forwards, through the ops that
// keep each element in its place. Such an op has a part whatever its shape,
// since a part is a range of positions in row-major order.

#include "ir/Builder.h"
#include "ir/Queries.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/Replicas.h"
#include "passes/ShardingRules.h"
#include "passes/Sums.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SHARDVARIABLES
#include "passes/Passes.h.inc"

namespace {

/// Whether `op` reduces a whole tensor, in a way that an all-reduce can finish.
bool isTotal(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && sizeOf(reduce) == 1 &&
         reduce.getCombiner() != Combiner::Prod;
}

/// Builds the ops on parts beside the whole ones, and drops those of the latter
/// that it leaves dead.
class Sharder {
public:
  Sharder(func::FuncOp function, ArrayRef<BlockArgument> variables,
          MemberAttr member)
      : function(function), body(function.front()), exit(body.getTerminator()),
        b(exit), member(member), variables(variables),
        ops(llvm::map_to_vector(body.without_terminator(),
                                [](Operation &op) { return &op; })),
        checks(llvm::to_vector(body.getOps<AssertOp>())) {}

  void run() {
    unsigned arguments = body.getNumArguments();
    for (BlockArgument variable : variables)
      markCut(variable,
              body.addArgument(partType(variable), variable.getLoc()));
    chooseSumsToScatter();
    for (Operation *op : ops)
      visit(op);
    moveTo(exit);
    for (OpOperand &result : exit->getOpOperands())
      if (updatesPart(result))
        result.set(partOf(result.get()));
    gatherWhatIsNeededWhole();
    llvm::for_each(totals, trustOnEveryReplica);

    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (scattered.contains(&op) || isOpTriviallyDead(&op))
        op.erase();
    for (BlockArgument variable : variables) {
      Value standIn = parts.at(variable);
      variable.setType(standIn.getType());
      standIn.replaceAllUsesWith(variable);
    }
    body.eraseArguments(arguments, variables.size());
    function.setType(
        b.getFunctionType(body.getArgumentTypes(), exit->getOperandTypes()));
  }

private:
  void moveTo(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
  }

  RankedTensorType partType(Value whole) const {
    return typeOf(whole).clone(
        Ints{sizeOfPart(sizeOf(whole), member.getSize())});
  }

  /// Where this replica's part begins and ends, without its padding.
  std::pair<int64_t, int64_t> rangeOf(Value whole) const {
    int64_t size = sizeOf(whole), each = sizeOfPart(size, member.getSize());
    int64_t begin = std::min(member.getRank() * each, size);
    return {begin, std::min(begin + each, size)};
  }

  Value padTo(Value row, int64_t size) {
    return b.pad(row, 0, 0, size - sizeOf(row));
  }

  void markCut(Value whole, Value part) {
    cut.insert(whole);
    parts[whole] = part;
  }

  bool updatesPart(OpOperand &use) const {
    return use.getOwner() == exit &&
           llvm::is_contained(variables, variableUpdatedBy(use));
  }

  /// The sums that the variables' updates need, and that nothing else needs
  /// whole. One that is needed whole stays an all-reduce, which costs no more.
  void chooseSumsToScatter() {
    DenseSet<Value> fromVariables = cut, toVariables, neededWhole;
    for (Operation *op : ops)
      if (keepsPositions(op) && llvm::any_of(op->getOperands(), [&](Value x) {
            return fromVariables.contains(x);
          }))
        fromVariables.insert(op->getResult(0));
    for (OpOperand &result : exit->getOpOperands())
      (updatesPart(result) ? toVariables : neededWhole).insert(result.get());

    for (Operation *op : llvm::reverse(ops)) {
      if (keepsPositions(op)) {
        Value result = op->getResult(0);
        if (toVariables.contains(result))
          toVariables.insert_range(op->getOperands());
        if (neededWhole.contains(result) && !fromVariables.contains(result))
          neededWhole.insert_range(op->getOperands());
      } else if (!isTotal(op)) {
        neededWhole.insert_range(op->getOperands());
      }
      if (auto sum = dyn_cast<AllReduceOp>(op); sum && sumThatGives(sum) &&
                                                toVariables.contains(sum) &&
                                                !neededWhole.contains(sum))
        scattered.insert(op);
    }
  }

  void visit(Operation *op) {
    moveTo(op);
    bool readsPart = llvm::any_of(op->getOperands(),
                                  [&](Value x) { return cut.contains(x); });
    if (scattered.contains(op)) {
      Value term = op->getOperand(0);
      Value padded = padTo(b.reshape(term, sizeOf(term)),
                           partType(term).getNumElements() * member.getSize());
      markCut(op->getResult(0), b.infer<ReduceScatterOp>(padded, member));
    } else if (readsPart && keepsPositions(op)) {
      markCut(op->getResult(0), guardIfUpdate(op, buildPart(op)));
    } else if (readsPart && isTotal(op)) {
      totals.push_back(buildTotal(cast<ReduceOp>(op)));
      op->getResult(0).replaceAllUsesWith(totals.back());
    }
  }

  Value buildPart(Operation *op) {
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value x) { return partOf(x); });
    if (isa<ReshapeOp>(op))
      return operands.front();
    return copyAsPiece(b, op, operands, partType(op->getResult(0)));
  }

  /// Padding holds whatever the ops have made of it, so it is left out.
  Value buildTotal(ReduceOp op) {
    auto [begin, end] = rangeOf(op.getInput());
    Value own = b.convert(b.slice(parts.at(op.getInput()), 0, end - begin),
                          accumulatorOf(elementOf(op)));
    Value total =
        b.convert(b.allReduce(op.getCombiner(),
                              b.reduce(op.getCombiner(), own, 0), member),
                  elementOf(op));
    return rankOf(op) == 0 ? total : b.reshape(total, shapeOf(op));
  }

  /// A variable's new part is needed for the gather, which is the last
  /// exchange. If it can go straight to the variable, it needs no second place.
  Value guardIfUpdate(Operation *op, Value part) {
    auto uses = op->getResult(0).getUses();
    auto update =
        llvm::find_if(uses, [&](OpOperand &use) { return updatesPart(use); });
    if (update == uses.end() ||
        (!checks.empty() && op->isBeforeInBlock(checks.back())))
      return part;
    function.setResultAttr(update->getOperandNumber(), kEarlyAttr,
                           b.getUnitAttr());
    if (checks.empty())
      return part;
    if (!allHold)
      allHold =
          b.allOf(llvm::map_to_vector(checks, [](AssertOp check) -> Value {
            return check.getCondition();
          }));
    return b.select(b.broadcast(allHold, shapeOf(part), {}), part,
                    parts.at(variableUpdatedBy(*update)));
  }

  Value partOf(Value x) {
    if (!parts.contains(x))
      parts.insert({x, takePart(x)});
    return parts.at(x);
  }

  /// Of a value that every replica has whole.
  Value takePart(Value whole) {
    RankedTensorType type = partType(whole);
    if (isSplat(whole))
      return b.resize(whole, type.getShape());
    if (auto each = whole.getDefiningOp<BroadcastOp>();
        each && rankOf(each.getInput()) == 0)
      return b.broadcast(each.getInput(), type.getShape(), {});
    auto [begin, end] = rangeOf(whole);
    return padTo(b.slice(b.reshape(whole, sizeOf(whole)), begin, end),
                 type.getNumElements());
  }

  /// Whether `op` can as well follow the gather: it reads one part, which is no
  /// larger than its own. So what a weight is to change by is gathered once,
  /// and its update, decay and constraint then need no parts.
  bool followsGather(Operation *op) const {
    llvm::SmallSetVector<Value, 3> read;
    for (Value operand : op->getOperands())
      if (cut.contains(operand))
        read.insert(operand);
    return keepsPositions(op) && read.size() == 1 &&
           bytesOf(read.front()) <= bytesOf(op->getResult(0));
  }

  void gatherWhatIsNeededWhole() {
    DenseSet<Value> needed(llvm::from_range, exit->getOperands());
    for (Operation *op : llvm::reverse(ops)) {
      bool isCut = op->getNumResults() == 1 && cut.contains(op->getResult(0));
      if ((isCut && !needed.contains(op->getResult(0))) ||
          (isTotal(op) && op->use_empty()))
        continue;
      if (isCut && !followsGather(op))
        gather(op->getResult(0), op);
      else
        needed.insert_range(op->getOperands());
    }
    for (BlockArgument variable : variables)
      if (needed.contains(variable))
        gather(variable, &body.front());
  }

  void gather(Value whole, Operation *position) {
    moveTo(position);
    Value all = b.infer<AllGatherOp>(parts.at(whole), member);
    whole.replaceAllUsesWith(
        b.reshape(b.slice(all, 0, sizeOf(whole)), shapeOf(whole)));
  }

  func::FuncOp function;
  Block &body;
  Operation *exit;
  Builder b;
  MemberAttr member;
  ArrayRef<BlockArgument> variables;
  /// As they were before any part was built.
  SmallVector<Operation *> ops;
  SmallVector<AssertOp> checks;
  Value allHold;
  /// The all-reduces that become reduce-scatters.
  DenseSet<Operation *> scattered;
  /// The values that no replica has whole, unless they are gathered.
  DenseSet<Value> cut;
  DenseMap<Value, Value> parts;
  SmallVector<Value> totals;
};

struct ShardVariables : impl::ShardVariablesBase<ShardVariables> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto variables =
        llvm::filter_to_vector(function.getArguments(), [&](BlockArgument x) {
          return function.getArgAttr(x.getArgNumber(), kShardedAttr);
        });
    if (variables.empty())
      return markAllAnalysesPreserved();
    if (failed(verifyGraph(function, {Need::KnownSizes, Need::Primitives})))
      return signalPassFailure();
    auto member =
        MemberAttr::getChecked([&] { return function.emitError(); },
                               &getContext(), int64_t{rank}, int64_t{replicas});
    if (!member || failed(verifyMarks(variables, member)))
      return signalPassFailure();
    assembleBeforeSumming(function.front());
    Sharder(function, variables, member).run();
  }

  LogicalResult verifyMarks(ArrayRef<BlockArgument> variables,
                            MemberAttr member) {
    func::FuncOp function = getOperation();
    for (BlockArgument x : variables)
      if (!holdsVariable(x) || !isa<RankedTensorType>(x.getType()) ||
          sizeOf(x) < 2)
        return emitError(x.getLoc(), "only a lowered variable of several "
                                     "elements can be sharded");
    if (MemberAttr other = memberOf(function); other && other != member)
      return function.emitError("the collectives run as another replica");
    return success();
  }
};

} // namespace
} // namespace weft::ir
