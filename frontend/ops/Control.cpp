// A body is built outside any `Call`, so that its ops have their own lines.

#include "weft/Control.h"

#include "codegen/Types.h"
#include "frontend/Body.h"
#include "frontend/Operands.h"
#include "frontend/Trace.h"
#include "ir/Control.h"

namespace weft {
namespace {

using detail::Node;
using Tensors = std::vector<Tensor>;

template <typename... Lists> Tensors joined(const Lists &...lists) {
  Tensors all;
  (llvm::append_range(all, lists), ...);
  return all;
}

std::vector<ArrayType> typesOf(const Tensors &tensors) {
  std::vector<ArrayType> types;
  std::ranges::transform(tensors, std::back_inserter(types), &Tensor::type);
  return types;
}

/// Removes the last `count` of `tensors`, and gives them.
Tensors takeBack(Tensors &tensors, std::size_t count) {
  Tensors back(tensors.end() - static_cast<std::ptrdiff_t>(count),
               tensors.end());
  tensors.erase(tensors.end() - std::ssize(back), tensors.end());
  return back;
}

Tensor flagOf(const Operand &condition) {
  Tensor flag = tensorOf(condition);
  if (flag.type() != ArrayType{DType::Bool, {}})
    reject("needs a condition that is a bool scalar, not {}; reduce it with "
           "all or any, or choose each element with where",
           flag.type().str());
  return flag;
}

void requireCarries(const Tensors &initial, const Tensors &next) {
  if (next.size() != initial.size())
    reject("has {} carries, but its body gives {}", initial.size(),
           next.size());
  for (auto [number, before, after] : llvm::enumerate(initial, next))
    if (before.dtype() != after.dtype() || !fits(before.shape(), after.shape()))
      reject("needs carries that keep their types, but carry {} goes from {} "
             "to {}",
             number, before.type().str(), after.type().str());
}

/// A node has a value, so an op with no results gets one to spare.
Tensors atLeastOne(Tensors outputs) {
  if (outputs.empty())
    outputs.push_back(zeros({}, DType::Bool));
  return outputs;
}

/// The types that `ir::resultTypesOf` then corrects.
llvm::SmallVector<mlir::Type> blankTypes(const Tensors &outputs) {
  return llvm::SmallVector<mlir::Type>(outputs.size(), tensorTypeOf({}));
}

Tensors resultsOf(const Tensor &op, std::size_t count, const Tensors &effects) {
  mlir::Operation &built = nodeOf(op).as<Node::Compute>()->block->front();
  Tensors results;
  for (unsigned number = 0; number < count; ++number)
    results.push_back(addNode(Node::Result{number},
                              toArrayType(ir::typeOf(built.getResult(number))),
                              joined(Tensors{op}, effects)));
  return results;
}

Tensor addPrint(Printout::Kind kind, const Body &body, Tensors values) {
  Tensor print = addNode(Node::Print{{.kind = kind, .parts = body.printouts}},
                         {}, std::move(values));
  Trace::keep(print);
  return print;
}

std::int64_t countSteps(const Tensors &inputs, std::int64_t steps) {
  if (steps < kUnknown || (steps == kUnknown && inputs.empty()))
    reject("needs an input, or a number of steps that is not negative");
  for (const Tensor &input : inputs) {
    if (input.rank() == 0)
      reject("needs inputs with rows, not {}", input.type().str());
    if (!fits({steps}, {input.dim(0)}))
      reject("has {} steps, but an input of {}", steps, input.type().str());
    steps = std::max(steps, input.dim(0));
  }
  return steps;
}

/// What a branch yields in place of the tensors that the other prints.
Tensors blanksFor(const Body &other) {
  Tensors blanks;
  for (const Tensor &x : other.printed) {
    if (!isKnown(x.shape()))
      reject("can print only tensors of known sizes, not {}", x.type().str());
    blanks.push_back(zeros(x.shape(), x.dtype()));
  }
  return blanks;
}

} // namespace

Tensors cond(const Operand &condition, const Branch &onTrue,
             const Branch &onFalse) {
  CallSite site{"cond", detail::Access::where(condition)};
  Tensor flag = [&] {
    Call call("cond", condition);
    if (!onTrue || !onFalse)
      reject("needs two branches");
    return flagOf(condition);
  }();
  Body first(site, {}, [&](const Tensors &) { return onTrue(); });
  Body second(site, {}, [&](const Tensors &) { return onFalse(); });

  Call call("cond", condition);
  std::size_t count = first.results.size();
  if (second.results.size() != count)
    reject("needs branches that give the same types, but they give {} and {} "
           "tensors",
           count, second.results.size());
  Tensors captures = first.captures;
  for (const Tensor &x : second.captures)
    if (llvm::none_of(captures, [&](const Tensor &known) {
          return &nodeOf(known) == &nodeOf(x);
        }))
      captures.push_back(x);
  Tensors firstGives =
      atLeastOne(joined(first.results, first.printed, blanksFor(second)));
  Tensors secondGives =
      atLeastOne(joined(second.results, blanksFor(first), second.printed));
  Tensor op = Draft()
                  .create<ir::CondOp>(blankTypes(firstGives), flag, captures)
                  .addBody(first.lower(captures, firstGives))
                  .addBody(second.lower(captures, secondGives))
                  .finish(joined(first.effects, second.effects));
  if (first.isKept || second.isKept)
    Trace::keep(op);

  Tensors all = resultsOf(op, firstGives.size(), {}), prints;
  for (const Body *body : {&second, &first})
    if (!body->printed.empty())
      prints.push_back(
          addPrint(Printout::Kind::Branch, *body,
                   joined(Tensors{body == &first ? flag : flag == false},
                          takeBack(all, body->printed.size()))));
  return resultsOf(op, count, prints);
}

Tensors whileLoop(const std::function<Tensor(const Tensors &)> &condition,
                  const std::function<Tensors(const Tensors &)> &body,
                  const Tensors &initial, SourceLocation where) {
  if (!condition || !body) {
    Call call("whileLoop", where);
    reject("needs a condition and a body");
  }
  auto withFlag = [&](const Tensors &carries) {
    Tensor holds = condition(carries);
    Call call("whileLoop", where);
    return joined(Tensors{flagOf(holds)}, carries);
  };
  Tensors start = withFlag(initial);
  Body step({"whileLoop", where}, typesOf(start), [&](const Tensors &carries) {
    Tensors next = body({carries.begin() + 1, carries.end()});
    {
      Call call("whileLoop", where);
      requireCarries(initial, next);
    }
    return withFlag(next);
  });

  Call call("whileLoop", where);
  if (!step.printed.empty())
    reject("cannot print, since nothing bounds its number of steps; print "
           "what it gives, or use scan");
  Tensor op =
      Draft()
          .create<ir::WhileOp>(blankTypes(start), joined(start, step.captures))
          .addBody(step.lower(step.captures, step.results))
          .finish(step.effects);
  if (step.isKept)
    Trace::keep(op);
  Tensors results = resultsOf(op, start.size(), {});
  return takeBack(results, initial.size());
}

Scanned
scan(const std::function<Scanned(const Tensors &, const Tensors &)> &step,
     const Tensors &initial, const Tensors &inputs, const ScanOptions &options,
     SourceLocation where) {
  std::int64_t steps = [&] {
    Call call("scan", where);
    if (!step)
      reject("needs a body");
    return countSteps(inputs, options.steps);
  }();
  std::vector<ArrayType> types = typesOf(initial);
  for (const Tensor &input : inputs)
    types.push_back(
        {input.dtype(), {input.shape().begin() + 1, input.shape().end()}});
  Body body({"scan", where}, types, [&](Tensors carries) {
    Tensors rows = takeBack(carries, inputs.size());
    Scanned next = step(carries, rows);
    Call call("scan", where);
    requireCarries(initial, next.carries);
    return joined(next.carries, next.outputs);
  });

  Call call("scan", where);
  Tensors gives = atLeastOne(joined(body.results, body.printed));
  Tensor op = Draft()
                  .create<ir::ScanOp>(blankTypes(gives),
                                      joined(initial, inputs, body.captures),
                                      steps, options.reverse ? -1 : 1,
                                      initial.size(), inputs.size())
                  .addBody(body.lower(body.captures, gives))
                  .finish(body.effects);
  if (body.isKept)
    Trace::keep(op);

  Tensors all = resultsOf(op, gives.size(), {}), prints;
  if (!body.printed.empty())
    prints.push_back(addPrint(options.reverse ? Printout::Kind::Backwards
                                              : Printout::Kind::Forwards,
                              body, takeBack(all, body.printed.size())));
  Scanned scanned{resultsOf(op, body.results.size(), prints)};
  scanned.outputs =
      takeBack(scanned.carries, body.results.size() - initial.size());
  return scanned;
}

} // namespace weft
