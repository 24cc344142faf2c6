#include "frontend/import/GraphNode.h"

#include "frontend/import/Types.h"
#include "runtime/io/JsonChecks.h"

#include "llvm/ADT/StringRef.h"

namespace weft::keras {

static Json mergeInputs(const Json &names, const Json &constants,
                        const Node &call) {
  const Json &given = call.positional.at(0);
  Json tensors = given.is_array() ? given : Json::array({given});
  Json inputs = Json::array();
  std::size_t taken = 0;
  for (std::size_t i = 0; i < names.size(); ++i)
    if (constants.contains(std::to_string(i)))
      inputs.push_back(constants[std::to_string(i)]);
    else if (taken < tensors.size())
      inputs.push_back(tensors[taken++]);
  if (inputs.empty() || inputs.size() != names.size() ||
      taken != tensors.size())
    fail(ErrorCode::InvalidArgument,
         "its node has {} input(s), and it is given {} and {} constant(s)",
         names.size(), tensors.size(), constants.size());
  return inputs;
}

/// Protobuf's JSON names the kind of a value, and writes an i64 as a string.
static Json plainValue(const Json &value) {
  if (value.is_object() && value.size() == 1 && !value.contains("s"))
    return plainValue(value.front());
  if (value.is_array()) {
    Json items = Json::array();
    for (const Json &item : value)
      items.push_back(plainValue(item));
    return items;
  }
  if (!value.is_string())
    return value;
  auto text = value.get<std::string>();
  requireJsonWithinLimits(text);
  Json number = Json::parse(text, nullptr,
                            /*allow_exceptions=*/false);
  return number.is_number() ? number : value;
}

/// From "DT_FLOAT" to "float32".
static std::string typeName(const Json &type) {
  std::string name =
      llvm::StringRef(Settings::convert<std::string>("DstT", type)).lower();
  name.erase(0, name.find('_') + 1);
  return name == "float"    ? "float32"
         : name == "double" ? "float64"
         : name == "half"   ? "float16"
                            : name;
}

static Json readAttributes(const Json &attributes) {
  Json keywords = Json::object();
  for (const auto &[key, value] : Settings(attributes).json().items())
    if (key == "DstT")
      keywords["dtype"] = typeName(plainValue(value));
    // The others of these follow from the inputs, or cannot change a result.
    else if (!value.contains("type") && !key.starts_with('_') && key != "N" &&
             key != "incompatible_shape_error" &&
             !(key == "Truncate" && plainValue(value) == false))
      keywords[key] = plainValue(value);
  return keywords;
}

/// The index of a StridedSlice, as Python has it.
static Json readIndex(const Json &inputs, Settings masks) {
  if (inputs.size() != 4)
    fail(ErrorCode::InvalidArgument, "it has {} inputs, not 4", inputs.size());
  auto starts = Settings::convert<Integers>("begin", inputs[1]),
       stops = Settings::convert<Integers>("end", inputs[2]),
       steps = Settings::convert<Integers>("strides", inputs[3]);
  if (stops.size() != starts.size() || steps.size() != starts.size() ||
      starts.size() > 2 * kMaxRank)
    fail(ErrorCode::InvalidArgument,
         "its begin, end and strides must be short lists of one length");
  Json index = Json::array();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    auto has = [&](const char *mask) {
      return ((masks.get<std::int64_t>(mask, 0) >> i) & 1) != 0;
    };
    if (has("ellipsis_mask"))
      index.push_back({{"class_name", "__ellipsis__"}});
    else if (has("new_axis_mask"))
      index.push_back(nullptr);
    else if (has("shrink_axis_mask"))
      index.push_back(starts[i]);
    else
      index.push_back({{"start", has("begin_mask") ? Json() : Json(starts[i])},
                       {"stop", has("end_mask") ? Json() : Json(stops[i])},
                       {"step", steps[i]}});
  }
  return index;
}

void bindGraphNode(Settings &layer, Node &call) {
  Settings node(layer.take("node_def"));
  auto op = node.require<std::string>("op");
  Json inputs = mergeInputs(node.take("input"), layer.take("constants"), call);
  call.keywords = readAttributes(node.take("attr"));
  if (op == "Pack") {
    inputs = Json::array({inputs});
  } else if (op == "ConcatV2" || op == "Split") {
    std::size_t axis = op == "Split" ? 0 : inputs.size() - 1;
    call.keywords["axis"] = inputs[axis];
    inputs.erase(axis);
    inputs = op == "Split" ? inputs : Json::array({inputs});
  } else if (op == "StridedSlice") {
    inputs =
        Json::array({inputs[0], readIndex(inputs, Settings(call.keywords))});
    call.keywords = Json::object();
  }
  call.positional = inputs;
}

} // namespace weft::keras
