#include "passes/PartialResults.h"

#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Sums.h"

using namespace mlir;

namespace weft::ir {

/// Whether `op` of a sum of floats is the sum of `op` of each.
static bool passesSums(Operation *op) {
  return (isa<ConvertOp, ReshapeOp, TransposeOp, NegOp>(op) ||
          (isa<MulOp, DivOp>(op) && isSplat(op->getOperand(1)))) &&
         isa<FloatType>(elementOf(op->getResult(0))) &&
         isa<FloatType>(elementOf(op->getOperand(0)));
}

/// The all-reduce that serves only `value`, and could follow it as well.
static AllReduceOp findAllReduce(Value value) {
  for (bool isDirect = true; value.hasOneUse(); isDirect = false) {
    Operation *op = value.getDefiningOp();
    if (auto reduce = dyn_cast_if_present<AllReduceOp>(op))
      return isDirect || reduce.getCombiner() == Combiner::Sum ? reduce
                                                               : nullptr;
    if (!op || !passesSums(op))
      break;
    value = op->getOperand(0);
  }
  return nullptr;
}

/// The same, for what each step adds to a carry that nothing else reads.
static AllReduceOp findAllReduce(Value next, Value carry) {
  auto add = next.getDefiningOp<AddOp>();
  if (!add || !next.hasOneUse() || !carry.hasOneUse() ||
      *carry.user_begin() != add)
    return nullptr;
  AllReduceOp reduce =
      findAllReduce(add.getLhs() == carry ? add.getRhs() : add.getLhs());
  return reduce && reduce.getCombiner() == Combiner::Sum ? reduce : nullptr;
}

static std::optional<Combiner> leavePartial(Operation *op, unsigned result,
                                            MemberAttr member) {
  std::optional<Combiner> combiner;
  SmallVector<Operation *> whole;
  for (Block *body : bodiesOf(op)) {
    Value yielded = body->back().getOperand(result);
    AllReduceOp reduce = Roles(op).isCarry(result)
                             ? findAllReduce(yielded, body->getArgument(result))
                             : findAllReduce(yielded);
    if (!reduce || (combiner && combiner != reduce.getCombiner())) {
      whole.push_back(&body->back());
      continue;
    }
    combiner = reduce.getCombiner();
    reduce.replaceAllUsesWith(reduce.getInput());
    reduce.erase();
  }
  // What all members have from the other branch must count once.
  if (combiner == Combiner::Sum)
    for (Operation *exit : whole)
      exit->setOperand(
          result, onTheFirst(Builder(exit), exit->getOperand(result), member));
  return combiner;
}

std::optional<Completions> leaveResultsPartial(Operation *op,
                                               MemberAttr member) {
  Completions completions;
  for (unsigned result = 0; result < op->getNumResults(); ++result)
    completions.push_back(leavePartial(op, result, member));
  for (Block *body : bodiesOf(op))
    if (!body->getOps<Collective>().empty())
      return std::nullopt;
  return completions;
}

} // namespace weft::ir
