#include "ir/Builder.h"
#include "ir/Control.h"
#include "passes/Alignment.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_ALIGNROWS
#include "passes/Passes.h.inc"

namespace {

/// The number of elements in an aligned row.
int64_t widthOf(Value row) {
  return alignedBytesOf(row) / bytesOf(elementOf(row));
}

/// Flattens all axes of `x` after the `outer` ones, and pads them to `width`.
Value widen(Builder b, Value x, IntsRef outer, int64_t width) {
  int64_t size = product(shapeOf(x).drop_front(outer.size()));
  Ints none(outer.size() + 1, 0), high = none;
  high.back() = width - size;
  return b.pad(b.reshape(x, join(outer, IntsRef(size))), 0, none, high);
}

/// Gives `x` the type that `widen` would, and its users what they had.
void widenInPlace(Builder b, Value x, IntsRef outer, int64_t width) {
  RankedTensorType type = typeOf(x);
  int64_t size = product(type.getShape().drop_front(outer.size()));
  x.setType(type.clone(join(outer, IntsRef(width))));
  Value rows =
      b.slice(x, Ints(outer.size() + 1, 0), join(outer, IntsRef(size)));
  x.replaceAllUsesExcept(b.reshape(rows, type.getShape()),
                         rows.getDefiningOp());
}

void alignRows(ScanOp scan) {
  Roles roles(scan);
  Block &body = *scan.getBody();
  int64_t steps = scan.getStepsAttr().getInt();
  for (auto [number, input, row] :
       llvm::enumerate(roles.operands, body.getArguments()))
    if (int64_t width = widthOf(row);
        roles.isInput(number) && width != sizeOf(row)) {
      input.set(widen(Builder(scan), input.get(), steps, width));
      widenInPlace(Builder(scan.getLoc(), &body.front()), row, {}, width);
    }
  for (auto [number, row, output] :
       llvm::enumerate(body.back().getOpOperands(), scan.getResults()))
    if (int64_t width = widthOf(row.get());
        roles.isStacked(number) && width != sizeOf(row.get())) {
      row.set(widen(Builder(&body.back()), row.get(), {}, width));
      widenInPlace(Builder(scan.getLoc(), scan->getNextNode()), output, steps,
                   width);
    }
}

struct AlignRows : impl::AlignRowsBase<AlignRows> {
  void runOnOperation() override {
    if (failed(verifyGraph(getOperation(), Need::KnownSizes)))
      return signalPassFailure();
    for (Operation *op : allOpsOf(getOperation()))
      if (auto scan = dyn_cast<ScanOp>(op))
        alignRows(scan);
  }
};

} // namespace
} // namespace weft::ir
