#pragma once

#include "test/fuzz/Input.h"
#include "test/fuzz/Wire.h"

#include <nlohmann/json_fwd.hpp>

#include <random>

namespace weft::fuzz {

/// Changes one part of an input. JSON and Protobuf mostly stay well formed,
/// which few changes to their bytes would leave them.
class Mutator {
public:
  /// `words` are the names that the readers know. `donor` has pieces to copy.
  Mutator(unsigned seed, const std::vector<std::string> &words, Parts donor)
      : random(seed), words(words), donor(std::move(donor)) {}

  void change(Parts &parts);

private:
  using Json = nlohmann::json;

  void changeList(Parts &parts);
  void changeJson(Json &root, const std::string &source);
  void changeMessage(Fields &fields, const std::string &source);
  void changeField(Field &field);
  void changeBytes(std::string &bytes);
  void changeText(std::string &text);

  std::size_t below(std::size_t count) { return random() % count; }
  bool oneIn(std::size_t count) { return below(count) == 0; }
  auto &pick(auto &list) { return list[below(list.size())]; }
  std::int64_t number();
  std::string word();

  std::minstd_rand random;
  const std::vector<std::string> &words;
  Parts donor;
};

} // namespace weft::fuzz
