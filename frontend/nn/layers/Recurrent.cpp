#include "weft/nn/layers/Recurrent.h"

#include "frontend/nn/Precision.h"
#include "frontend/nn/layers/RecurrentLayer.h"
#include "frontend/nn/layers/UnaryLayer.h"
#include "frontend/nn/layers/Window.h"
#include "weft/Control.h"
#include "weft/GradientTape.h"
#include "weft/nn/Model.h"

namespace weft::nn {

namespace {

using Tensors = std::vector<Tensor>;

Tensor columns(const Tensor &x, std::int64_t first, std::int64_t count) {
  std::vector<Range> ranges(x.rank());
  ranges.back() = {first, first + count};
  return slice(x, ranges);
}

Tensor swapBatchAndSteps(const Tensor &x) { return swapAxes(x, 0, 1); }

/// The arithmetic of one step. Products are in the layer's type, and gates and
/// states at least f32, so that rounding does not pile up along a sequence.
struct Step {
  const RecurrentOptions &options;
  Tensor recurrentKernel;
  std::optional<Tensor> recurrentBias = std::nullopt;
  /// The features of the state that dropout leaves.
  std::optional<Tensor> kept = std::nullopt;

  /// The columns of `count` gates, from gate number `first`.
  Tensor gates(const Tensor &x, int first, int count = 1) const {
    return columns(x, first * options.units, count * options.units);
  }
  Tensor recur(const Tensor &h, const Tensor &kernel) const {
    Tensor seen = kept ? dropOut(h, *kept, options.recurrentDropout) : h;
    seen = cast(seen, kernel.dtype());
    return widen(kernel.rank() == 2
                     ? matmul(seen, kernel)
                     : conv(seen, kernel, {.padding = Padding::Same}));
  }
  Tensor open(const Tensor &x) const {
    return activate(options.recurrentActivation, x).value;
  }
  Tensor squash(const Tensor &x) const {
    return activate(options.activation, x).value;
  }

  Tensors simple(const Tensor &x, const Tensors &states) const {
    return {squash(x + recur(states[0], recurrentKernel))};
  }

  /// The gates are input, forget, candidate and output.
  Tensors lstm(const Tensor &x, const Tensors &states) const {
    Tensor z = x + recur(states[0], recurrentKernel);
    Tensor cell =
        open(gates(z, 1)) * states[1] + open(gates(z, 0)) * squash(gates(z, 2));
    return {open(gates(z, 3)) * squash(cell), cell};
  }

  /// The gates are update, reset and candidate.
  Tensors gru(const Tensor &x, const Tensors &states) const {
    const Tensor &h = states[0];
    Tensor z = recur(h, gates(recurrentKernel, 0, options.resetAfter ? 3 : 2));
    if (recurrentBias)
      z = z + *recurrentBias;
    Tensor update = open(gates(x, 0) + gates(z, 0));
    Tensor reset = open(gates(x, 1) + gates(z, 1));
    Tensor recalled = options.resetAfter
                          ? reset * gates(z, 2)
                          : recur(reset * h, gates(recurrentKernel, 2));
    return {update * h + (1 - update) * squash(gates(x, 2) + recalled)};
  }
};

struct Cell {
  std::string_view kind;
  std::int64_t gates;
  /// The first is the output.
  std::size_t states;
  Tensors (Step::*advance)(const Tensor &, const Tensors &) const;
};

constexpr Cell kSimple{"SimpleRNN", 1, 1, &Step::simple};
constexpr Cell kLstm{"LSTM", 4, 2, &Step::lstm};
constexpr Cell kGru{"GRU", 3, 1, &Step::gru};

class Recurrent final : public RecurrentLayer {
public:
  /// With a `window`, its products are convolutions.
  Recurrent(const Cell &cell, const RecurrentOptions &options,
            const std::optional<Window> &window = std::nullopt)
      : RecurrentLayer(window ? kindFor("ConvLSTM", window->spatial)
                              : std::string(cell.kind),
                       options, cell.states),
        cell(cell), window(window) {
    requirePositive("the batch of a stateful layer",
                    options.statefulBatch.value_or(1));
    requirePositive("units", options.units);
    requireRate(options.dropout);
    requireRate(options.recurrentDropout);
    if (options.dropout > 0 || options.recurrentDropout > 0)
      addRandom(options.seed);
    layout = window ? Layout::ChannelsLast : Layout::None;
    configure();
  }

