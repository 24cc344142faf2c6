#include "test/fuzz/StandIns.h"

#include "codegen/GraphFormat.h"
#include "runtime/Executable.h"
#include "runtime/Memory.h"

namespace weft::fuzz {
namespace {

using Type = proto::Graph::Type;

void describe(const Type &type, proto::Value &value) {
  value.set_dtype(type.dtype());
  value.mutable_shape()->Add(type.shape().begin(), type.shape().end());
}

void describe(const proto::Graph::Op &op, const Type &type,
              proto::Transfer &transfer) {
  transfer.set_tag(op.attributes(0).integer());
  transfer.set_bytes(byteSize(distribute::toArrayType(type)));
}

proto::Executable outline(const proto::Graph &graph, const Device &) {
  decodeGraph(graph);
  proto::Executable executable;
  std::vector<Type> types;
  for (const proto::Graph::Argument &argument : graph.arguments()) {
    proto::Value &value = *executable.add_arguments();
    describe(types.emplace_back(argument.type()), value);
    if (argument.is_variable())
      value.set_role(proto::Value::WRITTEN_VARIABLE);
  }
  for (const proto::Graph::Op &op : graph.ops()) {
    types.insert(types.end(), op.results().begin(), op.results().end());
    if (op.name() == "send")
      describe(op, types[op.operands(0)],
               *executable.add_commands()->mutable_send());
    if (op.name() == "receive")
      describe(op, types.back(), *executable.add_commands()->mutable_receive());
  }
  for (const proto::Graph::Result &result : graph.results())
    describe(types[result.value()], *executable.add_results());
  return executable;
}

class Outline final : public LoadedExecutable {
public:
  explicit Outline(const proto::Executable &executable)
      : LoadedExecutable(executable), executable(executable) {}

private:
  std::vector<Array> execute(std::span<const Array>, Variables,
                             const RunContext &context) const override {
    auto zeros = [](const proto::Transfer &transfer) {
      return Array::zeros({std::int64_t(transfer.bytes())}, DType::U8);
    };
    for (const proto::Command &command : executable.commands())
      if (command.has_send())
        context.channel->send(command.send().tag(),
                              zeros(command.send()).bytes());
      else
        context.channel->receive(command.receive().tag(),
                                 zeros(command.receive()).bytes());
    std::vector<Array> results;
    for (const proto::Value &value : executable.results())
      results.push_back(Array::zeros(typeOf(value).shape, typeOf(value).dtype));
    return results;
  }

  proto::Executable executable;
};

struct IdleDevice final : Device {
  std::string target() const override { return "cpu"; }
  int threads() const override { return 1; }
  std::unique_ptr<LoadedExecutable>
  load(const proto::Executable &executable) override {
    return std::make_unique<Outline>(executable);
  }
};

struct Sink final : rpc::Call, rpc::Peer {
  std::unique_ptr<rpc::Call> call(const std::string &) override {
    return std::make_unique<Sink>();
  }
  void write(const google::protobuf::MessageLite &) override {}
  bool read(google::protobuf::MessageLite &) override { return false; }
  void expect(google::protobuf::MessageLite &) override {}
  void writeBytes(std::span<const std::byte>) override {}
  void readBytes(std::span<std::byte>) override {}
  void cancel() noexcept override {}
  void finish() override {}
};

} // namespace

distribute::Facilities standIns() {
  return {
      .openDevice = [](auto &&...) { return std::make_shared<IdleDevice>(); },
      .listDevices =
          [](const std::string &task, auto &&) {
            return std::vector<distribute::TaskDevice>{
                {task + "/device:CPU:0"}, {task + "/device:GPU:0"}};
          },
      .dial = [](auto &&...) { return std::make_shared<Sink>(); },
      .compile = outline};
}

} // namespace weft::fuzz
