#include "weft/nn/Layer.h"

#include "frontend/nn/Names.h"
#include "frontend/nn/Precision.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Advice.h"
#include "weft/GradientTape.h"
#include "weft/NameScope.h"

namespace weft::nn {

/// A slip in a model file should not take all of the machine's memory.
constexpr std::int64_t kMaxWeightElements = std::int64_t{1} << 30;

Layer::Layer(std::string kind) : Layer(std::move(kind), Traits()) {}

Layer::Layer(std::string kind, Traits traits)
    : className(std::move(kind)), traits(traits) {}

static void requireBatch(const Features &input) {
  const Shape &shape = input.value.shape();
  if (shape.empty())
    fail(ErrorCode::InvalidArgument, "its input has no batch axis");
  if (!input.mask)
    return;
  Shape leading = shape;
  leading.resize(std::min(shape.size(), input.mask->shape().size()));
  if (input.mask->dtype() != DType::Bool || leading.empty() ||
      !compatible(input.mask->shape(), leading))
    fail(ErrorCode::InvalidArgument,
         "its mask is {}, and must be bools over the leading axes of {}",
         input.mask->type().str(), input.value.type().str());
}

/// As in Keras, this is per example, where a penalty on a weight is not.
static Tensor activityPenalty(const Regularizer &regularizer,
                              const Tensor &output) {
  Tensor examples = maximum(axisSize(output, 0), 1);
  return regularizer(cast(output, DType::F32)) / cast(examples, DType::F32);
}

std::vector<Features> Layer::operator()(std::vector<Features> inputs,
                                        CallContext context) {
  return within(describe(*this), [&] {
    if (context.mode == Mode::Training && !omissions.empty())
      fail(ErrorCode::Unsupported,
           "Weft does not implement {}, so the model runs but cannot be "
           "trained",
           omissions.front());
    if (inputs.empty())
      fail(ErrorCode::InvalidArgument, "it has no input");
    context.frozen |= !trainable;
    context.dtype = precision.value_or(context.dtype);
    if (!isFloat(context.dtype))
      fail(ErrorCode::InvalidArgument, "it computes in floats, not in {}",
           info(context.dtype).name);

    NameScope scope(nameOf(*this));
    std::optional<RecomputeScope> again;
    if (recompute)
      again.emplace();
    std::vector<ArrayType> types;
    for (Features &input : inputs) {
      requireBatch(input);
      if (traits.castsInputs)
        input.value = cast(input.value, context.dtype);
      types.push_back(input.value.type());
    }
    if (!built) {
      ownWeights.clear(); // A build that threw may have left some.
      build(types);
      built = true;
    }

    std::vector<Features> outputs = call(inputs, context);
    for (Features &output : outputs) {
      if (traits.keepsMask)
        output.mask = inputs.front().mask;
      if (activityRegularizer && context.penalties)
        context.penalties->push_back(
            activityPenalty(activityRegularizer, output.value));
    }
    return outputs;
  });
}

Variable Layer::addWeight(std::string weightName, const Shape &shape,
                          Initializer initializer, Regularizer regularizer) {
  if (elementCount(shape) > kMaxWeightElements)
    fail(ErrorCode::ResourceExhausted,
         "its {} of shape {} is past the limit of {} elements", weightName,
         describe(shape), kMaxWeightElements);
  Variable variable(Array::zeros(shape), weightPath(*this, weightName));
  ownWeights.push_back({std::move(weightName), variable, std::move(initializer),
                        std::move(regularizer)});
  return variable;
}

Variable Layer::addState(std::string weightName, const Shape &shape,
                         Initializer initializer) {
  Variable variable =
      addWeight(std::move(weightName), shape, std::move(initializer));
  ownWeights.back().trainable = false;
  return variable;
}

void Layer::adoptWeight(const Variable &variable, bool isTrainable) {
  ownWeights.push_back({.name = variable.name(),
                        .variable = variable,
                        .initializer = 0.0,
                        .trainable = isTrainable,
                        .isAdopted = true});
  initialized = true;
}

void Layer::addLayer(LayerPtr layer) {
  if (!layer || layer->name.empty())
    fail(ErrorCode::InvalidArgument, "a sublayer needs a name");
  ownLayers.push_back(std::move(layer));
}

void Layer::addRandom(std::optional<std::uint64_t> seed) {
  ownSeed = seed;
  stream.emplace(seed.value_or(0));
}

} // namespace weft::nn
