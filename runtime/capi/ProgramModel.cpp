// A compiled `.weft` behind the C API.
#include "runtime/Fail.h"
#include "runtime/LazyLibrary.h"
#include "runtime/LoadedProgram.h"
#include "runtime/ProgramFile.h"
#include "runtime/capi/Model.h"

namespace weft::capi {
namespace {

/// Whether it has the form that `weft compile --train` gives.
bool isTrainingStep(const proto::Executable &executable) {
  return std::ranges::count(executable.arguments(),
                            proto::Value::WRITTEN_VARIABLE,
                            &proto::Value::role) > 0 &&
         !executable.results().empty() &&
         executable.results(0).name() == "loss" &&
         typeOf(executable.results(0)) == ArrayType{DType::F32, {}};
}

class ProgramModel : public Model {
public:
  ProgramModel(const std::filesystem::path &path, const Options &options)
      : executable(readExecutable(path)),
        program(executable, path,
                {.device = options.text("device").value_or(""),
                 .threads = options.threads()}) {
    for (proto::Value &argument : *executable.mutable_arguments())
      std::string().swap(*argument.mutable_contents());

    const ProgramInfo &info = program.info();
    canStep = isTrainingStep(executable);
    canRun = !canStep;
    (canStep ? batch : inputs) = asOpen(info.inputs);
    if (canRun)
      outputs = asOpen(info.outputs);
    variables = asOpen(info.variables);
  }

  std::vector<Array> run(const std::vector<Array> &arrays) override {
    return program.run(arrays);
  }

  float step(const std::vector<Array> &arrays) override {
    return program.run(arrays).front().data<float>().front();
  }

  Array variable(std::size_t index) override { return program.variable(index); }

  void setVariable(std::size_t index, const Array &value) override {
    program.setVariable(index, value);
  }

  void save(const std::filesystem::path &path) override {
    if (path.extension() == ".safetensors") {
      static const LazyLibrary library(WEFT_IO_LIBRARY, "a .safetensors file");
      return WEFT_FIND(library, weftSaveSafetensors)(path, program.variables());
    }
    if (path.extension() != ".weft")
      fail(ErrorCode::Unsupported,
           "cannot write '{}': a compiled model is saved as .weft, or its "
           "variables alone as .safetensors",
           path.string());
    std::vector<Array> values;
    for (const NamedArray &each : program.variables())
      values.push_back(each.array);
    saveProgram(path, executable, values);
  }

private:
  /// Kept for `save`, without the contents of its variables.
  proto::Executable executable;
  LoadedProgram program;
};

} // namespace

std::unique_ptr<Model> openProgram(const std::filesystem::path &path,
                                   const Options &options) {
  options.refuse({"signature", "weights", "loss", "optimizer", "seed"},
                 "a compiled model, since `weft compile` has settled it");
  auto model = std::make_unique<ProgramModel>(path, options);
  if (options.train() && !model->canStep)
    fail(ErrorCode::Unsupported,
         "'{}' is no training step; make one with `weft compile --train`",
         path.string());
  return model;
}

} // namespace weft::capi
