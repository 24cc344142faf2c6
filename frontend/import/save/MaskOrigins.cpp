#include "frontend/import/save/MaskOrigins.h"

#include "frontend/import/Keras2Merge.h"
#include "frontend/import/LayerCall.h"

namespace weft::keras {

using nn::Wiring;

static const std::optional<ArrayType> &maskOf(const nn::Symbol &symbol) {
  return Wiring::useOf(symbol)->outputs[Wiring::outputOf(symbol)].mask;
}

bool hasMask(const nn::Symbol &symbol) { return maskOf(symbol).has_value(); }

const nn::Symbol::Use &MaskOrigins::of(const nn::Symbol &symbol) const {
  return *origins.at(Wiring::useOf(symbol).get());
}

bool MaskOrigins::isFragile(const nn::Symbol &symbol) const {
  return hasMask(symbol) && fragile.contains(Wiring::useOf(symbol).get());
}

static bool joinsSteps(const Keras2Merge &merge,
                       const std::vector<nn::Symbol> &inputs) {
  return std::ranges::any_of(inputs, [&](const nn::Symbol &input) {
    return hasMask(input) && merge.joinsSteps(std::ssize(input.shape()),
                                              std::ssize(maskOf(input)->shape));
  });
}

void MaskOrigins::add(const nn::Symbol::Use &use) {
  const std::string &kind = use.layer->kind();
  std::set<const nn::Symbol::Use *> incoming;
  for (const nn::Symbol &input : use.inputs)
    incoming.insert(hasMask(input) ? &of(input) : nullptr);
  bool isAlike = incoming.size() == 1;

  const auto *merge = dynamic_cast<const Keras2Merge *>(use.layer.get());
  bool skipsMasked =
      kind == "Multiply" || kind == "Maximum" || kind == "Minimum";
  if (merge && std::ranges::any_of(use.inputs, hasMask) &&
      (!isAlike || skipsMasked) && !joinsSteps(*merge, use.inputs))
    fail(ErrorCode::Unsupported, "it merges masked inputs as Keras 2 does, and "
                                 "Keras 3 would give other results");

  const nn::Symbol &carrier =
      kind == kRestoreMask ? use.inputs.back() : use.inputs.front();
  bool followsFirst = takesStates(kind) || kind.ends_with("Attention");
  bool makesOwn = kind == "Embedding" || kind == "Masking" ||
                  isModelClass(kind) ||
                  (!use.options.masks.empty() && use.options.masks.front());
  bool passesOn = hasMask(carrier) && !makesOwn &&
                  (isAlike || followsFirst || kind == kRestoreMask) &&
                  std::ranges::all_of(use.outputs, [&](const auto &output) {
                    return !output.mask || output.mask == maskOf(carrier);
                  });
  origins[&use] = passesOn ? &of(carrier) : &use;
  if (takesStates(kind) || kind == "TimeDistributed" ||
      (passesOn &&
       std::ranges::any_of(use.inputs,
                           std::bind_front(&MaskOrigins::isFragile, this))))
    fragile.insert(&use);
}

} // namespace weft::keras
