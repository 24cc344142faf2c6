#include "frontend/LocalSession.h"

#include "codegen/Digest.h"
#include "frontend/distribute/CollectiveStep.h"
#include "frontend/distribute/Placer.h"

namespace weft {

namespace {
class Interpreted : public LoadedExecutable {
public:
  Interpreted(CompileRequest request, const std::vector<VariableUse> &state)
      : LoadedExecutable(parametersOf(request, state)),
        request(std::move(request)) {}

private:
  static std::vector<Parameter>
  parametersOf(const CompileRequest &request,
               const std::vector<VariableUse> &state) {
    std::vector<Parameter> list;
    list.reserve(request.inputs.size() + state.size());
    for (const ArrayType &type : request.inputs)
      list.push_back({{"", type}, std::nullopt});
    for (const VariableUse &use : state)
      list.push_back(
          {{use.name, use.variable.type()},
           use.isWritten ? Storage::Use::Update : Storage::Use::Read});
    return list;
  }

  std::vector<Array> execute(std::span<const Array> inputs, Variables variables,
                             const RunContext &context) const override {
    std::vector<Array> arguments;
    for (const Array *argument : onHost(inputs, variables))
      arguments.push_back(*argument);
    return interpret(request, arguments, context.group);
  }

  CompileRequest request;
};
} // namespace

LocalSession::LocalSession(const SessionOptions &options) : options(options) {
  if (options.device != "interpreter")
    device = Device::open(deviceOptions(options));
}

LocalSession::~LocalSession() = default;

std::shared_ptr<const LoadedExecutable>
LocalSession::load(const LoweredGraph &graph, std::span<const ArrayType> inputs,
                   const std::optional<Replica> &replica) {
  CompileRequest request{.graph = "",
                         .inputs = {inputs.begin(), inputs.end()},
                         .replica = replica};
  auto withGraph = [&] {
    request.graph = graph.textWithLocations();
    return request;
  };
  if (!device)
    return std::make_shared<Interpreted>(withGraph(), graph.state);

  request.target = device->target();
  std::string key = codegen::digestOf(graph.function.get(), request);
  if (auto executable = recent.find(key))
    return executable;

  // Other graphs go on running while this one compiles.
  std::shared_ptr<const LoadedExecutable> executable =
      device->load(codegen::compileOnce(key, request.target, withGraph));
  recent.add(std::move(key), executable);
  return executable;
}

std::shared_ptr<const LoadedExecutable>
LocalSession::loadPart(const std::string &graph) {
  return device->load(compile({.graph = graph, .target = device->target()}));
}

Step LocalSession::prepare(const LoweredGraph &graph,
                           std::span<const ArrayType> inputs) {
  if (!graph.isPlaced)
    return prepareWhole(graph, inputs);
  std::call_once(hasPlacer, [&] {
    placer = std::make_unique<distribute::Placer>(
        distribute::Placer::Here{*this, options});
  });
  return placer->prepare(graph, inputs);
}

Step LocalSession::prepareWhole(const LoweredGraph &graph,
                                std::span<const ArrayType> inputs) {
  if (graph.group)
    return distribute::collectiveStep(graph, load(graph, inputs), gpuId());
  return [executable = load(graph, inputs),
          variables = BoundVariables(graph.state)](
             std::span<const Array> arrays, InputQueue *queue) {
    BoundVariables::Locks locks = variables.lock();
    return executable->run(arrays, variables.contents(), {.queue = queue});
  };
}

} // namespace weft
