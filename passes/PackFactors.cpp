#include "ir/Builder.h"
#include "ir/Queries.h"
#include "passes/Panels.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/Steady.h"
#include "passes/StoredOps.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PACKFACTORS
#include "passes/Passes.h.inc"

namespace {

bool isInMemoryOrder(Value x) { return viewedBy(x) == beforeReshapes(x); }

/// The width of the panels in which the right factor had better lie, if it does
/// not yet.
std::optional<int64_t> choosePanels(DotOp dot, int64_t vectorBytes) {
  DotSide right = dot.getRight();
  Ints free = right.free();
  int64_t lanes = vectorBytes / bytesOf(accumulatorOf(elementOf(dot)));
  int64_t rows = product(pick(shapeOf(dot.getLhs()), dot.getLeft().free()));
  if (free.empty() || writtenResultOf(dot) != dot.getResult() ||
      sizeOf(right.value) > sizeOf(viewedBy(right.value)))
    return std::nullopt;
  int64_t columns = shapeOf(right.value)[free.back()];
  // Each panel is a pass over the other factor and the result. That pays where
  // those are the smaller, or the rows of this one would lie far apart.
  constexpr int64_t kFarBytes = 1024;
  int64_t terms = product(pick(shapeOf(right.value), right.contracting));
  int64_t width = terms > rows || columns * bytesOf(elementOf(dot)) >= kFarBytes
                      ? panelWidth(columns, lanes)
                      : columns;
  bool hasColumnsLast =
      isInMemoryOrder(right.value) &&
      product(shapeOf(right.value).drop_front(free.back())) == columns;
  // One row reads a factor once, from its start to its end.
  if (columns < lanes || (hasColumnsLast && (width == columns || rows == 1)))
    return std::nullopt;
  return width;
}

/// [batch..., free..., panels, terms..., width]
DotSide pack(Builder &b, const DotSide &factor, int64_t width) {
  Ints free = factor.free();
  int64_t last = free.back(), columns = shapeOf(factor.value)[last];
  Ints order = join(factor.batch, free, factor.contracting);
  for (int64_t &axis : order)
    axis += axis > last ? 1 : 0;
  order.push_back(last + 1);
  Value split = b.splitAxis(factor.value, last, {columns / width, width});
  int64_t rank = std::ssize(order);
  return {b.transpose(split, order), axisRange(0, std::ssize(factor.batch)),
          axisRange(rank - 1 - std::ssize(factor.contracting), rank - 1)};
}

void replaceRight(DotOp dot, const DotSide &packed) {
  Builder b(dot);
  dot.replaceAllUsesWith(b.reshape(b.dot(dot.getLeft(), packed), shapeOf(dot)));
  dot.erase();
}

/// A copy, before `map`, of its body's view of a capture.
Value viewOutside(MapOp map, Value view) {
  if (auto capture = dyn_cast<BlockArgument>(view))
    return map.getOperand(capture.getArgNumber());
  Operation *op = view.getDefiningOp();
  Value input = viewOutside(map, op->getOperand(0));
  return Builder(map).copy(op, input);
}

struct PackFactors : impl::PackFactorsBase<PackFactors> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoEmptyOps})))
      return signalPassFailure();
    Block &body = getOperation().front();
    DenseSet<Value> steady = findSteady(body);
    auto dots = llvm::filter_to_vector(body.getOps<DotOp>(), [&](DotOp dot) {
      return steady.contains(dot.getRhs()) && !steady.contains(dot.getLhs());
    });
    for (DotOp dot : dots)
      if (std::optional<int64_t> width = choosePanels(dot, vectorBytes)) {
        Builder b(dot);
        replaceRight(dot, pack(b, dot.getRight(), *width));
      }
    for (MapOp map : body.getOps<MapOp>())
      for (DotOp dot : llvm::to_vector(map.getBody()->getOps<DotOp>()))
        packCapture(map, dot);
  }

  void packCapture(MapOp map, DotOp dot) const {
    auto source = dyn_cast<BlockArgument>(viewedBy(dot.getRhs()));
    std::optional<int64_t> width = choosePanels(dot, vectorBytes);
    if (!source || source.getArgNumber() < map.getInputCount() || !width)
      return;
    DotSide factor = dot.getRight();
    factor.value = viewOutside(map, factor.value);
    Builder b(dot.getLoc(), map);
    DotSide packed = pack(b, factor, *width);
    map.getValuesMutable().append(packed.value);
    packed.value =
        map.getBody()->addArgument(packed.value.getType(), dot.getLoc());
    replaceRight(dot, packed);
  }
};

} // namespace
} // namespace weft::ir
