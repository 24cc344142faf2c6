// A counted loop is a `scan`, which has a gradient, and any other a
// `whileLoop`. One whose shapes change from step to step is unrolled.

#include "frontend/foreign/Known.h"
#include "frontend/nn/Shapes.h"
#include "frontend/ops/Indexing.h"
#include "frontend/tensorflow/Lists.h"
#include "frontend/tensorflow/LoopPlan.h"
#include "frontend/tensorflow/Rules.h"
#include "runtime/Fail.h"
#include "weft/Control.h"

namespace weft::tensorflow {
namespace {
using namespace foreign;
using Tensors = std::vector<Tensor>;

constexpr int kMaxUnrolledSteps = 1024;

std::optional<std::int64_t> knownLength(const List &list) {
  std::optional<Array> length = knownValue(list.length);
  return length ? std::optional(length->item<std::int64_t>()) : std::nullopt;
}

/// `list`, after `items[t]` was written at `indices[t]` for each t in turn.
Tensor afterWrites(const List &list, std::int64_t length, const Tensor &indices,
                   const Tensor &items) {
  Tensor writer = ops::put(full({length}, -1, DType::I64), indices,
                           arange(items.dim(0), DType::I64), ops::Update::Max);
  Shape column(items.rank(), 1);
  column.front() = length;
  Tensor latest = gather(items, maximum(writer, 0));
  return where(reshape(writer >= 0, column), latest,
               list.rows ? *list.rows : zerosLike(latest));
}

class Loop {
public:
  Loop(Op &op, LoopPlan &plan)
      : op(op), plan(plan), step(*plan.body), values(plan.initial) {
    step.outputs.clear();
    step.effects = plan.effects;
  }

  Values counted() {
    if (*plan.steps == 0)
      return values;
    std::vector<std::size_t> counters;
    for (std::size_t i : carriedVariables())
      if (plan.variables[i].counter)
        counters.push_back(i);
      else if (!isOnlyWritten(i))
        carry(i);
    for (const Write &write : writes)
      for (const std::string &value : write.values)
        step.outputs.push_back({value, value});
    Tensors inputs = scanListsThatAreRead();
    auto countTo = [&](Values &all, const Tensor &position) {
      for (std::size_t i : counters)
        all[i] = cast(position * plan.variables[i].counter->step +
                          plan.variables[i].counter->start,
                      std::get<Tensor>(plan.initial[i]).dtype());
    };

    Tensors firstRows;
    for (const Tensor &input : inputs)
      firstRows.push_back(gather(input, zeros({}, DType::I64)));
    Tensors start = packCarries(firstRows);
    start.push_back(zeros({}, DType::I64));
    Scanned result = scan(
        [&](const Tensors &carries, const Tensors &rows) {
          Values given = withCarries(carries);
          countTo(given, carries.back());
          given.insert(given.end(), rows.begin(), rows.end());
          Scanned next = advance(given, carries);
          next.carries.push_back(carries.back() + 1);
          return next;
        },
        start, inputs, {.steps = *plan.steps});

    Values last = withCarries(result.carries);
    countTo(last, Array::scalar(*plan.steps));
    std::span<const Tensor> outputs = result.outputs;
    for (const Write &write : writes) {
      last[write.variable] = asValue(finish(write, outputs));
      outputs = outputs.subspan(write.values.size());
    }
    return last;
  }

  Values uncounted() {
    for (std::size_t i : carriedVariables())
      carry(i);
    return withCarries(whileLoop(
        [&](const Tensors &carries) { return holds(withCarries(carries)); },
        [&](const Tensors &carries) {
          return advance(withCarries(carries), carries).carries;
        },
        packCarries({})));
  }

  /// Nothing, unless the condition is known at every step.
  std::optional<Values> unrolled() {
    for (std::size_t i : carriedVariables())
      carry(i);
    for (int count = 0; count <= kMaxUnrolledSteps; ++count) {
      std::optional<Array> goesOn = knownValue(holds(values));
      if (!goesOn)
        break;
      if (!goesOn->item<bool>())
        return values;
      Values next = op.call(step, values);
      for (std::size_t k = 0; k < carried.size(); ++k)
        values[carried[k]] = next[k];
    }
    return std::nullopt;
  }

private:
  /// A list that each step writes one item of, and never reads.
  struct Write {
    enum class Kind : std::uint8_t { Appends, Fills, Scatters };
    std::size_t variable;
    Kind kind;
    /// The item, and its index if it scatters.
    std::vector<std::string> values;
  };

  std::vector<std::size_t> carriedVariables() const {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < values.size(); ++i)
      if (plan.variables[i].kind == LoopVariable::Kind::Carried)
        positions.push_back(i);
    return positions;
  }

  void carry(std::size_t variable) {
    carried.push_back(variable);
    step.outputs.push_back(plan.body->outputs[variable]);
  }

