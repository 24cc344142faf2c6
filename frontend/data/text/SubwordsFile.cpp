#include "frontend/data/text/SubwordsFile.h"

#include "frontend/ByteOrderMarks.h"
#include "frontend/data/text/Words.h"
#include "runtime/Fail.h"

#include <ranges>

namespace weft::data {

constexpr std::string_view kTitle = "### SubwordTextEncoder",
                           kMetadata = "### Metadata: ";
constexpr std::size_t kMostSubwordBytes = 1024;

/// TensorFlow Datasets writes a subword with a line break as it is, and reads
/// each of its lines as a subword in quotes. Its ids follow from that.
static std::string_view withoutEnds(std::string_view line) {
  std::size_t first = firstCharacter(line).bytes, last = 0;
  for (std::size_t at = 0; at < line.size();
       at += firstCharacter(line.substr(at)).bytes)
    last = at;
  return last > first ? line.substr(first, last - first) : "";
}

static std::string_view parseLine(std::string_view line, std::int64_t number) {
  if (line.empty())
    return line;
  if (!isUtf8(line))
    fail(ErrorCode::InvalidArgument, "line {} is not UTF-8", number);
  std::string_view subword = withoutEnds(line);
  if (subword.size() > kMostSubwordBytes)
    fail(ErrorCode::ResourceExhausted,
         "line {} has a subword of more than {} bytes", number,
         kMostSubwordBytes);
  // Only punctuation and white space can be part of one with a line break.
  bool isQuoted = line.starts_with('\'') && line.ends_with('\'');
  if (!isQuoted &&
      (firstRun(line) < line.size() || firstCharacter(line).isAlphanumeric))
    fail(ErrorCode::InvalidArgument,
         "line {} is not a subword between single quotes", number);
  return subword;
}

std::vector<std::string> parseSubwords(std::string_view contents) {
  if (contents.size() > kMostVocabularyBytes)
    fail(ErrorCode::ResourceExhausted, "a vocabulary may have at most {} MiB",
         kMostVocabularyBytes >> 20);
  std::string text(withoutUtf8Mark(contents));
  std::erase(text, '\r');
  if (!text.starts_with(fmt::format("{}\n{}", kTitle, kMetadata)))
    fail(ErrorCode::InvalidArgument,
         "this is not a .subwords vocabulary, which is UTF-8 and begins with "
         "the lines \"{}\" and \"{}{{}}\"",
         kTitle, kMetadata);

  std::vector<std::string> subwords;
  std::int64_t number = 0;
  for (auto line : std::views::split(text, '\n'))
    if (++number > 2)
      if (std::string_view subword =
              parseLine({line.begin(), line.end()}, number);
          !subword.empty())
        subwords.emplace_back(subword);
  return subwords;
}

std::string formatSubwords(const std::vector<std::string> &subwords) {
  std::string text = fmt::format("{}\n{}{{}}\n", kTitle, kMetadata);
  for (const std::string &subword : subwords)
    text += fmt::format("'{}'\n", subword);
  return text;
}

} // namespace weft::data
