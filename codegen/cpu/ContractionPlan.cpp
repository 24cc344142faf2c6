#include "codegen/cpu/ContractionPlan.h"

#include "codegen/emit/Index.h"
#include "passes/StoredOps.h"

using namespace mlir;

namespace weft::codegen::cpu {

using ir::Ints;
using llvm::divideCeilSigned;

Ints sizesOf(ArrayRef<Axis> axes) {
  return llvm::map_to_vector(axes, [](const Axis &axis) { return axis.size; });
}

Ints ContractionPlan::termBlocks() const {
  Ints sizes = sizesOf(ArrayRef(terms).take_front(blockAxis + 1));
  sizes.back() = divideCeilSigned(sizes.back(), blockLength);
  return sizes;
}

Ints ContractionPlan::blockTerms() const {
  Ints sizes = sizesOf(ArrayRef(terms).drop_front(blockAxis));
  sizes.front() = blockLength;
  return sizes;
}

namespace {

/// The most terms in a block: if that is all of them, and if it is not.
constexpr int64_t kMaxUnblockedTerms = 1024;
constexpr int64_t kMaxBlockedTerms = 384;

/// A `dot` as loops.
struct Loops {
  std::array<Factor, 2> factors;
  SmallVector<Axis> results, terms;
};

/// Drops axes of size 1, and merges neighbours that can move as one.
SmallVector<Axis> mergeAxes(ArrayRef<Axis> axes) {
  SmallVector<Axis> merged;
  for (Axis axis : axes) {
    if (axis.size == 1)
      continue;
    if (!merged.empty() &&
        merged.back().strides == std::array{axis.strides[0] * axis.size,
                                            axis.strides[1] * axis.size})
      axis.size *= merged.pop_back_val().size;
    merged.push_back(axis);
  }
  return merged;
}

/// Follows `tensor` through its views, with a counter for each of its axes.
/// Fusion leaves only views whose positions are linear in those.
std::pair<Factor, Ints> locate(Value tensor) {
  KernelBuilder b(tensor.getLoc(), tensor.getContext());
  Coordinates counters =
      llvm::map_to_vector(ir::shapeOf(tensor), [&](int64_t size) {
        return b.counter({}, 0, size - 1);
      });
  Index index = Index().movedTo(tensor, counters);
  for (Operation *view = tensor.getDefiningOp();
       view && view->hasTrait<ir::View>(); view = tensor.getDefiningOp()) {
    index = throughView(b, view, index);
    tensor = view->getOperand(0);
  }
  Ints strides(counters.size(), 0);
  for (auto [counter, factor] : index.position.terms())
    strides[llvm::find(counters, Affine(*counter)) - counters.begin()] = factor;
  return {{tensor, index.position.constant()}, strides};
}

Loops loopsOf(ir::DotOp dot) {
  ir::DotSide left = dot.getLeft(), right = dot.getRight();
  auto [first, firstStrides] = locate(left.value);
  auto [second, secondStrides] = locate(right.value);
  ir::IntsRef leftShape = ir::shapeOf(left.value);

  SmallVector<Axis> results, terms;
  for (auto [i, j] : llvm::zip(left.batch, right.batch))
    results.push_back({leftShape[i], {firstStrides[i], secondStrides[j]}});
  for (int64_t i : left.free())
    results.push_back({leftShape[i], {firstStrides[i], 0}});
  for (int64_t j : right.free())
    results.push_back({ir::shapeOf(right.value)[j], {0, secondStrides[j]}});
  for (auto [i, j] : llvm::zip(left.contracting, right.contracting))
    terms.push_back({leftShape[i], {firstStrides[i], secondStrides[j]}});
  if (auto written = ir::writtenResultOf(dot).getDefiningOp<ir::TransposeOp>())
    results = ir::pick(results, written.getOrder());
  int64_t stride = 1;
  for (Axis &axis : llvm::reverse(results))
    axis.resultStride = std::exchange(stride, stride * axis.size);

  Loops loops{{first, second}, mergeAxes(results), mergeAxes(terms)};
  // An axis of size 1 stands in for a missing row, column or term.
  loops.results.insert(loops.results.begin(), loops.results.empty() ? 2 : 1,
                       Axis());
  if (loops.terms.empty())
    loops.terms.emplace_back();
  return loops;
}

class Planner {
public:
  Planner(ir::DotOp dot, const Target &target)
      : target(target), loops(loopsOf(dot)),
        elementBytes(ir::bytesOf(ir::accumulatorOf(ir::elementOf(dot)))),
        terms(ir::product(sizesOf(loops.terms))) {}

