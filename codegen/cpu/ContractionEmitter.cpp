// The loops, from the outside in. ContractionPlan.h explains their terms.
//
// - group: the axes that the second factor depends on, and a block of panels
// - kept tiles: as many as have room for their partial sums
// - terms: a block of them, which is packed here
// - tile: the other axes, and a range of rows
// - panel: the register tile, and after the last terms the epilogue
//
// A task is one tile of one group.

#include "codegen/cpu/ContractionEmitter.h"

#include "codegen/cpu/ContractionPlan.h"
#include "passes/StoredOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <fmt/format.h>

using namespace mlir;

namespace weft::codegen::cpu {
namespace {

using ir::Ints;
using llvm::divideCeilSigned;

/// A position in each factor, and in the result.
struct Cursor {
  std::array<Affine, 2> factors;
  Affine result;

  Cursor moved(ArrayRef<Axis> axes, ArrayRef<Affine> rounds) const {
    Cursor next = *this;
    for (auto [axis, count] : llvm::zip(axes, rounds)) {
      for (auto [position, stride] : llvm::zip(next.factors, axis.strides))
        position = position + count * stride;
      next.result = next.result + count * axis.resultStride;
    }
    return next;
  }
};

/// Transposes a square of vectors, whose side is a power of two, by swapping
/// ever smaller blocks across the diagonal.
void transpose(KernelBuilder &b, MutableArrayRef<Value> rows) {
  int64_t side = std::ssize(rows);
  for (int64_t block = side / 2; block > 0; block /= 2) {
    Ints upper, lower;
    for (int64_t lane = 0; lane < side; ++lane) {
      upper.push_back(lane & block ? side + lane - block : lane);
      lower.push_back(upper.back() + block);
    }
    for (int64_t i = 0; i < side; ++i)
      if (!(i & block)) {
        Value top = rows[i], bottom = rows[i + block];
        rows[i] = vector::ShuffleOp::create(b, top, bottom, upper);
        rows[i + block] = vector::ShuffleOp::create(b, top, bottom, lower);
      }
  }
}

class ContractionEmitter {
public:
  ContractionEmitter(ir::FusionOp fusion, const Target &target)
      : kernel(fusion, target), b(kernel.b),
        dot(cast<ir::DotOp>(fusion.getRoots().front())),
        plan(planContraction(dot, target)), arithmetic(b, ir::elementOf(dot)),
        innerTerms(ArrayRef(plan.terms).drop_front(plan.blockAxis)),
        termBlocks(ir::product(plan.termBlocks())) {
    for (int64_t column = 0; column < plan.tileColumns; column += plan.lanes)
      vectorStarts.push_back(std::min(column, plan.tileColumns - plan.lanes));
    Type element = arithmetic.registerType(1).getElementType();
    int64_t slots = termBlocks > 1 ? plan.keptTiles * plan.blockPanels : 1;
    sums = kernel.scratch(slots * plan.tileRows * plan.tileColumns, element);
    if (plan.packs)
      packed = kernel.scratch(
          plan.blockPanels * ir::product(plan.blockTerms()) * plan.tileColumns,
          element);
  }

  Kernel emit() {
    kernel.note(fmt::format("{}x{}", plan.tileRows, plan.tileColumns));
    if (termBlocks > 1)
      kernel.note("blocked terms");
    if (plan.column.resultStride != 1)
      kernel.note("scattered");

    Ints groups = sizesOf(plan.groupAxes);
    groups.push_back(divideCeilSigned(plan.panels(), plan.blockPanels));
    int64_t tiles = ir::product(tileSpace());
    auto [first, end] = kernel.taskRange(ir::product(groups) * tiles);
    Affine firstGroup = b.divide(first, tiles).quotient;
    Affine lastGroup = b.divide(end - 1, tiles).quotient;
    b.loop(firstGroup, lastGroup + 1, [&](const Affine &group) {
      Affine firstTile = b.atMost(b.max(first - group * tiles, 0), tiles - 1);
      Affine endTile = b.min(end - group * tiles, tiles);
      emitGroup(b.delinearize(group, groups), firstTile, endTile);
    });
    return kernel.finish(plan.cycles);
  }

private:
  /// A block of terms and panels.
  struct Block {
    Cursor start;
    Affine firstPanel, endPanel;
    /// Its place among the blocks of terms, and its rounds of the block axis.
    Affine number, length;
  };