  LayerPtr remake(const RecurrentOptions &changed) const override {
    auto copy = std::make_shared<Recurrent>(cell, changed, window);
    copy->layout = layout;
    return copy;
  }

private:
  void configure() {
    addConfig({{window ? "filters" : "units", options.units},
               {"activation", options.activation},
               {"return_sequences", options.returnSequences},
               {"return_state", options.returnState},
               {"go_backwards", options.goBackwards},
               {"stateful", options.statefulBatch.has_value()},
               {"zero_output_for_mask", options.zeroOutputForMask},
               {"dropout", options.dropout},
               {"recurrent_dropout", options.recurrentDropout},
               {"seed", options.seed},
               {"recurrent_initializer", options.recurrentInitializer},
               {"recurrent_regularizer", options.recurrentRegularizer}});
    addKernelConfig(options);
    addBiasConfig(options);
    if (&cell != &kSimple)
      addConfig({{"recurrent_activation", options.recurrentActivation}});
    if (&cell == &kLstm)
      addConfig({{"unit_forget_bias", options.unitForgetBias}});
    if (&cell == &kGru)
      addConfig({{"reset_after", options.resetAfter}});
    if (window)
      addConfig(window->config());
  }

  void requireSequence(const Shape &input) const {
    if (!window)
      requireSpatialAxes(input, 1);
    else if (std::ssize(input) != window->spatial + 3)
      fail(ErrorCode::InvalidArgument,
           "it needs examples with steps, channels and {} spatial axes, and "
           "gets {}",
           window->spatial, describe(exampleShape(input)));
  }

  Shape kernelShape(std::int64_t rows, std::int64_t width) const {
    return window ? window->kernelShape(rows, width) : Shape{rows, width};
  }

  bool hasTwoBiases() const { return &cell == &kGru && options.resetAfter; }

  Initializer firstBias() const {
    if (&cell != &kLstm || !options.unitForgetBias)
      return options.biasInitializer;
    return [units = options.units, draw = asDraw(options.biasInitializer)](
               const Shape &, const Random &random) {
      return concat(
          {draw({units}, random), ones({units}), draw({2 * units}, random)});
    };
  }

  void build(const std::vector<ArrayType> &inputs) override {
    Shape sequence = withChannelsLast(inputs.front().shape, 2);
    requireSequence(sequence);
    std::int64_t width = elementCount({cell.gates, options.units});
    addWeight("kernel", kernelShape(channelsOf(sequence), width),
              options.kernelInitializer, options.kernelRegularizer);
    addWeight("recurrent_kernel", kernelShape(options.units, width),
              options.recurrentInitializer, options.recurrentRegularizer);
    if (options.useBias)
      addWeight("bias", hasTwoBiases() ? Shape{2, width} : Shape{width},
                firstBias(), options.biasRegularizer);
    if (!options.statefulBatch)
      return;
    sequence[0] = *options.statefulBatch;
    Shape state =
        zeroState(projectInputs(placeholder({DType::F32, sequence}, "input"),
                                Mode::Inference))
            .shape();
    for (std::size_t i = 0; i < cell.states; ++i)
      addState(fmt::format("carried_{}", i), state, 0.0);
  }

  /// What the inputs give to the gates of all steps, [steps, batch, gates]: one
  /// large product, outside the loop.
  Tensor projectInputs(Tensor x, Mode mode) const {
    Tensor kernel = cast(weights()[0].variable, x.dtype());
    requireSequence(x.shape());
    requireSameChannels(x.shape(), kernel.dim(-2));
    if (mode == Mode::Training && options.dropout > 0)
      x = dropOut(
          x, random().bernoulli(slice(x, {{}, {0, 1}}), 1 - options.dropout),
          options.dropout);
    Tensor projected =
        widen(window ? swapBatchAndSteps(unfoldSteps(
                           window->convolve(foldSteps(x), kernel, 1), x))
                     : einsum("btf,fg->tbg", x, kernel));
    return options.useBias ? projected + biasRow(0, projected.dtype())
                           : projected;
  }

  Tensor biasRow(std::int64_t row, DType dtype) const {
    Tensor bias = cast(weights()[2].variable, dtype);
    return hasTwoBiases() ? slice(bias, {{row, row + 1}}) : bias;
  }

  Tensor zeroState(const Tensor &projected) const {
    return zerosLike(sum(columns(projected, 0, options.units), 0));
  }

  const Variable &carried(std::size_t state) const {
    return weights()[weights().size() - cell.states + state].variable;
  }

  /// A batch of another size fails the step, and not the trace, since a model
  /// finds its types with a batch of one.
  Tensors carriedStates(const Tensor &blank) const {
    if (blank.dim(0) == kUnknown)
      fail(ErrorCode::Unsupported,
           "it is stateful, so it needs a known batch size");
    if (blank.dim(0) != options.statefulBatch)
      return Tensors(
          cell.states,
          require(
              blank, blank != 0,
              fmt::format(
                  "{} is stateful, so it needs batches of {}, and not of {}",
                  kind(), *options.statefulBatch, blank.dim(0))));
    Tensors states;
    while (states.size() < cell.states)
      states.push_back(cast(carried(states.size()), blank.dtype()));
    return states;
  }

