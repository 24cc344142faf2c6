#include "frontend/onnx/export/Value.h"

namespace weft::onnx::out {

Sizes pick(const Sizes &sizes, const Ints &axes) {
  Sizes picked;
  for (std::int64_t axis : axes)
    picked.push_back(sizes[axis]);
  return picked;
}

Size productOf(const Sizes &sizes) {
  std::int64_t known = 1;
  std::optional<Wire> open;
  for (const Size &size : sizes)
    if (size.wire)
      open = open ? *open * *size.wire : *size.wire;
    else
      known *= size.known;
  if (!open || known == 0)
    return {known};
  return {.wire = known == 1 ? *open : *open * list(*open, {known})};
}

Ints knownOf(const Sizes &sizes) {
  Ints known;
  for (const Size &size : sizes)
    known.push_back(size.known);
  return known;
}

Wire vectorOf(Nodes &nodes, const Sizes &sizes) {
  if (Ints known = knownOf(sizes); std::ranges::count(known, kUnknown) == 0)
    return list({&nodes}, known);
  Wires parts;
  for (const Size &size : sizes)
    parts.push_back(size.wire ? *size.wire : list({&nodes}, {size.known}));
  return parts.size() == 1 ? parts[0] : compute("Concat", parts, {{"axis", 0}});
}

Wire scalarOf(Nodes &nodes, const Size &size) {
  return size.wire ? compute("Squeeze", {*size.wire, list(*size.wire, {0})})
                   : nodes.constant(Array::scalar(size.known));
}

Wire reshaped(const Wire &x, const Sizes &sizes) {
  // An unknown size is -1 to ONNX too.
  if (Ints known = knownOf(sizes); std::ranges::count(known, kUnknown) <= 1 &&
                                   std::ranges::count(known, 0) == 0)
    return compute("Reshape", {x, list(x, known)});
  return compute("Reshape", {x, vectorOf(*x.nodes, sizes)}, {{"allowzero", 1}});
}

Wire expanded(const Wire &x, const Sizes &sizes) {
  return compute("Expand", {x, vectorOf(*x.nodes, sizes)});
}

Wire positionsIn(Nodes &nodes, const Sizes &sizes) {
  Wire count = scalarOf(nodes, productOf(sizes));
  Wire flat = compute("Range", {number(count, 0), count, number(count, 1)});
  return sizes.size() == 1 ? flat : reshaped(flat, sizes);
}

Value Value::of(const Wire &wire, const ArrayType &type, const Ints &order,
                const Sizes &likely) {
  Sizes sizes = likely;
  sizes.resize(order.size());
  for (std::int64_t place = 0; place < std::ssize(order); ++place) {
    Size &size = sizes[order[place]];
    if (std::int64_t known = type.shape[order[place]]; known != kUnknown)
      size = {known};
    else if (size == Size())
      size.wire = computeAs(DType::I64, "Shape", {wire},
                            {{"start", place}, {"end", place + 1}});
  }
  return {wire, type.dtype, sizes, order, std::vector<bool>(order.size())};
}

Value Value::of(const Wire &wire, const ArrayType &type) {
  return of(wire, type, axisRange(0, std::ssize(type.shape)));
}

Value Value::filled(const Wire &wire, DType dtype, const Sizes &sizes) {
  return {wire, dtype, sizes, {}, std::vector<bool>(sizes.size(), true)};
}

Ints Value::placesOf(const Ints &axes) const {
  Ints places;
  for (std::int64_t axis : axes)
    places.push_back(std::ranges::find(order, axis) - order.begin());
  return places;
}

Value Value::whole() const {
  if (std::ranges::count(isStretched, true) == 0)
    return *this;
  Ints own = isFilled() ? axisRange(0, rank()) : order;
  return {expanded(wire, pick(sizes, own)), dtype, sizes, own,
          std::vector<bool>(sizes.size())};
}

Wire Value::laidOut(const Ints &wanted) const {
  Value all = whole();
  return transposed(all.wire, all.placesOf(wanted));
}

} // namespace weft::onnx::out
