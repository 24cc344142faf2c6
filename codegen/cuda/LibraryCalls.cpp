#include "codegen/cuda/LibraryCalls.h"

#include "codegen/Commands.h"
#include "codegen/Types.h"
#include "ir/Queries.h"
#include "passes/LibraryCall.h"
#include "runtime/Fail.h"

using namespace mlir;

namespace weft::codegen::cuda {
namespace {

/// The buffer of a value in the body of a fusion.
proto::Buffer inputBuffer(Value inner) {
  auto argument = cast<BlockArgument>(ir::beforeReshapes(inner));
  return bufferOf(
      argument.getOwner()->getParentOp()->getOperand(argument.getArgNumber()));
}

void writeMatmul(proto::Matmul &matmul, const ir::LibraryCall &call,
                 CompileSubprogram compile) {
  auto dot = cast<ir::DotOp>(call.contraction);
  ir::IntsRef shape = ir::shapeOf(dot);
  matmul.set_batch(shape[0]);
  matmul.set_rows(shape[1]);
  matmul.set_columns(shape[2]);
  matmul.set_terms(ir::shapeOf(dot.getLhs())[dot.getLhsContracting()[0]]);
  matmul.set_lhs_transposed(dot.getLhsContracting()[0] == 1);
  matmul.set_rhs_transposed(dot.getRhsContracting()[0] == 2);
  *matmul.mutable_lhs() = inputBuffer(dot.getLhs());
  *matmul.mutable_rhs() = inputBuffer(dot.getRhs());
  if (call.bias)
    *matmul.mutable_bias() = inputBuffer(call.bias);
  if (call.rectifies)
    *matmul.mutable_relu() =
        compile(dot.getType(), [](ir::Builder &b, ValueRange x) {
          return b.infer<ir::MaxOp>(b.like(x[0], 0), x[0]);
        });
}

void writeConvolution(proto::Convolution &conv, Operation *op,
                      CompileSubprogram compile) {
  Value first = op->getOperand(0), second = op->getOperand(1);
  Value result = op->getResult(0);
  auto [form, input, filter, output] =
      isa<ir::ConvOp>(op)
          ? std::tuple(proto::Convolution::FORWARD, first, second, result)
      : isa<ir::ConvInputGradOp>(op)
          ? std::tuple(proto::Convolution::INPUT_GRADIENT, result, second,
                       first)
          : std::tuple(proto::Convolution::FILTER_GRADIENT, first, result,
                       second);
  auto geometry = op->getAttrOfType<ir::ConvAttr>("geometry");
  auto set = [](auto *field, ir::IntsRef list) {
    field->Add(list.begin(), list.end());
  };
  conv.set_form(form);
  set(conv.mutable_input_shape(), ir::shapeOf(input));
  set(conv.mutable_filter_shape(), ir::shapeOf(filter));
  set(conv.mutable_output_shape(), ir::shapeOf(output));
  set(conv.mutable_strides(), geometry.getStrides());
  set(conv.mutable_dilations(), geometry.getDilations());
  set(conv.mutable_low(), geometry.getLow());
  set(conv.mutable_high(), geometry.getHigh());
  conv.set_groups(geometry.getGroups());
  for (Value operand : op->getOperands())
    *conv.add_operands() = inputBuffer(operand);

  *conv.mutable_baseline() =
      compile(op->getOperandTypes(), [&](ir::Builder &b, ValueRange operands) {
        return b.copy(op, operands);
      });

  // cuDNN has the outputs first, and Weft has them last.
  int64_t last = ir::rankOf(filter) - 1;
  ir::Ints order = ir::join(ir::Ints{last}, ir::axisRange(0, last));
  RankedTensorType source = ir::typeOf(filter);
  if (filter == result) {
    source = source.clone(ir::pick(source.getShape(), order));
    order = ir::join(ir::axisRange(1, last + 1), ir::Ints{0});
  }
  *conv.mutable_reorder_filter() =
      compile(source, [&](ir::Builder &b, ValueRange x) {
        return b.transpose(x[0], order);
      });
}

} // namespace

proto::Command writeLibraryCall(ir::FusionOp fusion,
                                CompileSubprogram compile) {
  std::optional<ir::LibraryCall> call =
      ir::matchLibraryCall(fusion.getYielded().front());
  if (!call || fusion.getNumResults() != 1)
    fail(ErrorCode::Internal, "a bug in Weft: no library computes a fusion");
  Value result = fusion.getResult(0);
  auto writeResult = [&](auto *message) -> auto & {
    message->set_dtype(static_cast<uint32_t>(toDType(ir::elementOf(result))));
    *message->mutable_result() = bufferOf(result);
    return *message;
  };
  proto::Command command;
  if (isa<ir::DotOp>(call->contraction))
    writeMatmul(writeResult(command.mutable_matmul()), *call, compile);
  else
    writeConvolution(writeResult(command.mutable_convolution()),
                     call->contraction, compile);
  return command;
}

} // namespace weft::codegen::cuda
