// N is the batch, C the channels and F the outputs. An image is cut into H by W
// tiles, T in the whole batch, and each gives S by S products. A large filter
// is B by B blocks of K by K taps, whose inputs are taken as more channels.

#include "ir/Builder.h"
#include "ir/Control.h"
#include "ir/Queries.h"
#include "passes/Panels.h"
#include "passes/Passes.h"
#include "passes/Preconditions.h"
#include "passes/Steady.h"
#include "passes/Winograd.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_USEWINOGRAD
#include "passes/Passes.h.inc"

namespace {

using llvm::divideCeilSigned;

/// A convolution with stride 1. Negative padding crops.
struct Correlation {
  int64_t batch, channels, features, taps;
  std::array<int64_t, 2> outputSize, low;
  /// Whether the filter is mixed once for many runs.
  bool hasSteadyFilter = false;
};

struct Method : Winograd {
  int64_t blocks;
};

/// Nothing if a direct sum is about as fast.
std::optional<Method> chooseMethod(const Correlation &conv, int64_t lanes) {
  // Cycles for a vector: of products, of mixed inputs or outputs, and of mixed
  // filters, which come from further away.
  constexpr double kProduct = 0.6, kTile = 9, kFilter = 24, kSteadyFilter = 7;
  constexpr double kMargin = 0.85;
  auto real = [](int64_t number) { return static_cast<double>(number); };
  double channels = real(conv.channels);
  double channelVectors = real(divideCeilSigned(conv.channels, lanes));
  double featureVectors = real(divideCeilSigned(conv.features, lanes));
  auto [height, width] = conv.outputSize;
  double least = kMargin * real(conv.taps * conv.taps) * channels *
                 featureVectors *
                 (kProduct * real(conv.batch * height * width) + kSteadyFilter);

  std::optional<Method> best;
  for (int64_t span : Winograd::kSpans)
    for (int64_t taps = 2; taps < span; ++taps) {
      if (conv.taps % taps != 0)
        continue;
      Method method{{span - taps + 1, taps}, conv.taps / taps};
      double tiles =
          real(conv.batch * divideCeilSigned(height, method.outputs) *
               divideCeilSigned(width, method.outputs));
      double blocks = real(method.blocks * method.blocks);
      double cycles =
          real(span * span) *
          (blocks * channels * featureVectors *
               (kProduct * tiles +
                (conv.hasSteadyFilter ? kSteadyFilter : kFilter)) +
           kTile * tiles * (blocks * channelVectors + featureVectors));
      if (cycles < least) {
        least = cycles;
        best = method;
      }
    }
  return best;
}

class Lowering {
public:
  Lowering(Operation *op, const Correlation &conv, const Method &method)
      : b(op), conv(conv), method(method), span(method.span()),
        high(divideCeilSigned(conv.outputSize[0], method.outputs)),
        wide(divideCeilSigned(conv.outputSize[1], method.outputs)) {}

  Value correlate(Value image, Value filter, int64_t lanes) {
    Value inputs = mixInputs(image);
    Value products = b.dot({inputs, 0, 2}, {mixFilter(filter, lanes), 0, 2});
    // [S, S, N, H, W, F] -> [N, H, S, W, S, F]
    products = b.transpose(b.reshape(products, {span, span, conv.batch, high,
                                                wide, conv.features}),
                           {2, 3, 0, 4, 1, 5});
    Value tiles = mix(products, {2, 4}, method.ofOutputs().transposed());
    Value all = b.reshape(tiles, {conv.batch, high * method.outputs,
                                  wide * method.outputs, conv.features});
    return cover(all, {0, 0}, conv.outputSize);
  }

  Value filterGradient(Value image, Value dy) {
    Value inputs = mixInputs(image);
    Value sums = b.dot({inputs, 0, 1}, {mixOutputs(dy), 0, 1});
    int64_t blocks = method.blocks;
    // [S, S, B, B, C, F] -> [B, S, B, S, C, F]
    sums = b.transpose(b.reshape(sums, {span, span, blocks, blocks,
                                        conv.channels, conv.features}),
                       {2, 0, 3, 1, 4, 5});
    return b.reshape(mix(sums, {1, 3}, method.ofFilter().transposed()),
                     {conv.taps, conv.taps, conv.channels, conv.features});
  }

private:
  Value mix(Value x, IntsRef axes, const Winograd::Matrix &matrix) {
    auto type =
        RankedTensorType::get({matrix.rows, matrix.columns}, b.getF64Type());
    return b.infer<MixOp>(x, axes,
                          cast<DenseFPElementsAttr>(DenseElementsAttr::get(
                              type, ArrayRef(matrix.elements))));
  }

  /// [.., .., N, H, W, ...] -> [S * S, T, the rest]
  Value mixTiles(Value x, const Winograd::Matrix &matrix) {
    return b.reshape(mix(x, {0, 1}, matrix),
                     {span * span, conv.batch * high * wide,
                      product(shapeOf(x).drop_front(5))});
  }

