#include "frontend/ops/Resampling.h"

#include "frontend/ops/Rows.h"

#include <cmath>
#include <functional>
#include <map>
#include <numbers>

namespace weft::ops {
namespace {

//===----------------------------------------------------------------------===//
// Resizing: the host works out which pixels each one blends, an axis at a time
//===----------------------------------------------------------------------===//

/// Keys's cubic within a distance of 1, and from there to 2.
template <typename T> T nearCubic(const T &d, double a) {
  return ((a + 2) * d - (a + 3)) * d * d + 1;
}
template <typename T> T farCubic(const T &d, double a) {
  return (((d - 5) * d + 8) * d - 4) * a;
}

struct Kernel {
  double radius;
  /// At a distance of at most the radius.
  std::function<double(double)> weight;
};

Kernel lanczos(double radius) {
  auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  return {radius, [=](double d) { return sinc(d) * sinc(d / radius); }};
}

Kernel kernelOf(const Resizing &resizing) {
  switch (resizing.blend) {
  case Blend::Cubic:
    return {2, [a = resizing.cubicCoefficient](double d) {
              return d <= 1 ? nearCubic(d, a) : farCubic(d, a);
            }};
  case Blend::Box:
    return {0.5, [](double d) { return d == 0.5 ? 0.5 : 1; }};
  case Blend::Gaussian:
    return {1.5, [](double d) { return d < 1.5 ? std::exp(-2 * d * d) : 0; }};
  case Blend::Lanczos1:
    return lanczos(1);
  case Blend::Lanczos3:
    return lanczos(3);
  case Blend::Lanczos5:
    return lanczos(5);
  case Blend::Mitchell:
    return {2, [](double d) {
              return d < 1 ? ((21 * d - 36) * d * d + 16) / 18
                           : (((-7 * d + 36) * d - 60) * d + 32) / 18;
            }};
  default:
    return {1, [](double d) { return 1 - d; }};
  }
}

/// Where pixel `i` of the result lies among `size`. Other runtimes work that
/// out in f32, which decides between two pixels that are equally near.
template <typename T>
T positionOf(std::int64_t i, std::int64_t size, const ResizedAxis &to,
             const Resizing &resizing) {
  T from = size, count = to.size, at = i - static_cast<T>(to.shift), half = 0.5;
  T scale = to.scale ? static_cast<T>(*to.scale) : count / from;
  T step = to.scale ? 1 / scale : from / count;
  auto scaled = [&](T x) {
    return resizing.roundsAsTensorFlow ? x * step : x / scale;
  };
  switch (resizing.coordinates) {
  case Coordinates::PytorchHalfPixel:
    return to.size > 1 ? scaled(at + half) - half : 0;
  case Coordinates::HalfPixelSymmetric:
    return from / 2 * (1 - count / (scale * from)) + scaled(at + half) - half;
  case Coordinates::HalfPixelForNearest:
    return scaled(at + half);
  case Coordinates::Asymmetric:
    return scaled(at);
  case Coordinates::AlignCorners: {
    T last = count - 1;
    return to.size == 1                  ? 0
           : resizing.roundsAsTensorFlow ? at * ((from - 1) / last)
                                         : at * (from - 1) / last;
  }
  case Coordinates::CropAndResize: {
    T start = to.region[0], end = to.region[1];
    return to.size == 1 ? (start + end) / 2 * (from - 1)
                        : start * (from - 1) +
                              at * (end - start) * (from - 1) / (count - 1);
  }
  default:
    return scaled(at + half) - half;
  }
}

double nearestTo(double position, Rounding rounding) {
  return rounding == Rounding::HalfDown ? std::ceil(position - 0.5)
         : rounding == Rounding::HalfUp ? std::floor(position + 0.5)
         : rounding == Rounding::Floor  ? std::floor(position)
                                        : std::ceil(position);
}

/// Resizes one axis.
class AxisResizer {
public:
  AxisResizer(const Tensor &x, const ResizedAxis &to, const Resizing &resizing)
      : x(x), to(to), resizing(resizing), axis(resolveAxis(x, to.axis)),
        size(x.dim(axis)), kernel(kernelOf(resizing)) {
    if (size == kUnknown || (size == 0 && to.size != 0) || size > INT32_MAX ||
        to.size < 0)
      reject("cannot give axis {} of {} the size {}", axis, x.type().str(),
             to.size);
    if (to.scale && !(*to.scale > 0 && std::isfinite(*to.scale)))
      reject("needs a positive scale, not {}", *to.scale);
    requireRoomFor(1);
    for (std::int64_t i = 0; i < to.size; ++i) {
      positions.push_back(x.dtype() == DType::F64 &&
                                  !resizing.roundsAsTensorFlow &&
                                  resizing.blend != Blend::Nearest
                              ? positionOf<double>(i, size, to, resizing)
                              : positionOf<float>(i, size, to, resizing));
      if (!std::isfinite(positions.back()))
        reject("has a scale, region or shift that gives no finite position");
    }
  }

