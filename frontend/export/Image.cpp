#include "frontend/export/Image.h"

#include "codegen/cpu/DataObject.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/Memory.h"
#include "runtime/standalone/Image.h"

#include <fmt/ranges.h>

#include <cstring>
#include <ranges>

namespace weft::library {
namespace {

using namespace standalone;
using Commands = google::protobuf::RepeatedPtrField<proto::Command>;

class Writer {
public:
  Writer(const Unlinked &program, const std::vector<NamedArray> &variables)
      : executable(program.executable), prepared(program.prepared),
        constants(addBytes(executable.constants())) {
    std::int64_t inputs = 0;
    auto variable = variables.begin();
    for (const proto::Value &argument : executable.arguments())
      arguments.push_back(
          argument.role() == proto::Value::DATA
              ? Slot{Slot::Place::Input, inputs++}
              : Slot{Slot::Place::Image,
                     addBytes(asChars((variable++)->array.bytes()))});
  }

  Image finish() && {
    ProgramInfo program = describe(executable);
    Plan plan{.inputs = add(program.inputs),
              .outputs = add(program.outputs),
              .commands = add(executable.commands()),
              .preparation = executable.preparation(),
              .arenaBytes = program.arenaBytes};
    shareWhatIsPrepared();
    plan.slots = addList(slots);
    plan.checks = addList(checks);
    std::vector<Text> features;
    for (const std::string &feature : executable.cpu().features())
      features.push_back(addText(feature));
    plan.features = addList(features);
    plan.unsupported = addText(fmt::format(
        "this CPU lacks some of the features that the model was compiled for: "
        "{}; export it again for an older target",
        fmt::join(executable.cpu().features(), ", ")));
    std::memcpy(bytes.data(), &plan, sizeof plan);
    return {std::move(bytes), workspaceBytesOf(plan)};
  }

private:
  /// The preparation has the first slots.
  void shareWhatIsPrepared() {
    std::int64_t own = 0;
    for (const proto::Command &command :
         executable.commands() | std::views::take(executable.preparation()))
      own += command.launch().buffers_size();
    for (Slot &slot : slots)
      if (bool prepares = own-- > 0;
          slot.place == Slot::Place::Arena &&
          (prepares || prepared.contains(slot.position)))
        slot.place = Slot::Place::Prepared;
  }

  std::int64_t addBytes(std::string_view more,
                        std::size_t alignment = kAlignment) {
    bytes.append(-bytes.size() % alignment, '\0');
    std::int64_t offset = std::ssize(bytes);
    bytes += more;
    return offset;
  }

  template <typename T> List<T> addList(const std::vector<T> &items) {
    return {addBytes(asChars(std::as_bytes(std::span(items))), alignof(T)),
            std::ssize(items)};
  }

  Text addText(const std::string &text) {
    return {addBytes(text + '\0', 1), std::ssize(text) + 1};
  }

  List<standalone::Port> add(const std::vector<weft::Port> &ports) {
    std::vector<standalone::Port> stored;
    for (const auto &[name, type] : ports)
      stored.push_back(
          {addText(name), addText(std::string(info(type.dtype).name)),
           addList(type.shape), static_cast<std::int64_t>(byteSize(type))});
    return addList(stored);
  }

  List<Command> add(const Commands &commands) {
    std::vector<Command> stored;
    for (const proto::Command &command : commands)
      if (command.has_launch())
        stored.push_back(add(command.launch()));
      else if (command.has_check())
        stored.push_back(add(command.check()));
      else if (command.has_control())
        stored.push_back(add(command.control()));
      else
        fail(ErrorCode::Unsupported, "a library runs alone, and this model "
                                     "exchanges tensors with other devices");
    return addList(stored);
  }

  Command add(const proto::Launch &launch) {
    const proto::Kernel &kernel =
        executable.kernels(static_cast<int>(launch.kernel()));
    Command command{Command::Kind::Launch, std::ssize(slots), launch.kernel(),
                    kernel.tasks(), kernel.cycles()};
    for (const proto::Buffer &buffer : launch.buffers())
      addSlot(buffer);
    return command;
  }

  Command add(const proto::Check &check) {
    std::string message = check.message();
    if (std::size_t culprit = message.find("{}"); culprit != message.npos)
      message.replace(culprit, 2, "<value>");
    checks.push_back(addText(message));
    return {Command::Kind::Check, addSlot(check.condition()),
            std::ssize(checks) - 1};
  }

  Command add(const proto::Control &control) {
    Command command{.kind = Command::Kind::Scan,
                    .steps = control.steps(),
                    .direction = control.reverse() ? -1 : 1};
    if (control.kind() != proto::Control::SCAN) {
      command.kind = control.kind() == proto::Control::COND
                         ? Command::Kind::Cond
                         : Command::Kind::While;
      command.slot = addSlot(control.condition());
    }
    enclosing.push_back({&control});
    command.body = add(control.commands());
    command.otherwise = add(control.otherwise());
    command.rows = addList(enclosing.back().rows);
    enclosing.pop_back();
    return command;
  }

  std::int64_t addSlot(proto::Buffer buffer) {
    std::int64_t slot = std::ssize(slots);
    for (auto &[control, rows] : std::views::reverse(enclosing))
      if (const proto::Control::Binding *binding =
              bindingOf(buffer, *control)) {
        if (binding->has_rows())
          rows.push_back({slot, static_cast<std::int64_t>(binding->bytes())});
        buffer = binding->buffer();
      }
    if (buffer.has_argument())
      slots.push_back(arguments[buffer.argument()]);
    else if (buffer.has_result())
      slots.push_back({Slot::Place::Output, buffer.result()});
    else if (buffer.has_arena_offset())
      slots.push_back({Slot::Place::Arena,
                       static_cast<std::int64_t>(buffer.arena_offset())});
    else
      slots.push_back(
          {Slot::Place::Image,
           constants + static_cast<std::int64_t>(buffer.constant_offset())});
    return slot;
  }

  struct Enclosing {
    const proto::Control *control;
    std::vector<Row> rows = {};
  };

  const proto::Executable &executable;
  const std::set<std::uint64_t> &prepared;
  std::string bytes = std::string(sizeof(Plan), '\0');
  std::int64_t constants;
  std::vector<Slot> arguments, slots;
  std::vector<Text> checks;
  std::vector<Enclosing> enclosing;
};

} // namespace

Image imageOf(const Unlinked &program,
              const std::vector<NamedArray> &variables) {
  return Writer(program, variables).finish();
}

std::string dataObject(const Unlinked &program, const Image &image,
                       const codegen::cpu::Target &target) {
  codegen::cpu::Data data{
      .bytesName = "kWeftImage",
      .bytes = image.bytes,
      .tableName = "kWeftKernels",
      .zerosName = "weftPrepared",
      .zeros = program.prepared.empty() ? 0 : program.executable.arena_bytes()};
  for (const proto::Kernel &kernel : program.executable.kernels())
    data.functions.push_back(kernel.name());
  return codegen::cpu::generateObject(data, target);
}

} // namespace weft::library
