// The ops of the weft dialect. A description is the op's specification, and the
// interpreter is its meaning. Errors quote the numbers of the constraints.

include "ir/Base.td"
include "ir/Control.td"
include "ir/Exchanges.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

//===----------------------------------------------------------------------===//
// Elementwise ops
//
// Require (1) operands of one shape, where an unknown size fits any, and (2) of
// one element type. Each is defined for every input, so a kernel may compute an
// element that it then discards. Integers wrap. Arithmetic flushes a denormal
// f32, bf16 or f64 result to zero, and any op may take such an operand for zero.
//===----------------------------------------------------------------------===//

class Weft_ElementwiseOp<string mnemonic, string format, string text>
    : Weft_TensorOp<mnemonic, format, [Weft_Elementwise]> {
  let summary = text;
  let extraClassDefinition = [{
    ::mlir::FailureOr<::mlir::RankedTensorType> $cppClass::inferType() {
      return inferElementwiseType(*this);
    }
  }];
}

class Weft_UnaryOp<string mnemonic, Type type, string text>
    : Weft_ElementwiseOp<mnemonic, "$input", text> {
  let arguments = (ins type:$input);
  let signature = Weft_UnarySignature;
}

class Weft_BinaryOp<string mnemonic, Type type, string text>
    : Weft_ElementwiseOp<mnemonic, "$lhs `,` $rhs", text> {
  let arguments = (ins type:$lhs, type:$rhs);
  let signature = Weft_BinarySignature;
}

def Weft_NegOp : Weft_UnaryOp<"neg", Weft_NumberTensor, "Negation">;
def Weft_AbsOp : Weft_UnaryOp<"abs", Weft_NumberTensor, "Magnitude">;
def Weft_SqrtOp : Weft_UnaryOp<"sqrt", Weft_FloatTensor, "Square root">;
def Weft_ExpOp : Weft_UnaryOp<"exp", Weft_FloatTensor, "Exponential">;
def Weft_Expm1Op : Weft_UnaryOp<"expm1", Weft_FloatTensor, "Computes exp(x) - 1">;
def Weft_LogOp : Weft_UnaryOp<"log", Weft_FloatTensor, "Natural logarithm">;
def Weft_Log1pOp : Weft_UnaryOp<"log1p", Weft_FloatTensor, "Computes log(1 + x)">;
def Weft_SinOp : Weft_UnaryOp<"sin", Weft_FloatTensor, "Sine">;
def Weft_CosOp : Weft_UnaryOp<"cos", Weft_FloatTensor, "Cosine">;
def Weft_TanhOp : Weft_UnaryOp<"tanh", Weft_FloatTensor, "Hyperbolic tangent">;
def Weft_ErfOp : Weft_UnaryOp<"erf", Weft_FloatTensor, "Error function">;
def Weft_FloorOp : Weft_UnaryOp<"floor", Weft_FloatTensor, "Rounds down">;
def Weft_RoundOp
    : Weft_UnaryOp<"round", Weft_FloatTensor, "Rounds, with halves to even">;

let hasFolder = 1 in {
  def Weft_AddOp : Weft_BinaryOp<"add", Weft_NumberTensor, "Sum">;
  def Weft_SubOp : Weft_BinaryOp<"sub", Weft_NumberTensor, "Difference">;
  def Weft_MulOp : Weft_BinaryOp<"mul", Weft_NumberTensor, "Product">;
  def Weft_DivOp : Weft_BinaryOp<"div", Weft_NumberTensor,
      "Quotient. Integers round towards zero, and a divisor of 0 acts as 1">;
}
def Weft_RemOp : Weft_BinaryOp<"rem", Weft_NumberTensor,
    "What a division towards zero leaves. An integer divisor of 0 acts as 1">;
def Weft_PowOp : Weft_BinaryOp<"pow", Weft_FloatTensor, "Power, as in C">;
def Weft_Atan2Op : Weft_BinaryOp<"atan2", Weft_FloatTensor,
    "The angle of the point (rhs, lhs), as in C">;
