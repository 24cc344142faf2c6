#include "frontend/tensorflow/Lists.h"

#include "frontend/foreign/Builder.h"
#include "frontend/foreign/Known.h"
#include "frontend/ops/Indexing.h"
#include "frontend/ops/Moves.h"
#include "frontend/tensorflow/Rules.h"
#include "runtime/Fail.h"

namespace weft::tensorflow {
using namespace foreign;

static Tensor repeated(const Tensor &item, const Tensor &count) {
  return broadcastAs(expandDims(item, 0),
                     concat({reshape(count, {1}), shapeOf(item)}));
}

List List::with(const Tensor &newRows) const {
  return {axisSize(newRows, 0), newRows, grows};
}

Tensor List::rowsLike(const Tensor &item) const {
  return rows ? *rows : repeated(zerosLike(item), length);
}

const List *listIn(const Value &value) { return findIn<List>(value); }

Value asValue(List list) {
  return Value(std::in_place_type<std::any>, std::move(list));
}

static Tensor rowsOf(const List &list) {
  if (!list.rows)
    fail(ErrorCode::Unsupported,
         "it needs the shape of a list's items, before any is written");
  return *list.rows;
}

Tensor pack(const Value &value) {
  const List *list = listIn(value);
  return list ? rowsOf(*list)
              : requireTensor(value, "a result of its branch or body");
}

Value unpack(const Tensor &packed, const Value &like) {
  const List *list = listIn(like);
  return list ? asValue(list->with(packed)) : Value(packed);
}

std::optional<ItemAccess> itemAccessOf(const Node &node) {
  static const std::map<std::string_view, ItemAccess> accesses = {
      {"TensorArrayReadV3", {.list = 2, .index = 1}},
      {"TensorArrayWriteV3", {.list = 3, .index = 1, .item = 2}},
      {"TensorListGetItem", {.list = 0, .index = 1}},
      {"TensorListPushBack", {.list = 0, .item = 1}},
      {"TensorListSetItem", {.list = 0, .index = 1, .item = 2}}};
  auto found = accesses.find(node.op);
  return found == accesses.end() ? std::nullopt : std::optional(found->second);
}

namespace {

Results give(List list) { return Values{asValue(std::move(list))}; }

Tensor countOf(const Tensor &number) {
  return cast(reshape(number, {}), DType::I64);
}

/// A list that has no rows gets zeros, if `shape` is all known.
List shaped(List list, const std::optional<Shape> &shape, DType dtype) {
  if (!list.rows && shape && std::ranges::count(*shape, kUnknown) == 0)
    list.rows = list.rowsLike(zeros(*shape, dtype));
  return list;
}

/// The same, by a TensorList op's input. A scalar there is an unknown rank.
List shaped(List list, Op &op, std::size_t input) {
  std::optional<Array> sizes = knownValue(op[input]);
  return shaped(std::move(list),
                sizes && sizes->rank() == 1
                    ? std::optional(sizes->toVector<std::int64_t>())
                    : std::nullopt,
                op.get<DType>("element_dtype"));
}

List listAt(Op &op, std::size_t input) {
  op.ignore({"dtype", "element_dtype", "element_shape", "element_shape_except0",
             "shape_type"});
  // A TensorArray's handle says nothing that its "flow" does not.
  op.ignoreInput(0);
  Value value = op.value(input);
  if (!listIn(value))
    fail(ErrorCode::InvalidArgument, "its input {} is {}, and no list", input,
         op[input].type().str());
  return *listIn(value);
}

/// Whether they are known to be 0, 1, ... up to the list's length.
bool namesEachItem(const Tensor &indices, const List &list) {
  std::optional<Array> known = knownValue(indices),
                       length = knownValue(list.length);
  return known && length && known->rank() == 1 &&
         known->size() == length->item<std::int64_t>() &&
         std::ranges::equal(known->toVector<std::int64_t>(),
                            std::views::iota(std::int64_t{0}, known->size()));
}

List resized(const List &list, std::int64_t length) {
  if (length < 0)
    fail(ErrorCode::InvalidArgument, "a list cannot have {} items", length);
  if (!list.rows)
    return {Array::scalar(length), std::nullopt, list.grows};
  std::vector<Margin> margins(list.rows->rank());
  margins[0].after = length - requireKnown(list.length).item<std::int64_t>();
  return list.with(ops::extend(*list.rows, margins));
}

List grownFor(const List &list, const Tensor &indices) {
  auto length = requireKnown(list.length).item<std::int64_t>();
  for (std::int64_t index : requireKnown(indices).toVector<std::int64_t>())
    if (index < INT32_MAX)
      length = std::max(length, index + 1);
  return resized(list, length);
}

/// `items` has a row for each of `indices`.
List scattered(List list, const Tensor &indices, const Tensor &items) {
  if (list.grows)
    list = grownFor(list, indices);
  if (namesEachItem(indices, list) && items.rank() > 0 &&
      items.dim(0) == indices.dim(0))
    return list.with(items);
  return list.with(ops::put(list.rowsLike(sum(items, 0)), indices, items));
}

Tensor gathered(const List &list, const Tensor &indices) {
  return namesEachItem(indices, list) ? rowsOf(list)
                                      : gather(rowsOf(list), indices);
}

Results written(List list, const Tensor &index, const Tensor &item) {
  return give(
      scattered(std::move(list), reshape(index, {1}), expandDims(item, 0)));
}

Results concatenated(const List &list) {
  Tensor rows = rowsOf(list);
  return std::vector{ops::mergeAxes(rows, 0, 2),
                     repeated(axisSize(rows, 1), list.length)};
}

/// The rows of a list whose items are the parts of `x`.
Tensor partsOf(const Tensor &x, const Ints &lengths) {
  if (lengths.empty() ||
      std::ranges::count(lengths, lengths.front()) != std::ssize(lengths))
    fail(ErrorCode::Unsupported, "Weft needs items that all have one length");
  return ops::splitAxis(x, 0, {std::ssize(lengths), lengths.front()});
}

Results newList(Op &op, const Tensor &length) {
  op.ignore({"shape_type"});
  return give(shaped({countOf(length)}, op, 0));
}

Results newArray(Op &op) {
  op.ignore({"clear_after_read", "element_shape", "identical_element_shapes",
             "tensor_array_name"});
  auto hint = op.node().attributes.find("element_shape");
  const Shape *shape = hint == op.node().attributes.end()
                           ? nullptr
                           : std::get_if<Shape>(&hint->second);
  Value list = asValue(shaped(
      {.length = countOf(op[0]), .grows = op.get("dynamic_size", false)},
      shape ? std::optional(*shape) : std::nullopt, op.get<DType>("dtype")));
  return Values{list, list};
}

Results fromRows(Op &op, const Tensor &rows) {
  op.ignore({"element_dtype", "shape_type"});
  op.ignoreInput(1);
  return give({axisSize(rows, 0), rows});
}

Results fromScatter(Op &op) {
  op.ignore({"element_dtype", "shape_type"});
  op.ignoreInput(2);
  List list{.length =
                maximum(op.has(3) ? countOf(op[3]) : zeros({}, DType::I64), 0),
            .grows = true};
  list = scattered(list, op[1], op[0]);
  list.grows = false;
  return give(list);
}

Results setItem(Op &op) {
  List list = listAt(op, 0);
  list.grows = op.get("resize_if_index_out_of_bounds", false);
  return written(list, op[1], op[2]);
}

Results stacked(Op &op) {
  Tensor rows = rowsOf(shaped(listAt(op, 0), op, 1));
  auto count = op.get<std::int64_t>("num_elements", kUnknown);
  if (count != kUnknown && rows.dim(0) != kUnknown && count != rows.dim(0))
    fail(ErrorCode::InvalidArgument, "it expects {} items, and the list has {}",
         count, rows.dim(0));
  return rows;
}

Results pushBack(Op &op) {
  List list = listAt(op, 0);
  return give(list.with(concat({list.rowsLike(op[1]), expandDims(op[1], 0)})));
}

Results popBack(Op &op) {
  List list = shaped(listAt(op, 0), op, 1);
  Tensor rows = rowsOf(list);
  return Values{asValue(list.with(slice(rows, {{0, -1}}))),
                gather(rows, list.length - 1)};
}

Results elementShape(Op &op) {
  return cast(slice(shapeOf(rowsOf(listAt(op, 0))), {{1}}),
              op.get<DType>("shape_type"));
}

} // namespace

Rules listRules() {
  return {
      {"EmptyTensorList",
       [](Op &op) {
         op.ignoreInput(1); // The most items that it may get.
         return newList(op, zeros({}, DType::I64));
       }},
      {"TensorListReserve", [](Op &op) { return newList(op, op[1]); }},
      {"TensorListFromTensor", [](Op &op) { return fromRows(op, op[0]); }},
      {"TensorListSplit",
       [](Op &op) { return fromRows(op, partsOf(op[0], op.ints(2))); }},
      {"TensorListScatter", fromScatter},
      {"TensorListScatterV2", fromScatter},
      {"TensorListScatterIntoExistingList",
       [](Op &op) {
         List list = listAt(op, 0);
         return give(scattered(knownValue(op[2]) ? grownFor(list, op[2]) : list,
                               op[2], op[1]));
       }},
      {"TensorListSetItem", setItem},
      {"TensorListPushBack", pushBack},
      {"TensorListPopBack", popBack},
      {"TensorListResize",
       [](Op &op) { return give(resized(listAt(op, 0), op.integer(1))); }},
      {"TensorListGetItem",
       [](Op &op) {
         return gather(rowsOf(shaped(listAt(op, 0), op, 2)), op[1]);
       }},
      {"TensorListGather",
       [](Op &op) { return gathered(shaped(listAt(op, 0), op, 2), op[1]); }},
      {"TensorListStack", stacked},
      {"TensorListConcat", [](Op &op) { return concatenated(listAt(op, 0)); }},
      {"TensorListConcatV2",
       [](Op &op) {
         op.ignoreInput(2); // The lengths of items that were never written.
         return concatenated(shaped(listAt(op, 0), op, 1));
       }},
      {"TensorListLength",
       [](Op &op) { return cast(listAt(op, 0).length, DType::I32); }},
      {"TensorListElementShape", elementShape},

      {"TensorArrayV3", newArray},
      {"TensorArrayWriteV3",
       [](Op &op) { return written(listAt(op, 3), op[1], op[2]); }},
      {"TensorArrayScatterV3",
       [](Op &op) { return give(scattered(listAt(op, 3), op[1], op[2])); }},
      {"TensorArraySplitV3",
       [](Op &op) {
         return give(listAt(op, 3).with(partsOf(op[1], op.ints(2))));
       }},
      {"TensorArrayCloseV3",
       [](Op &op) {
         op.ignoreInput(0);
         return Values{};
       }},
      {"TensorArrayReadV3",
       [](Op &op) { return gather(rowsOf(listAt(op, 2)), op[1]); }},
      {"TensorArrayGatherV3",
       [](Op &op) { return gathered(listAt(op, 2), op[1]); }},
      {"TensorArrayConcatV3",
       [](Op &op) { return concatenated(listAt(op, 1)); }},
      {"TensorArraySizeV3",
       [](Op &op) { return cast(listAt(op, 1).length, DType::I32); }}};
}

} // namespace weft::tensorflow
