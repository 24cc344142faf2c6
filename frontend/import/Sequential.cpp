#include "frontend/import/ModelReader.h"
#include "frontend/import/Types.h"
#include "runtime/Advice.h"

namespace weft::keras {

Architecture readSequential(ModelReader &reader, Settings &config,
                            const IncomingType &incoming) {
  const Json &entries = reader.takeLayers(config);
  Port input{.name = "input_layer"};
  std::optional<Shape> shape = readShape(config, "build_input_shape");
  auto settleInput = [&] {
    if (shape)
      input.type.shape = *shape;
    else
      input.type = incoming();
  };

  Outline outline;
  std::vector<nn::LayerPtr> layers;
  // Only a nested model with no shape of its own makes the layers run early.
  std::optional<nn::Symbol> last;
  std::size_t wired = 0;
  auto typeSoFar = [&] {
    if (!last) {
      settleInput();
      last = nn::input(input);
    }
    while (wired < layers.size())
      last = layers[wired++](*last);
    return last->type();
  };

  for (std::size_t index = 0; index < entries.size(); ++index)
    within(describeEntry(index, entries[index]), [&] {
      // Keras 2 leaves these on a layer that a functional model shares.
      Object object = entries[index].contains("inbound_nodes")
                          ? Object(entries[index], {"name", "inbound_nodes"})
                          : Object(entries[index]);
      if (index == 0)
        if (std::optional<Shape> given = readInputShape(object))
          shape = given;
      reader.noteInput(shape.value_or(Shape()));
      if (index == 0 && object.kind == "InputLayer")
        return readInputLayer(object.settings, input);
      outline.push_back(reader.readEntry(object, typeSoFar));
      layers.push_back(outline.back().layer);
      reader.countCall(layers.back());
    });
  settleInput();
  return {nn::Model::sequential(input, layers), outline};
}

} // namespace weft::keras