def Weft_MaxOp : Weft_BinaryOp<"max", Weft_Tensor,
    "The larger operand, the left on a tie, and NaN if either is">;
def Weft_MinOp : Weft_BinaryOp<"min", Weft_Tensor,
    "The smaller operand, the left on a tie, and NaN if either is">;
def Weft_AndOp : Weft_BinaryOp<"and", Weft_BitTensor, "Bitwise and">;
def Weft_OrOp : Weft_BinaryOp<"or", Weft_BitTensor, "Bitwise or">;
def Weft_XorOp : Weft_BinaryOp<"xor", Weft_BitTensor, "Bitwise exclusive or">;

def Weft_RandomBitsOp : Weft_BinaryOp<"random_bits", RankedTensorOf<[UI64]>,
    "Random bits for the key on the left and the counter on the right"> {
  let description = [{
    Threefry-2x32 with 20 rounds (Salmon et al., 2011), with word 0 in the low
    half of key, counter and result.
  }];
}

def Weft_CompareOp : Weft_ElementwiseOp<"compare", "$predicate $lhs `,` $rhs",
    "Comparison. Only `ne` holds of a NaN"> {
  let arguments = (ins Weft_Predicate:$predicate, Weft_Tensor:$lhs,
                       Weft_Tensor:$rhs);
}

def Weft_SelectOp : Weft_ElementwiseOp<"select",
    "$condition `,` $on_true `,` $on_false", "Chooses by a condition"> {
  let arguments = (ins Weft_BoolTensor:$condition, Weft_Tensor:$on_true,
                       Weft_Tensor:$on_false);
  let hasFolder = 1;
}

