#include "frontend/import/Types.h"

#include "runtime/Advice.h"

namespace weft::keras {

std::string nameOf(DType dtype) {
  constexpr auto kStems = std::to_array({"bool", "int", "uint", "float"});
  std::string name = kStems[static_cast<std::size_t>(info(dtype).kind)];
  if (dtype != DType::Bool)
    name += std::to_string(8 * info(dtype).bytes);
  return dtype == DType::BF16 ? "b" + name : name;
}

DType dtypeNamed(const std::string &name) {
  for (const DTypeInfo &type : kDTypes)
    if (name == nameOf(type.dtype))
      return type.dtype;
  fail(ErrorCode::Unsupported, "its \"dtype\" is {}, which is not a number",
       quote(name));
}

std::optional<std::string> readDTypeName(Settings &settings) {
  const Json &value = settings.take("dtype");
  if (!value.is_object())
    return settings.find<std::string>("dtype");
  return within("\"dtype\"", [&] {
    Object policy(value);
    return policy.settings.get("name", policy.kind);
  });
}

std::optional<Shape> readShape(Settings &settings, const std::string &key) {
  const Json &sizes = settings.take(key);
  if (sizes.is_null())
    return std::nullopt;
  auto isSize = [](const Json &size) {
    return size.is_null() ||
           (size.is_number() && size >= 1 && size <= INT32_MAX &&
            size == size.get<std::int64_t>());
  };
  if (!sizes.is_array() || sizes.size() > kMaxRank ||
      !std::ranges::all_of(sizes, isSize))
    fail(ErrorCode::InvalidArgument,
         "\"{}\" must list up to {} sizes, each null or a whole number from 1 "
         "to 2^31 - 1, and is {}",
         key, kMaxRank, quote(sizes));
  Shape shape;
  for (const Json &size : sizes)
    shape.push_back(size.is_null() ? kUnknown : size.get<std::int64_t>());
  return shape;
}

std::vector<Margin> readMargins(const std::string &key, const Json &value,
                                std::size_t axes) {
  auto require = [&](bool condition) {
    if (!condition)
      fail(ErrorCode::InvalidArgument,
           "\"{}\" must be a number, or a number or a pair for each of {} "
           "axes, not {}",
           key, axes, quote(value));
  };
  auto readMargin = [&](const Json &item) {
    Integers sides = Settings::convert<Integers>(key, item);
    require(sides.size() == 1 || sides.size() == 2);
    return Margin{sides.front(), sides.back()};
  };
  if (!value.is_array() || (axes == 1 && value.size() == 2))
    return {axes, readMargin(value)};
  if (value.size() == 1)
    return {axes, readMargin(value[0])};
  require(value.size() == axes);
  std::vector<Margin> margins;
  for (const Json &item : value)
    margins.push_back(readMargin(item));
  return margins;
}

static void flatten(const Json &value, std::span<const std::int64_t> shape,
                    Numbers &numbers, DType &dtype) {
  if (!shape.empty() && value.is_array() && std::ssize(value) == shape[0]) {
    for (const Json &item : value)
      flatten(item, shape.subspan(1), numbers, dtype);
    return;
  }
  if (!shape.empty() || !(value.is_number() || value.is_boolean()))
    fail(ErrorCode::InvalidArgument,
         "expected a number, or lists of one length, not {}", quote(value));
  numbers.push_back(value.is_boolean() ? value.get<bool>()
                                       : value.get<double>());
  if (value.is_number_float() || std::abs(numbers.back()) > INT32_MAX)
    dtype = DType::F32;
  else if (value.is_number() && dtype == DType::Bool)
    dtype = DType::I32;
}

Array readConstant(const Json &value) {
  Shape shape;
  for (const Json *item = &value; item->is_array() && !item->empty();
       item = &item->front())
    shape.push_back(std::ssize(*item));
  Numbers numbers;
  DType dtype = DType::Bool;
  flatten(value, shape, numbers, dtype);
  return Array(shape, numbers).astype(dtype);
}

} // namespace weft::keras