  /// If so, its items become outputs of the scan, which copies none twice.
  bool isOnlyWritten(std::size_t variable) {
    Wiring &wiring = plan.bodyWiring;
    const std::string &after = plan.body->outputs[variable].value;
    const Node *node = wiring.producer(after);
    const List *list = listIn(values[variable]);
    auto access = node && list ? itemAccessOf(*node) : std::nullopt;
    if (!access || !access->item ||
        wiring.argument(node->inputs.at(access->list)) != variable ||
        wiring.uses(node->inputs[access->list]) != 1 || wiring.uses(after) != 1)
      return false;

    Write write{
        variable, Write::Kind::Appends, {node->inputs.at(*access->item)}};
    if (access->index) {
      const std::string &index = node->inputs.at(*access->index);
      auto resizes = node->attributes.find("resize_if_index_out_of_bounds");
      bool grows = resizes == node->attributes.end()
                       ? list->grows
                       : std::get<std::int64_t>(resizes->second) != 0;
      std::optional<std::int64_t> length = knownLength(*list);
      bool fills = plan.isPosition(index) &&
                   (length == plan.steps || (grows && length < plan.steps));
      if (!length || (grows && !fills))
        return false;
      write.kind = fills ? Write::Kind::Fills : Write::Kind::Scatters;
      if (!fills)
        write.values.push_back(index);
    }
    writes.push_back(std::move(write));
    return true;
  }

  List finish(const Write &write, std::span<const Tensor> outputs) const {
    const List &list = *listIn(values[write.variable]);
    const Tensor &items = outputs[0];
    if (write.kind == Write::Kind::Scatters)
      return list.with(
          afterWrites(list, *knownLength(list), outputs[1], items));
    if (write.kind == Write::Kind::Fills || knownLength(list) == 0)
      return list.with(items);
    return list.with(concat({list.rowsLike(sum(items, 0)), items}));
  }

  /// Gives the rows of the lists whose item t is read in step t. Each becomes a
  /// further input of the step.
  Tensors scanListsThatAreRead() {
    Tensors inputs;
    for (Node &node : step.nodes) {
      std::optional<ItemAccess> access = itemAccessOf(node);
      if (!access || access->item ||
          !plan.isPosition(node.inputs.at(*access->index)))
        continue;
      auto variable = plan.bodyWiring.argument(node.inputs.at(access->list));
      const List *list = variable ? listIn(values[*variable]) : nullptr;
      if (!list || !list->rows || list->rows->dim(0) != plan.steps ||
          plan.variables[*variable].kind != LoopVariable::Kind::Invariant)
        continue;
      inputs.push_back(*list->rows);
      std::string row = node.name + ":row";
      step.inputs.push_back({row, row});
      node.op = "Identity";
      node.inputs = {row};
      node.attributes.clear();
    }
    return inputs;
  }

  /// A carried list needs rows, and only a trial of the step shows their shape.
  Tensors packCarries(const Tensors &firstRows) {
    auto lacksRows = [&](std::size_t i) {
      return listIn(values[i]) && !listIn(values[i])->rows;
    };
    std::map<std::size_t, ArrayType> types;
    auto trial = [&] {
      Values given = values;
      given.insert(given.end(), firstRows.begin(), firstRows.end());
      Values next = op.call(step, given);
      for (std::size_t k = 0; k < carried.size(); ++k)
        if (lacksRows(carried[k]))
          types[carried[k]] = pack(next[k]).type();
      return Tensors();
    };
    if (std::ranges::any_of(carried, lacksRows))
      cond(false, trial, [] { return Tensors(); });
    for (const auto &[i, type] : types) {
      if (type.shape.empty() || std::ranges::count(type.shape, kUnknown) > 0)
        fail(ErrorCode::Unsupported,
             "it carries a list of {}, and Weft needs all of those sizes",
             type.str());
      List list = *listIn(values[i]);
      Shape item(type.shape.begin() + 1, type.shape.end());
      values[i] = asValue(list.with(list.rowsLike(zeros(item, type.dtype))));
    }

    Tensors packed;
    for (std::size_t i : carried)
      packed.push_back(pack(values[i]));
    return packed;
  }

  Values withCarries(const Tensors &carries) const {
    Values all = values;
    for (std::size_t k = 0; k < carried.size(); ++k)
      all[carried[k]] = unpack(carries[k], values[carried[k]]);
    return all;
  }

  Scanned advance(const Values &given, const Tensors &carries) {
    Scanned next;
    for (const Value &value : op.call(step, given))
      (next.carries.size() < carried.size() ? next.carries : next.outputs)
          .push_back(pack(value));
    for (std::size_t k = 0; k < carried.size(); ++k)
      if (!nn::compatible(carries[k].shape(), next.carries[k].shape()))
        fail(
            ErrorCode::Unsupported,
            "its variable {} goes from {} to {}, which Weft follows only for a "
            "known number of steps, up to {}",
            carried[k], carries[k].type().str(), next.carries[k].type().str(),
            kMaxUnrolledSteps);
    return next;
  }

  Tensor holds(const Values &given) {
    return truthOf(pack(op.call(*plan.condition, given).front()));
  }

  Op &op;
  LoopPlan &plan;
  /// The body, with the carries as its outputs, and then what `writes` take.
  Graph step;
  Values values;
  std::vector<std::size_t> carried;
  std::vector<Write> writes;
};

Results loop(Op &op) {
  op.ignore({"output_shapes", "parallel_iterations"});
  LoopPlan plan(op);
  try {
    return plan.steps ? Loop(op, plan).counted() : Loop(op, plan).uncounted();
  } catch (const Error &error) {
    if (error.code() != ErrorCode::Unsupported ||
        plan.steps > kMaxUnrolledSteps)
      throw;
    std::optional<Values> results = Loop(op, plan).unrolled();
    if (!results)
      throw;
    return *results;
  }
}

} // namespace

Rules loopRules() { return {{"StatelessWhile", loop}, {"While", loop}}; }

} // namespace weft::tensorflow
