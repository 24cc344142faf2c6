// Weft's own forms of a model. They are verified and traced, and never run.
#include "codegen/Compiler.h"
#include "codegen/GraphFormat.h"
#include "frontend/saved/Layout.h"
#include "runtime/Files.h"
#include "runtime/ProgramFile.h"
#include "test/fuzz/Input.h"
#include "weft/Program.h"
#include "weft/SavedModel.h"

namespace weft::fuzz {

template <typename Message> static Message parsed(const std::string &bytes) {
  Message message;
  if (!message.ParseFromString(bytes))
    throw Error(ErrorCode::InvalidArgument, "it is no such message");
  return message;
}

static void readSavedModel(const std::filesystem::path &path) {
  SavedModel model = SavedModel::load(path);
  for (const Signature &signature : model.signatures()) {
    attempt([&] {
      std::vector<Tensor> inputs;
      for (auto [name, type] : signature.inputs) {
        std::ranges::replace(type.shape, kUnknown, 4);
        inputs.push_back(placeholder(type, name));
      }
      model.call(inputs, signature.name);
    });
    attempt([&] { model.model(signature.name); });
  }
}

/// Saves it with zeros for its variables.
static void readGraph(const Parts &parts) {
  constexpr std::size_t kMostBytes = 1 << 20;
  auto graph = parsed<proto::Graph>(parts[0]);
  Sealed file{.fields = {{"scale", "1"}, {"offset", "0"}}};
  for (proto::Graph::Argument &argument : *graph.mutable_arguments()) {
    const auto &[dtype, shape] =
        std::pair(argument.type().dtype(), argument.type().shape());
    if (!argument.is_variable() || dtype >= kDTypes.size())
      continue;
    argument.set_name(std::to_string(file.arrays.size()));
    Array variable =
        Array::uninitialized({DType(dtype), {shape.begin(), shape.end()}});
    if (variable.bytes().size() <= kMostBytes)
      file.arrays.push_back(
          {argument.name(), Array::zeros(variable.shape(), variable.dtype())});
  }
  std::string bytes = graph.SerializeAsString();
  file.arrays.push_back(
      {std::string(saved::kGraph) + "main", data::fromText(bytes)});
  writeSealed(pathOf("a.weftmodel"), saved::kFormat, file);
  readSavedModel(pathOf("a.weftmodel"));
}

static void readExecutable(const Parts &parts) {
  writeExecutable(pathOf("a.weft"), parsed<proto::Executable>(parts[0]));
  Program::inspect(pathOf("a.weft"));
}

Readers graphReaders() {
  return {
      {"weftmodel",
       [](const Parts &parts) { readSavedModel(storeSealed(parts)); }},
      {"graph", readGraph},
      {"mlir", [](const Parts &parts) { graphInputs({.graph = parts[0]}); }},
      {"executable", readExecutable},
      {"weft", [](const Parts &parts) {
         Program::inspect(store("a.weft", parts[0]));
       }}};
}

} // namespace weft::fuzz
