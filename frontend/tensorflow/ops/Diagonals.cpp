// Ops that read and write the diagonals of matrices.

#include "frontend/ops/Indexing.h"
#include "frontend/ops/Matrices.h"
#include "frontend/ops/Moves.h"
#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"

#include <fmt/ranges.h>

namespace weft::tensorflow {
namespace {

/// Neighbouring diagonals, packed as rows from the highest down. Each row is as
/// long as the longest. A single diagonal has no axis of rows.
struct Band {
  std::int64_t lowest = 0, highest = 0;
  /// Whether the short ones above, and below, the main one end with their rows.
  bool rightAbove = false, rightBelow = false;
  std::int64_t rows = 0, columns = 0;

  std::int64_t count() const { return highest - lowest + 1; }
  std::int64_t longest() const {
    return std::min(rows + std::min<std::int64_t>(highest, 0),
                    columns - std::max<std::int64_t>(lowest, 0));
  }
  Shape packedShape() const {
    return count() == 1 ? Shape{longest()} : Shape{count(), longest()};
  }
  Tensor lengthOf(const Tensor &diagonal) const {
    return minimum(rows + minimum(diagonal, 0), columns - maximum(diagonal, 0));
  }
  /// Where in its row a diagonal starts.
  Tensor indentOf(const Tensor &diagonal) const {
    return where(where(diagonal >= 0, rightAbove, rightBelow),
                 longest() - lengthOf(diagonal), 0);
  }