  ContractionPlan plan() {
    // Later axes go first, to win ties: they are the nearest in memory.
    for (size_t column = loops.results.size(); column-- > 1;)
      for (size_t row = loops.results.size(); row-- > 0;)
        if (row != column)
          considerTiles(orient(row, column));
    return *best;
  }

private:
  /// Makes the second factor the one that is the same for each row of a tile.
  ContractionPlan orient(size_t row, size_t column) const {
    Loops own = loops;
    auto isShared = [&](size_t side) {
      return own.results[column].strides[side] &&
             !own.results[row].strides[side];
    };
    if (isShared(0) && !isShared(1)) {
      std::swap(own.factors[0], own.factors[1]);
      for (Axis &axis : llvm::concat<Axis>(own.results, own.terms))
        std::swap(axis.strides[0], axis.strides[1]);
    }
    ContractionPlan plan{.factors = own.factors,
                         .row = own.results[row],
                         .column = own.results[column],
                         .terms = own.terms};
    for (auto [number, axis] : llvm::enumerate(own.results))
      if (number != row && number != column && axis.size > 1)
        (axis.strides[1] ? plan.groupAxes : plan.tileAxes).push_back(axis);
    plan.lanes = std::min(plan.column.size, target.vectorBytes / elementBytes);
    return plan;
  }

  void considerTiles(ContractionPlan plan) {
    constexpr int64_t kMaxVectors = 8, kMaxRows = 16;
    int64_t mostVectors =
        std::min(kMaxVectors, divideCeilSigned(plan.column.size, plan.lanes));
    for (int64_t vectors = 1; vectors <= mostVectors; ++vectors)
      for (int64_t rows = 1; rows <= std::min(kMaxRows, plan.row.size);
           ++rows) {
        // The shorter side of the tile is held, and the longer passes through.
        if (rows * vectors + std::min(rows, vectors) + 1 >
            target.vectorRegisters)
          break;
        plan.tileRows = rows;
        plan.tileColumns = std::min(plan.column.size, vectors * plan.lanes);
        chooseBlocks(plan);
        plan.cycles = estimate(plan, vectors);
        if (!best || plan.cycles < best->cycles)
          best = plan;
      }
  }

  static int64_t tilesPerGroup(const ContractionPlan &plan) {
    return plan.rowTiles() * ir::product(sizesOf(plan.tileAxes));
  }

  /// The largest size up to `limit` that cuts `total` into even parts.
  static int64_t evenPart(int64_t total, int64_t limit) {
    return divideCeilSigned(
        total, divideCeilSigned(total, std::max<int64_t>(limit, 1)));
  }

