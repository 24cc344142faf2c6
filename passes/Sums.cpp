#include "passes/Sums.h"

#include "ir/Control.h"
#include "ir/Queries.h"

using namespace mlir;

namespace weft::ir {

AllReduceOp sumThatGives(Value x) {
  auto sum = x.getDefiningOp<AllReduceOp>();
  return sum && sum.getCombiner() == Combiner::Sum ? sum : nullptr;
}

Value onTheFirst(Builder b, Value x, MemberAttr member) {
  return b.keepIf(
      b.splat(typeOf(x).clone(b.getI1Type()), member.getRank() == 0 ? 1 : 0),
      x);
}

static bool isOwnSum(Value x) { return sumThatGives(x) && x.hasOneUse(); }

void addBeforeSumming(Block &body) {
  for (AddOp add : llvm::make_early_inc_range(body.getOps<AddOp>())) {
    if (!llvm::all_of(add->getOperands(), isOwnSum))
      continue;
    AllReduceOp left = sumThatGives(add.getLhs()),
                right = sumThatGives(add.getRhs());
    Builder b(add);
    add.replaceAllUsesWith(b.allReduce(Combiner::Sum,
                                       b.add(left.getInput(), right.getInput()),
                                       left.getMember()));
    add.erase();
    left.erase();
    right.erase();
  }
}

/// Whether `op` puts a gradient together from its pieces. A `pad` alone would
/// only add to what is sent.
static bool assemblesTerms(Operation *op) {
  if (auto pad = dyn_cast<PadOp>(op))
    return pad.getFill().isZero() && pad->hasOneUse() &&
           isa<AddOp>(*pad->user_begin());
  return isa<AddOp, ConcatOp, ReshapeOp, ReverseOp, TransposeOp>(op);
}

void assembleBeforeSumming(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!assemblesTerms(&op) || !llvm::all_of(op.getOperands(), isOwnSum))
      continue;
    MemberAttr member = sumThatGives(op.getOperand(0)).getMember();
    for (OpOperand &operand : op.getOpOperands()) {
      AllReduceOp sum = sumThatGives(operand.get());
      operand.set(sum.getInput());
      sum.erase();
    }
    Value term = op.getResult(0);
    Value sum = Builder(op.getLoc(), op.getNextNode())
                    .allReduce(Combiner::Sum, term, member);
    term.replaceAllUsesExcept(sum, sum.getDefiningOp());
  }
}

static bool roundsByItsOrder(Operation *op) {
  return isControl(op) ||
         (rootKind(op) != FusionKind::Loop && !findsExtreme(op) &&
          isa<FloatType>(elementOf(op->getResult(0))));
}

void takeSumsFromTheFirst(Block &body, MemberAttr member) {
  DenseSet<Value> mustAgree;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    auto shared = llvm::filter_to_vector(
        op.getResults(), [&](Value x) { return mustAgree.contains(x); });
    if (op.getNumResults() > 0 && (isa<Collective>(op) || shared.empty()))
      continue;
    if (!roundsByItsOrder(&op)) {
      mustAgree.insert_range(op.getOperands());
      continue;
    }
    Builder b(op.getNextNode());
    for (Value own : shared) {
      Value share = onTheFirst(b, own, member);
      Combiner combiner =
          elementOf(own).isInteger(1) ? Combiner::Max : Combiner::Sum;
      own.replaceAllUsesExcept(b.allReduce(combiner, share, member),
                               share.getDefiningOp());
    }
  }
}

void trustOnEveryReplica(Value total) {
  if (!total.hasOneUse())
    return;
  auto share = dyn_cast<SelectOp>(*total.user_begin());
  if (!share || !isSplat(share.getCondition()) || !share->hasOneUse())
    return;
  if (auto sum = dyn_cast<AllReduceOp>(*share->user_begin())) {
    sum.replaceAllUsesWith(total);
    sum.erase();
  }
}

} // namespace weft::ir
