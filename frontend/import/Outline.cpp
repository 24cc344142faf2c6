#include "frontend/import/Outline.h"

#include "frontend/nn/HoldsModel.h"
#include "frontend/nn/Wiring.h"
#include "frontend/nn/layers/StandardLayer.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace weft::keras {

OutlineEntry outlineOf(const nn::LayerPtr &layer) {
  if (const auto *nested = dynamic_cast<const nn::HoldsModel *>(layer.get()))
    return {layer, outlineOf(nested->model())};
  OutlineEntry entry{layer};
  for (const nn::LayerPtr &sublayer : layer->sublayers())
    entry.inner.push_back(outlineOf(sublayer));
  return entry;
}

/// Keras starts with the layers that are furthest from an output. Among equals,
/// it goes by a depth-first walk from the outputs.
Outline outlineOf(const nn::Model &model) {
  struct Place {
    int depth = 0, visit = 0;
    std::vector<std::string> sources;
  };
  std::map<std::string, Place> places;
  std::vector<nn::LayerSummary> uses = model.summary();
  for (const nn::LayerSummary &use : std::views::reverse(uses)) {
    Place &place = places[use.name];
    place.sources = use.sources;
    for (int depth = place.depth; const std::string &source : use.sources)
      places[source].depth = std::max(places[source].depth, depth + 1);
  }

  std::vector<std::string> stack;
  for (const nn::Symbol &output : std::views::reverse(model.outputSymbols()))
    if (const nn::LayerPtr &layer = nn::Wiring::useOf(output)->layer)
      stack.push_back(layer->name);
  for (int visits = 0; !stack.empty();) {
    Place &place = places[stack.back()];
    stack.pop_back();
    if (place.visit != 0)
      continue;
    place.visit = ++visits;
    stack.insert(stack.end(), place.sources.rbegin(), place.sources.rend());
  }

  Outline outline;
  for (const nn::LayerPtr &layer : model.layers())
    outline.push_back(outlineOf(layer));
  std::ranges::sort(outline, {}, [&](const OutlineEntry &entry) {
    const Place &place = places[entry.layer->name];
    return std::tuple(-place.depth, place.visit, entry.layer->name);
  });
  return outline;
}

static void collect(const Outline &outline, bool isFrozen,
                    std::set<const nn::Layer *> &seen, WeightLists &lists) {
  for (const auto &[layer, inner, kind] : outline) {
    if (!seen.insert(layer.get()).second)
      continue;
    bool trains = layer->trainable && !isFrozen;
    for (const nn::Weight &weight : layer->weights())
      if (!nn::isCarriedState(weight))
        (trains && weight.trainable ? lists.trainable : lists.others)
            .push_back(weight.variable);
    collect(inner, !trains, seen, lists);
  }
}

WeightLists::WeightLists(const Outline &outline) {
  std::set<const nn::Layer *> seen;
  collect(outline, /*isFrozen=*/false, seen, *this);
}

} // namespace weft::keras
