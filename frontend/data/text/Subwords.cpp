#include "weft/data/Subwords.h"

#include "frontend/data/text/Corpus.h"
#include "frontend/data/text/SubwordsFile.h"
#include "frontend/data/text/Words.h"
#include "runtime/Advice.h"
#include "runtime/Files.h"
#include "runtime/io/FirstBytes.h"
#include "weft/data/Dataset.h"

namespace weft::data {

/// How subwords spell an underscore of the text.
constexpr std::string_view kEscape = "\\&undsc";
/// Padding and the bytes.
constexpr std::int64_t kFixedIds = 1 + 256;
constexpr std::int64_t kMostBuiltIds = 1 << 18;

using Ids = std::vector<std::int32_t>;

/// The ids are 0 for padding, then the subwords, and then the bytes.
struct SubwordEncoder::Vocabulary {
  explicit Vocabulary(std::vector<std::string> list)
      : subwords(std::move(list)) {
    for (std::int32_t id = 0; const std::string &subword : subwords) {
      pieces.add(subword, ++id);
      if (firstRun(subword) < subword.size())
        reserved.add(subword, id);
    }
    pieces.add(kEscape, idOfByte('_'));
    reserved.add(kEscape, idOfByte('_'));
  }

  std::int32_t idOfByte(unsigned char byte) const {
    return static_cast<std::int32_t>(1 + subwords.size() + byte);
  }

  void encodeWord(const Word &word, Ids &ids) const {
    std::string spelling;
    for (char letter : word.text)
      letter == '_' ? spelling += kEscape : spelling += letter;
    if (word.hasSpace)
      spelling += kSpaceMark;
    for (std::string_view rest = spelling; !rest.empty();) {
      auto [length, id] = pieces.longestPrefixOf(rest);
      char byte = rest.front() == kSpaceMark ? ' ' : rest.front();
      ids.push_back(length > 0 ? id : idOfByte(byte));
      rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }

  void encode(std::string_view text, Ids &ids) const {
    for (const Word &word : splitWords(text, reserved)) {
      if (word.text != kEscape) {
        encodeWord(word, ids);
        continue;
      }
      // In halves, so that it is not taken for an underscore.
      encodeWord({kEscape.substr(0, 2)}, ids);
      encodeWord({kEscape.substr(2), word.hasSpace}, ids);
    }
  }

  /// For a text with the escape's own letters in it. As bytes they are never
  /// taken for one.
  Ids encodeAroundEscapes(std::string_view text) const {
    Ids ids;
    for (std::size_t at = 0; (at = text.find(kEscape)) != text.npos;) {
      encode(text.substr(0, at), ids);
      for (char letter : kEscape)
        ids.push_back(idOfByte(letter));
      text.remove_prefix(at + kEscape.size());
    }
    encode(text, ids);
    return ids;
  }

  std::string decode(const Ids &ids) const {
    std::string text;
    // An escape begins in a subword, and may end in a later id.
    std::vector<std::size_t> backslashes;
    for (std::int32_t id : ids) {
      if (id >= idOfByte(0)) {
        text += static_cast<char>(id - idOfByte(0));
      } else if (id > 0) {
        for (char letter : subwords[id - 1]) {
          if (letter == kEscape.front())
            backslashes.push_back(text.size());
          text += letter;
        }
        if (text.back() == kSpaceMark)
          text.back() = ' ';
      }
    }

    std::string plain;
    std::size_t done = 0;
    for (std::size_t at : backslashes)
      if (text.compare(at, kEscape.size(), kEscape) == 0) {
        plain.append(text, done, at - done) += '_';
        done = at + kEscape.size();
      }
    return plain.append(text, done);
  }

  std::vector<std::string> subwords;
  Trie pieces;
  /// Subwords of more than one run, such as "<EOS>", are words of their own.
  Trie reserved;
};

SubwordEncoder::SubwordEncoder(std::shared_ptr<const Vocabulary> vocabulary)
    : vocabulary(std::move(vocabulary)) {}

SubwordEncoder SubwordEncoder::build(const Dataset &texts, std::int64_t size) {
  if (size < kFixedIds || size > kMostBuiltIds)
    fail(ErrorCode::InvalidArgument,
         "a vocabulary is built with {} to {} ids, not {}: padding and the 256 "
         "bytes have one each",
         kFixedIds, kMostBuiltIds, size);
  Corpus corpus;
  for (const Example &example : texts) {
    if (texts.encoder)
      corpus.add(texts.encoder->decode(example.x()));
    else
      corpus.add(asText(example.x()));
  }
  return SubwordEncoder(
      std::make_shared<Vocabulary>(corpus.chooseSubwords(size - kFixedIds)));
}

/// A byte past the limit is enough to refuse it.
static std::string readVocabulary(const std::filesystem::path &path) {
  if (!isUrl(path.native()))
    return InputFile(path).readUpTo(kMostVocabularyBytes + 1);
  return firstBytes(*RandomAccessFile::open(path), kMostVocabularyBytes + 1);
}

SubwordEncoder SubwordEncoder::load(const std::filesystem::path &path) {
  std::string contents = readVocabulary(path);
  return within(path.string(), [&] { return parse(contents); });
}

void SubwordEncoder::save(const std::filesystem::path &path) const {
  std::unique_ptr<OutputFile> file = OutputFile::create(path);
  file->write(serialize());
  file->commit();
}

SubwordEncoder SubwordEncoder::parse(std::string_view contents) {
  return SubwordEncoder(std::make_shared<Vocabulary>(parseSubwords(contents)));
}

std::string SubwordEncoder::serialize() const {
  return formatSubwords(vocabulary->subwords);
}

std::int64_t SubwordEncoder::size() const {
  return kFixedIds + std::ssize(vocabulary->subwords);
}

Array SubwordEncoder::encode(std::string_view text) const {
  Ids ids;
  vocabulary->encode(text, ids);
  if (text.find(kEscape) != text.npos && vocabulary->decode(ids) != text)
    ids = vocabulary->encodeAroundEscapes(text);
  return {{std::ssize(ids)}, ids};
}

std::string SubwordEncoder::decode(const Array &ids) const {
  if (isFloat(ids.dtype()) || ids.rank() > 1)
    fail(ErrorCode::InvalidArgument,
         "token ids are integers along one axis, not {}", ids.type().str());
  for (std::int64_t id : ids.toVector<std::int64_t>())
    if (id < 0 || id >= size())
      fail(ErrorCode::OutOfRange,
           "the token id {} is out of range: the vocabulary's are 0 to {}", id,
           size() - 1);
  return vocabulary->decode(ids.toVector<std::int32_t>());
}

} // namespace weft::data
