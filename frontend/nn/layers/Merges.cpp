#include "weft/nn/layers/Merges.h"

#include "frontend/nn/layers/UnaryLayer.h"

namespace weft::nn {

namespace {

using Inputs = std::vector<Features>;

class Merge final : public StandardLayer {
public:
  using Function = std::function<Features(const Inputs &, const CallContext &)>;

  Merge(std::string kind, bool castsInputs, Function function)
      : StandardLayer(std::move(kind), {.castsInputs = castsInputs}),
        function(std::move(function)) {
    config.emplace();
  }

private:
  Inputs call(const Inputs &inputs, const CallContext &context) const override {
    return {function(inputs, context)};
  }

  Function function;
};

} // namespace

static void requireTwo(const Inputs &inputs) {
  if (inputs.size() != 2)
    fail(ErrorCode::InvalidArgument, "it takes two inputs, not {}",
         inputs.size());
}

/// Gives all inputs, and their masks, axes after the batch up to one rank.
static Inputs alignRanks(Inputs inputs) {
  std::int64_t rank = 0;
  for (const Features &input : inputs)
    rank = std::max(rank, input.value.rank());
  for (Features &input : inputs)
    while (input.value.rank() < rank) {
      input.value = expandDims(input.value, 1);
      if (input.mask)
        input.mask = expandDims(*input.mask, 1);
    }
  return inputs;
}

/// A step is padding only if it is so in both.
static std::optional<Tensor> eitherMask(const Features &a, const Features &b) {
  if (!a.mask || !b.mask)
    return std::nullopt;
  return *a.mask | *b.mask;
}

using Combine = std::function<Tensor(const Features &, const Features &)>;

static Features fold(const Inputs &given, const Combine &combine) {
  Inputs inputs = alignRanks(given);
  Features total = inputs.front();
  for (const Features &next : std::span(inputs).subspan(1)) {
    total.value = combine(total, next);
    total.mask = eitherMask(total, next);
  }
  total.logits.reset();
  return total;
}

static LayerPtr elementwise(std::string kind,
                            std::function<Features(const Inputs &)> function) {
  return std::make_shared<Merge>(
      std::move(kind), /*castsInputs=*/true,
      [function = std::move(function)](const Inputs &inputs,
                                       const CallContext &) {
        return function(inputs);
      });
}

static Features addUp(const Inputs &inputs) {
  return fold(inputs, [](const Features &a, const Features &b) {
    return a.value + b.value;
  });
}

LayerPtr add() { return elementwise("Add", addUp); }

LayerPtr average() {
  return elementwise("Average", [](const Inputs &inputs) {
    Features total = addUp(inputs);
    total.value = total.value / std::ssize(inputs);
    return total;
  });
}

LayerPtr subtract() {
  return elementwise("Subtract", [](const Inputs &inputs) {
    requireTwo(inputs);
    return fold(inputs, [](const Features &a, const Features &b) {
      return a.value - b.value;
    });
  });
}

/// The value of `input`, and `fill` where it is masked.
static Tensor filled(const Features &input, const Operand &fill) {
  return input.mask ? where(alignedMask(input), input.value, fill)
                    : input.value;
}

// As in Keras 3, masked steps take no part in a product or an extreme.

LayerPtr multiply() {
  return elementwise("Multiply", [](const Inputs &inputs) {
    Features product = fold(inputs, [](const Features &a, const Features &b) {
      return filled(a, 1) * filled(b, 1);
    });
    product.value = filled(product, 0);
    return product;
  });
}

static LayerPtr extreme(std::string kind, decltype(&maximum) choose) {
  return elementwise(std::move(kind), [=](const Inputs &inputs) {
    return fold(inputs, [&](const Features &a, const Features &b) {
      Tensor right = filled(b, a.value);
      return choose(filled(a, right), right);
    });
  });
}

LayerPtr maximumLayer() { return extreme("Maximum", maximum); }
LayerPtr minimumLayer() { return extreme("Minimum", minimum); }

/// Masks go end to end along an axis that they have. Along another, a step is
/// padding only if it is so in every input.
static std::optional<Tensor> joinMasks(const Inputs &inputs,
                                       std::int64_t axis) {
  if (std::ranges::none_of(
          inputs, [](const Features &input) { return input.mask.has_value(); }))
    return std::nullopt;
  std::vector<Tensor> masks;
  for (const Features &input : inputs) {
    std::vector<Range> oneFeature(input.value.rank());
    oneFeature.back() = {0, 1};
    Tensor real = onesLike(cast(slice(input.value, oneFeature), DType::Bool));
    masks.push_back(input.mask ? real & alignedMask(input) : real);
  }
  return any(concat(masks, axis), -1);
}

LayerPtr concatenate(std::int64_t axis) {
  LayerPtr layer = std::make_shared<Merge>(
      "Concatenate", /*castsInputs=*/false,
      [=](const Inputs &inputs, const CallContext &context) {
        const Tensor &first = inputs.front().value;
        bool isMixed = std::ranges::any_of(inputs, [&](const Features &input) {
          return input.value.dtype() != first.dtype();
        });
        std::vector<Tensor> parts;
        for (const Features &input : inputs)
          parts.push_back(
              cast(input.value, isMixed ? context.dtype : first.dtype()));
        Features joined = concat(parts, exampleAxis(first.shape(), axis));
        joined.mask = joinMasks(inputs, axis);
        return joined;
      });
  return configured(layer, {{"axis", axis}});
}

LayerPtr dot(const DotOptions &options) {
  LayerPtr layer = elementwise("Dot", [=](const Inputs &inputs) {
    requireTwo(inputs);
    // The batch is 'A', and the axis of the sum 'B'.
    std::string result = "A";
    auto prepare = [&](const Tensor &x, std::int64_t axis) {
      std::int64_t along = exampleAxis(x.shape(), axis);
      std::string letters = "A";
      for (std::int64_t i = 1; i < x.rank(); ++i)
        if (i == along) {
          letters += 'B';
        } else {
          letters += static_cast<char>('a' + result.size());
          result += letters.back();
        }
      return std::pair(
          options.normalize ? unitLength(x, along, /*shortest=*/1e-7) : x,
          letters);
    };
    auto [a, left] = prepare(inputs[0].value, options.leftAxis);
    auto [b, right] = prepare(inputs[1].value, options.rightAxis);
    Tensor product =
        einsum(fmt::format("{},{}->{}", left, right, result), a, b);
    return product.rank() == 1 ? expandDims(product, 1) : product;
  });
  return configured(layer,
                    {{"axes", Shape{options.leftAxis, options.rightAxis}},
                     {"normalize", options.normalize}});
}

} // namespace weft::nn