  /// The part of an image of this size that starts `before` its first pixel.
  Value cover(Value image, std::array<int64_t, 2> before,
              std::array<int64_t, 2> size) {
    Ints low(4, 0), above = low, starts = low, stops(shapeOf(image));
    for (int64_t i : {0, 1}) {
      low[i + 1] = std::max<int64_t>(before[i], 0);
      above[i + 1] = std::max<int64_t>(size[i] - before[i] - stops[i + 1], 0);
      starts[i + 1] = low[i + 1] - before[i];
      stops[i + 1] = starts[i + 1] + size[i];
    }
    return b.slice(b.pad(image, 0, low, above), starts, stops);
  }

  Value unfold(Value x, int64_t size, int64_t stride, int64_t dilation) {
    return b.infer<UnfoldOp>(x, b.window({1, 2}, {size, size}, {stride, stride},
                                         {dilation, dilation}));
  }

  /// [N, height, width, C] -> [S * S, T, B * B * C]
  Value mixInputs(Value image) {
    Value padded = cover(image, conv.low,
                         {high * method.outputs + conv.taps - 1,
                          wide * method.outputs + conv.taps - 1});
    // [N, H, W, C, B, B, S, S]
    Value tiles = unfold(unfold(padded, method.blocks, 1, method.taps), span,
                         method.outputs, 1);
    return mixTiles(b.transpose(tiles, {6, 7, 0, 1, 2, 4, 5, 3}),
                    method.ofInputs());
  }

  /// [taps, taps, C, F] -> [S * S, panels, B * B * C, F / panels]
  Value mixFilter(Value filter, int64_t lanes) {
    int64_t width = panelWidth(conv.features, lanes);
    int64_t panels = conv.features / width;
    Value blocks =
        b.reshape(filter, {method.blocks, method.taps, method.blocks,
                           method.taps, conv.channels, panels, width});
    Value mixed = mix(b.transpose(blocks, {1, 3, 5, 0, 2, 4, 6}), {0, 1},
                      method.ofFilter());
    return b.reshape(mixed,
                     {span * span, panels,
                      method.blocks * method.blocks * conv.channels, width});
  }

  /// [N, height, width, F] -> [S * S, T, F]
  Value mixOutputs(Value dy) {
    int64_t side = method.outputs;
    Value tiles =
        b.reshape(cover(dy, {0, 0}, {high * side, wide * side}),
                  {conv.batch, high, side, wide, side, conv.features});
    return mixTiles(b.transpose(tiles, {2, 4, 0, 1, 3, 5}), method.ofOutputs());
  }

  Builder b;
  Correlation conv;
  Method method;
  int64_t span, high, wide;
};

bool isPlain(ConvAttr geometry, Value filter) {
  auto areOnes = [](IntsRef list) { return list == IntsRef{1, 1}; };
  return elementOf(filter).isF32() && areOnes(geometry.getStrides()) &&
         areOnes(geometry.getDilations()) && geometry.getGroups() == 1 &&
         shapeOf(filter)[0] == shapeOf(filter)[1];
}

Correlation correlationOf(Value input, Value filter, Value output,
                          IntsRef low) {
  IntsRef shape = shapeOf(output);
  return {.batch = shape[0],
          .channels = shapeOf(input)[3],
          .features = shape[3],
          .taps = shapeOf(filter)[0],
          .outputSize = {shape[1], shape[2]},
          .low = {low[0], low[1]}};
}

struct UseWinograd : impl::UseWinogradBase<UseWinograd> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(
            verifyGraph(getOperation(), {Need::KnownSizes, Need::NoEmptyOps})))
      return signalPassFailure();
    if (getOperation()->hasAttr(kNoWinogradAttr))
      return markAllAnalysesPreserved();
    DenseSet<Value> steady = findSteady(getOperation().front());
    for (Operation *op : allOpsOf(getOperation()))
      if (Value faster = isConvolution(op) ? lower(op, steady) : Value()) {
        steady.erase(op->getResult(0));
        op->getResult(0).replaceAllUsesWith(faster);
        op->erase();
      }
  }

  Value lower(Operation *op, const DenseSet<Value> &steady) const {
    auto geometry = op->getAttrOfType<ConvAttr>("geometry");
    Value image = op->getOperand(0), filter = op->getOperand(1),
          output = op->getResult(0);
    if (isa<ConvFilterGradOp>(op))
      std::swap(filter, output);
    if (!isPlain(geometry, filter))
      return {};
    Ints low(geometry.getLow());
    if (isa<ConvInputGradOp>(op))
      for (int64_t &margin : low)
        margin = shapeOf(filter)[0] - 1 - margin;
    Correlation conv = correlationOf(image, filter, output, low);
    conv.hasSteadyFilter = steady.contains(filter);
    int64_t lanes = vectorBytes / bytesOf(elementOf(filter));
    std::optional<Method> method = chooseMethod(conv, lanes);
    if (!method)
      return {};

    Lowering lowering(op, conv, *method);
    if (isa<ConvFilterGradOp>(op))
      return lowering.filterGradient(image, output);
    if (isa<ConvInputGradOp>(op)) {
      Builder b(op);
      filter =
          b.transpose(b.infer<ReverseOp>(filter, Ints{0, 1}), {0, 1, 3, 2});
    }
    return lowering.correlate(image, filter, lanes);
  }
};

} // namespace
} // namespace weft::ir
