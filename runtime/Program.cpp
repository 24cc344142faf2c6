#include "weft/Program.h"

#include "runtime/Fail.h"
#include "runtime/LoadedProgram.h"
#include "runtime/Memory.h"
#include "runtime/ProgramFile.h"

namespace weft {

static Array contentsOf(const proto::Value &variable) {
  ArrayType type = typeOf(variable);
  std::span contents = std::as_bytes(std::span(variable.contents()));
  if (contents.size() != byteSize(type))
    fail(ErrorCode::InvalidArgument,
         "the variable '{}', {}, needs {} bytes, but {} are stored",
         variable.name(), type.str(), byteSize(type), contents.size());
  Array array = Array::uninitialized(type);
  std::ranges::copy(contents, array.bytes().begin());
  return array;
}

LoadedProgram::LoadedProgram(const std::filesystem::path &path,
                             DeviceOptions chosen)
    : LoadedProgram(readExecutable(path), path, std::move(chosen)) {}

LoadedProgram::LoadedProgram(const proto::Executable &stored,
                             const std::filesystem::path &path,
                             DeviceOptions chosen)
    : options(std::move(chosen)), description(describe(stored)) {
  if (options.device.empty())
    options.device = stored.has_cuda() ? "gpu" : "cpu";
  try {
    device = Device::open(options);
    for (const proto::Value &argument : stored.arguments()) {
      if (argument.role() != proto::Value::DATA)
        bound.push_back(&storages.emplace_back(contentsOf(argument)));
      if (argument.role() == proto::Value::WRITTEN_VARIABLE)
        writesVariables = true;
    }
    executable = device->load(stored);
  } catch (const Error &error) {
    fail(error.code(), "cannot load '{}': {}", path.string(), error.what());
  }
}

std::vector<NamedArray> LoadedProgram::variables() {
  std::scoped_lock lock(writing);
  std::vector<NamedArray> variables;
  variables.reserve(storages.size());
  auto port = description.variables.begin();
  for (Storage &storage : storages)
    variables.push_back(
        {(port++)->name, storage.onHost(Storage::Use::Read).clone()});
  return variables;
}

Array LoadedProgram::variable(std::size_t index) {
  std::scoped_lock lock(writing);
  return storages[index].read();
}

void LoadedProgram::setVariable(std::size_t index, const Array &value) {
  storages[index].write(value.bytes());
}

std::vector<Array> LoadedProgram::run(std::span<const Array> inputs,
                                      InputQueue *queue) {
  std::unique_lock lock(writing, std::defer_lock);
  if (writesVariables)
    lock.lock();
  return executable->run(inputs, bound, {.queue = queue});
}

struct Program::State : LoadedProgram {
  using LoadedProgram::LoadedProgram;
};

Program::Program(std::shared_ptr<State> state) : state(std::move(state)) {}

Program Program::load(const std::filesystem::path &path, int threads) {
  return Program(std::make_shared<State>(
      path, DeviceOptions{.device = "", .threads = threads}));
}

ProgramInfo Program::inspect(const std::filesystem::path &path) {
  return describe(readExecutable(path));
}

const ProgramInfo &Program::info() const { return state->info(); }

std::vector<NamedArray> Program::variables() const {
  return state->variables();
}

std::vector<Array> Program::run(const std::vector<Array> &inputs) const {
  return state->run(inputs);
}

} // namespace weft
