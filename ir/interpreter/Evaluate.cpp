#include "ir/interpreter/Evaluate.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

static Literal generate(RankedTensorType type,
                        llvm::function_ref<Scalar(IntsRef)> element) {
  Literal result(type);
  int64_t position = 0;
  forEachIndex(type.getShape(),
               [&](IntsRef index) { result[position++] = element(index); });
  return result;
}

static Literal narrowAll(Literal literal) {
  for (int64_t i = 0; i < literal.size(); ++i)
    literal[i] = narrow(literal[i], literal.type().getElementType());
  return literal;
}

//===----------------------------------------------------------------------===//
// Moving elements
//===----------------------------------------------------------------------===//

/// The element that the tap at `index` of an unfolded tensor covers.
static Ints coveredBy(WindowAttr window, IntsRef index) {
  IntsRef taps = index.take_back(window.getAxes().size());
  Ints source(index.drop_back(taps.size()));
  for (auto [axis, tap, stride, dilation] : llvm::zip(
           window.getAxes(), taps, window.getStrides(), window.getDilations()))
    source[axis] = source[axis] * stride + tap * dilation;
  return source;
}

/// The element of its input that a view has at `index`.
static Ints viewedBy(Operation *op, IntsRef index) {
  IntsRef shape = shapeOf(op->getOperand(0));
  Ints source(index);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](BroadcastOp broadcast) {
        source = pick(index, broadcast.getAxes());
        for (auto [coordinate, size] : llvm::zip(source, shape))
          coordinate = size == 1 ? 0 : coordinate;
      })
      .Case([&](TransposeOp transpose) {
        for (auto [coordinate, axis] : llvm::zip(index, transpose.getOrder()))
          source[axis] = coordinate;
      })
      .Case([&](ReverseOp reverse) {
        for (int64_t axis : reverse.getAxes())
          source[axis] = shape[axis] - 1 - index[axis];
      })
      .Case([&](SliceOp slice) {
        for (auto [axis, step] : llvm::enumerate(slice.getSteps()))
          source[axis] = slice.getFirst(axis) + index[axis] * step;
      })
      .Case([&](UnfoldOp unfold) {
        source = coveredBy(unfold.getWindow(), index);
      });
  return source;
}

static Literal evaluateFold(FoldOp op, const Literal &taps) {
  Literal result(op.getType());
  forEachIndex(taps.shape(), [&](IntsRef index) {
    Scalar &total = result.at(coveredBy(op.getWindow(), index));
    total = Scalar::ofReal(total.real() + taps.at(index).real());
  });
  return narrowAll(result);
}

static Literal evaluateMix(MixOp op, Literal x) {
  auto matrix = op.getMatrix().getValues<double>();
  int64_t rows = op.getMatrix().getType().getDimSize(0);
  for (int64_t axis : op.getAxes()) {
    Ints shape(x.shape());
    int64_t columns = std::exchange(shape[axis], rows);
    x = generate(x.type().clone(shape), [&](IntsRef index) {
      Ints source(index);
      double total = 0;
      for (source[axis] = 0; source[axis] < columns; ++source[axis])
        if (double factor = matrix[index[axis] * columns + source[axis]];
            factor != 0)
          total += factor * x.at(source).real();
      return Scalar::ofReal(total);
    });
  }
  return narrowAll(x);
}

static Literal evaluatePad(PadOp op, const Literal &input) {
  Literal result(op.getType(),
                 convertScalar(Scalar::ofReal(op.getFill().convertToDouble()),
                               op.getFillAttr().getType(), elementOf(op)));
  forEachIndex(input.shape(), [&](IntsRef index) {
    Ints target;
    for (auto [coordinate, low, interior] :
         llvm::zip(index, op.getLow(), op.getInterior()))
      target.push_back(low + coordinate * (interior + 1));
    result.at(target) = input.at(index);
  });
  return result;
}

