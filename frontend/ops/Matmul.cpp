#include "frontend/Operands.h"

namespace weft {

[[noreturn]] static void rejectProduct(const Tensor &a, const Tensor &b,
                                       std::string_view reason) {
  reject("cannot multiply {} by {}: {}", a.type().str(), b.type().str(),
         reason);
}

/// For operands whose inner sizes differ.
static std::string_view remedyFor(const Tensor &x, const Tensor &y) {
  if (y.dim(-1) == x.dim(-1))
    return "the transpose of the right one would fit";
  if (x.rank() > 1 && y.rank() > 1 && y.dim(-1) == x.dim(-2))
    return "they would fit the other way round";
  if (x.rank() > 1 && y.rank() > 1 && y.dim(-2) == x.dim(-2))
    return "the transpose of the left one would fit";
  return "give the right one as many rows as the left one has columns";
}

/// The broadcast of all but the last two axes.
static Sizes batchOf(const Tensor &a, const Tensor &b) {
  Sizes longer = sizesOf(a), shorter = sizesOf(b);
  if (longer.size() < shorter.size())
    std::swap(longer, shorter);
  longer.pop_back_n(2);
  shorter.pop_back_n(2);
  for (auto [size, other] :
       llvm::zip(llvm::reverse(longer), llvm::reverse(shorter))) {
    if (size.computed && other.computed)
      size = Size(where(size.tensor() == 1, other.tensor(), size.tensor()));
    else if (size.known == 1 || (size.computed && other.known != 1))
      size = other;
    else if (other.known != 1 && !other.computed && other.known != size.known)
      rejectProduct(a, b,
                    "their leading axes do not broadcast; make each pair of "
                    "those sizes equal, or one of them 1");
  }
  return longer;
}

static Tensor withBatch(const Tensor &matrices, Sizes batch) {
  Sizes own = sizesOf(matrices);
  batch.append(own.end() - 2, own.end());
  return stretch(matrices, batch);
}

Tensor matmul(const Operand &a, const Operand &b) {
  Call call("matmul", a, b);
  Tensor x = tensorOf(a, Takes::Numbers), y = tensorOf(b, Takes::Numbers);
  if (x.rank() == 0 || y.rank() == 0)
    rejectProduct(x, y, "each needs an axis; * multiplies by a scalar");
  if (x.dtype() != y.dtype())
    rejectProduct(x, y, "their element types differ; cast one of them");
  auto rowsOf = [](const Tensor &t) {
    return std::max<std::int64_t>(t.rank() - 2, 0);
  };
  if (std::int64_t rows = y.dim(rowsOf(y)); !fits({x.dim(-1)}, {rows}))
    rejectProduct(x, y,
                  fmt::format("inner sizes {} and {} differ; {}", x.dim(-1),
                              rows, remedyFor(x, y)));

  // Against one matrix or vector, leading axes are only more rows or columns.
  ir::Ints batch;
  if (x.rank() > 1 && y.rank() > 2) {
    Sizes sizes = batchOf(x, y);
    batch = ir::axisRange(0, std::ssize(sizes));
    x = withBatch(x, sizes);
    y = withBatch(y, sizes);
  }
  return build<ir::DotOp>(x, y, batch, batch, ir::Ints{x.rank() - 1},
                          ir::Ints{rowsOf(y)});
}

} // namespace weft
