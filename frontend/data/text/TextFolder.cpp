#include "frontend/data/text/TextFolder.h"

#include "frontend/ByteOrderMarks.h"
#include "frontend/data/Reader.h"
#include "frontend/data/open/ClassFolders.h"
#include "frontend/data/tables/Names.h"
#include "runtime/Fail.h"
#include "runtime/io/FirstBytes.h"

namespace weft::data {
namespace {

constexpr std::uint64_t kMostTextBytes = 64 << 20;

/// The same text, however an editor saved it.
std::string readText(const FileInfo &file) {
  if (file.size > kMostTextBytes)
    fail(ErrorCode::ResourceExhausted,
         "{} has {} bytes, and one text may have at most {} MiB", file.path,
         file.size, kMostTextBytes >> 20);
  std::string text(withoutUtf8Mark(
      firstBytes(*RandomAccessFile::open(file.path), kMostTextBytes)));
  if (hasUtf16Mark(text) || text.find('\0') != text.npos)
    fail(ErrorCode::InvalidArgument,
         "{} is UTF-16, or is not text; save it as UTF-8", file.path);
  return withPlainLineEnds(std::move(text));
}

class TextReader : public Reader {
public:
  explicit TextReader(ClassFolders files) : files(std::move(files)) {}

  std::int64_t size() const override { return files.size(); }
  const std::string &pathOf(std::int64_t index) const {
    return files.file(index).path;
  }

  Example read(std::int64_t index) const override {
    std::optional<std::int32_t> label = files.labelOf(index);
    Array text = fromText(readText(files.file(index)));
    return label ? example(text, Array::scalar(*label)) : example(text);
  }

private:
  ClassFolders files;
};

bool isReadme(const FoundFile &file) {
  return !file.isNamed && file.folder.empty() &&
         tables::folded(fileName(file.info.path)).starts_with("readme");
}

bool isNamedAsText(const FoundFile &file) {
  return file.isNamed || kindOfName(file.info.path) == ".txt";
}

} // namespace

std::string withPlainLineEnds(std::string text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at)
    if (text[at] != '\r' || text[at + 1] != '\n')
      text[kept++] = text[at] == '\r' ? '\n' : text[at];
  text.resize(kept);
  return text;
}

FileExamples openTexts(const std::string &source, std::vector<FoundFile> found,
                       const OpenOptions &options) {
  std::erase_if(found, isReadme);
  bool goesByName = std::ranges::any_of(found, isNamedAsText);
  ClassFolders files(
      source, std::move(found),
      [&](const FoundFile &file) { return !goesByName || isNamedAsText(file); },
      "text", options);
  std::vector<std::string> classes = files.classNames();
  auto reader = std::make_shared<TextReader>(std::move(files));
  Dataset dataset = datasetOf(reader);
  dataset.classes = std::move(classes);
  return {dataset, std::bind_front(&TextReader::pathOf, reader)};
}

} // namespace weft::data
