#include "frontend/data/open/Adapt.h"

#include "frontend/data/Reader.h"
#include "frontend/data/images/Channels.h"
#include "frontend/data/images/Decode.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Fail.h"

namespace weft::data {
namespace {

class Joined : public Reader {
public:
  Joined(const Dataset &features, const Dataset &labels)
      : features(readerOf(features)), labels(readerOf(labels)) {}

  std::int64_t size() const override { return features->size(); }
  Example read(std::int64_t index) const override {
    Example joined = features->read(index), other = labels->read(index);
    joined.labels =
        std::move(other.labels.empty() ? other.features : other.labels);
    if (!other.weights.empty())
      joined.weights = std::move(other.weights);
    return joined;
  }
  std::optional<std::int64_t> lengthOf(std::int64_t index) const override {
    return features->lengthOf(index);
  }

private:
  std::shared_ptr<const Reader> features, labels;
};

/// Gives, for each example, nothing or else the code and message of its error.
class Faults : public Reader {
public:
  explicit Faults(const Dataset &source) : source(readerOf(source)) {}

  std::int64_t size() const override { return source->size(); }
  Example read(std::int64_t index) const override {
    try {
      source->read(index);
      return {};
    } catch (const Error &error) {
      // A disk or a server that fails says nothing about the example.
      if (error.code() != ErrorCode::InvalidArgument &&
          error.code() != ErrorCode::ResourceExhausted &&
          error.code() != ErrorCode::NotFound &&
          error.code() != ErrorCode::Unsupported)
        throw;
      return example(fromText(error.what()),
                     Array::scalar(static_cast<std::int32_t>(error.code())));
    }
  }

private:
  std::shared_ptr<const Reader> source;
};

bool hasChannelsFirst(const Shape &image) {
  return image.size() == 3 && !isChannelCount(image.back());
}

/// As [height, width, channels].
Array asPixels(const Array &image) {
  Array values = image.dtype() == DType::U8 ? image : image.astype(DType::F32);
  const Shape &shape = image.shape();
  if (image.rank() == 2)
    return values.reshape({shape[0], shape[1], 1});
  return hasChannelsFirst(shape) ? channelsLast(values) : values;
}

bool needsFitting(const Shape &given, const ImageShape &wanted) {
  auto [height, width, channels, layout] = wanted;
  bool isLast = layout == Layout::Nhwc;
  if (given.size() == 2)
    return !isLast ||
           !nn::compatible({given[0], given[1], 1}, {height, width, channels});
  if (given.size() != 3 ||
      !(isChannelCount(given.front()) || isChannelCount(given.back())))
    return false;
  Shape target =
      isLast ? Shape{height, width, channels} : Shape{channels, height, width};
  return !nn::compatible(given, target) ||
         !isChannelCount(isLast ? given.back() : given.front());
}

/// The shape that is meant by one whose height and width are run together.
Shape unflattened(const Shape &given, const ImageShape &wanted) {
  auto [height, width, channels, layout] = wanted;
  if (std::ranges::count(given, 1) + 1 == std::ssize(given))
    return {nn::elementCount(given)};
  std::int64_t area = nn::elementCount({height, width});
  if (given == Shape{area, channels})
    return {height, width, channels};
  if (given == Shape{channels, area})
    return {channels, height, width};
  return given;
}

} // namespace

Dataset joinLabels(const Dataset &features, const Dataset &labels) {
  if (features.knownSize() != labels.knownSize())
    fail(ErrorCode::InvalidArgument, "there are {} examples, but {} labels",
         features.knownSize().value(), labels.knownSize().value());
  Dataset joined = datasetOf(std::make_shared<Joined>(features, labels));
  joined.classes = labels.classes;
  joined.columnNames = features.columnNames;
  joined.encoder = features.encoder;
  return joined;
}

std::vector<std::int64_t>
goodExamples(const Dataset &source,
             const std::function<void(const Error &)> &report) {
  std::vector<std::int64_t> good;
  std::int64_t index = 0;
  for (const Example &fault : datasetOf(std::make_shared<Faults>(source))) {
    if (fault.features.empty())
      good.push_back(index);
    else
      report(Error(static_cast<ErrorCode>(fault.y().item<std::int32_t>()),
                   std::string(asText(fault.x()))));
    ++index;
  }
  return good;
}

Example firstExample(const Dataset &source) {
  return readerOf(source)->read(0);
}

bool mayBeText(const Array &feature) {
  return feature.dtype() == DType::U8 && feature.rank() == 1;
}

Dataset encodeText(const Dataset &source, const SubwordEncoder &encoder) {
  if (source.encoder ? source.encoder->serialize() == encoder.serialize()
                     : std::ranges::none_of(firstExample(source).features,
                                            mayBeText, &NamedArray::array))
    return source;
  Dataset encoded = source.map([encoder, own = source.encoder](Example each) {
    for (auto &[name, array] : each.features)
      if (mayBeText(array))
        array = encoder.encode(asText(array));
      else if (own && array.rank() == 1 && !isFloat(array.dtype()))
        array = encoder.encode(own->decode(array));
    return each;
  });
  encoded.encoder = encoder;
  return encoded;
}

Dataset cutSequences(const Dataset &source, std::int64_t length) {
  return source.map([length](Example each) {
    for (auto &[name, array] : each.features)
      if (array.rank() > 0 && array.shape().front() > length)
        array = array.rows(0, length);
    return each;
  });
}

Dataset fitImages(const Dataset &source, const ImageShape &shape) {
  if (shape.height == kUnknown && shape.width == kUnknown &&
      shape.channels == kUnknown && shape.layout == Layout::Nhwc)
    return source;
  Example first = firstExample(source);
  if (first.features.size() != 1 || !needsFitting(first.x().shape(), shape))
    return source;
  return source.map([shape](Example each) {
    Array &image = each.features.front().array;
    image = image.reshape(unflattened(image.shape(), shape));
    if (image.rank() > 1)
      image = fitImage(asPixels(image), shape);
    return each;
  });
}

} // namespace weft::data
