#include "tools/weft/Imports.h"

#include "frontend/foreign/Formats.h"
#include "runtime/Fail.h"
#include "tools/weft/Models.h"

namespace weft::cli {

static void protect(const foreign::Import &import, const Paths &outputs) {
  std::error_code missing;
  for (const auto &output : outputs)
    for (const std::filesystem::path &file : import.files)
      if (output && std::filesystem::equivalent(*output, file, missing))
        fail(ErrorCode::InvalidArgument,
             "cannot write {}: it is a part of the model; choose another name",
             output->string());
}

ImportPtr openImport(const ModelOptions &options, ImportOptions wanted,
                     Paths outputs) {
  wanted.signature = options.signature.value_or("");
  wanted.tags = options.tags;
  for (const std::string &name : options.fetches)
    if (std::ranges::count(wanted.outputs, name) == 0)
      wanted.outputs.push_back(name);
  bool hasOwnWeights =
      options.weights && !foreign::isTensorFlowCheckpoint(*options.weights);
  if (options.weights && !hasOwnWeights)
    wanted.weights = *options.weights;
  // Weft's own files hold the variables that training made.
  wanted.trainable |= hasOwnWeights;
  ImportPtr import = foreign::open(options.path, wanted);
  outputs.push_back(options.profile);
  protect(*import, outputs);
  if (!hasOwnWeights || !import->missingOps().empty())
    return import;
  for (const std::string &name : restoreVariables(import->variables, options))
    if (import->constantNames.contains(name))
      fail(ErrorCode::InvalidArgument,
           "{} has \"{}\", which is a constant of the graph, and cannot be "
           "replaced",
           options.weights->string(), name);
  return import;
}

std::vector<Port> inputsOf(const foreign::Import &import,
                           const StepOptions &options) {
  std::vector<Port> ports;
  for (const foreign::Terminal &input : import.inputs()) {
    auto given = std::ranges::find(options.shapes, input.name,
                                   &StepOptions::NamedShape::name);
    const auto *dtype = std::get_if<DType>(&input.element);
    if (!dtype)
      fail(ErrorCode::Unsupported,
           "the file gives the input \"{}\" no element type that Weft has",
           input.name);
    if (!input.shape && given == options.shapes.end())
      fail(ErrorCode::InvalidArgument,
           "the input \"{0}\" has no shape in the file; give it one, with "
           "--shape {0}=...",
           input.name);
    ports.push_back(
        {input.name, {*dtype, input.shape ? *input.shape : given->shape}});
  }
  return ports;
}

} // namespace weft::cli