  Ints tileSpace() const {
    return ir::join(sizesOf(plan.tileAxes), Ints{plan.rowTiles()});
  }

  Affine firstColumnOf(const Affine &panel) {
    return b.min(panel * plan.tileColumns, plan.column.size - plan.tileColumns);
  }

  void emitGroup(ArrayRef<Affine> where, const Affine &firstTile,
                 const Affine &endTile) {
    Cursor origin{{plan.factors[0].start, plan.factors[1].start}};
    Cursor group = origin.moved(plan.groupAxes, where);
    Affine firstPanel = where.back() * plan.blockPanels;
    Affine endPanel = b.min(firstPanel + plan.blockPanels, plan.panels());

    Affine lastRun =
        termBlocks > 1
            ? b.divide(endTile - firstTile - 1, plan.keptTiles).quotient
            : 0;
    b.loop(0, lastRun + 1, [&](const Affine &run) {
      Affine from = firstTile + run * plan.keptTiles;
      Affine to =
          termBlocks > 1 ? b.min(from + plan.keptTiles, endTile) : endTile;
      b.nest(plan.termBlocks(), [&](ArrayRef<Affine> which) {
        Coordinates terms(which);
        terms.back() = terms.back() * plan.blockLength;
        Block block{group.moved(plan.terms, terms), firstPanel, endPanel,
                    linearize(which, plan.termBlocks()),
                    b.min(innerTerms[0].size - terms.back(), plan.blockLength)};
        if (plan.packs)
          pack(block);
        b.loop(from, to,
               [&](const Affine &tile) { emitTile(block, tile, tile - from); });
      });
    });
  }

  /// Visits the terms of a block along its first `axes` axes.
  Values forEachTerm(const Block &block, size_t axes, Values carried,
                     KernelBuilder::Body<Values(Coordinates, Values)> body) {
    if (axes == 0)
      return body({}, carried);
    Ints inner = sizesOf(innerTerms.slice(1, axes - 1));
    return b.loop(0, block.length, carried, [&](const Affine &i, Values state) {
      return b.nest(inner, state, [&](ArrayRef<Affine> rest, Values state) {
        Coordinates term = {i};
        llvm::append_range(term, rest);
        return body(term, state);
      });
    });
  }

  /// A vector of a factor, whose lanes lie along `axis`.
  Value readFactor(size_t side, const Cursor &at, const Axis &axis) {
    return kernel.elements.read(
        plan.factors[side].source,
        {at.factors[side] + b.lane(plan.lanes) * axis.strides[side],
         plan.lanes});
  }

  //===--------------------------------------------------------------------===//
  // Packing
  //===--------------------------------------------------------------------===//

  Affine packedPosition(const Affine &panelInBlock, ArrayRef<Affine> term,
                        int64_t column) {
    Ints terms = plan.blockTerms();
    return (panelInBlock * ir::product(terms) + linearize(term, terms)) *
               plan.tileColumns +
           column + b.lane(plan.lanes);
  }

  /// Whether whole squares can be loaded along the terms, and then turned.
  bool packsByTransposing() const {
    int64_t shortest = innerTerms.back().size;
    if (innerTerms.size() == 1)
      shortest = (shortest - 1) % plan.blockLength + 1;
    return plan.column.strides[1] != 1 && innerTerms.back().strides[1] == 1 &&
           llvm::isPowerOf2_64(plan.lanes) && shortest >= plan.lanes;
  }