def Weft_ConvertOp
    : Weft_ElementwiseOp<"convert", "$input", "Changes the element type"> {
  let description = [{
    To a bool, `input != 0`. From a float to an integer, drops the fraction and
    clamps to the type's range, with 0 for NaN. Between integers, wraps. To a
    float, rounds to nearest; to f16 and bf16, by way of f32.
  }];
  let arguments = (ins Weft_Tensor:$input);
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Sources
//
// An op with `sizes` requires (1) one for each unknown size of its result.
//===----------------------------------------------------------------------===//

def Weft_ConstantOp : Weft_Op<"constant",
    [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor that is known when compiling";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Weft_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

defvar Weft_Sizes = " (`[` $sizes^ `]`)? ";

def Weft_IotaOp : Weft_TensorOp<"iota", Weft_Sizes> {
  let summary = "Gives each element its position in row-major order";
  let arguments = (ins Variadic<Weft_Size>:$sizes);
  let results = (outs Weft_IntegerTensor:$result);
}

def Weft_DimOp : Weft_TensorOp<"dim", "$input `,` $axis", [Weft_Composite]> {
  let summary = "The size of an axis, which specialisation makes a constant";
  let description = [{ Requires (1) an axis of the input. }];
  let arguments = (ins Weft_Tensor:$input, I64Attr:$axis);
}

//===----------------------------------------------------------------------===//
// Views, and other ops that only move elements
//===----------------------------------------------------------------------===//

class Weft_ViewOp<string mnemonic, string format>
    : Weft_TensorOp<mnemonic, format, [Weft_View]> {
  let hasFolder = 1;
}

def Weft_BroadcastOp
    : Weft_ViewOp<"broadcast", !strconcat("$input", Weft_Sizes, "`to` $axes")> {
  let summary = "Repeats a tensor along new axes and those of size 1";
  let description = [{
    Axis `i` of the input becomes axis `axes[i]` of the result. Requires (2)
    rising axes of the result, one for each of the input's, and (3) that each
    input size is 1 or the result's.
  }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Weft_Size>:$sizes,
                       DenseI64ArrayAttr:$axes);
}

def Weft_ReshapeOp : Weft_ViewOp<"reshape", !strconcat("$input", Weft_Sizes)> {
  let summary = "The same elements in row-major order, in another shape";
  let description = [{ Requires (2) as many elements as the input has. }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Weft_Size>:$sizes);
}

def Weft_TransposeOp : Weft_ViewOp<"transpose", "$input $order"> {
  let summary = "Makes axis `order[i]` of the input axis `i` of the result";
  let description = [{ Requires (1) that `order` names each axis once. }];
  let arguments = (ins Weft_Tensor:$input, DenseI64ArrayAttr:$order);
}

def Weft_ReverseOp : Weft_ViewOp<"reverse", "$input `along` $axes"> {
  let summary = "Reverses some axes";
  let description = [{ Requires (1) rising axes of the input. }];
  let arguments = (ins Weft_Tensor:$input, DenseI64ArrayAttr:$axes);
}

def Weft_SliceOp
    : Weft_ViewOp<"slice", "$input `from` $starts `to` $stops `by` $steps"> {
  let summary = "Takes `start:stop:step` of each axis";
  let description = [{
    As in Python, a negative bound counts from the end, and bounds are clamped
    to the axis. Requires (1) one range for each axis and (2) positive steps.
  }];
  let arguments = (ins Weft_Tensor:$input, DenseI64ArrayAttr:$starts,
                       DenseI64ArrayAttr:$stops, DenseI64ArrayAttr:$steps);
  let extraClassDeclaration = [{
    /// The first position taken from an axis of known size.
    int64_t getFirst(size_t axis);
  }];
}

def Weft_AgainOp : Weft_TensorOp<"again", "$input", [Weft_View]> {
  let summary = "The input, as a value that no rewrite takes for the input";
  let description = [{
    What is recomputed from it is not merged with its first computation.
  }];
  let arguments = (ins Weft_Tensor:$input);
  let signature = Weft_UnarySignature;
}

def Weft_UnfoldOp : Weft_TensorOp<"unfold", "$input $window", [Weft_View]> {
  let summary = "Lays out the taps of every window that fits";
  let description = [{
    Each of the window's axes becomes an axis of windows, and an axis of its
    taps is added at the end. Pooling is a reduction of those, and convolution
    a contraction. Requires (1) rising axes of the input, and (2) a positive
    size, stride and dilation for each.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_WindowAttr:$window);
}

def Weft_FoldOp : Weft_TensorOp<"fold", "$input $window"> {
  let summary = "Adds each tap to the element that it covers";
  let description = [{
    The adjoint of `unfold`, whose constraints apply to the result. Requires (3)
    that the input has the type of the unfolded result.
  }];
  let arguments = (ins Weft_FloatTensor:$input, Weft_WindowAttr:$window);
}

def Weft_PadOp : Weft_TensorOp<"pad",
    "$input `with` $fill `low` $low `high` $high `interior` $interior"> {
  let summary = "Puts `fill` before, after and between the elements of each axis";
  let description = [{
    `fill` is converted to the element type. Requires (1) three amounts for each
    axis, (2) none of them negative.
  }];
  let arguments = (ins Weft_Tensor:$input, F64Attr:$fill,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
                       DenseI64ArrayAttr:$interior);
  let hasFolder = 1;
}

def Weft_ConcatOp : Weft_TensorOp<"concat", "$inputs `along` $axis"> {
  let summary = "Joins tensors along an axis";
  let description = [{
    Requires (1) an input that has the axis, and (2) inputs whose types differ
    along that axis alone.
  }];
  let arguments = (ins Variadic<Weft_Tensor>:$inputs, I64Attr:$axis);
  let hasFolder = 1;
}

def Weft_GatherOp : Weft_TensorOp<"gather", "$input `at` $indices"> {
  let summary = "Takes the row of `input` that each index names";
  let description = [{
    The result has the axes of `indices`, then all but the first of `input`. An
    index is taken as an i64 and clamped to the rows, and no rows give zeros.
    Requires (1) an input with an axis.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_IntegerTensor:$indices);
}

def Weft_ScatterOp : Weft_TensorOp<"scatter",
    !strconcat("$combiner $rows `at` $indices", Weft_Sizes)> {
  let summary = "Combines each row with the one of the result that its index names";
  let description = [{
    The result starts as the combiner's identity, and takes the rows in their
    order. With `sum` it is the adjoint of `gather`, whose constraint applies to
    the result. Requires (2) that `rows` fits the type of the gathered result.
  }];
  let arguments = (ins Weft_Combiner:$combiner, Weft_NumberTensor:$rows,
                       Weft_IntegerTensor:$indices, Variadic<Weft_Size>:$sizes);
}

//===----------------------------------------------------------------------===//
// Reductions and contractions. They accumulate f16 and bf16 in f32.
//===----------------------------------------------------------------------===//

def Weft_ReduceOp : Weft_TensorOp<"reduce", "$combiner $input `over` $axes"> {
  let summary = "Combines the elements along some axes, and drops those";
  let description = [{
    No elements give the combiner's identity. Requires (1) rising axes of the
    input, and (2) `max` or `min` for bools.
  }];
  let arguments = (ins Weft_Combiner:$combiner, Weft_Tensor:$input,
                       DenseI64ArrayAttr:$axes);
}

def Weft_ArgReduceOp
    : Weft_TensorOp<"arg_reduce", "$combiner $input `over` $axes"> {
  let summary = "Finds the first extreme, or the first NaN, along some axes";
  let description = [{
    The result is its i32 position in the row-major order of `axes`. Requires
    (1) rising axes of the input, (2) `max` or `min`, and (3) from 1 to
    2^31 - 1 elements to choose from.
  }];
  let arguments = (ins Weft_Combiner:$combiner, Weft_Tensor:$input,
                       DenseI64ArrayAttr:$axes);
}

def Weft_ReplicaMeanOp : Weft_TensorOp<"replica_mean", "$input `along` $axis"> {
  let summary = "Gives each element the mean of its replica's part of an axis";
  let description = [{
    Unless `replicate` cuts the axis into shards, that part is all of it.
    Requires (1) an axis of the input.
  }];
  let arguments = (ins Weft_FloatTensor:$input, I64Attr:$axis);
  let signature = Weft_UnarySignature;
}

def Weft_DotOp : Weft_TensorOp<"dot", [{
    $lhs `,` $rhs `batch` $lhs_batch `x` $rhs_batch
    `contract` $lhs_contracting `x` $rhs_contracting }]> {
  let summary = "Sums products along pairs of axes";
  let description = [{
    The result has the batch axes, then the remaining (free) axes of the left,
    then those of the right. Requires (1) one element type, (2) distinct axes of
    each operand and (3) pairs of equal size.
  }];
  let arguments = (ins Weft_NumberTensor:$lhs, Weft_NumberTensor:$rhs,
                       DenseI64ArrayAttr:$lhs_batch,
                       DenseI64ArrayAttr:$rhs_batch,
                       DenseI64ArrayAttr:$lhs_contracting,
                       DenseI64ArrayAttr:$rhs_contracting);
  let extraClassDeclaration = [{
    DotSide getLeft() { return {getLhs(), getLhsBatch(), getLhsContracting()}; }
    DotSide getRight() { return {getRhs(), getRhsBatch(), getRhsContracting()}; }
  }];
}

def Weft_ConvOp : Weft_TensorOp<"conv", "$input `,` $filter $geometry"> {
  let summary = "Correlates a zero-padded input with a filter";
  let description = [{
    The input is [batch, spatial..., channels] and the filter [spatial...,
    channels / groups, outputs]. Requires (1) one element type, (2) operands of
    one rank, and geometry for each spatial axis, (3) positive strides,
    dilations and groups, and no negative padding, (4) a filter of known shape,
    with at least one tap, and (5) channels that agree with the groups.
  }];
  let arguments = (ins Weft_FloatTensor:$input, Weft_FloatTensor:$filter,
                       Weft_ConvAttr:$geometry);
}

def Weft_ConvInputGradOp
    : Weft_TensorOp<"conv_input_grad", "$output `,` $filter $geometry"> {
  let summary = "The adjoint of `conv` in its input";
  let description = [{
    Requires those of `conv`, and (6) that convolving the result with `filter`
    gives the type of `output`. Only the batch may have an unknown size.
  }];
  let arguments = (ins Weft_FloatTensor:$output, Weft_FloatTensor:$filter,
                       Weft_ConvAttr:$geometry);
}

def Weft_ConvFilterGradOp
    : Weft_TensorOp<"conv_filter_grad", "$input `,` $output $geometry"> {
  let summary = "The adjoint of `conv` in its filter";
  let description = [{
    Requires those of `conv`, and (6) that convolving `input` with the result
    gives the type of `output`.
  }];
  let arguments = (ins Weft_FloatTensor:$input, Weft_FloatTensor:$output,
                       Weft_ConvAttr:$geometry);
}

//===----------------------------------------------------------------------===//
// Composites
//===----------------------------------------------------------------------===//

class Weft_CompositeOp<string mnemonic, string format, string text>
    : Weft_TensorOp<mnemonic, format, [Weft_Composite]> {
  let summary = text;
}

class Weft_UnaryCompositeOp<string mnemonic, Type type, string text>
    : Weft_CompositeOp<mnemonic, "$input", text> {
  let arguments = (ins type:$input);
  let signature = Weft_UnarySignature;
  let extraClassDefinition = [{
    ::mlir::FailureOr<::mlir::RankedTensorType> $cppClass::inferType() {
      return getInput().getType();
    }
  }];
}

def Weft_SigmoidOp : Weft_UnaryCompositeOp<"sigmoid", Weft_FloatTensor,
    "Computes 1 / (1 + exp(-x))">;
def Weft_SoftplusOp : Weft_UnaryCompositeOp<"softplus", Weft_FloatTensor,
    "Computes log(1 + exp(x)), without overflow">;
def Weft_StopGradientOp : Weft_UnaryCompositeOp<"stop_gradient", Weft_Tensor,
    "The input, with no gradient">;

class Weft_NormalizeOp<string mnemonic, string text>
    : Weft_CompositeOp<mnemonic, "$input `along` $axis", text> {
  let description = [{
    With `s = input - max(input, axis)`, softmax is `exp(s) / sum(exp(s), axis)`
    and its logarithm `s - log(sum(exp(s), axis))`. The shift keeps `exp` from
    overflowing. Requires (1) an axis of the input.
  }];
  let arguments = (ins Weft_FloatTensor:$input, I64Attr:$axis);
  let signature = Weft_UnarySignature;
}

def Weft_SoftmaxOp
    : Weft_NormalizeOp<"softmax", "Turns scores into probabilities">;
def Weft_LogSoftmaxOp
    : Weft_NormalizeOp<"log_softmax", "Turns scores into log-probabilities">;

def Weft_FirstMaxOp : Weft_CompositeOp<"first_max", "$input `over` $axes",
    "A `reduce max` whose first maximum takes all of the gradient"> {
  let description = [{ Has the constraints of `arg_reduce`. }];
  let arguments = (ins Weft_Tensor:$input, DenseI64ArrayAttr:$axes);
}

def Weft_RequireOp : Weft_CompositeOp<"require",
    "$input `,` $condition `,` $message",
    "The input, unless the condition is false anywhere: then the step fails"> {
  let description = [{
    The largest offending element replaces "{}" in the message. Requires (1)
    operands of one shape.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_BoolTensor:$condition,
                       StrAttr:$message);
}

def Weft_GradientOp : Weft_Op<"gradient", [Pure]> {
  let summary = "The derivatives of the sum of `target` by each source";
  let description = [{
    They follow the paths of the graph from a source to the target, so no
    rewrite may merge or bypass a source before differentiation. The target's
    first `kept` axes are not summed, and keeping all gives a Jacobian. Requires
    (1) for each source a result of its type, after the kept axes.
  }];
  let arguments = (ins Weft_FloatTensor:$target,
                       Variadic<Weft_FloatTensor>:$sources,
                       DefaultValuedAttr<I64Attr, "0">:$kept);
  let results = (outs Variadic<Weft_FloatTensor>:$gradients);
  let assemblyFormat = [{
    $target `by` $sources attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getTypeFor(::mlir::Value source);
  }];
  let hasVerifier = 1;
}

def Weft_CustomGradientOp : Weft_TensorOp<"custom_gradient",
    "$value `from` $seed `gives` $inputs `the` $gradients",
    [Weft_Composite, SameVariadicOperandSize]> {
  let summary = "The value, with a gradient rule of its own";
  let description = [{
    The ops from `seed` to `gradients` are the rule: differentiation copies them,
    with the result's gradient for `seed`, and then erases them. Requires (1) a
    seed of the value's type, and (2) a gradient of each input's type.
  }];
  let arguments = (ins Weft_FloatTensor:$value, Weft_FloatTensor:$seed,
                       Variadic<Weft_FloatTensor>:$inputs,
                       Variadic<Weft_FloatTensor>:$gradients);
}

//===----------------------------------------------------------------------===//
// Effects
//===----------------------------------------------------------------------===//

class Weft_HoldsType<string value> : TypesMatchWith<
    "has the type of the variable's contents", "variable", value,
    "::llvm::cast<VariableType>($_self).getContents()">;

def Weft_ReadOp : Weft_Op<"read", [Weft_HoldsType<"result">]> {
  let summary = "What a variable holds now; a later assignment leaves it alone";
  let arguments = (ins Arg<Weft_VariableType, "", [MemRead]>:$variable);
  let results = (outs Weft_Tensor:$result);
  let assemblyFormat = "$variable attr-dict `:` type($variable)";
}

def Weft_AssignOp : Weft_Op<"assign"> {
  let summary = "Replaces what a variable holds";
  let description = [{ Requires (1) a value that fits the variable. }];
  let arguments = (ins Arg<Weft_VariableType, "", [MemWrite]>:$variable,
                       Weft_Tensor:$value);
  let assemblyFormat = [{
    $variable `,` $value attr-dict `:` type($variable) `,` type($value)
  }];
  let hasVerifier = 1;
}

def Weft_AssertOp : Weft_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the step, with no variable changed, on a false condition";
  let arguments = (ins 0DTensorOf<[I1]>:$condition,
                       0DTensorOf<[I1, Weft_Integer, Weft_Float]>:$culprit,
                       StrAttr:$message);
  let assemblyFormat = [{
    $condition `,` $culprit `,` $message attr-dict `:` type(operands)
  }];
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Weft_MixOp : Weft_TensorOp<"mix", "$input `along` $axes"> {
  let summary = "Multiplies by a small constant matrix along each of some axes";
  let description = [{
    Along each axis in turn, `y[i]` is the sum of `matrix[i, j] * x[j]` over the
    factors that are not zero. Only the compiler makes one, and only for a CPU.
    Requires (1) rising axes of the input, at least one, and (2) a matrix with a
    column for each of their elements.
  }];
  let arguments = (ins Weft_FloatTensor:$input, DenseI64ArrayAttr:$axes,
                       F64ElementsAttr:$matrix);
}

def Weft_FusionOp : Weft_Op<"fusion", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "The ops of one kernel";
  let description = [{
    A kernel's roots are the ops that combine many elements: one `dot` or
    convolution, one `fold` of overlapping windows, one `scatter`, one `mix`, or
    reductions of one shape over the same axes. A loop has none. Every other op
    is a function from an index to an element, and what uses a root reads it at
    the position being written. Nothing uses a `scatter`.

    Requires (1) a body from the operands' types to the results', (2) results
    with equally many elements, (3) the kind that its roots give, and (4) known
    sizes, and no composite or effect.
  }];
  let arguments = (ins Weft_FusionKind:$kind, Variadic<Weft_Tensor>:$inputs);
  let results = (outs Variadic<Weft_Tensor>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $kind `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)
    $region
  }];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::Operation *> getRoots();
    ::mlir::OperandRange getYielded() {
      return getBody()->getTerminator()->getOperands();
    }
  }];
  let hasRegionVerifier = 1;
}

def Weft_YieldOp : Weft_Op<"yield", [Pure, Terminator,
    ParentOneOf<["FusionOp", "CondOp", "WhileOp", "ScanOp", "MapOp"]>]> {
  let summary = "The results of a fusion, a branch or a step";
  let arguments = (ins Variadic<Weft_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
