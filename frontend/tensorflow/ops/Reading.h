// TensorFlow's conventions for operands and attributes, which its ops share.
#pragma once

#include "frontend/foreign/Common.h"
#include "frontend/foreign/Known.h"
#include "frontend/foreign/Op.h"
#include "frontend/ops/Sliding.h"
#include "runtime/Fail.h"

namespace weft::tensorflow {

using foreign::axisAmong;
using foreign::Ints;
using foreign::Op;
using foreign::Results;
using foreign::Rule;
using foreign::Rules;
using foreign::widened;
using Tensors = std::vector<Tensor>;

/// Refuses a node that TensorFlow would refuse too.
template <typename... Args>
[[noreturn]] void malformed(fmt::format_string<Args...> format,
                            Args &&...args) {
  fail(ErrorCode::InvalidArgument, format, std::forward<Args>(args)...);
}

/// What the value of a string attribute means. Any other is refused.
template <typename T>
T choice(Op &op, std::string_view attribute, std::string_view fallback,
         std::initializer_list<std::pair<std::string_view, T>> meanings) {
  std::string given = op.get(attribute, std::string(fallback));
  for (const auto &[name, meaning] : meanings)
    if (name == given)
      return meaning;
  fail(ErrorCode::Unsupported, "Weft does not implement {} \"{}\"", attribute,
       given);
}

/// An input that must have this many axes, or at least so many.
Tensor inputOfRank(Op &op, std::size_t input, std::int64_t rank);
Tensor inputFromRank(Op &op, std::size_t input, std::int64_t least);
/// An input of one element, without its axes.
Tensor scalarInput(Op &op, std::size_t input);
/// A known input that holds this many integers.
Ints intsInput(Op &op, std::size_t input, std::int64_t count);
/// A known [axes, 2] input, with nothing negative in it.
std::vector<Margin> marginsInput(Op &op, std::size_t input, std::int64_t axes);
/// The `data_format`.
ops::Channels channelsOf(Op &op);

/// Sizes that an op cannot leave open.
std::int64_t fixedSize(const Tensor &x, std::int64_t axis);
Shape fixedShape(const Tensor &x);
/// One element of a vector, as a scalar.
Tensor elementOf(const Tensor &vector, std::int64_t position);
Tensor vectorOf(const Ints &values, DType dtype = DType::I64);
/// Adds axes of size 1 at the end, until there are `rank`.
Tensor leading(const Tensor &x, std::int64_t rank);

/// The least and the greatest finite value of a type.
Array lowestOf(DType dtype);
Array highestOf(DType dtype);

} // namespace weft::tensorflow
