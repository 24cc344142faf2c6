#include "tools/common/Ports.h"

#include "runtime/Advice.h"
#include "weft/Npy.h"

#include <numeric>
#include <optional>
#include <utility>

namespace weft {
namespace {

std::string listNames(const std::vector<Port> &ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const Port &port : ports)
    names.push_back(fmt::format("'{}'", port.name));
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

std::optional<std::size_t> findPort(const std::vector<Port> &ports,
                                    std::string_view name) {
  auto port = std::ranges::find(ports, name, &Port::name);
  if (port == ports.end())
    return std::nullopt;
  return port - ports.begin();
}

/// The file for each port.
std::vector<std::string> assignFiles(const std::vector<std::string> &flags,
                                     const std::vector<Port> &ports) {
  std::vector<std::optional<std::string>> named(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string &flag : flags) {
    std::size_t equals = flag.find('=');
    std::string name = flag.substr(0, equals);
    std::optional<std::size_t> port = findPort(ports, name);
    std::error_code ignored;
    // A path may have "=" in it too, as in "day=3/x.npy".
    if (equals == std::string::npos ||
        (!port && std::filesystem::exists(flag, ignored)))
      unnamed.push_back(flag);
    else if (!port)
      fail(ErrorCode::InvalidArgument,
           "the model has no input '{}'; its inputs are: {}", name,
           listNames(ports));
    else if (std::exchange(named[*port], flag.substr(equals + 1)))
      fail(ErrorCode::InvalidArgument, "the input '{}' is given twice", name);
  }

  std::vector<std::string> files;
  auto next = unnamed.begin();
  for (const std::optional<std::string> &file : named) {
    const Port &port = ports[files.size()];
    if (!file && next == unnamed.end())
      fail(ErrorCode::InvalidArgument,
           "the input '{0}', {1}, is missing; pass --input {0}=FILE.npy",
           port.name, port.type.str());
    files.push_back(file ? *file : *next++);
  }
  if (next != unnamed.end())
    fail(ErrorCode::InvalidArgument,
         "no input is left for '{}'; the model's inputs are: {}", *next,
         listNames(ports));
  return files;
}

Array loadFor(const Port &port, const std::string &file) {
  Array stored = withAdvice(file.ends_with(".npy")
                                ? ""
                                : "--input takes what numpy.save writes, and "
                                  "`weft predict --data` other files",
                            [&] { return loadNpy(file); });
  Array converted = stored.astype(port.type.dtype);
  if (isFloat(converted.dtype()) || converted.dtype() == stored.dtype())
    return converted;
  Array before = stored.astype(DType::F64),
        after = converted.astype(DType::F64);
  std::span<double> values = before.data<double>();
  auto changed = std::ranges::mismatch(values, after.data<double>()).in1;
  if (changed != values.end())
    fail(ErrorCode::InvalidArgument,
         "'{}' holds {}, which the input '{}', {}, cannot hold", file, *changed,
         port.name, port.type.str());
  return converted;
}

bool fits(std::span<const std::int64_t> given,
          std::span<const std::int64_t> taken) {
  return std::ranges::equal(given, taken, [](std::int64_t a, std::int64_t b) {
    return a == b || b == kUnknown;
  });
}

/// Nothing, if the shape fits. An imported graph may leave a rank open, and its
/// port then looks like a scalar's.
std::optional<std::string> remedyFor(const Shape &given, const Shape &taken) {
  if (taken.empty() || fits(given, taken))
    return std::nullopt;
  std::span<const std::int64_t> example = std::span(taken).subspan(1);
  if (!given.empty() && fits(std::span(given).subspan(1), example))
    return fmt::format("give it {} at a time, or run `weft compile --batch {}`",
                       taken.front(), given.front());
  if (fits(given, example))
    return "put a batch axis before one example, as NumPy's x[None] does";
  return "save the array in the input's shape, whose first axis is the batch";
}

} // namespace

std::vector<Array> runOnFiles(const std::vector<std::string> &flags,
                              const std::vector<Port> &ports, const Run &run) {
  std::vector<std::string> files = assignFiles(flags, ports);
  std::vector<Array> inputs;
  inputs.reserve(files.size());
  for (const std::string &file : files)
    inputs.push_back(loadFor(ports[inputs.size()], file));
  // Some models take more shapes than their ports say, so `run` is the judge.
  try {
    return run(inputs);
  } catch (const Error &error) {
    if (error.code() == ErrorCode::InvalidArgument)
      for (std::size_t i = 0; i < ports.size(); ++i)
        if (auto remedy = remedyFor(inputs[i].shape(), ports[i].type.shape))
          fail(error.code(), "--input {}: {}; {}", files[i], error.what(),
               *remedy);
    throw;
  }
}

std::vector<std::size_t> findFetches(const std::vector<std::string> &fetches,
                                     const std::vector<Port> &outputs) {
  std::vector<std::size_t> positions(fetches.empty() ? outputs.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (const std::string &name : fetches) {
    std::optional<std::size_t> position = findPort(outputs, name);
    if (!position)
      fail(ErrorCode::InvalidArgument,
           "the model has no output '{}'; its outputs are: {}", name,
           listNames(outputs));
    if (std::ranges::count(positions, *position) == 0)
      positions.push_back(*position);
  }
  return positions;
}

std::vector<NamedArray>
selectResults(const std::vector<Array> &results,
              const std::vector<Port> &outputs,
              const std::vector<std::size_t> &positions) {
  std::vector<NamedArray> selected;
  selected.reserve(positions.size());
  for (std::size_t position : positions)
    selected.push_back({outputs[position].name, results[position]});
  return selected;
}

} // namespace weft
