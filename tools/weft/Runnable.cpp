#include "tools/weft/Runnable.h"

#include "frontend/foreign/Formats.h"
#include "runtime/LoadedProgram.h"
#include "runtime/ProgramFile.h"

namespace weft::cli {

static Runnable sessionRunnable(const ModelOptions &options,
                                const StepOptions &shapes) {
  Session session(options.session);
  auto runnable = [&](const std::vector<Port> &inputs,
                      const std::vector<Port> &outputs, const Function &step) {
    Runnable::Prepared prepared{outputs, std::bind_front(callNext, step)};
    return Runnable{inputs, [prepared](const auto &) { return prepared; },
                    options.session.device, session.threads()};
  };
  if (formatOf(options) == ModelFormat::Imported) {
    ImportPtr import = openImport(options);
    ImportedModel model = foreign::asImportedModel(import);
    // Their types show only in a run.
    std::vector<Port> outputs;
    for (const std::string &name : model.outputNames())
      outputs.push_back({name});
    return runnable(inputsOf(*import, shapes), outputs,
                    model.function(session));
  }
  if (formatOf(options) == ModelFormat::Saved) {
    SavedModel saved = loadSaved(options);
    const auto &[name, inputs, outputs] =
        saved.signature(options.signature.value_or(""));
    return runnable(inputs, outputs, saved.function(session, name));
  }
  nn::Model model = loadTrained(options).file.model();
  return runnable(model.inputs(), model.outputs(),
                  nn::forwardStep(session, model, /*scaling=*/{}, kNoLine));
}

static Runnable programRunnable(const ModelOptions &options) {
  DeviceOptions device = deviceOptions(options.session);
  if (!options.namesDevice)
    device.device.clear();
  auto program = std::make_shared<LoadedProgram>(options.path, device);
  Runnable::Prepared prepared{
      program->info().outputs, [program](InputQueue &queue) {
        auto results = program->run(queue.front(), &queue);
        queue.pop();
        return results;
      }};
  return {program->info().inputs, [prepared](const auto &) { return prepared; },
          program->deviceName(), program->threads()};
}

static Runnable graphRunnable(const ModelOptions &options) {
  CompileRequest graph = loadGraph(options);
  std::shared_ptr<Device> device = Device::open(deviceOptions(options.session));
  graph.target = device->target();
  auto prepare = [graph, device](const std::vector<ArrayType> &types) {
    CompileRequest request = graph;
    request.inputs = types;
    proto::Executable executable = compileStateless(request);
    std::shared_ptr<LoadedExecutable> loaded = device->load(executable);
    return Runnable::Prepared{
        describe(executable).outputs, [loaded](InputQueue &queue) {
          auto results = loaded->run(queue.front(), {}, {.queue = &queue});
          queue.pop();
          return results;
        }};
  };
  return {graphInputs(graph), prepare, options.session.device,
          device->threads()};
}

Runnable loadRunnable(const ModelOptions &options, const StepOptions &step) {
  ModelFormat format = formatOf(options);
  if (format == ModelFormat::Program)
    return programRunnable(options);
  if (format == ModelFormat::Graph)
    return graphRunnable(options);
  return sessionRunnable(options, step);
}

InputQueue only(std::vector<Array> inputs) {
  return {1, [inputs = std::move(inputs)](std::int64_t) { return inputs; }};
}

} // namespace weft::cli
