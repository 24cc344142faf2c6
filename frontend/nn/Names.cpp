#include "frontend/nn/Names.h"

#include <fmt/format.h>

#include <cctype>

namespace weft::nn {

std::string snakeCase(const std::string &name) {
  auto isLower = [](unsigned char c) { return std::islower(c) != 0; };
  std::string snake;
  for (std::size_t i = 0; i < name.size(); ++i) {
    auto letter = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(letter) != 0 &&
        (isLower(name[i - 1]) || isLower(name[i + 1])))
      snake += '_';
    snake += static_cast<char>(std::tolower(letter));
  }
  return snake;
}

std::string KindCounter::next(const std::string &kind) {
  std::string stem = snakeCase(kind);
  int count = counts[stem]++;
  return count == 0 ? stem : fmt::format("{}_{}", stem, count);
}

std::string
firstFreeName(const std::string &stem,
              const std::function<bool(const std::string &)> &accepts) {
  std::string name = stem;
  for (int count = 1; !accepts(name); ++count)
    name = fmt::format("{}_{}", stem, count);
  return name;
}

std::string nameOf(const Layer &layer) {
  return layer.name.empty() ? snakeCase(layer.kind()) : layer.name;
}

std::string weightPath(const Layer &layer, const std::string &weightName) {
  return nameOf(layer) + '/' + weightName;
}

std::string describe(const Layer &layer) {
  if (layer.name.empty())
    return fmt::format("{} {} layer",
                       layer.kind().find_first_of("AEIO") == 0 ? "an" : "a",
                       layer.kind());
  return fmt::format("layer \"{}\" ({})", layer.name, layer.kind());
}

} // namespace weft::nn
