#include "weft/nn/layers/Pooling.h"

#include "frontend/nn/Precision.h"
#include "frontend/nn/layers/UnaryLayer.h"

namespace weft::nn {

static LayerPtr pooling(std::string_view stem, int spatial,
                        const PoolingOptions &options,
                        decltype(&maxPool) pool) {
  Shape window = eachAxis("the pool's size", options.poolSize, spatial);
  Shape strides =
      eachAxis("a stride", options.strides.value_or(options.poolSize), spatial);
  auto compute = [=](const Tensor &x) {
    requireSpatialAxes(x.shape(), spatial);
    requireWindowFits(x.shape(), window, Shape(spatial, 1), options.padding);
    return pool(x, {window, strides, options.padding});
  };
  return configured(weightless(kindFor(stem, spatial), {}, compute),
                    {{"pool_size", window},
                     {"strides", strides},
                     {"padding", options.padding}},
                    Layout::ChannelsLast);
}

LayerPtr maxPooling1d(const PoolingOptions &options) {
  return pooling("MaxPooling", 1, options, maxPool);
}
LayerPtr maxPooling2d(const PoolingOptions &options) {
  return pooling("MaxPooling", 2, options, maxPool);
}
LayerPtr maxPooling3d(const PoolingOptions &options) {
  return pooling("MaxPooling", 3, options, maxPool);
}

LayerPtr averagePooling1d(const PoolingOptions &options) {
  return pooling("AveragePooling", 1, options, averagePool);
}
LayerPtr averagePooling2d(const PoolingOptions &options) {
  return pooling("AveragePooling", 2, options, averagePool);
}
LayerPtr averagePooling3d(const PoolingOptions &options) {
  return pooling("AveragePooling", 3, options, averagePool);
}

static Axes spatialAxesOf(const Tensor &x, int spatial) {
  requireSpatialAxes(x.shape(), spatial);
  return axisRange(1, spatial + 1);
}

static LayerPtr globalPooling(std::string_view stem, int spatial, KeepDims keep,
                              Formula formula) {
  return configured(weightless(kindFor(stem, spatial), {}, std::move(formula)),
                    {{"keepdims", keep == KeepDims::Yes}},
                    Layout::ChannelsLast);
}

static LayerPtr globalMax(int spatial, KeepDims keep) {
  return globalPooling("GlobalMaxPooling", spatial, keep,
                       [=](const Features &input, const CallContext &) {
                         return max(input.value,
                                    spatialAxesOf(input.value, spatial), keep);
                       });
}

static LayerPtr globalAverage(int spatial, KeepDims keep) {
  return globalPooling(
      "GlobalAveragePooling", spatial, keep,
      [=](const Features &input, const CallContext &context) -> Features {
        Axes axes = spatialAxesOf(input.value, spatial);
        if (!input.mask || spatial != 1)
          return mean(input.value, axes, keep);
        Tensor x = widen(input.value), mask = alignedMask(input);
        Tensor count = maximum(sum(cast(mask, x.dtype()), axes, keep), 1);
        return cast(sum(where(mask, x, 0), axes, keep) / count, context.dtype);
      });
}

LayerPtr globalMaxPooling1d(KeepDims keep) { return globalMax(1, keep); }
LayerPtr globalMaxPooling2d(KeepDims keep) { return globalMax(2, keep); }
LayerPtr globalMaxPooling3d(KeepDims keep) { return globalMax(3, keep); }

LayerPtr globalAveragePooling1d(KeepDims keep) {
  return globalAverage(1, keep);
}
LayerPtr globalAveragePooling2d(KeepDims keep) {
  return globalAverage(2, keep);
}
LayerPtr globalAveragePooling3d(KeepDims keep) {
  return globalAverage(3, keep);
}

} // namespace weft::nn
