#include "frontend/nn/Shapes.h"

#include "runtime/Fail.h"
#include "weft/Ops.h"

#include <numeric>

namespace weft::nn {

Shape exampleShape(const Shape &shape) {
  return {shape.begin() + 1, shape.end()};
}

Shape batchShape(std::int64_t batch, Shape example) {
  example.insert(example.begin(), batch);
  return example;
}

std::int64_t elementCount(const Shape &shape) {
  std::int64_t count = 1;
  for (std::int64_t size : shape) {
    if (size == kUnknown)
      return kUnknown;
    if (__builtin_mul_overflow(count, size, &count))
      fail(ErrorCode::ResourceExhausted, "the shape {} has too many elements",
           describe(shape));
  }
  return count;
}

bool compatible(const Shape &a, const Shape &b) {
  return std::ranges::equal(a, b, [](std::int64_t m, std::int64_t n) {
    return m == n || m == kUnknown || n == kUnknown;
  });
}

Shape axisRange(std::int64_t first, std::int64_t end) {
  Shape axes(end - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Tensor swapAxes(const Tensor &x, std::int64_t a, std::int64_t b) {
  Shape order = axisRange(0, x.rank());
  std::swap(order[a], order[b]);
  return transpose(x, order);
}

std::string describe(const Shape &shape) {
  std::vector<std::string> sizes;
  for (std::int64_t size : shape)
    sizes.push_back(size == kUnknown ? "?" : std::to_string(size));
  return fmt::format("[{}]", fmt::join(sizes, ","));
}

static Shape withChannel(Shape shape) {
  shape.push_back(1);
  return shape;
}

Tensor fitExamples(const Tensor &x, const std::string &name,
                   const Shape &input) {
  if (compatible(x.shape(), input))
    return x;
  if (x.rank() > 0) {
    if (compatible(withChannel(x.shape()), input))
      return expandDims(x, -1);
    if (x.dim(-1) == 1 && compatible(x.shape(), withChannel(input)))
      return squeeze(x, -1);

    // Between two images, a reshape would scramble the pixels.
    Shape given = exampleShape(x.shape()), wanted = exampleShape(input);
    bool oneIsFlat = given.size() <= 1 || wanted.size() <= 1;
    std::int64_t count = elementCount(given);
    if (oneIsFlat && count != kUnknown && count == elementCount(wanted))
      return reshape(x, batchShape(x.dim(0), wanted));
  }
  fail(ErrorCode::InvalidArgument,
       "data of shape {} does not fit the model's input \"{}\" of shape {}: "
       "the first axis is the batch, and examples can be flattened or "
       "unflattened, but not resized or put in another layout; give the data "
       "or the input the shape of the other",
       describe(x.shape()), name, describe(input));
}

} // namespace weft::nn
