// Checks whatever MLIR would only assert, and leaves the rest to the verifiers.

#include "codegen/Compilation.h"
#include "codegen/GraphFormat.h"
#include "codegen/Room.h"
#include "codegen/Types.h"
#include "ir/Origin.h"
#include "ir/interpreter/Literal.h"
#include "runtime/Fail.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace weft {
namespace {

using Graph = proto::Graph;

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args &&...args) {
  fail(ErrorCode::InvalidArgument, "the graph is malformed: {}",
       fmt::format(format, std::forward<Args>(args)...));
}

ir::IntsRef listOf(const google::protobuf::RepeatedField<int64_t> &field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

class Decoder {
public:
  explicit Decoder(const Graph &graph) : graph(graph), builder(&context) {
    context.loadDialect<ir::WeftDialect, func::FuncDialect>();
    context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
      if (error.empty())
        error = codegen::describe(diagnostic);
    });
    function = func::FuncOp::create(builder.getUnknownLoc(), "main",
                                    builder.getFunctionType({}, {}));
    builder.setInsertionPointToEnd(function->addEntryBlock());
    if (graph.no_winograd())
      function.get()->setAttr(ir::kNoWinogradAttr, builder.getUnitAttr());
  }

  std::string decode() {
    SmallVector<DictionaryAttr> argumentMarks, resultMarks;
    for (const Graph::Argument &argument : graph.arguments()) {
      add(argument);
      argumentMarks.push_back(marksOf(argument.name(), argument.device()));
    }
    for (const Graph::Op &op : graph.ops())
      add(op);
    SmallVector<Value> results;
    for (const Graph::Result &result : graph.results()) {
      results.push_back(valueOf(result.value()));
      resultMarks.push_back(marksOf(result.name(), ""));
      if (!isa<RankedTensorType>(results.back().getType()))
        refuse("it returns a variable");
    }
    func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
    function->setType(builder.getFunctionType(
        function->front().getArgumentTypes(), ValueRange(results)));
    function->setAllArgAttrs(argumentMarks);
    function->setAllResultAttrs(resultMarks);
    if (failed(verify(*function)))
      refuse("{}", error);
    return codegen::textWithLocations(function.get());
  }

