#include "runtime/Executable.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"

#include <utility>

namespace weft {
namespace {

using Commands = google::protobuf::RepeatedPtrField<proto::Command>;
using Sizes = google::protobuf::RepeatedField<std::int64_t>;

constexpr std::uint64_t kAddressSpace = std::uint64_t{1} << 56U;

template <typename... Args>
void require(bool holds, fmt::format_string<Args...> format, Args &&...args) {
  if (!holds)
    fail(ErrorCode::InvalidArgument, "the executable is malformed: {}",
         fmt::format(format, std::forward<Args>(args)...));
}

DType toDType(std::uint32_t number) {
  require(number < kDTypes.size(), "there is no element type {}", number);
  return static_cast<DType>(number);
}

template <typename List>
const auto &at(const List &list, std::uint32_t index, std::string_view what) {
  require(std::cmp_less(index, list.size()), "there is no {} {}", what, index);
  return list[static_cast<int>(index)];
}

/// The memory that some commands may use, in bytes.
struct Scope {
  const proto::Executable &executable;
  std::vector<std::uint64_t> arguments, results;
  std::uint64_t constants = 0, arena = 0;
  bool isSubprogram = false;
  /// Whether the commands are those of a branch or a loop.
  bool isBody = false;

  void validate(const Commands &commands) const {
    std::uint32_t started = 0, awaited = 0;
    for (const proto::Command &command : commands) {
      started += command.has_collective() ? 1 : 0;
      if (command.has_await()) {
        require(awaited < command.await() && command.await() <= started,
                "it waits for {} of {} collectives", command.await(), started);
        awaited = command.await();
      } else {
        validate(command);
      }
    }
    require(awaited == started, "it ends before its collectives do");
  }

  void validate(const proto::Command &command) const {
    bool mayExchange = !isSubprogram && !isBody;
    if (command.has_launch())
      validate(command.launch());
    else if (command.has_control() && !isSubprogram)
      validate(command.control());
    else if (command.has_check() && !isBody)
      validate(command.check());
    else if (command.has_matmul())
      validate(command.matmul());
    else if (command.has_convolution())
      validate(command.convolution());
    else if (command.has_collective() && mayExchange)
      validate(command.collective());
    else if (command.has_send() && mayExchange)
      validate(command.send());
    else if (command.has_receive() && mayExchange)
      validate(command.receive());
    else
      require(false, "a command is of no known kind");
  }

  void validate(const proto::Control &control) const {
    bool isScan = control.kind() == proto::Control::SCAN;
    require(proto::Control::Kind_IsValid(control.kind()) &&
                control.steps() >= 0 &&
                (isScan || roomAt(control.condition()) >= sizeof(bool)),
            "a branch or a loop has no known form");
    auto sizesOf = [&](const auto &bindings) {
      std::vector<std::uint64_t> sizes;
      for (const proto::Control::Binding &binding : bindings) {
        std::uint64_t room = roomAt(binding.buffer());
        std::uint64_t rows = binding.has_rows() ? control.steps() : 1;
        require((isScan || !binding.has_rows()) &&
                    (rows == 0 || binding.bytes() <= room / rows),
                "a body's binding passes the end of its buffer");
        sizes.push_back(binding.bytes());
      }
      return sizes;
    };
    Scope body{.executable = executable,
               .arguments = sizesOf(control.arguments()),
               .results = sizesOf(control.results()),
               .constants = constants,
               .arena = arena,
               .isBody = true};
    body.validate(control.commands());
    if (control.has_scratch())
      validateScratch(control);
    body.validate(control.otherwise());
  }