  void fit(std::int64_t height, std::int64_t width) {
    rows = height;
    columns = width;
    if (rows < 0 || columns < 0)
      malformed("a matrix cannot be {} by {}", rows, columns);
    if ((lowest != 0 && lowest <= -rows) ||
        (highest != 0 && highest >= columns))
      malformed("a {} by {} matrix has no diagonals from {} to {}", rows,
                columns, lowest, highest);
  }
};

} // namespace

/// The first versions have the main diagonal, and the second no `align`.
static Band bandOf(Op &op, std::size_t input) {
  Ints k = op.has(input) ? op.ints(input) : Ints{0};
  if (k.empty() || k.size() > 2 || k.front() > k.back() ||
      k.front() < INT32_MIN || k.back() > INT32_MAX)
    malformed("k must be one diagonal, or the lowest and the highest");
  auto [above, below] = choice<std::pair<bool, bool>>(
      op, "align", op.node().op.ends_with("V3") ? "RIGHT_LEFT" : "LEFT_LEFT",
      {{"LEFT_LEFT", {false, false}},
       {"LEFT_RIGHT", {false, true}},
       {"RIGHT_LEFT", {true, false}},
       {"RIGHT_RIGHT", {true, true}}});
  return {k.front(), k.back(), above, below};
}

static Tensor column(std::int64_t count) {
  return expandDims(arange(count, DType::I64), 1);
}

static Tensor readBand(Op &op) {
  Tensor x = inputFromRank(op, 0, 2);
  Band band = bandOf(op, 1);
  band.fit(fixedSize(x, -2), fixedSize(x, -1));
  Tensor diagonal = band.highest - column(band.count());
  Tensor along = arange(band.longest(), DType::I64) - band.indentOf(diagonal);
  Tensor places = (along - minimum(diagonal, 0)) * band.columns + along +
                  maximum(diagonal, 0);
  Tensor packed = where((along >= 0) & (along < band.lengthOf(diagonal)),
                        ops::take(ops::mergeAxes(x, x.rank() - 2, x.rank()),
                                  places, -1, ops::Outside::Clamped),
                        op.optional(2).value_or(zeros({}, x.dtype())));
  return band.count() == 1 ? squeeze(packed, -2) : packed;
}

static Tensor writeBand(const Band &band, const Tensor &packed,
                        const Tensor &elsewhere) {
  Shape wanted = band.packedShape();
  std::int64_t batchAxes = packed.rank() - std::ssize(wanted);
  if (batchAxes < 0 || !std::equal(wanted.begin(), wanted.end(),
                                   packed.shape().begin() + batchAxes))
    malformed("the diagonals must end in the sizes [{}], but are {}",
              fmt::join(wanted, ","), packed.type().str());
  Tensor down = column(band.rows), across = arange(band.columns, DType::I64);
  Tensor diagonal = across - down;
  Tensor places = (band.highest - diagonal) * band.longest() +
                  minimum(down, across) + band.indentOf(diagonal);
  return where((diagonal >= band.lowest) & (diagonal <= band.highest),
               ops::take(ops::mergeAxes(packed, batchAxes, packed.rank()),
                         places, -1, ops::Outside::Clamped),
               elsewhere);
}

static Tensor replaceBand(Op &op) {
  Band band = bandOf(op, 2);
  band.fit(fixedSize(op[0], -2), fixedSize(op[0], -1));
  return writeBand(band, op[1], op[0]);
}

/// A size of -1 is the least that fits. If both are, the matrix is square.
static Tensor matrixOfBand(Op &op) {
  Band band = bandOf(op, 1);
  std::int64_t length = fixedSize(op[0], -1);
  std::int64_t leastRows = length - std::min<std::int64_t>(band.highest, 0);
  std::int64_t leastColumns = length + std::max<std::int64_t>(band.lowest, 0);
  std::int64_t rows = op.has(2) ? op.integer(2) : -1;
  std::int64_t columns = op.has(3) ? op.integer(3) : -1;
  if (rows == -1 && columns == -1)
    rows = columns = std::max(leastRows, leastColumns);
  band.fit(rows == -1 ? leastRows : rows,
           columns == -1 ? leastColumns : columns);
  return writeBand(band, op[0],
                   op.optional(4).value_or(zeros({}, op[0].dtype())));
}

/// A negative count of diagonals keeps that whole triangle.
static Tensor keepBand(Op &op) {
  auto reach = [&](std::size_t input) {
    Tensor count = cast(scalarInput(op, input), DType::I64);
    return where(count < 0, INT32_MAX, count);
  };
  return ops::band(op[0], -reach(1), reach(2));
}

/// result[i..., i...] = x[i...].
static Tensor spreadOnDiagonal(Op &op) {
  Shape shape = fixedShape(inputFromRank(op, 0, 1)), twice = shape;
  twice.insert(twice.end(), shape.begin(), shape.end());
  Tensor flat = ops::mergeAxes(op[0], 0, op[0].rank());
  Tensor places = axisPositions(flat, 0);
  return reshape(where(expandDims(places, 1) == places, flat, 0), twice);
}

static Tensor collectDiagonal(Op &op) {
  Shape shape = fixedShape(inputFromRank(op, 0, 2));
  std::int64_t half = std::ssize(shape) / 2;
  Shape once(shape.begin(), shape.begin() + half);
  if (once != Shape(shape.begin() + half, shape.end()))
    malformed("the halves of the shape of {} differ", op[0].type().str());
  Tensor square =
      ops::mergeAxes(ops::mergeAxes(op[0], half, 2 * half), 0, half);
  return reshape(ops::diagonalOf(square), once);
}

Rules diagonalRules() {
  return {
      {"Diag", spreadOnDiagonal},       {"DiagPart", collectDiagonal},
      {"MatrixDiag", matrixOfBand},     {"MatrixDiagV2", matrixOfBand},
      {"MatrixDiagV3", matrixOfBand},   {"MatrixDiagPart", readBand},
      {"MatrixDiagPartV2", readBand},   {"MatrixDiagPartV3", readBand},
      {"MatrixSetDiag", replaceBand},   {"MatrixSetDiagV2", replaceBand},
      {"MatrixSetDiagV3", replaceBand}, {"MatrixBandPart", keepBand},
  };
}

} // namespace weft::tensorflow
