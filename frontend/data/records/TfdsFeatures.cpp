// features.json is the message `Feature` of TensorFlow Datasets' feature.proto.
// Before version 4.5 it had another form, which is passed over: the records
// then speak for themselves.
#include "frontend/data/records/TfdsFeatures.h"

#include "runtime/io/JsonChecks.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace weft::data {
namespace {

using Json = nlohmann::json;
using Features = std::map<std::string, TfdsFeature>;

/// `outer`, and then the dimensions of `content`.
Shape shapeOf(const Json &content, Shape outer) {
  Json sizes = content.value("/shape/dimensions"_json_pointer, Json::array());
  for (const Json &size : sizes)
    outer.push_back(std::max(integerOf(size), kUnknown));
  return outer;
}

std::optional<DType> dtypeNamed(const std::string &name) {
  constexpr std::array kKinds = {"bool", "int", "uint", "float"};
  for (const DTypeInfo &type : kDTypes)
    if (type.dtype != DType::BF16 &&
        name == fmt::format("{}{}", kKinds[static_cast<int>(type.kind)],
                            type.dtype == DType::Bool
                                ? ""
                                : std::to_string(type.bytes * 8)))
      return type.dtype;
  return std::nullopt;
}

void describeTensor(const Json &tensor, const Shape &outer,
                    TfdsFeature &feature) {
  std::optional<DType> dtype = dtypeNamed(tensor.value("dtype", ""));
  feature.type = {dtype.value_or(DType::U8),
                  dtype ? shapeOf(tensor, outer) : Shape{kUnknown}};
  if (tensor.value("encoding", "") == "zlib")
    feature.unsupported = "a tensor that is compressed with zlib";
  else if (std::ranges::count(feature.type->shape, kUnknown) > 1)
    feature.unsupported = "a tensor with several axes of unknown size";
}

void describeImage(const Json &image, TfdsFeature &feature) {
  if (Shape shape = shapeOf(image, {}); !shape.empty())
    feature.channels = shape.back();
  if (image.value("dtype", "") == "float32")
    feature.unsupported = "an image of floats";
}

/// `outer` has the lengths of the sequences that `node` is inside.
void collect(const Json &node, const std::string &name, const std::string &stem,
             Shape outer, Features &features) {
  if (node.contains("featuresDict")) {
    for (const auto &[key, child] :
         node["featuresDict"].at("features").items()) {
      std::string dotted = key;
      std::ranges::replace(dotted, '/', '.');
      collect(child, name.empty() ? key : name + '/' + key,
              stem.empty() ? dotted : stem + '-' + dotted, outer, features);
    }
    return;
  }
  if (node.contains("sequence")) {
    const Json &sequence = node["sequence"];
    outer.push_back(
        std::max(integerOf(sequence.value("length", Json(0))), kUnknown));
    return collect(sequence.at("feature"), name, stem, outer, features);
  }

  TfdsFeature &feature = features[name] = {.stem = stem};
  if (node.contains("image"))
    describeImage(node["image"], feature);
  else if (node.contains("text"))
    feature.type = {DType::U8, {kUnknown}};
  else if (node.contains("classLabel"))
    feature.type = {DType::I64, outer};
  for (const char *kind : {"tensor", "audio", "boundingBox"})
    if (node.contains(kind))
      describeTensor(node[kind], outer, feature);
}

} // namespace

std::int64_t integerOf(const Json &value) {
  Json number = value;
  if (value.is_string()) {
    auto text = value.get<std::string>();
    requireJsonWithinLimits(text);
    number = Json::parse(text);
  }
  // The library would cast a float without a look at its range.
  if (number.is_number_float())
    return static_cast<std::int64_t>(
        std::clamp(number.get<double>(), -0x1p62, 0x1p62));
  return number.get<std::int64_t>();
}

Features parseTfdsFeatures(const Json &root) {
  Features features;
  collect(root, "", "", {}, features);
  return features;
}

} // namespace weft::data
