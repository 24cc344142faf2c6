// A model that is compiled when it is called, behind the C API.
#pragma once

#include "runtime/capi/Model.h"
#include "weft/SavedModel.h"
#include "weft/import/Keras.h"

namespace weft::capi {

class SessionModel : public Model {
public:
  struct Parts {
    Function forward;
    std::vector<OpenPort> inputs, outputs;
    std::vector<NamedVariable> weights;
    /// The model as layers, to save. Not every graph has that form.
    std::function<keras::ModelFile()> asFile;
    ModelDetails details = {};
  };

  explicit SessionModel(Parts given);
  /// `model` has the same weights.
  void enableTraining(const Session &session, const nn::Model &model,
                      const nn::Training &settings);

  std::vector<Array> run(const std::vector<Array> &arrays) override;
  float step(const std::vector<Array> &arrays) override;
  Array variable(std::size_t index) override;
  void setVariable(std::size_t index, const Array &value) override;
  void save(const std::filesystem::path &path) override;

private:
  void expose(const NamedVariable &named);

  Parts parts;
  /// One for each of `variables`.
  std::vector<Variable> state;
  std::optional<nn::Training> training;
  std::optional<Function> trainStep;
};

} // namespace weft::capi
