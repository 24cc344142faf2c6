#include "frontend/foreign/Formats.h"
#include "runtime/Fail.h"
#include "tools/common/Ports.h"
#include "tools/weft/Imports.h"
#include "tools/weft/Output.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Profile.h"
#include "tools/weft/Runnable.h"
#include "tools/weft/Team.h"
#include "weft/Npy.h"

namespace weft::cli {

static Paths filesRead(const RunOptions &options) {
  Paths read = {options.model.path, options.model.weights};
  for (const std::string &input : options.inputs) {
    read.emplace_back(input);
    read.emplace_back(input.substr(input.find('=') + 1));
  }
  return read;
}

static std::vector<NamedArray> runOwn(const RunOptions &options,
                                      const ModelOptions &whole) {
  if (options.clusterFile)
    fail(ErrorCode::Unsupported,
         "--cluster is for an ONNX or TensorFlow graph, and {} is not one",
         whole.path.string());
  Runnable model = loadRunnable(whole);
  std::vector<Port> outputs;
  std::vector<std::size_t> wanted;
  std::vector<Array> results = runOnFiles(
      options.inputs, model.inputs, [&](const std::vector<Array> &inputs) {
        std::vector<ArrayType> types(inputs.size());
        std::ranges::transform(inputs, types.begin(), &Array::type);
        Runnable::Prepared prepared = model.prepare(types);
        outputs = prepared.outputs;
        wanted = findFetches(options.model.fetches, outputs);
        InputQueue queue = only(inputs);
        return prepared.runNext(queue);
      });
  return selectResults(results, outputs, wanted);
}

static std::vector<NamedArray> runImported(const RunOptions &options) {
  ImportOptions wanted{.keepDevices = options.clusterFile.has_value()};
  std::vector<std::string> namedFiles;
  for (const std::string &flag : options.inputs) {
    // A path may have "=" in it too, as in "day=3/x.npy".
    std::size_t equals = flag.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(flag, ignored))
      continue;
    wanted.inputs.push_back(flag.substr(0, equals));
    namedFiles.push_back(flag.substr(equals + 1));
  }
  ImportPtr import = openImport(options.model, wanted, {options.output});
  ImportedModel model = foreign::asImportedModel(import);

  // An inner value has no declared type, and takes that of its file.
  std::vector<Port> ports;
  for (const foreign::Terminal &input : import->inputs()) {
    DType dtype = DType::F32;
    if (const auto *declared = std::get_if<DType>(&input.element))
      dtype = *declared;
    else if (ports.size() < namedFiles.size())
      dtype = loadNpy(namedFiles[ports.size()]).dtype();
    ports.push_back({input.name, {dtype, input.shape.value_or(Shape())}});
  }

  auto call = [&](const std::vector<Array> &inputs) {
    Session session = options.clusterFile
                          ? distribute::connect(distribute::ClusterSpec::load(
                                                    *options.clusterFile),
                                                clusterOptions(options.cluster))
                          : Session(options.model.session);
    return model.function(session)(inputs);
  };
  std::vector<NamedArray> results;
  for (const Array &array : runOnFiles(options.inputs, ports, call))
    results.push_back({model.outputNames()[results.size()], array});
  return results;
}

static void run(const RunOptions &options) {
  ModelOptions whole = options.model;
  whole.fetches.clear();
  std::vector<NamedArray> results = formatOf(whole) == ModelFormat::Imported
                                        ? runImported(options)
                                        : runOwn(options, whole);
  saveNpz(options.output, results);

  if (options.model.json)
    printJson({{"output", options.output.string()},
               {"outputs", toJson(portsOf(results))}});
}

void runCommand(const RunOptions &options) {
  checkOutputs({options.output, options.model.profile}, filesRead(options));
  withProfile(options.model, /*rank=*/0, [&] { run(options); });
}

} // namespace weft::cli
