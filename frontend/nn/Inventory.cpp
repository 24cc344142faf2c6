#include "frontend/nn/Inventory.h"
#include "frontend/nn/HoldsModel.h"

#include <random>

namespace weft::nn {

Inventory::Inventory(const std::vector<LayerPtr> &roots) {
  for (const LayerPtr &layer : roots)
    add(layer, {.trainable = true});
  std::set<std::string> taken;
  for (const Entry &entry : entries)
    if (!entry.layer->weights().empty() || entry.layer->stream)
      shortPathsClash |= !taken.insert(entry.shortPath).second;
}

void Inventory::add(const LayerPtr &layer, const Entry &outer) {
  Entry entry{layer, outer.shortPath + layer->name + '/',
              outer.fullPath + layer->name + '/',
              outer.trainable && layer->trainable};
  auto [position, isNew] = positions.emplace(layer.get(), entries.size());
  if (isNew)
    entries.push_back(entry);
  else if (entries[position->second].trainable && !entry.trainable)
    entries[position->second].trainable = false;
  else
    return;
  if (dynamic_cast<const HoldsModel *>(layer.get()))
    entry.shortPath = outer.shortPath;
  for (const LayerPtr &sublayer : layer->sublayers())
    add(sublayer, entry);
}

std::vector<LayerPtr> Inventory::layers() const {
  std::vector<LayerPtr> all;
  std::ranges::transform(entries, std::back_inserter(all), &Entry::layer);
  return all;
}

std::vector<Inventory::Item> Inventory::weights() const {
  std::vector<Item> items;
  for (const Entry &entry : entries)
    for (const Weight &weight : entry.layer->weights())
      items.push_back({(weight.isAdopted ? "" : pathOf(entry)) + weight.name,
                       &weight, entry.trainable && weight.trainable,
                       entry.layer->initialized, !entry.trainable});
  return items;
}

std::vector<NamedVariable> Inventory::randomState() const {
  std::vector<NamedVariable> state;
  for (const Entry &entry : entries)
    if (entry.layer->stream)
      for (const auto &[name, variable] : entry.layer->stream->state())
        state.push_back({pathOf(entry) + name, variable});
  return state;
}

bool Inventory::isInitialized() const {
  return std::ranges::all_of(entries, [](const Entry &entry) {
    return entry.layer->initialized || entry.layer->weights().empty();
  });
}

void Inventory::markInitialized() const {
  for (const Entry &entry : entries)
    entry.layer->initialized = true;
}

void Inventory::markSeeded() const {
  for (const Entry &entry : entries)
    entry.layer->seeded = true;
}

void Inventory::resetStreams(std::uint64_t seed, bool seededToo) const {
  std::mt19937_64 seeds(seed);
  for (const Entry &entry : entries) {
    const Layer &layer = *entry.layer;
    if (!layer.stream)
      continue;
    std::uint64_t next = seeds();
    if (seededToo || !layer.seeded)
      layer.stream->reset(layer.ownSeed.value_or(next));
  }
}

void Inventory::reseed(std::uint64_t seed) const {
  resetStreams(seed, /*seededToo=*/true);
  markSeeded();
}

void Inventory::separateNewStreams() const {
  resetStreams(0, /*seededToo=*/false);
}

} // namespace weft::nn