static Literal evaluateConcat(ConcatOp op, ArrayRef<Literal> inputs) {
  Literal result(op.getType());
  int64_t start = 0;
  for (const Literal &input : inputs) {
    forEachIndex(input.shape(), [&](IntsRef index) {
      Ints target(index);
      target[op.getAxis()] += start;
      result.at(target) = input.at(index);
    });
    start += input.shape()[op.getAxis()];
  }
  return result;
}

/// Visits each position of the gathered rows, and the one in `table` that it
/// stands for.
static void forEachGathered(const Literal &table, const Literal &indices,
                            llvm::function_ref<void(int64_t, int64_t)> visit) {
  int64_t rows = table.shape().front();
  int64_t width = product(table.shape().drop_front());
  for (int64_t i = 0; i < indices.size() && rows > 0; ++i) {
    int64_t row = std::clamp<int64_t>(indices[i].integer(), 0, rows - 1);
    for (int64_t column = 0; column < width; ++column)
      visit(i * width + column, row * width + column);
  }
}

static Literal evaluateGather(GatherOp op, const Literal &table,
                              const Literal &indices) {
  Literal result(op.getType());
  forEachGathered(table, indices,
                  [&](int64_t to, int64_t from) { result[to] = table[from]; });
  return result;
}

static Literal evaluateScatter(ScatterOp op, const Literal &rows,
                               const Literal &indices) {
  Type element = elementOf(op);
  Literal result(op.getType(), identityOf(op.getCombiner(), element));
  forEachGathered(result, indices, [&](int64_t from, int64_t to) {
    result[to] =
        combineScalars(op.getCombiner(), result[to], rows[from], element);
  });
  return narrowAll(result);
}

//===----------------------------------------------------------------------===//
// Reductions and contractions
//===----------------------------------------------------------------------===//

/// The positions of the elements whose coordinates are zero but along `axes`.
/// Adding positions of disjoint axes gives the position of their joint index.
static Ints positionsAlong(const Literal &literal, IntsRef axes) {
  Ints positions;
  forEachIndex(pick(literal.shape(), axes), [&](IntsRef coordinates) {
    Ints index(literal.shape().size(), 0);
    for (auto [axis, coordinate] : llvm::zip(axes, coordinates))
      index[axis] = coordinate;
    positions.push_back(literal.positionOf(index));
  });
  return positions;
}

/// Visits the positions in each slice along `axes`, in the order of the result.
static void forEachSlice(const Literal &input, IntsRef axes,
                         llvm::function_ref<void(int64_t, IntsRef)> visit) {
  Ints within = positionsAlong(input, axes);
  Ints starts = positionsAlong(input, otherAxes(input.type().getRank(), axes));
  for (auto [number, start] : llvm::enumerate(starts))
    visit(static_cast<int64_t>(number),
          llvm::map_to_vector(within, [&](int64_t p) { return start + p; }));
}

static Scalar reduceSlice(Combiner combiner, const Literal &input,
                          IntsRef slice) {
  Type element = input.type().getElementType();
  Scalar total = identityOf(combiner, element);
  for (int64_t position : slice)
    total = combineScalars(combiner, total, input[position], element);
  return total;
}

static Literal evaluateReduce(RankedTensorType type, Combiner combiner,
                              const Literal &input, IntsRef axes) {
  Literal result(type);
  forEachSlice(input, axes, [&](int64_t number, IntsRef slice) {
    result[number] = reduceSlice(combiner, input, slice);
  });
  return narrowAll(result);
}

static Literal evaluateArgReduce(ArgReduceOp op, const Literal &input) {
  Literal result(op.getType());
  forEachSlice(input, op.getAxes(), [&](int64_t number, IntsRef slice) {
    // A reduction keeps the very bits of its first extreme.
    Scalar extreme = reduceSlice(op.getCombiner(), input, slice);
    while (input[slice[result[number].bits]].bits != extreme.bits)
      ++result[number].bits;
  });
  return result;
}