private:
  void add(const Graph::Argument &argument) {
    RankedTensorType tensor = typeOf(argument.type());
    if (argument.is_variable() && !tensor.hasStaticShape())
      refuse("a variable has unknown sizes");
    values.push_back(function->front().addArgument(
        argument.is_variable() ? Type(ir::VariableType::get(&context, tensor))
                               : tensor,
        locationOf(argument.location())));
  }

  void add(const Graph::Op &op) {
    constexpr size_t kOpsPerCheck = 1024;
    if (++opCount % kOpsPerCheck == 0)
      codegen::requireRoom(0, "reading a graph");
    std::optional<RegisteredOperationName> name =
        RegisteredOperationName::lookup("weft." + op.name(), &context);
    if (!name || op.name() == "fusion" || op.name() == "yield")
      fail(ErrorCode::Unsupported,
           "the graph has the op '{:.64}', which this version of Weft does not "
           "know",
           op.name());
    OperationState state(locationOf(op.location()), *name);
    for (uint32_t operand : op.operands())
      state.addOperands(valueOf(operand));
    for (const Graph::Type &type : op.results())
      state.addTypes(typeOf(type));
    for (const Graph::Attribute &attribute : op.attributes()) {
      if (!llvm::is_contained(name->getAttributeNames(),
                              StringRef(attribute.name())) ||
          state.attributes.get(attribute.name()))
        refuse("a {} has an unknown or repeated attribute '{:.64}'", op.name(),
               attribute.name());
      state.addAttribute(attribute.name(), attributeOf(attribute));
    }
    state.addAttributes(marksOf("", op.device()).getValue());
    if (op.recompute() != 0)
      state.addAttribute(ir::kRecomputeAttr,
                         builder.getI64IntegerAttr(op.recompute()));
    for (int count = 0; count < op.bodies_size(); ++count)
      state.addRegion();
    Operation *built = builder.create(state);
    // MLIR drops one of the wrong kind, and its default with it.
    for (const Graph::Attribute &attribute : op.attributes())
      if (!built->getAttr(attribute.name()))
        refuse("a {} has an attribute '{}' of the wrong kind", op.name(),
               attribute.name());
    // MLIR halves the operands after the first two, and checks nothing.
    if (isa<ir::CustomGradientOp>(built) && op.operands_size() % 2 != 0)
      refuse("a custom_gradient has an input without a gradient");
    for (auto [body, region] : llvm::zip(op.bodies(), built->getRegions()))
      add(body, region);
    llvm::append_range(values, built->getResults());
  }

  void add(const Graph::Body &body, Region &region) {
    llvm::SaveAndRestore ownValues(values, std::vector<Value>());
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(&region);
    for (const Graph::Type &type : body.arguments())
      values.push_back(block->addArgument(typeOf(type), region.getLoc()));
    for (const Graph::Op &op : body.ops())
      add(op);
    ir::YieldOp::create(builder, region.getLoc(),
                        llvm::map_to_vector(body.results(), [&](uint32_t n) {
                          return valueOf(n);
                        }));
  }

  Value valueOf(uint32_t number) const {
    if (number >= values.size())
      refuse("value {} is used before it is made", number);
    return values[number];
  }

  RankedTensorType typeOf(const Graph::Type &type) {
    Shape shape(type.shape().begin(), type.shape().end());
    if (type.dtype() >= kDTypes.size())
      refuse("there is no element type {}", type.dtype());
    if (shape.size() > kMaxGraphRank)
      refuse("a tensor has over {} axes", kMaxGraphRank);
    if (llvm::any_of(shape, [](int64_t size) { return size < kUnknown; }))
      refuse("a tensor has a negative size");
    RankedTensorType tensor =
        toTensorType({static_cast<DType>(type.dtype()), shape}, &context);
    if (ir::isTooLarge(tensor.getShape()))
      refuse("{} is too large", ir::describe(tensor));
    return tensor;
  }

  DenseElementsAttr tensorOf(const Graph::Tensor &tensor) {
    RankedTensorType type = typeOf(tensor.type());
    if (!type.hasStaticShape())
      refuse("a constant has unknown sizes");
    const std::string &bytes = tensor.elements();
    int64_t each = ir::bytesOf(type.getElementType());
    if (std::ssize(bytes) == each * type.getNumElements())
      return ir::Literal(type, bytes.data()).toAttribute();
    if (std::ssize(bytes) != each || type.getNumElements() == 0)
      refuse("a constant of {} has {} bytes", ir::describe(type), bytes.size());
    return ir::Literal(type.clone(ir::IntsRef()), bytes.data())
        .toAttribute()
        .resizeSplat(type);
  }

  Attribute attributeOf(const Graph::Attribute &attribute) {
    switch (attribute.value_case()) {
    case Graph::Attribute::kInteger:
      return builder.getI64IntegerAttr(attribute.integer());
    case Graph::Attribute::kReal:
      return builder.getF64FloatAttr(attribute.real());
    case Graph::Attribute::kText:
      return builder.getStringAttr(attribute.text());
    case Graph::Attribute::kIntegers:
      return builder.getDenseI64ArrayAttr(
          listOf(attribute.integers().values()));
    case Graph::Attribute::kTensor:
      return tensorOf(attribute.tensor());
    case Graph::Attribute::kPredicate:
      if (auto predicate = ir::symbolizePredicate(attribute.predicate());
          predicate && attribute.name() == "predicate")
        return ir::PredicateAttr::get(&context, *predicate);
      break;
    case Graph::Attribute::kCombiner:
      if (auto combiner = ir::symbolizeCombiner(attribute.combiner());
          combiner && attribute.name() == "combiner")
        return ir::CombinerAttr::get(&context, *combiner);
      break;
    case Graph::Attribute::kWindow: {
      const Graph::Window &window = attribute.window();
      return ir::WindowAttr::get(
          &context, listOf(window.axes()), listOf(window.sizes()),
          listOf(window.strides()), listOf(window.dilations()));
    }
    case Graph::Attribute::kGeometry: {
      const Graph::Geometry &geometry = attribute.geometry();
      return ir::ConvAttr::get(
          &context, listOf(geometry.strides()), listOf(geometry.dilations()),
          listOf(geometry.low()), listOf(geometry.high()), geometry.groups());
    }
    case Graph::Attribute::kMember:
      if (auto member = ir::MemberAttr::getChecked(
              [&] { return emitError(builder.getUnknownLoc()); }, &context,
              attribute.member().rank(), attribute.member().size()))
        return member;
      break;
    case Graph::Attribute::VALUE_NOT_SET:
      break;
    }
    refuse("the attribute '{}' has no valid value", attribute.name());
  }

  Location locationOf(const Graph::Location &location) {
    if (location.file() > static_cast<uint32_t>(graph.files_size()))
      refuse("there is no file {}", location.file());
    ir::Origin origin{.function = location.function(),
                      .scope = location.scope(),
                      .isGradient = location.is_gradient()};
    if (location.file() > 0)
      origin.where = FileLineColLoc::get(
          &context, graph.files(static_cast<int>(location.file()) - 1),
          location.line(), location.column());
    return origin.toLocation(&context);
  }

  DictionaryAttr marksOf(StringRef name, StringRef device) {
    NamedAttrList marks;
    if (!name.empty())
      marks.set(ir::kNameAttr, builder.getStringAttr(name));
    if (!device.empty())
      marks.set(ir::kDeviceAttr, builder.getStringAttr(device));
    return marks.getDictionary(&context);
  }

  const Graph &graph;
  std::string error;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OpBuilder builder;
  OwningOpRef<func::FuncOp> function;
  std::vector<Value> values;
  size_t opCount = 0;
};

} // namespace

std::string decodeGraph(const proto::Graph &graph) {
  if (graph.version() != kGraphVersion)
    fail(ErrorCode::Unsupported,
         "the graph is in version {} of its format, and this Weft reads "
         "version {}",
         graph.version(), kGraphVersion);
  return Decoder(graph).decode();
}

} // namespace weft
