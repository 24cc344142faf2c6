// A tensor of Weft's graph, as a view of a wire. Transposes and broadcasts only
// change the view, so images stay channels-first from one Conv to the next, and
// elementwise ops broadcast as ONNX's do.
#pragma once

#include "frontend/onnx/export/Wires.h"

namespace weft::onnx::out {

/// A number, or an i64 vector of one element. Equal wires are equal sizes. With
/// neither, it is yet to be read off a result.
struct Size {
  std::int64_t known = kUnknown;
  std::optional<Wire> wire = std::nullopt;

  bool operator==(const Size &) const = default;
};
using Sizes = std::vector<Size>;

Sizes pick(const Sizes &sizes, const Ints &axes);
Size productOf(const Sizes &sizes);
/// With `kUnknown` for those that are wires.
Ints knownOf(const Sizes &sizes);
/// The sizes as an i64 vector, and one of them as a scalar.
Wire vectorOf(Nodes &nodes, const Sizes &sizes);
Wire scalarOf(Nodes &nodes, const Size &size);
Wire reshaped(const Wire &x, const Sizes &sizes);
Wire expanded(const Wire &x, const Sizes &sizes);
/// Each element's position in row-major order, as i64.
Wire positionsIn(Nodes &nodes, const Sizes &sizes);

struct Value {
  /// `wire` holds a value of `type` with its axes in `order`. Unknown sizes are
  /// those of `likely`, where it has them, and else the wire's own.
  static Value of(const Wire &wire, const ArrayType &type, const Ints &order,
                  const Sizes &likely = {});
  /// The same, with the axes in their own order.
  static Value of(const Wire &wire, const ArrayType &type);
  /// Every element is the scalar `wire`.
  static Value filled(const Wire &wire, DType dtype, const Sizes &sizes);

  std::int64_t rank() const { return std::ssize(sizes); }
  bool isFilled() const { return order.empty(); }
  /// Where the wire has each of `axes`.
  Ints placesOf(const Ints &axes) const;
  /// The same value, with no axis stretched.
  Value whole() const;
  /// A wire with all the elements, and its axes in `wanted` order.
  Wire laidOut(const Ints &wanted) const;
  Wire plain() const { return laidOut(axisRange(0, rank())); }

  Wire wire;
  /// The wire has the carrier of this.
  DType dtype;
  Sizes sizes;
  /// The axis that each of the wire's holds.
  Ints order;
  /// For each axis, whether the wire may hold one element in place of all.
  std::vector<bool> isStretched;
  /// Set for a scalar that is the size of an axis.
  std::optional<Size> asSize = std::nullopt;
};
using Values = std::vector<Value>;

} // namespace weft::onnx::out
