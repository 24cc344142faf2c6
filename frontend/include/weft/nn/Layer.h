#pragma once

#include "weft/Variable.h"
#include "weft/nn/Activation.h"
#include "weft/nn/Constraint.h"
#include "weft/nn/Initializer.h"
#include "weft/nn/Regularizer.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace weft::nn {

class Layer;
class LayerPtr;

enum class Mode : std::uint8_t { Inference, Training };

/// A variable of a layer.
struct Weight {
  std::string name; ///< Within the layer, such as "kernel".
  Variable variable;
  Initializer initializer;
  Regularizer regularizer = {};
  /// False for state that the layer updates itself.
  bool trainable = true;
  /// Whether it came with its values. It keeps them when a model is
  /// initialised, and `name` is all of its name there.
  bool isAdopted = false;
};

/// What a call of a layer takes from the layers and the model around it.
struct CallContext {
  CallContext(Mode mode = Mode::Inference) : mode(mode) {}

  Mode mode;
  /// The type to compute in.
  DType dtype = DType::F32;
  /// Whether the layer, or one around it, is not trainable.
  bool frozen = false;
  /// Collects scalars to add to the loss, unless it is null.
  std::vector<Tensor> *penalties = nullptr;
};

/// A value in a model that is being described: an input, or an output of one
/// use of a layer.
class Symbol {
public:
  /// With a batch size of `kUnknown`.
  const ArrayType &type() const;
  const Shape &shape() const { return type().shape; }

  struct Use;

private:
  friend struct Wiring;
  Symbol(std::shared_ptr<const Use> use, std::size_t output)
      : use(std::move(use)), output(output) {}

  std::shared_ptr<const Use> use;
  std::size_t output;
};

/// Settings for one use of a layer in a model.
struct UseOptions {
  /// Replaces the model's mode.
  std::optional<Mode> mode = std::nullopt;
  /// Entry `i`, if there is one, replaces the mask that comes with input `i`.
  std::vector<std::optional<Symbol>> masks = {};
};

/// A shared pointer to a layer. Calling it adds a use of the layer to a model
/// that is being described, and a layer that is used twice shares its weights.
class LayerPtr : public std::shared_ptr<Layer> {
public:
  LayerPtr() = default;
  LayerPtr(std::nullptr_t) {}
  template <typename Derived>
  LayerPtr(std::shared_ptr<Derived> layer)
      : std::shared_ptr<Layer>(std::move(layer)) {}

  /// For a layer with one output.
  Symbol operator()(const Symbol &input, const UseOptions &options = {}) const;
  Symbol operator()(const std::vector<Symbol> &inputs,
                    const UseOptions &options = {}) const;
  /// For a layer with any number.
  std::vector<Symbol> apply(const std::vector<Symbol> &inputs,
                            const UseOptions &options = {}) const;

  /// Sets the layer's name, and gives the layer.
  LayerPtr named(std::string name) const;
};

/// A function of tensors that may own weights, which its first call creates.
/// The first axis is the batch. Its public settings count when a step is
/// traced.
class Layer {
public:
  Layer(const Layer &) = delete;
  Layer &operator=(const Layer &) = delete;
  virtual ~Layer() = default;

  std::vector<Features> operator()(std::vector<Features> inputs,
                                   CallContext context);

  /// Keras's name for the class, such as "Conv2D".
  const std::string &kind() const { return className; }
  /// In Keras's order, without those of its sublayers.
  const std::vector<Weight> &weights() const { return ownWeights; }
  /// The layers of a nested model, or the two of a Bidirectional.
  const std::vector<LayerPtr> &sublayers() const { return ownLayers; }

  /// If this is empty, a model gives one after the kind: "dense", "dense_1".
  std::string name;
  /// If false, training leaves alone its weights and those of its sublayers.
  bool trainable = true;
  /// Computes the layer again in the backward pass, to save memory.
  bool recompute = false;
  /// The type to compute in, if not the model's.
  std::optional<DType> precision;
  /// Adds a penalty on each output to the loss.
  Regularizer activityRegularizer;
  /// By the names of its weights, as in `constraints["kernel"]`.
  std::map<std::string, Constraint> constraints;

protected:
  struct Traits {
    /// Whether the outputs take the mask of the first input.
    bool keepsMask = false;
    /// Whether inputs are cast to the type that it computes in.
    bool castsInputs = true;
  };
  explicit Layer(std::string kind);
  Layer(std::string kind, Traits traits);

  /// Creates the weights, with `addWeight`, before the first `call`.
  virtual void build(const std::vector<ArrayType> &inputs) {}
  virtual std::vector<Features> call(const std::vector<Features> &inputs,
                                     const CallContext &context) const = 0;

  /// An f32 variable. It holds zeros until its model is initialised.
  Variable addWeight(std::string weightName, const Shape &shape,
                     Initializer initializer, Regularizer regularizer = {});
  /// The same, for state that the layer updates itself.
  Variable addState(std::string weightName, const Shape &shape,
                    Initializer initializer);
  /// Makes a weight of a variable that has its values and its name already.
  void adoptWeight(const Variable &variable, bool isTrainable);
  /// Makes `layer`, which has a name, a sublayer that `call` may call.
  void addLayer(LayerPtr layer);
  /// Gives the layer a random stream, which is part of its model's state. With
  /// no seed, it takes one from the model.
  void addRandom(std::optional<std::uint64_t> seed = std::nullopt);
  const Random &random() const { return stream.value(); }

private:
  friend class Inventory;
  friend struct Omissions;
  std::string className;
  Traits traits;
  std::vector<Weight> ownWeights;
  std::vector<LayerPtr> ownLayers;
  std::vector<std::string> omissions;
  std::optional<Random> stream;
  std::optional<std::uint64_t> ownSeed;
  bool built = false, initialized = false, seeded = false;
};

} // namespace weft::nn