  void validateScratch(const proto::Control &loop) const {
    std::uint64_t offset = loop.scratch().offset(),
                  bytes = loop.scratch().bytes();
    require(loop.kind() == proto::Control::SCAN && !isBody && offset <= arena &&
                bytes <= arena - offset,
            "a loop's scratch has no known form");
    for (const proto::Command &command : loop.commands()) {
      require(command.has_launch(), "a loop with scratch is not all launches");
      for (const proto::Buffer &buffer : command.launch().buffers())
        require(!buffer.has_arena_offset() ||
                    buffer.arena_offset() - offset < bytes,
                "a step uses the arena outside its scratch");
    }
  }

  void validate(const proto::Collective &collective) const {
    std::int64_t size = executable.group_size(),
                 elements = collective.elements();
    bool gathers = collective.kind() == proto::Collective::ALL_GATHER;
    bool scatters = collective.kind() == proto::Collective::REDUCE_SCATTER;
    require(proto::Collective::Kind_IsValid(collective.kind()) &&
                proto::Collective::Combiner_IsValid(collective.combiner()) &&
                executable.rank() < size && collective.root() < size &&
                elements > 0 && (!scatters || elements % size == 0),
            "a collective has no known form");
    DType dtype = toDType(collective.dtype());
    operandBytes(collective.input(), {dtype, {elements}});
    operandBytes(
        collective.output(),
        {dtype, {gathers ? size : 1, scatters ? elements / size : elements}});
  }

  void validate(const proto::Transfer &transfer) const {
    require(roomAt(transfer.buffer()) >= transfer.bytes(),
            "a transfer passes the end of its buffer");
  }

  void validate(const proto::Launch &launch) const {
    at(executable.kernels(), launch.kernel(), "kernel");
    for (const proto::Buffer &buffer : launch.buffers())
      roomAt(buffer);
  }

  void validate(const proto::Check &check) const {
    require(roomAt(check.condition()) >= sizeof(bool) &&
                roomAt(check.culprit()) >=
                    info(toDType(check.culprit_dtype())).bytes,
            "a check reads past the end of its buffer");
    require(!executable.has_cuda() ||
                (!isSubprogram && check.condition().has_result() &&
                 check.culprit().has_result()),
            "a check on a GPU reads what is not a result");
  }

  void validate(const proto::Matmul &matmul) const {
    DType dtype = libraryType(matmul.dtype());
    std::int64_t batch = matmul.batch(), rows = matmul.rows(),
                 columns = matmul.columns(), terms = matmul.terms();
    operandBytes(matmul.lhs(), {dtype, {batch, rows, terms}});
    operandBytes(matmul.rhs(), {dtype, {batch, terms, columns}});
    std::uint64_t result =
        operandBytes(matmul.result(), {dtype, {batch, rows, columns}});
    if (matmul.has_bias())
      operandBytes(matmul.bias(), {dtype, {columns}});
    validate(matmul.relu(), {result}, result);
  }

  void validate(const proto::Convolution &conv) const {
    int spatial = conv.strides_size();
    for (const Sizes *list : {&conv.dilations(), &conv.low(), &conv.high()})
      require(list->size() == spatial, "a convolution's ranks differ");
    auto typeOf = [&](const Sizes &shape) {
      require(shape.size() == spatial + 2, "a convolution's ranks differ");
      return ArrayType{libraryType(conv.dtype()), {shape.begin(), shape.end()}};
    };
    require(proto::Convolution::Form_IsValid(conv.form()) &&
                conv.operands_size() == 2 && conv.groups() > 0,
            "a convolution has no known form");

    // The two operands, and the result.
    ArrayType input = typeOf(conv.input_shape()),
              filter = typeOf(conv.filter_shape()),
              output = typeOf(conv.output_shape());
    std::array types = conv.form() == proto::Convolution::FORWARD
                           ? std::array{input, filter, output}
                       : conv.form() == proto::Convolution::INPUT_GRADIENT
                           ? std::array{output, filter, input}
                           : std::array{input, output, filter};
    validate(conv.baseline(),
             {operandBytes(conv.operands(0), types[0]),
              operandBytes(conv.operands(1), types[1])},
             operandBytes(conv.result(), types[2]));
    validate(conv.reorder_filter(), {byteSize(filter)}, byteSize(filter));
  }

