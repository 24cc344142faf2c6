#include "frontend/Operands.h"

namespace weft {

using detail::Access;

/// Unlike a double, it holds every 64-bit integer.
static long double exactValue(const Array &number) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  if (isFloat(number.dtype()))
    return number.item<double>();
  if (info(number.dtype()).kind == DTypeKind::Signed)
    return number.item<std::int64_t>();
  return number.item<std::uint64_t>();
}

Array convertNumber(const Array &number, DType dtype) {
  Array converted = number.astype(dtype);
  if (isFloat(dtype) || exactValue(converted) == exactValue(number))
    return converted;
  reject("cannot use the number {} as {}, which does not hold it; use an "
         "element type that does",
         isFloat(number.dtype()) ? fmt::to_string(number.item<double>())
                                 : fmt::format("{:.0f}", exactValue(number)),
         info(dtype).name);
}

const Array *numberOf(const Operand &operand) {
  return std::get_if<Array>(&Access::term(operand));
}

static void requireTaken(Takes takes, const ArrayType &type) {
  auto expect = [&](bool holds, std::string_view kinds) {
    if (!holds)
      reject("takes {}, not {}; cast it first", kinds, type.str());
  };
  switch (takes) {
  case Takes::Anything:
    return;
  case Takes::Numbers:
    return expect(type.dtype != DType::Bool, "numbers");
  case Takes::Floats:
    return expect(isFloat(type.dtype), "floats");
  case Takes::Bits:
    return expect(!isFloat(type.dtype), "bools or integers");
  case Takes::Bools:
    return expect(type.dtype == DType::Bool, "bools");
  }
}

static DType typeOfNumbers(Takes takes,
                           std::initializer_list<Operand> numbers) {
  DType widest = DType::Bool;
  for (const Operand &number : numbers) {
    DType dtype = numberOf(number)->dtype();
    if (isFloat(dtype) || takes == Takes::Floats)
      return DType::F32;
    if (widest == DType::Bool || info(dtype).bytes > info(widest).bytes)
      widest = dtype;
  }
  return widest;
}

std::vector<Term> unify(Takes takes, std::initializer_list<Operand> operands) {
  const Tensor *model = nullptr;
  for (const Operand &operand : operands) {
    const auto *tensor = std::get_if<Tensor>(&Access::term(operand));
    if (!model)
      model = tensor;
    else if (tensor && tensor->dtype() != model->dtype())
      reject("cannot combine {} with {}: their element types differ; cast one "
             "of them",
             model->type().str(), tensor->type().str());
  }
  ArrayType type =
      model ? model->type() : ArrayType{typeOfNumbers(takes, operands), {}};
  requireTaken(takes, type);

  std::vector<Term> terms;
  for (const Operand &operand : operands)
    if (const Array *number = numberOf(operand))
      terms.emplace_back(convertNumber(*number, type.dtype));
    else
      terms.push_back(Access::term(operand));
  return terms;
}

/// A known size other than 1 wins over an unknown one, and that wins over 1.
static Sizes commonSizes(llvm::ArrayRef<Tensor> tensors) {
  Sizes common;
  for (const Tensor &x : tensors) {
    Sizes own = sizesOf(x);
    if (own.size() > common.size())
      common.insert(common.begin(), own.size() - common.size(), Size(1));
    for (auto [size, other] :
         llvm::zip(llvm::reverse(common), llvm::reverse(own))) {
      if (size.known == 1 || (size.computed && other.known != 1))
        size = other;
      else if (other.known != 1 && !other.computed && other.known != size.known)
        reject("cannot broadcast {}: sizes {} and {} differ; shapes line up "
               "from their last axes, so use reshape or expandDims until each "
               "pair of sizes is equal or has a 1",
               fmt::join(
                   llvm::map_to_vector(
                       tensors, [](const Tensor &t) { return t.type().str(); }),
                   " with "),
               size.known, other.known);
    }
  }
  return common;
}

static Tensor stretchKnownSizes(const Tensor &x, Sizes sizes) {
  bool grows = x.rank() < std::ssize(sizes);
  Sizes own = sizesOf(x);
  for (auto [size, from] : llvm::zip(llvm::reverse(sizes), llvm::reverse(own)))
    if (from.computed)
      size = from;
    else
      grows |= from.known != size.known;
  return grows ? stretch(x, sizes) : x;
}

std::vector<Tensor> broadcastTogether(const std::vector<Term> &terms) {
  std::vector<Tensor> tensors;
  for (const Term &term : terms)
    if (const auto *tensor = std::get_if<Tensor>(&term))
      tensors.push_back(*tensor);
  Sizes sizes = commonSizes(tensors);

  tensors.clear();
  for (const Term &term : terms)
    if (const auto *tensor = std::get_if<Tensor>(&term))
      tensors.push_back(stretchKnownSizes(*tensor, sizes));
    else
      tensors.push_back(splat(std::get<Array>(term), sizes));
  return tensors;
}

Tensor tensorOf(const Operand &x, Takes takes) {
  Term term = unify(takes, {x}).front();
  const auto *number = std::get_if<Array>(&term);
  return number ? splat(*number) : std::get<Tensor>(term);
}

std::pair<Tensor, Tensor> tensorsOf(const Operand &a, const Operand &b,
                                    Takes takes) {
  std::vector<Tensor> both = broadcastTogether(unify(takes, {a, b}));
  return {both[0], both[1]};
}

ir::Ints resolveAxes(const Tensor &x, const Axes &axes) {
  if (!axes.list)
    return ir::axisRange(0, x.rank());
  ir::Ints resolved;
  for (std::int64_t axis : *axes.list)
    resolved.push_back(resolveAxis(x, axis));
  llvm::sort(resolved);
  if (auto *twice = std::ranges::adjacent_find(resolved);
      twice != resolved.end())
    reject("names axis {} of {} twice; name it once", *twice, x.type().str());
  return resolved;
}

} // namespace weft
