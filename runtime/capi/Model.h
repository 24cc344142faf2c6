// A model of any format, as the C API needs it.
#pragma once

#include "runtime/capi/Options.h"
#include "weft/Program.h"

namespace weft::capi {

/// A port of which an imported graph may leave the type or the rank open.
struct OpenPort {
  std::string name;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
};

inline std::vector<OpenPort> asOpen(const std::vector<Port> &ports) {
  std::vector<OpenPort> open;
  for (const auto &[name, type] : ports)
    open.push_back({name, type.dtype, type.shape});
  return open;
}

/// The caller checks arrays against the ports, and lets nothing overlap with
/// `step`, `setVariable` or `save`.
class Model {
public:
  virtual ~Model() = default;

  virtual std::vector<Array> run(const std::vector<Array> &arrays) = 0;
  /// Gives the loss.
  virtual float step(const std::vector<Array> &arrays) = 0;
  /// A copy.
  virtual Array variable(std::size_t index) = 0;
  virtual void setVariable(std::size_t index, const Array &value) = 0;
  virtual void save(const std::filesystem::path &path) = 0;

  bool canRun = true, canStep = false;
  std::vector<OpenPort> inputs, outputs, batch, variables;
};

/// Opens a `.weft`.
std::unique_ptr<Model> openProgram(const std::filesystem::path &path,
                                   const Options &options);

// The runtime links neither of the libraries that define these, and finds them
// by name.

/// In the compiler's library: opens any other model.
extern "C" void weftOpenModel(const std::filesystem::path &path,
                              const Options &options,
                              std::unique_ptr<Model> &model);
/// In libweft_io.
extern "C" void weftSaveSafetensors(const std::filesystem::path &path,
                                    const std::vector<NamedArray> &arrays);

} // namespace weft::capi
