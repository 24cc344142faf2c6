#include "runtime/Combine.h"

#include "runtime/BFloat16.h"
#include "runtime/Fail.h"
#include "runtime/cpu/FloatMode.h"
#include "runtime/cpu/Ranges.h"

#include <algorithm>

namespace weft {
namespace {

/// `Addend` is `T`, but unsigned for integers, so that their sums may wrap.
template <typename T, typename Addend = T>
void combineAs(Collective::Combiner combiner, void *result, const void *operand,
               std::int64_t count) {
  auto apply = [&](auto function) {
    auto *results = static_cast<T *>(result);
    const auto *operands = static_cast<const T *>(operand);
    for (std::int64_t i = 0; i < count; ++i)
      results[i] = function(results[i], operands[i]);
  };
  switch (combiner) {
  case Collective::Combiner::Sum:
    return apply([](Addend a, Addend b) { return static_cast<T>(a + b); });
  case Collective::Combiner::Max:
    return apply([](T a, T b) { return std::max(a, b); });
  case Collective::Combiner::Min:
    return apply([](T a, T b) { return std::min(a, b); });
  }
}

void addBFloat16(Collective::Combiner, void *result, const void *operand,
                 std::int64_t count) {
  auto *results = static_cast<BFloat16 *>(result);
  const auto *operands = static_cast<const BFloat16 *>(operand);
  for (std::int64_t i = 0; i < count; ++i)
    results[i] = BFloat16(static_cast<float>(results[i]) +
                          static_cast<float>(operands[i]));
}

auto combinerOf(DType dtype) {
  switch (dtype) {
  case DType::BF16:
    return &addBFloat16;
  case DType::F32:
    return &combineAs<float>;
  case DType::F64:
    return &combineAs<double>;
  case DType::I32:
    return &combineAs<std::int32_t, std::uint32_t>;
  case DType::I64:
    return &combineAs<std::int64_t, std::uint64_t>;
  case DType::U32:
    return &combineAs<std::uint32_t>;
  case DType::U64:
    return &combineAs<std::uint64_t>;
  default:
    fail(ErrorCode::Internal, "a collective cannot combine {}",
         info(dtype).name);
  }
}

} // namespace

void combine(const Collective &collective, void *result, const void *operand,
             std::int64_t count) {
  cpu::KernelFloatMode mode;
  combinerOf(collective.dtype)(collective.combiner, result, operand, count);
}

Slice sliceOf(std::int64_t elements, int part, int parts) {
  std::int64_t first = cpu::startOfRange(part, parts, elements);
  return {first, cpu::startOfRange(part + 1, parts, elements) - first};
}

} // namespace weft