  Tensor resize() const {
    if (to.size == 0)
      return sliceAxis(x, axis, {0, 0});
    return resizing.blend == Blend::Nearest ? nearest() : blended();
  }

  /// `y`, with `extrapolation` where this axis is beyond the ends.
  Tensor extrapolate(const Tensor &y) const {
    std::vector<bool> inside;
    for (double position : positions)
      inside.push_back(position >= 0 && position <= last());
    return where(placeAt(Array({to.size}, inside), axis, sizesOf(y)), y,
                 cast(resizing.extrapolation, y.dtype()));
  }

private:
  double last() const { return static_cast<double>(size - 1); }
  std::int32_t pixelAt(double position) const {
    return static_cast<std::int32_t>(std::clamp(position, 0.0, last()));
  }
  /// The tables of taps are made now, and a small file can ask for any size.
  void requireRoomFor(double taps) const {
    if (taps * static_cast<double>(to.size) > 0x1p23)
      reject("would read over 2^23 pixels along axis {} of {}", axis,
             x.type().str());
  }

  Tensor nearest() const {
    std::int64_t factor = to.size / size;
    bool repeats = to.size % size == 0;
    std::vector<std::int32_t> pixels;
    for (double position : positions) {
      std::int32_t pixel = pixelAt(nearestTo(position, resizing.rounding));
      repeats = repeats && pixel == std::ssize(pixels) / factor;
      pixels.push_back(pixel);
    }
    if (!repeats)
      return takeClamped(x, Array({to.size}, pixels), axis);
    if (factor == 1)
      return x;
    // Repeats are a view.
    Sizes sizes = sizesOf(x);
    sizes.insert(sizes.begin() + axis + 1, Size(factor));
    return mergeAxes(
        broadcastAlong(x, sizes, ir::otherAxes(x.rank() + 1, axis + 1)), axis,
        axis + 2);
  }

  /// How many pixels one of the result spans.
  double step() const {
    if (resizing.coordinates == Coordinates::AlignCorners &&
        resizing.blend == Blend::Area && to.size > 1)
      return last() / static_cast<double>(to.size - 1);
    return to.scale ? 1 / *to.scale
                    : static_cast<double>(size) / static_cast<double>(to.size);
  }

  /// The pixels that pixel `i` blends, with weights that add up to 1.
  std::map<std::int32_t, double> tapsOf(std::int64_t i) const {
    double centre = positions[i];
    double width = resizing.antialias ? std::max(step(), 1.0) : 1;
    double reach = kernel.radius * width;
    bool isArea = resizing.blend == Blend::Area && step() > 0;
    if (isArea) {
      centre = (static_cast<double>(i) + 0.5) * step() - 0.5;
      reach = (step() + 1) / 2;
    } else if (resizing.blend == Blend::Cubic && resizing.roundsAsTensorFlow) {
      centre = std::nearbyint(centre * 1024) / 1024;
    }
    requireRoomFor(2 * reach + 1);

    std::map<std::int32_t, double> taps;
    double total = 0, first = std::ceil(centre - reach);
    for (int tap = 0; tap <= 2 * reach; ++tap) {
      double pixel = first + tap, distance = std::abs(pixel - centre);
      if (distance > reach ||
          (resizing.excludesOutside && (pixel < 0 || pixel > last())))
        continue;
      double weight = isArea ? std::min({reach - distance, step(), 1.0})
                             : kernel.weight(distance / width);
      total += weight;
      if (weight != 0)
        taps[pixelAt(pixel)] += weight;
    }
    for (auto &[pixel, weight] : taps)
      weight = total == 0 ? 0 : weight / total;
    return taps;
  }

  Tensor blended() const {
    std::vector<std::int32_t> pixels;
    std::vector<double> weights;
    bool isIdentity = to.size == size;
    for (std::int64_t i = 0; i < to.size; ++i) {
      std::map<std::int32_t, double> taps = tapsOf(i);
      isIdentity = isIdentity && taps.size() == 1 && taps.begin()->first == i;
      pixels.resize(std::max(pixels.size(), taps.size() * to.size), -1);
      weights.resize(pixels.size());
      for (std::int64_t at = i; auto [pixel, weight] : taps) {
        pixels[at] = pixel;
        weights[at] = weight;
        at += to.size;
      }
    }
    if (isIdentity)
      return x;
    Shape shape{std::ssize(pixels) / to.size, to.size};
    Tensor read = takeClamped(x, Array(shape, pixels), axis);
    Tensor factors =
        placeAt(Array(shape, weights).astype(x.dtype()), axis, sizesOf(read));
    // A tap that is not there must not turn an infinity into NaN.
    return sum(where(factors == 0, 0, read) * factors, axis);
  }

