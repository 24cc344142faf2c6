#include "frontend/nn/layers/StandardLayer.h"

#include "frontend/nn/Names.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Fail.h"
#include "weft/nn/layers/Convolutions.h"

namespace weft::nn {

void StandardLayer::addConfig(const Configs &more) {
  if (!config)
    config.emplace();
  config->insert(config->end(), more.begin(), more.end());
}

Shape StandardLayer::withChannelsLast(Shape shape, std::int64_t axis) const {
  if (layout == Layout::ChannelsFirst && std::ssize(shape) > axis)
    std::rotate(shape.begin() + axis, shape.begin() + axis + 1, shape.end());
  return shape;
}

Tensor StandardLayer::withChannelsLast(const Tensor &x,
                                       std::int64_t axis) const {
  if (layout != Layout::ChannelsFirst || x.rank() <= axis + 1)
    return x;
  return transpose(x, withChannelsLast(axisRange(0, x.rank()), axis));
}

Tensor StandardLayer::inOwnLayout(const Tensor &x, std::int64_t axis) const {
  if (layout != Layout::ChannelsFirst || x.rank() <= axis + 1)
    return x;
  Shape order = axisRange(0, x.rank());
  std::rotate(order.begin() + axis, order.end() - 1, order.end());
  return transpose(x, order);
}

LayerPtr configured(LayerPtr layer, Configs config, Layout layout) {
  auto &standard = dynamic_cast<StandardLayer &>(*layer);
  standard.config = std::move(config);
  standard.layout = layout;
  return layer;
}

LayerPtr channelsFirst(LayerPtr layer) {
  auto *standard = dynamic_cast<StandardLayer *>(layer.get());
  if (!standard || standard->layout == Layout::None)
    fail(ErrorCode::Unsupported, "{} has no \"channels_first\" form",
         layer ? describe(*layer) : "null");
  standard->layout = Layout::ChannelsFirst;
  return layer;
}

Tensor foldSteps(const Tensor &x) {
  Shape shape = exampleShape(x.shape());
  shape.front() = elementCount({x.dim(0), x.dim(1)});
  return reshape(x, shape);
}

Tensor unfoldSteps(const Tensor &folded, const Tensor &original) {
  Shape shape = folded.shape();
  shape.front() = original.dim(1);
  return reshape(folded, batchShape(original.dim(0), shape));
}

} // namespace weft::nn
