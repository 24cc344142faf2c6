#include "weft/Tensor.h"

#include "frontend/Sizes.h"
#include "ir/interpreter/Literal.h"

namespace weft {

using detail::Node;

/// A larger array is passed to the program, so that the graph's text stays
/// short, and one compilation serves any values.
static constexpr std::int64_t kMaxInlineElements = 64;

static Tensor constant(const Array &array, SourceLocation where) {
  Call call("Tensor", where);
  requireValid(array.shape());
  if (array.size() > kMaxInlineElements) {
    Variable holder(array, "constant", where);
    detail::Access::state(holder).identity.clear();
    return addNode(Node::Read{holder, /*isConstant=*/true}, array.type());
  }
  ir::Literal values(tensorTypeOf(array.type()), array.bytes().data());
  return buildAs<ir::ConstantOp>(array.type(), values.toAttribute());
}

static Tensor read(const Variable &variable, SourceLocation where) {
  Call call("Tensor", where);
  return addNode(Node::Read{variable}, variable.type());
}

Tensor::Tensor(std::shared_ptr<const Node> node) : node(std::move(node)) {}

Tensor::Tensor(const Array &array, SourceLocation where)
    : Tensor(constant(array, where)) {}

Tensor::Tensor(const Variable &variable, SourceLocation where)
    : Tensor(read(variable, where)) {}

const ArrayType &Tensor::type() const { return node->type; }

std::int64_t Tensor::dim(std::int64_t axis) const {
  if (axis < -rank() || axis >= rank())
    fail(ErrorCode::InvalidArgument,
         "{} has no axis {}; its rank is {}, and axes count from 0",
         type().str(), axis, rank());
  return shape()[axis < 0 ? axis + rank() : axis];
}

Tensor placeholder(const ArrayType &type, const std::string &name,
                   SourceLocation where) {
  Call call("placeholder", where);
  requireValid(type.shape);
  return addNode(Node::Input{name}, type);
}

} // namespace weft