  void validate(const proto::Subprogram &subprogram,
                std::vector<std::uint64_t> operands,
                std::uint64_t result) const {
    require(subprogram.arena_bytes() < kAddressSpace,
            "a subprogram's arena has {} bytes", subprogram.arena_bytes());
    Scope{.executable = executable,
          .arguments = std::move(operands),
          .results = {result},
          .arena = subprogram.arena_bytes(),
          .isSubprogram = true}
        .validate(subprogram.commands());
  }

  DType libraryType(std::uint32_t number) const {
    require(executable.has_cuda(), "only a GPU makes library calls");
    DType dtype = toDType(number);
    require(isFloat(dtype), "a library call is on {}", info(dtype).name);
    return dtype;
  }

  std::uint64_t operandBytes(const proto::Buffer &buffer,
                             const ArrayType &type) const {
    require(roomAt(buffer) >= byteSize(type),
            "an operand of {} passes the end of its buffer", type.str());
    return byteSize(type);
  }

  /// The bytes from the start of `buffer` to the end of the memory around it.
  std::uint64_t roomAt(const proto::Buffer &buffer) const {
    auto after = [](std::uint64_t offset, std::uint64_t size,
                    std::string_view what) {
      require(offset <= size, "offset {} is past the {} bytes of the {}",
              offset, size, what);
      return size - offset;
    };
    require(buffer.place_case() != proto::Buffer::PLACE_NOT_SET,
            "a buffer has no place");
    if (buffer.has_argument())
      return at(arguments, buffer.argument(), "argument");
    if (buffer.has_result())
      return at(results, buffer.result(), "result");
    if (buffer.has_arena_offset())
      return after(buffer.arena_offset(), arena, "arena");
    require(!isSubprogram, "a subprogram uses constants");
    return after(buffer.constant_offset(), constants, "constants");
  }
};

/// Only a GPU's results may be `CHECKED`.
std::vector<std::uint64_t>
sizesOf(const google::protobuf::RepeatedPtrField<proto::Value> &values,
        bool mayBeChecked) {
  std::vector<std::uint64_t> sizes;
  for (const proto::Value &value : values) {
    sizes.push_back(byteSize(typeOf(value)));
    require(proto::Value::Role_IsValid(value.role()) &&
                (mayBeChecked || value.role() != proto::Value::CHECKED),
            "'{}' has no known role", value.name());
  }
  return sizes;
}

} // namespace

ArrayType typeOf(const proto::Value &value) {
  return {toDType(value.dtype()), {value.shape().begin(), value.shape().end()}};
}

void validate(const proto::Executable &executable) {
  if (executable.format_version() != kFormatVersion)
    fail(ErrorCode::Unsupported,
         "the executable has format version {}, and this build runs version {}",
         executable.format_version(), kFormatVersion);
  bool forGpu = executable.has_cuda();
  Scope scope{.executable = executable,
              .arguments = sizesOf(executable.arguments(), false),
              .results = sizesOf(executable.results(), forGpu),
              .constants = executable.constants().size(),
              .arena = executable.arena_bytes()};
  std::uint64_t total = 0;
  for (const auto &sizes : {scope.arguments, scope.results, {scope.arena}})
    for (std::uint64_t bytes : sizes) {
      require(bytes < kAddressSpace - total, "no memory could hold its arrays");
      total += bytes;
    }
  for (const proto::Kernel &kernel : executable.kernels())
    require(kernel.tasks() >= 0 && (!forGpu || kernel.tasks() <= INT32_MAX),
            "the kernel '{}' has {} tasks", kernel.name(), kernel.tasks());
  scope.validate(executable.commands());
  for (std::uint32_t number = 0; number < executable.preparation(); ++number)
    require(at(executable.commands(), number, "command").has_launch(),
            "its preparation is not all launches");
}

} // namespace weft
