#include "frontend/tensorflow/Attributes.h"

#include "runtime/Memory.h"

#include "llvm/ADT/StringRef.h"

#include <cstring>

namespace weft::tensorflow {
using foreign::Attribute;
using foreign::Unsupported;
using messages::AttrValue;

static messages::DataType withoutReference(messages::DataType type) {
  constexpr int kOffset = messages::DT_FLOAT_REF - messages::DT_FLOAT;
  return type > kOffset ? static_cast<messages::DataType>(type - kOffset)
                        : type;
}

std::optional<DType> dtypeOf(messages::DataType type) {
  using namespace messages;
  constexpr std::pair<DataType, DType> kTypes[] = {
      {DT_BOOL, DType::Bool},     {DT_INT8, DType::I8},
      {DT_INT16, DType::I16},     {DT_INT32, DType::I32},
      {DT_INT64, DType::I64},     {DT_UINT8, DType::U8},
      {DT_UINT16, DType::U16},    {DT_UINT32, DType::U32},
      {DT_UINT64, DType::U64},    {DT_HALF, DType::F16},
      {DT_BFLOAT16, DType::BF16}, {DT_FLOAT, DType::F32},
      {DT_DOUBLE, DType::F64}};
  for (auto [theirs, ours] : kTypes)
    if (theirs == withoutReference(type))
      return ours;
  return std::nullopt;
}

Unsupported unsupported(messages::DataType type) {
  std::string name = messages::DataType_Name(withoutReference(type));
  if (name.empty())
    return {fmt::format("the type number {}", static_cast<int>(type))};
  return {"the type " +
          llvm::StringRef(name).drop_front(std::strlen("DT_")).lower()};
}

std::optional<Shape> shapeOf(const messages::TensorShapeProto &shape) {
  constexpr int kMaxRank = 254;
  if (shape.unknown_rank())
    return std::nullopt;
  if (shape.dim_size() > kMaxRank)
    fail(ErrorCode::InvalidArgument, "a shape has {} axes", shape.dim_size());
  Shape sizes;
  for (const auto &axis : shape.dim()) {
    if (axis.size() < kUnknown)
      fail(ErrorCode::InvalidArgument, "a shape has the size {}", axis.size());
    sizes.push_back(axis.size());
  }
  return sizes;
}

void normalizeBools(const Array &array) {
  if (array.dtype() == DType::Bool)
    for (std::byte &flag : array.bytes())
      flag = std::byte{flag != std::byte{0}};
}

const AttrValue &attributeOf(const messages::NodeDef &node,
                             std::string_view name) {
  for (const auto &attribute : node.attr() | std::views::reverse)
    if (attribute.key() == name)
      return attribute.value();
  return AttrValue::default_instance();
}

/// The last value stands for all that follow it, and none for zeros.
template <typename Stored, typename Values>
static void fill(const Array &array, const Values &values) {
  if (values.size() > array.size())
    fail(ErrorCode::InvalidArgument, "a constant of {} has {} values",
         array.type().str(), values.size());
  std::span elements(reinterpret_cast<Stored *>(array.bytes().data()),
                     array.size());
  auto rest = std::copy(values.begin(), values.end(), elements.begin());
  std::fill(rest, elements.end(), values.empty() ? Stored{} : rest[-1]);
}

static void fill(const Array &array, const messages::TensorProto &tensor) {
  switch (array.dtype()) {
  case DType::Bool:
    return fill<bool>(array, tensor.bool_val());
  case DType::I8:
  case DType::U8:
    return fill<std::uint8_t>(array, tensor.int_val());
  case DType::I16:
  case DType::U16:
    return fill<std::uint16_t>(array, tensor.int_val());
  case DType::I32:
    return fill<std::int32_t>(array, tensor.int_val());
  case DType::U32:
    return fill<std::uint32_t>(array, tensor.uint32_val());
  case DType::I64:
    return fill<std::int64_t>(array, tensor.int64_val());
  case DType::U64:
    return fill<std::uint64_t>(array, tensor.uint64_val());
  case DType::F16:
  case DType::BF16:
    return fill<std::uint16_t>(array, tensor.half_val());
  case DType::F32:
    return fill<float>(array, tensor.float_val());
  case DType::F64:
    return fill<double>(array, tensor.double_val());
  }
}

static Attribute arrayOf(const messages::TensorProto &tensor,
                         Allowance &allowance) {
  std::optional<DType> dtype = dtypeOf(tensor.dtype());
  if (!dtype)
    return unsupported(tensor.dtype());
  ArrayType type{*dtype,
                 shapeOf(tensor.tensor_shape()).value_or(Shape{kUnknown})};
  std::size_t bytes = byteSize(type);
  const std::string &content = tensor.tensor_content();
  if (!content.empty() && content.size() != bytes)
    fail(ErrorCode::InvalidArgument, "a constant of {} has {} bytes, not {}",
         type.str(), content.size(), bytes);
  allowance.spend(bytes, "a constant of " + type.str());
  Array array = Array::uninitialized(type);
  if (content.empty())
    fill(array, tensor);
  else
    std::memcpy(array.bytes().data(), content.data(), bytes);
  normalizeBools(array);
  return array;
}

static Attribute listOf(const AttrValue::List &list,
                        const FunctionGraph &graphOf) {
  if (!list.s().empty())
    return std::vector<std::string>(list.s().begin(), list.s().end());
  if (!list.f().empty())
    return std::vector<double>(list.f().begin(), list.f().end());
  if (!list.b().empty())
    return foreign::Ints(list.b().begin(), list.b().end());
  if (!list.tensor().empty())
    return Unsupported{"a list of tensors"};
  if (!list.type().empty()) {
    std::vector<DType> dtypes;
    for (int number : list.type()) {
      auto type = static_cast<messages::DataType>(number);
      if (!dtypeOf(type))
        return unsupported(type);
      dtypes.push_back(*dtypeOf(type));
    }
    return dtypes;
  }
  if (!list.shape().empty()) {
    std::vector<Shape> shapes;
    for (const auto &shape : list.shape()) {
      if (shape.unknown_rank())
        return Unsupported{"a shape of unknown rank"};
      shapes.push_back(*shapeOf(shape));
    }
    return shapes;
  }
  if (!list.func().empty()) {
    std::vector<foreign::GraphPtr> graphs;
    for (const auto &function : list.func())
      graphs.push_back(graphOf(function.name()));
    return graphs;
  }
  return foreign::Ints(list.i().begin(), list.i().end());
}

static Attribute convert(const AttrValue &value, Library &library,
                         const FunctionGraph &graphOf) {
  switch (value.value_case()) {
  case AttrValue::kList:
    return listOf(value.list(), graphOf);
  case AttrValue::kS:
    return value.s();
  case AttrValue::kI:
    return std::int64_t{value.i()};
  case AttrValue::kF:
    return double{value.f()};
  case AttrValue::kB:
    return std::int64_t{value.b()};
  case AttrValue::kType:
    if (std::optional<DType> dtype = dtypeOf(value.type()))
      return *dtype;
    return unsupported(value.type());
  case AttrValue::kShape:
    if (std::optional<Shape> shape = shapeOf(value.shape()))
      return *shape;
    return Unsupported{"a shape of unknown rank"};
  case AttrValue::kTensor:
    if (!library.tensors.contains(&value.tensor()))
      library.tensors[&value.tensor()] =
          arrayOf(value.tensor(), library.allowance);
    return library.tensors[&value.tensor()];
  case AttrValue::kFunc:
    return graphOf(value.func().name());
  case AttrValue::kPlaceholder:
    return Unsupported{"a parameter of its function"};
  case AttrValue::VALUE_NOT_SET:
    break;
  }
  return Unsupported{"an attribute with no value"};
}

static bool isIdle(std::string_view name, const AttrValue &value) {
  static const std::set<std::string_view> idle = {
      "Index",           "N",      "SrcT",   "U",           "grad_a",
      "grad_b",          "grad_x", "grad_y", "use_locking", "use_cudnn_on_gpu",
      "validate_indices"};
  static const std::set<std::string_view> typesOfResults = {"Targmax", "Tout",
                                                            "Toutput"};
  bool isType = value.has_type() || value.has_list() || value.has_placeholder();
  return name.starts_with('_') || idle.contains(name) ||
         (isType && name.starts_with('T') && !typesOfResults.contains(name));
}

Attributes attributesOf(const messages::NodeDef &node, Library &library,
                        const FunctionGraph &graphOf) {
  Attributes attributes;
  for (const auto &attribute : node.attr()) {
    const AttrValue &value = attribute.value();
    if (isIdle(attribute.key(), value))
      continue;
    library.allowance.spend(attribute.key().size() + sizeof(Attribute) +
                                (value.has_tensor() ? 0 : value.ByteSizeLong()),
                            "its attributes");
    attributes[attribute.key()] = convert(value, library, graphOf);
  }
  return attributes;
}

} // namespace weft::tensorflow