static Literal evaluateSoftmax(const Literal &input, int64_t axis,
                               bool logarithm) {
  Literal result(input.type());
  forEachSlice(input, axis, [&](int64_t, IntsRef slice) {
    double largest = reduceSlice(Combiner::Max, input, slice).real(), total = 0;
    for (int64_t position : slice)
      total += std::exp(input[position].real() - largest);
    for (int64_t position : slice) {
      double shifted = input[position].real() - largest;
      result[position] = Scalar::ofReal(logarithm ? shifted - std::log(total)
                                                  : std::exp(shifted) / total);
    }
  });
  return narrowAll(result);
}

static Literal evaluateReplicaMean(const Literal &input, int64_t axis) {
  Literal result(input.type());
  forEachSlice(input, axis, [&](int64_t, IntsRef slice) {
    double total = reduceSlice(Combiner::Sum, input, slice).real();
    for (int64_t position : slice)
      result[position] =
          Scalar::ofReal(total / static_cast<double>(slice.size()));
  });
  return narrowAll(result);
}

static Literal evaluateDot(DotOp op, const Literal &lhs, const Literal &rhs) {
  DotSide left = op.getLeft(), right = op.getRight();
  Ints rows = positionsAlong(lhs, left.free());
  Ints columns = positionsAlong(rhs, right.free());
  Ints leftTerms = positionsAlong(lhs, left.contracting);
  Ints rightTerms = positionsAlong(rhs, right.contracting);
  bool real = isa<FloatType>(elementOf(op));

  Literal result(op.getType());
  int64_t position = 0;
  for (auto [leftBatch, rightBatch] : llvm::zip(
           positionsAlong(lhs, left.batch), positionsAlong(rhs, right.batch)))
    for (int64_t row : rows)
      for (int64_t column : columns) {
        Scalar total;
        for (auto [i, j] : llvm::zip(leftTerms, rightTerms)) {
          Scalar a = lhs[leftBatch + row + i], b = rhs[rightBatch + column + j];
          total = real ? Scalar::ofReal(total.real() + a.real() * b.real())
                       : Scalar{total.bits + a.bits * b.bits};
        }
        result[position++] = total;
      }
  return narrowAll(result);
}

/// A convolution and its adjoints add up the same products. This visits the
/// positions in input, filter and output that each one joins.
static void
forEachProduct(ConvAttr conv, const Literal &input, const Literal &filter,
               const Literal &output,
               llvm::function_ref<void(int64_t, int64_t, int64_t)> visit) {
  IntsRef taps = filter.shape().drop_back(2);
  int64_t channels = filter.shape()[taps.size()];
  int64_t outputs = filter.shape().back();
  forEachIndex(output.shape().drop_back(), [&](IntsRef pixel) {
    forEachIndex(taps, [&](IntsRef tap) {
      Ints source(pixel);
      for (size_t i = 0; i < taps.size(); ++i) {
        source[i + 1] = pixel[i + 1] * conv.getStrides()[i] +
                        tap[i] * conv.getDilations()[i] - conv.getLow()[i];
        if (source[i + 1] < 0 || source[i + 1] >= input.shape()[i + 1])
          return;
      }
      int64_t x = input.positionOf(join(source, Ints{0}));
      int64_t w = filter.positionOf(join(tap, Ints{0, 0}));
      int64_t y = output.positionOf(join(pixel, Ints{0}));
      for (int64_t out = 0; out < outputs; ++out) {
        int64_t group = out / (outputs / conv.getGroups());
        for (int64_t in = 0; in < channels; ++in)
          visit(x + group * channels + in, w + in * outputs + out, y + out);
      }
    });
  });
}