  /// `output`, with the assignments that keep `states` for the next batch.
  Tensor carryOver(const Tensors &states, const Tensor &output) const {
    if (output.dim(0) != options.statefulBatch)
      return output;
    Tensors effects;
    for (std::size_t i = 0; i < cell.states; ++i)
      effects.push_back(
          carried(i).assign(cast(stopGradient(states[i]), DType::F32)));
    return after(effects, output);
  }

  Tensors firstStates(const std::vector<Features> &inputs,
                      const Tensor &blank) const {
    if (inputs.size() == 1)
      return options.statefulBatch ? carriedStates(blank)
                                   : Tensors(cell.states, blank);
    if (inputs.size() != 1 + cell.states)
      fail(ErrorCode::InvalidArgument, "it has {} state(s), and is given {}",
           cell.states, inputs.size() - 1);
    Tensors states;
    for (const Features &state : std::span(inputs).subspan(1)) {
      states.push_back(withChannelsLast(widen(state.value)));
      if (!compatible(states.back().shape(), blank.shape()))
        fail(ErrorCode::InvalidArgument,
             "its states have the shape {}, and it is given {}",
             describe(blank.shape()), describe(states.back().shape()));
    }
    return states;
  }

  /// The carries are the states, and with a mask then the latest output.
  Tensors advance(const Step &step, const Tensors &carries,
                  const Tensors &rows) const {
    Tensors next = (step.*cell.advance)(rows[0], carries);
    if (rows.size() == 1)
      return next;
    const Tensor &isReal = rows[1];
    next.push_back(options.zeroOutputForMask
                       ? where(isReal, next[0], 0)
                       : where(isReal, next[0], carries.back()));
    for (std::size_t i = 0; i < cell.states; ++i)
      next[i] = where(isReal, next[i], carries[i]);
    return next;
  }

  std::vector<Features> call(const std::vector<Features> &inputs,
                             const CallContext &context) const override {
    const Features &sequence = inputs.front();
    Tensors rows{
        projectInputs(withChannelsLast(sequence.value, 2), context.mode)};
    Tensor blank = zeroState(rows[0]);
    Tensors first = firstStates(inputs, blank);
    std::size_t latest = sequence.mask ? cell.states : 0;
    if (sequence.mask) {
      rows.push_back(swapBatchAndSteps(alignedMask(sequence)));
      first.push_back(blank);
    }

    Step step{options, cast(weights()[1].variable, context.dtype)};
    if (options.useBias && hasTwoBiases())
      step.recurrentBias = biasRow(1, blank.dtype());
    if (context.mode == Mode::Training && options.recurrentDropout > 0)
      step.kept = random().bernoulli(blank, 1 - options.recurrentDropout);
    auto [last, all] = scan(
        [&](const Tensors &carries, const Tensors &row) {
          Scanned next{advance(step, carries, row)};
          if (options.returnSequences)
            next.outputs = {cast(next.carries[latest], context.dtype)};
          return next;
        },
        first, rows, {.reverse = options.goBackwards});

    std::vector<Features> outputs{
        inOwnLayout(cast(last[latest], context.dtype))};
    if (options.returnSequences) {
      outputs[0].value = inOwnLayout(
          swapBatchAndSteps(options.goBackwards ? reverse(all[0], 0) : all[0]),
          2);
      outputs[0].mask = sequence.mask;
    }
    for (std::size_t i = 0; options.returnState && i < cell.states; ++i)
      outputs.emplace_back(inOwnLayout(cast(last[i], context.dtype)));
    outputs[0].value = carryOver(last, outputs[0].value);
    return outputs;
  }

  const Cell &cell;
  std::optional<Window> window;
};

} // namespace

LayerPtr lstm(const RecurrentOptions &options) {
  return std::make_shared<Recurrent>(kLstm, options);
}

LayerPtr gru(const RecurrentOptions &options) {
  return std::make_shared<Recurrent>(kGru, options);
}

LayerPtr simpleRnn(const RecurrentOptions &options) {
  return std::make_shared<Recurrent>(kSimple, options);
}

static LayerPtr convLstm(const RecurrentOptions &options,
                         const RecurrentWindow &window, int spatial) {
  return std::make_shared<Recurrent>(kLstm, options, Window(window, spatial));
}

LayerPtr convLstm1d(const RecurrentOptions &options,
                    const RecurrentWindow &window) {
  return convLstm(options, window, 1);
}
LayerPtr convLstm2d(const RecurrentOptions &options,
                    const RecurrentWindow &window) {
  return convLstm(options, window, 2);
}
LayerPtr convLstm3d(const RecurrentOptions &options,
                    const RecurrentWindow &window) {
  return convLstm(options, window, 3);
}

void resetStates(const Model &model) {
  for (const LayerPtr &layer : model.allLayers())
    for (const Weight &weight : layer->weights())
      if (isCarriedState(weight))
        weight.variable.setValue(Array::zeros(weight.variable.shape()));
}

} // namespace weft::nn
