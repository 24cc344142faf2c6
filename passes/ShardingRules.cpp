#include "passes/ShardingRules.h"

#include "ir/Queries.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::ir {
namespace {

using Links = SmallVector<Link>;
constexpr std::nullopt_t kWhole = std::nullopt, kPartial = std::nullopt;

int64_t resultRank(Operation *op) { return rankOf(op->getResult(0)); }

/// For an op that leaves these axes of every operand where they are.
Links keep(Operation *op, IntsRef axes) {
  Links links;
  for (int64_t axis : axes) {
    links.push_back({.result = axis});
    links.back().operands.assign(op->getNumOperands(), axis);
  }
  return links;
}

Links keepAll(Operation *op) { return keep(op, axisRange(0, resultRank(op))); }

/// For an op that changes the size of each axis that it acts on.
Links keepEqualSizes(Operation *op) {
  IntsRef from = shapeOf(op->getOperand(0)), to = shapeOf(op->getResult(0));
  return keep(op, llvm::filter_to_vector(
                      axisRange(0, resultRank(op)),
                      [&](int64_t axis) { return from[axis] == to[axis]; }));
}

/// Where the operand's axis `from[i]` is the result's axis `i`.
Links gatherFrom(IntsRef from) {
  Links links;
  for (auto [result, axis] : llvm::enumerate(from))
    links.push_back({{axis}, result});
  return links;
}

Links rule(BroadcastOp op) {
  Links links;
  for (int64_t axis = 0; axis < resultRank(op); ++axis)
    links.push_back({{kWhole}, axis});
  for (auto [own, axis] : llvm::enumerate(op.getAxes()))
    if (shapeOf(op.getInput())[own] == shapeOf(op)[axis])
      links[axis].operands[0] = own;
  return links;
}

/// Two axes with as many elements before them cut row-major order alike.
Links rule(ReshapeOp op) {
  Links links;
  IntsRef from = shapeOf(op.getInput()), to = shapeOf(op);
  for (size_t axis = 0; axis < from.size(); ++axis)
    for (size_t result = 0; result < to.size(); ++result)
      if (product(from.take_front(axis)) == product(to.take_front(result)))
        links.push_back({{axis}, result});
  return links;
}

Links rule(TransposeOp op) { return gatherFrom(op.getOrder()); }
Links rule(SliceOp op) { return keepEqualSizes(op); }
Links rule(PadOp op) { return keepEqualSizes(op); }
Links rule(ReverseOp op) {
  return keep(op, otherAxes(resultRank(op), op.getAxes()));
}
Links rule(ConcatOp op) {
  return keep(op, otherAxes(resultRank(op), op.getAxisAttr().getInt()));
}
Links rule(UnfoldOp op) {
  return keep(op, otherAxes(rankOf(op.getInput()), op.getWindow().getAxes()));
}
Links rule(FoldOp op) {
  return keep(op, otherAxes(resultRank(op), op.getWindow().getAxes()));
}

Links rule(MixOp op) {
  return keep(op, otherAxes(resultRank(op), op.getAxes()));
}

Links rule(GatherOp op) {
  Links links;
  int64_t picks = rankOf(op.getIndices());
  for (int64_t axis = 0; axis < resultRank(op); ++axis)
    links.push_back(axis < picks ? Link{{kWhole, axis}, axis}
                                 : Link{{axis - picks + 1, kWhole}, axis});
  return links;
}

Links rule(ScatterOp op) {
  Links links;
  int64_t picks = rankOf(op.getIndices());
  for (int64_t axis = 0; axis < rankOf(op.getRows()); ++axis)
    if (axis >= picks)
      links.push_back({{axis, kWhole}, axis - picks + 1});
    else if (op.getCombiner() != Combiner::Prod)
      links.push_back({{axis, axis}, kPartial, op.getCombiner()});
  return links;
}

Links rule(ArgReduceOp op) {
  return gatherFrom(otherAxes(rankOf(op.getInput()), op.getAxes()));
}

Links rule(ReduceOp op) {
  Links links = gatherFrom(otherAxes(rankOf(op.getInput()), op.getAxes()));
  if (op.getCombiner() != Combiner::Prod)
    for (int64_t axis : op.getAxes())
      links.push_back({{axis}, kPartial, op.getCombiner()});
  return links;
}

/// The one op whose meaning is that of its pieces.
Links rule(ReplicaMeanOp op) { return keepAll(op); }

Links rule(DotOp op) {
  Links links;
  DotSide left = op.getLeft(), right = op.getRight();
  for (auto [a, b] : llvm::zip(left.batch, right.batch))
    links.push_back({{a, b}, links.size()});
  for (int64_t a : left.free())
    links.push_back({{a, kWhole}, links.size()});
  for (int64_t b : right.free())
    links.push_back({{kWhole, b}, links.size()});
  for (auto [a, b] : llvm::zip(left.contracting, right.contracting))
    links.push_back({{a, b}, kPartial});
  return links;
}

Links rule(ConvOp) { return {{{0, kWhole}, 0}}; }
Links rule(ConvInputGradOp) { return {{{0, kWhole}, 0}}; }
Links rule(ConvFilterGradOp) { return {{{0, 0}, kPartial}}; }

Links allLinksOf(Operation *op) {
  if (op->hasTrait<Elementwise>() || isa<AgainOp>(op) ||
      (isa<ConstantOp>(op) && isSplat(op->getResult(0))))
    return keepAll(op);
  return llvm::TypeSwitch<Operation *, Links>(op)
      .Case<BroadcastOp, ReshapeOp, TransposeOp, SliceOp, PadOp, ReverseOp,
            ConcatOp, UnfoldOp, FoldOp, MixOp, GatherOp, ScatterOp, ArgReduceOp,
            ReduceOp, ReplicaMeanOp, DotOp, ConvOp, ConvInputGradOp,
            ConvFilterGradOp>([](auto typed) { return rule(typed); })
      .Default(Links());
}

} // namespace

SmallVector<Link> linksOf(Operation *op, int64_t pieces) {
  auto divides = [&](Value value, std::optional<int64_t> axis) {
    return !axis || shapeOf(value)[*axis] % pieces == 0;
  };
  return llvm::filter_to_vector(allLinksOf(op), [&](const Link &link) {
    return divides(op->getResult(0), link.result) &&
           llvm::equal(op->getOperands(), link.operands, divides);
  });
}

std::optional<Link> linkGiving(ArrayRef<Link> links, int64_t axis) {
  for (const Link &link : links)
    if (link.result == axis)
      return link;
  return std::nullopt;
}

std::optional<Link> followBatch(Operation *op, ArrayRef<Link> links,
                                const DenseMap<Value, int64_t> &batchAxes) {
  std::optional<Link> best;
  int64_t most = -1;
  for (const Link &link : links) {
    std::optional<int64_t> kept;
    for (auto [operand, axis] : llvm::zip(op->getOperands(), link.operands))
      if (axis == batchAxes.lookup_or(operand, -1))
        kept = kept.value_or(0) + sizeOf(operand);
    if (kept > most) {
      most = *kept;
      best = link;
    }
  }
  return best;
}

Value copyAsPiece(Builder &b, Operation *op, ValueRange operands,
                  RankedTensorType type) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return ConstantOp::create(
        b, op->getLoc(),
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));
  return b.copy(op, operands, type);
}

} // namespace weft::ir
