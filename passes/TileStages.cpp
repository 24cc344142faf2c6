#include "passes/TileStages.h"

#include "passes/Dependencies.h"
#include "passes/StoredOps.h"

#include <map>
#include <numeric>

using namespace mlir;

namespace weft::ir {

/// Axes of size 1 are linked to anything.
static SmallVector<Link> realLinksOf(Operation *op) {
  auto isLong = [](Value value, std::optional<int64_t> axis) {
    return !axis || shapeOf(value)[*axis] > 1;
  };
  return llvm::filter_to_vector(linksOf(op, 1), [&](const Link &link) {
    return isLong(op->getResult(0), link.result) &&
           llvm::equal(op->getOperands(), link.operands, isLong);
  });
}

std::optional<Link> Stages::linkTo(Operation *op, int64_t axis) {
  return linkGiving(realLinksOf(op), axis);
}

Stages::Stages(Block &body) : plan(body, /*forLibraries=*/false) {
  for (BlockArgument input : body.getArguments())
    if (!holdsVariable(input))
      batchAxes[input] = 0;
  for (Operation &op : body) {
    proposeAxes(&op);
    if (!isa<ShapeRule>(op))
      for (Value operand : op.getOperands())
        ++readers[operand];
  }
  for (const Kernel &kernel : plan.getKernels())
    for (Value input : kernel.inputs)
      ++readers[input];

  visitInOrder(body);
  std::map<int64_t, std::vector<Stage>> phases;
  for (Stage &stage : std::exchange(stages, {}))
    phases[stage.phase].push_back(std::move(stage));
  for (const std::vector<Stage> &phase : llvm::make_second_range(phases))
    llvm::append_range(stages, phase);
  for (auto [number, stage] : llvm::enumerate(stages))
    for (Cut result : stage.results)
      producers[result.value] = number;
}

/// Any axes that the links allow give the same results.
void Stages::proposeAxes(Operation *op) {
  if (llvm::none_of(op->getOperands(),
                    [&](Value x) { return batchAxes.contains(x); }))
    return;
  std::optional<Link> best = followBatch(op, realLinksOf(op), batchAxes);
  if (best && !best->result)
    partialLinks[op] = *best;
  else
    for (Value result : op->getResults())
      batchAxes[result] = best ? best->result.value_or(0) : 0;
}

/// The parts of a sum may go through linear ops before they are added up, and
/// a `mix` may make them smaller.
static Value lastLinearIn(Operation *sum) {
  Value last = sum->getResult(0);
  while (isa<DotOp>(sum) && last.hasOneUse() &&
         isa<ReshapeOp, TransposeOp, MixOp>(*last.user_begin()))
    last = last.user_begin()->getResult(0);
  return last;
}

std::optional<Stage> Stages::cut(const Kernel &kernel) const {
  Stage stage{&kernel};
  SmallVector<Cut> needed;
  auto need = [&](Cut cut) {
    if (!llvm::is_contained(needed, cut))
      needed.push_back(cut);
  };
  for (Operation *op : kernel.ops)
    if (const Link *link = partialLinkOf(op)) {
      // Parts in f16 or bf16 would each be rounded.
      Type element = elementOf(op->getResult(0));
      if (accumulatorOf(element) != element)
        return std::nullopt;
      stage.results.push_back({lastLinearIn(op)});
      for (auto [operand, axis] : llvm::zip(op->getOperands(), link->operands))
        need({operand, axis});
    }
  if (stage.results.empty())
    for (Operation *member : kernel.members)
      if (Value result = member->getResult(0);
          batchAxes.contains(result) && rankOf(result) > 0) {
        stage.results.push_back({result, batchAxes.at(result)});
        need(stage.results.back());
      }

  for (size_t next = 0; next < needed.size(); ++next) {
    auto [value, axis] = Cut(needed[next]);
    if (axis)
      stage.examples = std::gcd(stage.examples, shapeOf(value)[*axis]);
    Operation *op = value.getDefiningOp();
    if (kernel.inputs.contains(value)) {
      stage.inputs.push_back({value, axis});
    } else if (!axis) {
      for (Value operand : op->getOperands())
        need({operand});
    } else if (std::optional<Link> link = linkTo(op, *axis)) {
      for (auto [operand, own] : llvm::zip(op->getOperands(), link->operands))
        need({operand, own});
    } else {
      return std::nullopt;
    }
  }
  auto isAtHand = [&](Cut in) { return in.isContiguous() || producerOf(in); };
  if (stage.examples < 2 || !llvm::all_of(stage.inputs, isAtHand))
    return std::nullopt;
  return stage;
}

/// Goes through the program, but takes each kernel, and each op that stands
/// apart, after all that it must follow. A kernel goes by its first member.
void Stages::visitInOrder(Block &body) {
  auto leaderOf = [&](Value value) {
    const Kernel *kernel = plan.producerOf(value);
    return kernel ? kernel->members.front() : value.getDefiningOp();
  };
  auto kernelOf = [&](Operation *op) {
    return op->getNumResults() ? plan.producerOf(op->getResult(0)) : nullptr;
  };
  auto leaders =
      llvm::filter_to_vector(llvm::make_pointer_range(body), [&](auto *op) {
        return kernelOf(op) ? kernelOf(op)->members.front() == op
                            : standsApart(op);
      });
  auto producersOf = [&](Operation *op) {
    const Kernel *kernel = kernelOf(op);
    return kernel ? llvm::map_to_vector(kernel->inputs, leaderOf)
                  : llvm::map_to_vector(op->getOperands(), leaderOf);
  };
  int64_t lastApart = 0;
  for (Operation *op : afterTheirProducers(leaders, producersOf))
    if (const Kernel *kernel = kernelOf(op)) {
      add(*kernel);
    } else {
      for (Value operand : op->getOperands())
        lastApart = std::max(lastApart, wholeFrom.lookup(operand));
      for (Value result : op->getResults())
        wholeFrom[result] = lastApart;
    }
}

void Stages::add(const Kernel &kernel) {
  int64_t whole = 0;
  for (Value input : kernel.inputs)
    whole = std::max(whole, wholeFrom.lookup(input));
  if (std::optional<Stage> stage = cut(kernel)) {
    for (Cut input : stage->inputs) {
      const Stage *producer = producerOf(input);
      if (isRepeatable(input))
        stage->examples = std::gcd(stage->examples, producer->examples);
      stage->phase =
          std::max(stage->phase,
                   producer ? producer->phase : wholeFrom.lookup(input.value));
    }
    stage->repeats = countRepeats(*stage);
    whole = std::max(whole, stage->phase + 1);
    for (Cut result : stage->results)
      producers[result.value] = stages.size();
    stages.push_back(*stage);
  }
  for (Operation *member : kernel.members)
    wholeFrom[member->getResult(0)] = whole;
}

const Stage *Stages::producerOf(Cut cut) const {
  auto found = producers.find(cut.value);
  if (!cut.axis || found == producers.end())
    return nullptr;
  const Stage &stage = stages[found->second];
  return llvm::is_contained(stage.results, cut) ? &stage : nullptr;
}

static SmallVector<Cut> tilesReadBy(const Stage &stage) {
  return llvm::filter_to_vector(stage.inputs,
                                [](Cut in) { return in.axis.has_value(); });
}

int64_t Stages::countRepeats(const Stage &stage) const {
  constexpr int64_t kMaxRepeats = 3;
  constexpr size_t kMaxOps = 32;
  auto isEasy = [](Operation *op) {
    return isCheap(op) || op->hasTrait<View>() ||
           isa<ConstantOp, PadOp, ConcatOp, MixOp>(op);
  };
  SmallVector<Cut> sources = tilesReadBy(stage);
  if (sources.size() != 1 || stage.kernel->ops.size() > kMaxOps ||
      !llvm::all_of(stage.kernel->ops, isEasy))
    return 0;
  if (!isRepeatable(sources[0]))
    return sources[0].isContiguous() ? 1 : 0;
  int64_t before = producerOf(sources[0])->repeats;
  return before < kMaxRepeats ? before + 1 : 0;
}

bool Stages::isRepeatable(Cut cut) const {
  const Stage *stage = producerOf(cut);
  return stage && stage->repeats > 0 &&
         bytesOf(tilesReadBy(*stage).front().value) <= bytesOf(cut.value);
}

} // namespace weft::ir
