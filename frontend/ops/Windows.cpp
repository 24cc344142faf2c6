// Convolution and pooling, with the two paddings that Keras has.

#include "frontend/Operands.h"
#include "frontend/ops/Sliding.h"
#include "runtime/Advice.h"

namespace weft {

/// Where unknown sizes decide the margins, it gives only the result's type. A
/// model can so describe its layers before it knows the size of its images.
static Tensor slide(const Tensor &images, ops::Sliding sliding, Padding padding,
                    llvm::function_ref<Tensor(const ops::Sliding &)> apply) {
  Tensor unpadded = apply(sliding);
  bool areMarginsKnown = true;
  for (std::int64_t i = 0; i < images.rank() - 2; ++i) {
    std::int64_t dilation =
        sliding.dilations.empty() ? 1 : sliding.dilations[i];
    std::int64_t span = (sliding.window[i] - 1) * dilation + 1;
    if (padding == Padding::Valid && unpadded.dim(i + 1) == 0)
      reject("has a window that spans {}, which does not fit in axis {} of {}; "
             "use a smaller one, or Padding::Same",
             span, i + 1, images.type().str());
    if (images.dim(i + 1) == kUnknown && span > 2 && !sliding.strides.empty())
      areMarginsKnown &= std::exchange(sliding.strides[i], 1) == 1;
  }
  if (padding == Padding::Valid)
    return unpadded;
  sliding.padding = ops::Margins::SameUpper;
  Tensor result = apply(sliding);
  if (areMarginsKnown)
    return result;
  return addNode(detail::Node::Unsupported{Call::outermost().site().sentence(
                     "needs known spatial sizes for Padding::Same with these "
                     "strides; give the placeholder those sizes, or use jit")},
                 result.type());
}

static Tensor imagesOf(const Operand &x, Takes takes) {
  Tensor images = tensorOf(x, takes);
  if (images.rank() < 3)
    reject("takes [batch, spatial..., channels], not {}; add the missing axes "
           "with expandDims",
           images.type().str());
  return images;
}

Tensor conv(const Operand &x, const Operand &filter,
            const ConvOptions &options) {
  Call call("conv", x, filter);
  Tensor images = imagesOf(x, Takes::Floats);
  Tensor weights = tensorOf(filter, Takes::Floats);
  const Shape &shape = weights.shape();
  if (weights.rank() != images.rank() || !isKnown(shape))
    reject("cannot convolve {} with {}: the filter must be [spatial..., "
           "channels, outputs], with known sizes{}",
           images.type().str(), weights.type().str(),
           images.rank() < weights.rank()
               ? "; add the images' batch or channel axis with expandDims"
               : "");
  bool channelsDiffer =
      options.groups == 1 && !fits({images.dim(-1)}, {weights.dim(-2)});
  return slide(
      images,
      {{shape.begin(), shape.end() - 2}, options.strides, options.dilations},
      options.padding, [&](const ops::Sliding &sliding) {
        return withAdvice(
            channelsDiffer
                ? "transpose the images to [batch, spatial..., channels], or "
                  "the filter to [spatial..., channels, outputs]"
                : "",
            [&] {
              return ops::convolve(images, weights, sliding, options.groups);
            });
      });
}

static ops::Sliding slidingOf(const PoolOptions &options) {
  return {options.window,
          options.strides.empty() ? options.window : options.strides};
}

Tensor maxPool(const Operand &x, const PoolOptions &options) {
  Call call("maxPool", x);
  Tensor images = imagesOf(x, Takes::Numbers);
  return slide(images, slidingOf(options), options.padding,
               [&](const ops::Sliding &sliding) {
                 return ops::poolMax(images, sliding);
               });
}

Tensor averagePool(const Operand &x, const PoolOptions &options) {
  Call call("averagePool", x);
  Tensor images = imagesOf(x, Takes::Floats);
  return slide(images, slidingOf(options), options.padding,
               [&](const ops::Sliding &sliding) {
                 return ops::poolMean(images, sliding);
               });
}

} // namespace weft