  void pack(const Block &block) {
    bool transposes = packsByTransposing();
    kernel.note(transposes ? "packed by transposing" : "packed");
    b.loop(block.firstPanel, block.endPanel, [&](const Affine &panel) {
      Cursor start = block.start.moved(plan.column, firstColumnOf(panel));
      Affine inBlock = panel - block.firstPanel;
      forEachTerm(block, innerTerms.size() - transposes, {},
                  [&](Coordinates term, Values) {
                    if (transposes)
                      packSquares(block, start, inBlock, term);
                    else
                      packVectors(start, inBlock, term);
                    return Values();
                  });
    });
  }

  void packVectors(const Cursor &panel, const Affine &inBlock,
                   ArrayRef<Affine> term) {
    for (int64_t column : vectorStarts) {
      Cursor at = panel.moved(innerTerms, term).moved(plan.column, {column});
      Value vector = readFactor(1, at, plan.column);
      b.store(packed, packedPosition(inBlock, term, column), vector);
    }
  }

  /// Packs the whole of the last axis of terms.
  void packSquares(const Block &block, const Cursor &panel,
                   const Affine &inBlock, Coordinates term) {
    int64_t side = plan.lanes;
    Affine length = term.empty() ? block.length : innerTerms.back().size;
    term.emplace_back();
    b.loop(0, std::ssize(vectorStarts), [&](const Affine &vector) {
      Affine column = b.min(vector * side, plan.tileColumns - side);
      Affine squares = b.divide(length - 1, side).quotient + 1;
      b.loop(0, squares, [&](const Affine &square) {
        term.back() = b.min(square * side, length - side);
        Cursor corner = panel.moved(innerTerms, term);
        Values vectors;
        for (int64_t i = 0; i < side; ++i)
          vectors.push_back(readFactor(1, corner.moved(plan.column, column + i),
                                       innerTerms.back()));
        transpose(b, vectors);
        Affine to = packedPosition(inBlock, term, 0) + column;
        for (int64_t i = 0; i < side; ++i)
          b.store(packed, to + i * plan.tileColumns, vectors[i]);
      });
    });
  }

  //===--------------------------------------------------------------------===//
  // Tiles
  //===--------------------------------------------------------------------===//

  void emitTile(const Block &block, const Affine &tile, const Affine &kept) {
    Coordinates where = b.delinearize(tile, tileSpace());
    Cursor start = block.start.moved(plan.tileAxes, where);
    Affine firstNewRow = where.back() * plan.tileRows;
    Affine firstRow = b.min(firstNewRow, plan.row.size - plan.tileRows);

    b.loop(block.firstPanel, block.endPanel, [&](const Affine &panel) {
      Affine inBlock = panel - block.firstPanel;
      Cursor corner = start.moved({plan.row, plan.column},
                                  {firstRow, firstColumnOf(panel)});
      Values products = multiply(block, corner, inBlock);

      Affine slot = termBlocks > 1 ? kept * plan.blockPanels + inBlock : 0;
      Affine slotStart = slot * plan.tileRows * plan.tileColumns;
      b.ifWithin(
          block.number, 1, [&] { storeSums(slotStart, products); },
          [&] { storeSums(slotStart, addSums(slotStart, products)); });
      b.ifWithin(termBlocks - 1 - block.number, 1, [&] {
        Affine endRow = b.min(firstNewRow + plan.tileRows, plan.row.size);
        emitEpilogue(start, firstNewRow, endRow, panel,
                     slotStart - firstRow * plan.tileColumns);
      });
    });
  }

  void prefetchTerm(const Cursor &now) {
    constexpr int64_t kTermsAhead = 12;
    Value factor = plan.factors[1].source;
    Affine ahead = now.moved(innerTerms.back(), {kTermsAhead}).factors[1];
    for (int64_t column = 0; column < plan.tileColumns;
         column += kCacheLine / ir::bytesOf(ir::elementOf(factor)))
      kernel.elements.prefetch(factor, ahead + column);
  }