static Literal evaluateConv(Operation *op, const Literal &a, const Literal &b) {
  Literal result(typeOf(op->getResult(0)));
  auto add = [&](int64_t to, int64_t i, int64_t j) {
    result[to] = Scalar::ofReal(result[to].real() + a[i].real() * b[j].real());
  };
  if (auto conv = dyn_cast<ConvOp>(op))
    forEachProduct(conv.getGeometry(), a, b, result,
                   [&](int64_t x, int64_t w, int64_t y) { add(y, x, w); });
  else if (auto adjoint = dyn_cast<ConvInputGradOp>(op))
    forEachProduct(adjoint.getGeometry(), result, b, a,
                   [&](int64_t x, int64_t w, int64_t y) { add(x, y, w); });
  else
    forEachProduct(cast<ConvFilterGradOp>(op).getGeometry(), a, result, b,
                   [&](int64_t x, int64_t w, int64_t y) { add(w, x, y); });
  return narrowAll(result);
}

Literal evaluate(Operation *op, ArrayRef<Literal> operands) {
  RankedTensorType type = typeOf(op->getResult(0));
  auto byPosition = [&](llvm::function_ref<Scalar(int64_t)> element) {
    int64_t position = 0;
    return generate(type, [&](IntsRef) { return element(position++); });
  };
  return llvm::TypeSwitch<Operation *, Literal>(op)
      .Case([&](IotaOp) {
        return narrowAll(byPosition(
            [](int64_t i) { return Scalar{static_cast<uint64_t>(i)}; }));
      })
      .Case([&](DimOp dim) {
        int64_t size = operands[0].shape()[dim.getAxis()];
        return Literal(type, Scalar{static_cast<uint64_t>(size)});
      })
      .Case<ReshapeOp, AgainOp, StopGradientOp, CustomGradientOp, RequireOp>(
          [&](Operation *) {
            return byPosition([&](int64_t i) { return operands[0][i]; });
          })
      .Case<BroadcastOp, TransposeOp, ReverseOp, SliceOp, UnfoldOp>(
          [&](Operation *) {
            return generate(type, [&](IntsRef index) {
              return operands[0].at(viewedBy(op, index));
            });
          })
      .Case([&](FoldOp fold) { return evaluateFold(fold, operands[0]); })
      .Case([&](MixOp mix) { return evaluateMix(mix, operands[0]); })
      .Case([&](PadOp pad) { return evaluatePad(pad, operands[0]); })
      .Case([&](ConcatOp concat) { return evaluateConcat(concat, operands); })
      .Case([&](GatherOp gather) {
        return evaluateGather(gather, operands[0], operands[1]);
      })
      .Case([&](ScatterOp scatter) {
        return evaluateScatter(scatter, operands[0], operands[1]);
      })
      .Case([&](ReduceOp reduce) {
        return evaluateReduce(type, reduce.getCombiner(), operands[0],
                              reduce.getAxes());
      })
      .Case([&](FirstMaxOp max) {
        return evaluateReduce(type, Combiner::Max, operands[0], max.getAxes());
      })
      .Case(
          [&](ArgReduceOp arg) { return evaluateArgReduce(arg, operands[0]); })
      .Case([&](ReplicaMeanOp mean) {
        return evaluateReplicaMean(operands[0], mean.getAxisAttr().getInt());
      })
      .Case<SoftmaxOp, LogSoftmaxOp>([&](auto softmax) {
        return evaluateSoftmax(operands[0], softmax.getAxisAttr().getInt(),
                               isa<LogSoftmaxOp>(op));
      })
      .Case(
          [&](DotOp dot) { return evaluateDot(dot, operands[0], operands[1]); })
      .Case<ConvOp, ConvInputGradOp, ConvFilterGradOp>([&](Operation *) {
        return evaluateConv(op, operands[0], operands[1]);
      })
      .Default([&](Operation *) {
        return byPosition([&](int64_t i) {
          return evaluateElement(
              op, llvm::map_to_vector(operands,
                                      [&](const Literal &x) { return x[i]; }));
        });
      });
}

} // namespace weft::ir
