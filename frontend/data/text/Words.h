// How text falls into words, within which subwords are found. The rules are
// those of TensorFlow Datasets, or its vocabularies would give other ids.
#pragma once

#include "frontend/data/text/Trie.h"

namespace weft::data {

/// In a subword, a last underscore stands for a space.
inline constexpr char kSpaceMark = '_';

struct Character {
  std::size_t bytes = 1;
  /// A byte that is not UTF-8 is a character of its own.
  bool isValid = true;
  /// A letter, a number or an underscore, as for `\w` in Python.
  bool isAlphanumeric = false;
};
/// Of a text that is not empty.
Character firstCharacter(std::string_view text);
bool isUtf8(std::string_view text);

/// The length of the longest start of `text` in which all characters are
/// alphanumeric, or none is.
std::size_t firstRun(std::string_view text);

struct Word {
  std::string_view text;
  /// Whether it has taken in a single space after it.
  bool hasSpace = false;
};
/// Each is one of `reserved`, or else a run.
std::vector<Word> splitWords(std::string_view text, const Trie &reserved);

} // namespace weft::data
