#include "codegen/Commands.h"

#include "codegen/Compilation.h"
#include "codegen/Types.h"
#include "ir/Control.h"
#include "ir/Queries.h"
#include "ir/interpreter/Literal.h"
#include "passes/Preconditions.h"
#include "runtime/Executable.h"

#include <fmt/format.h>

using namespace mlir;

namespace weft::codegen {
namespace {

void describeValue(proto::Value &value, const Port &port) {
  value.set_name(port.name);
  value.set_dtype(static_cast<uint32_t>(port.type.dtype));
  value.mutable_shape()->Add(port.type.shape.begin(), port.type.shape.end());
}

ir::BufferAttr plannedBufferOf(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return ir::BufferAttr::get(value.getContext(), ir::Place::Argument,
                               argument.getArgNumber());
  auto result = cast<OpResult>(value);
  auto buffers = result.getOwner()->getAttrOfType<ArrayAttr>(ir::kBuffersAttr);
  return cast<ir::BufferAttr>(buffers[result.getResultNumber()]);
}

void addSignature(proto::Executable &executable, func::FuncOp plan) {
  for (BlockArgument argument : plan.getArguments()) {
    proto::Value &value = *executable.add_arguments();
    describeValue(value, portOf(argument));
    if (ir::holdsVariable(argument))
      value.set_role(proto::Value::READ_VARIABLE);
  }
  for (OpOperand &result : plan.front().getTerminator()->getOpOperands()) {
    if (BlockArgument variable = ir::variableUpdatedBy(result)) {
      executable.mutable_arguments(static_cast<int>(variable.getArgNumber()))
          ->set_role(proto::Value::WRITTEN_VARIABLE);
      continue;
    }
    unsigned number = result.getOperandNumber();
    auto name = plan.getResultAttrOfType<StringAttr>(number, ir::kNameAttr);
    describeValue(*executable.add_results(),
                  {name ? name.str() : fmt::format("output_{}", number),
                   toArrayType(ir::typeOf(result.get()))});
  }
}

void addConstant(std::string &bytes, ir::ConstantOp constant) {
  int64_t offset = plannedBufferOf(constant).getPosition();
  bytes.resize(std::max(std::ssize(bytes), offset + ir::bytesOf(constant)));
  ir::Literal(cast<DenseElementsAttr>(constant.getValue()))
      .copyTo(bytes.data() + offset);
}

proto::Collective writeCollective(Operation *op) {
  using Command = proto::Collective;
  Command command;
  Value input = op->getOperand(0);
  command.set_dtype(static_cast<uint32_t>(toDType(ir::elementOf(input))));
  command.set_elements(ir::sizeOf(input));
  *command.mutable_input() = bufferOf(input);
  *command.mutable_output() = bufferOf(op->getResult(0));
  if (auto reduce = dyn_cast<ir::AllReduceOp>(op)) {
    command.set_kind(Command::ALL_REDUCE);
    command.set_combiner(
        reduce.getCombiner() == ir::Combiner::Sum   ? Command::SUM
        : reduce.getCombiner() == ir::Combiner::Max ? Command::MAX
                                                    : Command::MIN);
  } else if (auto broadcast = dyn_cast<ir::CollectiveBroadcastOp>(op)) {
    command.set_kind(Command::BROADCAST);
    command.set_root(broadcast.getRoot());
  } else {
    command.set_kind(isa<ir::AllGatherOp>(op) ? Command::ALL_GATHER
                                              : Command::REDUCE_SCATTER);
  }
  return command;
}

proto::Transfer writeTransfer(Value tensor, uint64_t tag) {
  proto::Transfer transfer;
  transfer.set_tag(tag);
  *transfer.mutable_buffer() = bufferOf(tensor);
  transfer.set_bytes(ir::bytesOf(tensor));
  return transfer;
}

bool writesVariable(Operation *op) {
  return llvm::any_of(op->getResults(), [](Value result) {
    return plannedBufferOf(result).getPlace() == ir::Place::Argument;
  });
}

} // namespace

void ExchangeWriter::visit(Operation *op) {
  awaitWhatItNeeds(op);
  if (isa<ir::Collective>(op)) {
    counts.try_emplace(op, counts.size() + 1);
    *commands.Add()->mutable_collective() = writeCollective(op);
  } else if (auto send = dyn_cast<ir::SendOp>(op)) {
    *commands.Add()->mutable_send() =
        writeTransfer(send.getInput(), send.getTag());
  } else if (auto receive = dyn_cast<ir::ReceiveOp>(op)) {
    *commands.Add()->mutable_receive() =
        writeTransfer(receive, receive.getTag());
  }
}

/// A collective may fail, so no variable changes while one is under way.
void ExchangeWriter::awaitWhatItNeeds(Operation *op) {
  uint32_t needed = 0;
  if (isa<ir::AssertOp, func::ReturnOp>(op) || writesVariable(op))
    needed = counts.size();
  for (Value operand : op->getOperands())
    needed = std::max(needed, counts.lookup(operand.getDefiningOp()));
  if (needed > awaited)
    commands.Add()->set_await(awaited = needed);
}

proto::Executable writeInterface(func::FuncOp plan) {
  proto::Executable executable;
  executable.set_format_version(kFormatVersion);
  executable.set_arena_bytes(arenaBytesOf(plan));
  if (ir::MemberAttr member = ir::memberOf(plan)) {
    executable.set_rank(member.getRank());
    executable.set_group_size(member.getSize());
  }
  addSignature(executable, plan);
  for (Block *body : ir::allBodiesOf(plan))
    for (ir::ConstantOp constant : body->getOps<ir::ConstantOp>())
      addConstant(*executable.mutable_constants(), constant);
  return executable;
}

uint64_t arenaBytesOf(func::FuncOp plan) {
  return plan->getAttrOfType<IntegerAttr>(ir::kArenaBytesAttr).getInt();
}

proto::Buffer bufferOf(Value value) {
  ir::BufferAttr planned = plannedBufferOf(value);
  proto::Buffer buffer;
  switch (planned.getPlace()) {
  case ir::Place::Argument:
    buffer.set_argument(planned.getPosition());
    break;
  case ir::Place::Result:
    buffer.set_result(planned.getPosition());
    break;
  case ir::Place::Constant:
    buffer.set_constant_offset(planned.getPosition());
    break;
  case ir::Place::Arena:
    buffer.set_arena_offset(planned.getPosition());
    break;
  }
  return buffer;
}

proto::Command
writeControl(Operation *op,
             llvm::function_ref<void(Block &, CommandList &)> writeBody) {
  proto::Command command;
  proto::Control &control = *command.mutable_control();
  auto map = dyn_cast<ir::MapOp>(op);
  auto bind = [&](proto::Control::Binding &binding, Value value, bool hasRows) {
    *binding.mutable_buffer() = bufferOf(value);
    int64_t size = map && hasRows
                       ? ir::sizeOf(value) / map.getStepsAttr().getInt()
                       : ir::product(ir::shapeOf(value).drop_front(hasRows));
    binding.set_bytes(size * ir::bytesOf(ir::elementOf(value)));
    binding.set_has_rows(hasRows);
  };
  ir::Roles roles(op);
  for (auto [number, operand] : llvm::enumerate(roles.operands))
    bind(*control.add_arguments(), operand.get(), roles.isInput(number));
  for (auto [number, result] : llvm::enumerate(op->getResults()))
    bind(*control.add_results(), result, roles.isStacked(number));
  writeBody(op->getRegion(0).front(), *control.mutable_commands());

  if (map) {
    control.set_kind(proto::Control::SCAN);
    control.set_steps(map.getStepsAttr().getInt());
    auto scratch = map->getAttrOfType<DenseI64ArrayAttr>(ir::kScratchAttr);
    control.mutable_scratch()->set_offset(scratch[0]);
    control.mutable_scratch()->set_bytes(scratch[1]);
    return command;
  }
  if (auto scan = dyn_cast<ir::ScanOp>(op)) {
    control.set_kind(proto::Control::SCAN);
    control.set_steps(scan.getStepsAttr().getInt());
    control.set_reverse(scan.getDirection() != 1);
    return command;
  }
  *control.mutable_condition() = bufferOf(op->getOperand(0));
  if (auto cond = dyn_cast<ir::CondOp>(op))
    writeBody(cond.getOnFalse().front(), *control.mutable_otherwise());
  else
    control.set_kind(proto::Control::WHILE);
  return command;
}

proto::Command writeCheck(Value condition, Value culprit, StringRef message) {
  proto::Command command;
  proto::Check &check = *command.mutable_check();
  *check.mutable_condition() = bufferOf(condition);
  *check.mutable_culprit() = bufferOf(culprit);
  check.set_culprit_dtype(
      static_cast<uint32_t>(toDType(ir::elementOf(culprit))));
  check.set_message(message.str());
  return command;
}

} // namespace weft::codegen