  Tensor x;
  ResizedAxis to;
  Resizing resizing;
  std::int64_t axis, size;
  Kernel kernel;
  std::vector<double> positions;
};

//===----------------------------------------------------------------------===//
// Sampling at points that the graph computes
//===----------------------------------------------------------------------===//

struct Tap {
  Tensor pixel, weight;
};

std::vector<Tap> tapsAround(const Tensor &position, const Sampling &sampling) {
  auto whole = [](const Tensor &t) {
    return cast(clip(t, -0x1p60, 0x1p60), DType::I64);
  };
  if (sampling.blend == Blend::Nearest)
    return {{whole(round(position)), onesLike(position)}};
  Tensor left = whole(floor(position)), past = position - floor(position);
  if (sampling.blend == Blend::Linear)
    return {{left, 1 - past}, {left + 1, past}};
  if (sampling.blend != Blend::Cubic)
    reject("blends the nearest pixels, linearly or by a cubic");
  double a = sampling.cubicCoefficient;
  return {{left - 1, farCubic(past + 1, a)},
          {left, nearCubic(past, a)},
          {left + 1, nearCubic(1 - past, a)},
          {left + 2, farCubic(2 - past, a)}};
}

} // namespace

Tensor resizeAxes(const Tensor &x, const std::vector<ResizedAxis> &axes,
                  const Resizing &resizing) {
  InnerCall call("resize");
  Tensor y = resizing.blend == Blend::Nearest
                 ? x
                 : cast(tensorOf(x, Takes::Floats), workingType(x.dtype()));
  std::vector<AxisResizer> resizers;
  for (const ResizedAxis &to : llvm::reverse(axes))
    y = resizers.emplace_back(y, to, resizing).resize();
  if (resizing.coordinates == Coordinates::CropAndResize)
    for (const AxisResizer &resizer : resizers)
      y = resizer.extrapolate(y);
  return cast(y, x.dtype());
}

Tensor sampleAt(const Tensor &images, const Tensor &image,
                const std::vector<Tensor> &coordinates,
                const Sampling &sampling) {
  InnerCall call("sampleAt");
  constexpr std::int64_t kMaxAxes = 5;
  std::int64_t spatial = std::ssize(coordinates);
  if (spatial != images.rank() - 2 || spatial > kMaxAxes)
    reject("has {} coordinates for {}, and takes at most {}", spatial,
           images.type().str(), kMaxAxes);
  bool blends = sampling.blend != Blend::Nearest;
  DType wide = blends ? workingType(tensorOf(images, Takes::Floats).dtype())
                      : images.dtype();
  Tensor pixels = mergeAxes(images, 0, -1), chosen = asIndices(image);
  Sizes sizes = sizesOf(images);
  std::vector<std::vector<Tap>> taps;
  for (const Tensor &position : coordinates)
    taps.push_back(
        tapsAround(cast(position, workingType(position.dtype())), sampling));

  // Blends along `axis` what the later axes give for each of its taps.
  std::function<Tensor(std::int64_t, const Tensor &, const Tensor &)> blend =
      [&](std::int64_t axis, const Tensor &row, const Tensor &inside) {
        if (axis == spatial) {
          Tensor read = cast(takeClamped(pixels, row, 0), wide);
          return sampling.border == Border::Constant
                     ? where(expandDims(inside, -1), read,
                             cast(sampling.fill, wide))
                     : read;
        }
        const Size &size = sizes[axis + 1];
        std::optional<Tensor> total;
        for (const auto &[pixel, weight] : taps[axis]) {
          Tensor within = bringWithin(pixel, size, sampling.border);
          Tensor term = blend(axis + 1, row * size.tensor() + within,
                              inside & (within == pixel));
          if (blends)
            term = term * expandDims(cast(weight, wide), -1);
          total = total ? *total + term : term;
        }
        return *total;
      };
  chosen = build<ir::RequireOp>(
      chosen, (chosen >= 0) & (chosen < sizes[0].tensor()),
      "the image {} is out of range for " + images.type().str());
  return cast(blend(0, chosen, splat(Array::scalar(true))), images.dtype());
}

} // namespace weft::ops
