// Gathers and scatters.

#include "frontend/ops/Indexing.h"

#include "frontend/ops/Moves.h"
#include "frontend/ops/Ordering.h"
#include "frontend/ops/Special.h"
#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"

namespace weft::tensorflow {

using ops::Outside;
using ops::Update;

static Outside outsideOf(Op &op) {
  return choice<Outside>(op, "bad_indices_policy", "",
                         {{"", Outside::Fails},
                          {"DEFAULT", Outside::Fails},
                          {"ERROR", Outside::Fails},
                          {"IGNORE", Outside::Skipped}});
}

static Tensor gatherAlong(Op &op) {
  auto batchAxes = op.get<std::int64_t>("batch_dims", 0);
  if (batchAxes < 0)
    batchAxes = axisAmong(op[1].rank(), batchAxes);
  return ops::take(op[0], op[1], op.has(2) ? op.integer(2) : 0, Outside::Fails,
                   batchAxes);
}

static Rule scatterInto(Update update) {
  return [=](Op &op) {
    return ops::putNd(op[0], op[1], op[2], update, outsideOf(op));
  };
}

static Tensor subtractScattered(Op &op) {
  return ops::putNd(op[0], op[1], -op[2], Update::Add, outsideOf(op));
}

static Tensor scatterIntoZeros(Op &op) {
  DType dtype = op[1].dtype();
  return ops::putNd(foreign::broadcastAs(zeros({}, dtype), op[2]), op[0], op[1],
                    dtype == DType::Bool ? Update::Max : Update::Add,
                    outsideOf(op));
}

/// Rows are counted around the ends.
static Tensor updateRows(Op &op, const Tensor &rows, Update update) {
  return ops::put(op[0], remainder(cast(op[1], DType::I64), axisSize(op[0], 0)),
                  rows, update);
}

/// An index that names no class gives a row that is all off.
static Tensor oneHotRows(Op &op) {
  Tensor indices = cast(op[0], DType::I64);
  std::int64_t rank = indices.rank() + 1;
  std::int64_t axis = axisAmong(rank, op.get<std::int64_t>("axis", -1));
  Tensor classes = foreign::positionsBelow(scalarInput(op, 1));
  return where(expandDims(indices, axis) == leading(classes, rank - axis),
               scalarInput(op, 2), scalarInput(op, 3));
}

/// The first half of the inputs are indices, and the second their rows.
static Tensor stitch(Op &op) {
  std::size_t parts = op.inputCount() / 2;
  Tensors indices, rows;
  for (std::size_t i = 0; i < parts; ++i) {
    indices.push_back(ops::mergeAxes(op[i], 0, op[i].rank()));
    rows.push_back(ops::mergeAxes(op[parts + i], 0, op[i].rank()));
  }
  Tensor places = concat(indices), values = concat(rows);
  Shape shape = fixedShape(values);
  shape[0] = 0;
  for (auto place : foreign::requireKnown(places).toVector<std::int32_t>())
    shape[0] = std::max(shape[0], std::int64_t{place} + 1);
  return ops::put(zeros(shape, values.dtype()), places, values);
}

static Tensor invertPermutation(Op &op) {
  Tensor order = inputOfRank(op, 0, 1);
  Tensor inverse = ops::put(zerosLike(order) - 1, order,
                            cast(axisPositions(order, 0), order.dtype()));
  return require(inverse, inverse >= 0, "a permutation repeats an element");
}

static Tensor unravelIndex(Op &op) {
  Tensor flat = op[0], sizes = inputOfRank(op, 1, 1);
  flat = require(flat, (flat >= 0) & (flat < prod(sizes)),
                 "the index {} is out of range for its shape");
  Tensor strides = ops::cumulative(ops::Running::Product, sizes, 0,
                                   {.exclusive = true, .reverse = true});
  return remainder(floorDivide(flat, leading(strides, flat.rank() + 1)),
                   leading(sizes, flat.rank() + 1));
}

static Tensor sparseToDense(Op &op) {
  Tensor indices = leading(op[0], 2);
  Tensor values =
      foreign::broadcastAs(op[2], slice(foreign::shapeOf(indices), {{0, 1}}));
  return ops::putNd(foreign::broadcastAs(scalarInput(op, 3), op[1]), indices,
                    values);
}

static Tensor addSparse(Op &op) {
  // The dense operand has the same shape.
  op.ignoreInput(2);
  return ops::putNd(op[3], op[0], op[1], Update::Add);
}

static Tensor multiplySparse(Op &op) {
  std::int64_t outer = op.get("adjoint_a", false) ? 1 : 0;
  Tensor dense = inputOfRank(op, 3, 2);
  if (op.get("adjoint_b", false))
    dense = transpose(dense);
  Tensors indices = ops::unstack(inputOfRank(op, 0, 2), 1);
  if (indices.size() != 2)
    malformed("the sparse operand must be a matrix");
  Tensor shape = stack({elementOf(op[2], outer), axisSize(dense, 1)});
  return ops::put(
      foreign::broadcastAs(zeros({}, dense.dtype()), shape), indices[outer],
      expandDims(op[1], 1) * gather(dense, indices[1 - outer]), Update::Add);
}

Rules indexingRules() {
  return {
      {"Gather", gatherAlong},
      {"GatherV2", gatherAlong},
      {"GatherNd",
       [](Op &op) { return ops::takeNd(op[0], op[1], outsideOf(op)); }},

      {"ScatterNd", scatterIntoZeros},
      {"ScatterNdNonAliasingAdd", scatterInto(Update::Add)},
      {"TensorScatterUpdate", scatterInto(Update::Replace)},
      {"TensorScatterAdd", scatterInto(Update::Add)},
      {"TensorScatterSub", subtractScattered},
      {"TensorScatterMin", scatterInto(Update::Min)},
      {"TensorScatterMax", scatterInto(Update::Max)},
      {"InplaceUpdate",
       [](Op &op) { return updateRows(op, op[2], Update::Replace); }},
      {"InplaceAdd", [](Op &op) { return updateRows(op, op[2], Update::Add); }},
      {"InplaceSub",
       [](Op &op) { return updateRows(op, -op[2], Update::Add); }},
      {"DynamicStitch", stitch},
      {"ParallelDynamicStitch", stitch},

      {"OneHot", oneHotRows},
      {"InvertPermutation", invertPermutation},
      {"UnravelIndex", unravelIndex},
      {"SparseToDense", sparseToDense},
      {"SparseTensorDenseAdd", addSparse},
      {"SparseTensorDenseMatMul", multiplySparse},
  };
}

} // namespace weft::tensorflow