  /// The register tile: its sums over a block of terms, row by row.
  Values multiply(const Block &block, const Cursor &corner,
                  const Affine &panelInBlock) {
    int64_t vectors = std::ssize(vectorStarts), rows = plan.tileRows;
    Values zeros(rows * vectors, arithmetic.number(0, plan.lanes));
    auto addTerm = [&](Coordinates term, Values tile) {
      Cursor start = corner.moved(innerTerms, term);
      if (plan.prefetches)
        prefetchTerm(start);
      Values fromPack(vectors);
      for (int64_t i = 0; i < rows * vectors; ++i) {
        // This order keeps only the shorter side of the tile in registers.
        int64_t row = rows < vectors ? i % rows : i / vectors;
        int64_t vector = rows < vectors ? i / rows : i % vectors;
        int64_t column = vectorStarts[vector];
        if (plan.packs && !fromPack[vector])
          fromPack[vector] = b.load(
              packed, packedPosition(panelInBlock, term, column), plan.lanes);
        Cursor at = start.moved({plan.row, plan.column}, {row, column});
        Value second =
            plan.packs ? fromPack[vector] : readFactor(1, at, plan.column);
        Value &sum = tile[row * vectors + vector];
        sum =
            arithmetic.multiplyAdd(readFactor(0, at, plan.column), second, sum);
      }
      return tile;
    };
    return forEachTerm(block, innerTerms.size(), zeros, addTerm);
  }

  Affine sumPosition(const Affine &slotStart, size_t number) {
    auto row = static_cast<int64_t>(number / vectorStarts.size());
    return slotStart + row * plan.tileColumns +
           vectorStarts[number % vectorStarts.size()] + b.lane(plan.lanes);
  }

  Values addSums(const Affine &slotStart, Values tile) {
    for (auto [number, sum] : llvm::enumerate(tile))
      sum = arithmetic.combine(
          ir::Combiner::Sum,
          b.load(sums, sumPosition(slotStart, number), plan.lanes), sum);
    return tile;
  }

  void storeSums(const Affine &slotStart, ArrayRef<Value> tile) {
    for (auto [number, sum] : llvm::enumerate(tile))
      b.store(sums, sumPosition(slotStart, number), sum);
  }

  /// An epilogue may update in place, so it skips what an earlier tile or panel
  /// has done. `rowZero` is where the sums of row 0 would lie.
  void emitEpilogue(const Cursor &start, const Affine &firstRow,
                    const Affine &endRow, const Affine &panel,
                    const Affine &rowZero) {
    constexpr int64_t kMaxVectors = 4;
    int64_t width = plan.tileColumns;
    int64_t lanes = std::min(width, kMaxVectors * plan.lanes);
    auto finish = [&](const Affine &firstColumn, int64_t columns) {
      b.loop(firstRow, endRow, [&](const Affine &row) {
        kernel.forEachVector(columns, lanes, [&](const Index &along) {
          Cursor at = start.moved({plan.row, plan.column},
                                  {row, firstColumn + along.position});
          Index index{at.result, along.lanes};
          Affine sum =
              rowZero + row * width + (width - columns) + along.position;
          kernel.elements.define(ir::writtenResultOf(dot), index,
                                 b.load(sums, sum, along.lanes));
          kernel.elements.writeResults(index);
        });
      });
    };
    int64_t whole = plan.column.size / width;
    b.ifWithin(
        panel, whole,
        [&] { finish(b.atMost(panel, whole - 1) * width, width); },
        [&] { finish(whole * width, plan.column.size % width); });
  }

  KernelEmitter kernel;
  KernelBuilder &b;
  ir::DotOp dot;
  ContractionPlan plan;
  Arithmetic arithmetic;
  /// The axes of terms within a block, and the number of blocks.
  ArrayRef<Axis> innerTerms;
  int64_t termBlocks;
  /// The first column of each vector of a tile.
  Ints vectorStarts;
  Value sums, packed;
};

} // namespace

Kernel emitContraction(ir::FusionOp fusion, const Target &target) {
  return ContractionEmitter(fusion, target).emit();
}

} // namespace weft::codegen::cpu