  void chooseBlocks(ContractionPlan &plan) const {
    // A block, and the partial sums, are on the stack.
    int64_t blockBytes = target.cacheBytes / 2,
            sumBytes = target.cacheBytes / 4;
    int64_t panelBytes = plan.tileColumns * elementBytes;
    int64_t room = std::min(kMaxUnblockedTerms, blockBytes / panelBytes);
    bool blocked = terms > room;
    room = blocked ? std::min(room, kMaxBlockedTerms) : room;
    plan.blockAxis = plan.terms.size() - 1;
    for (; plan.blockAxis > 0 && plan.terms[plan.blockAxis].size <= room;
         --plan.blockAxis)
      room /= plan.terms[plan.blockAxis].size;
    plan.blockLength = evenPart(plan.terms[plan.blockAxis].size, room);

    // With few tiles to a block, threads had better each take their own blocks,
    // unless those are small beside the rows: a thread that keeps its rows from
    // one kernel to the next finds them in its cache.
    constexpr int64_t kEnoughTasks = 128, kLeastTasks = 6,
                      kMaxKeptColumns = 128;
    int64_t tiles = tilesPerGroup(plan);
    int64_t tasks = tiles * ir::product(sizesOf(plan.groupAxes));
    bool keepsRows =
        tasks >= kLeastTasks &&
        (plan.column.strides[0] != 0 || 2 * terms < tiles * plan.tileRows);
    int64_t panels = blockBytes / (ir::product(plan.blockTerms()) * panelBytes);
    if (!keepsRows)
      panels = std::min(
          panels, divideCeilSigned(plan.panels(),
                                   divideCeilSigned(kEnoughTasks, tasks)));
    if (blocked)
      panels = std::min(panels, kMaxKeptColumns / plan.tileColumns);
    plan.blockPanels = evenPart(plan.panels(), panels);
    plan.keptTiles =
        blocked ? evenPart(tiles, sumBytes / (plan.blockPanels * plan.tileRows *
                                              panelBytes))
                : tiles;

    // A copy pays if it saves gathers, or if many tiles would each read rows so
    // far apart that they fall into few of the cache's sets.
    constexpr int64_t kManyTiles = 8, kFarBytes = 1024;
    int64_t along = plan.column.strides[1];
    bool scattered = plan.terms.back().strides[1] * elementBytes >= kFarBytes;
    plan.packs = along != 0 && plan.row.strides[1] == 0 &&
                 (along != 1 || (scattered && plan.keptTiles >= kManyTiles));
    // What stays in the nearest cache needs no asking for.
    constexpr int64_t kLongRun = 16, kNearestCacheBytes = 16 << 10;
    plan.prefetches = along == 1 && plan.row.strides[1] == 0 && !plan.packs &&
                      plan.terms.back().size >= kLongRun &&
                      ir::bytesOf(plan.factors[1].source) > kNearestCacheBytes;
  }

  double estimate(const ContractionPlan &plan, int64_t vectors) const {
    constexpr double kPorts = 2, kFmaLatency = 4, kL2BytesPerCycle = 24;
    auto real = [](int64_t number) { return static_cast<double>(number); };
    double gather = 3 * real(plan.lanes);

    double loads = 0, bytes = 0;
    for (size_t side : {0, 1}) {
      int64_t along = side == 1 && plan.packs ? 1 : plan.column.strides[side];
      double rows = plan.row.strides[side] ? real(plan.tileRows) : 1;
      loads +=
          rows * (along == 0 ? 1 : real(vectors) * (along == 1 ? 1 : gather));
      bytes += rows * real((along ? plan.tileColumns : 1) * elementBytes);
    }
    double fmas = real(plan.tileRows * vectors);
    double term = std::max({fmas / kPorts, loads / kPorts, kFmaLatency,
                            bytes / kL2BytesPerCycle}) +
                  0.05 * loads + 0.3;
    // Rows that lie whole pages apart share one set of the L1 cache.
    constexpr int64_t kPageBytes = 4096, kL1Ways = 8;
    int64_t rowBytes = plan.row.strides[0] * elementBytes;
    if (rowBytes && rowBytes % kPageBytes == 0 && plan.tileRows >= kL1Ways)
      term *= 1.5;

    double store = plan.column.resultStride == 1 ? 3 : 2 * gather;
    double tile = real(terms) * term + fmas * store + 30;
    double panels = real(plan.panels() * ir::product(sizesOf(plan.groupAxes)));
    double cycles = panels * real(tilesPerGroup(plan)) * tile;
    if (plan.packs) {
      double copy = plan.column.strides[1] == 1         ? 2
                    : plan.terms.back().strides[1] == 1 ? 8
                                                        : gather;
      cycles += panels * real(terms * vectors) * copy *
                real(divideCeilSigned(tilesPerGroup(plan), plan.keptTiles));
    }
    return cycles;
  }

  const Target &target;
  Loops loops;
  int64_t elementBytes, terms;
  std::optional<ContractionPlan> best;
};

} // namespace

ContractionPlan planContraction(ir::DotOp dot, const Target &target) {
  return Planner(dot, target).plan();
}

} // namespace weft::codegen::cpu
