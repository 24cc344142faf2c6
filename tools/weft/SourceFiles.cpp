#include "tools/weft/SourceFiles.h"

#include "frontend/data/open/Slice.h"
#include "frontend/data/open/Source.h"
#include "runtime/io/RemoteFiles.h"
#include "tools/weft/Parts.h"

namespace weft::cli {

static void addFiles(const std::string &source,
                     const data::OpenOptions &options, Paths &paths) {
  paths.emplace_back(data::splitSlice(source).whole);
  if (source.empty() || isWebUrl(source))
    return;
  try {
    for (const FileInfo &file : data::filesOf(source, options))
      paths.emplace_back(file.path);
  } catch (const Error &error) {
    // Opening says what is wrong with it, but need not wait for a server again.
    if (isUrl(source) && error.code() != ErrorCode::NotFound)
      throw;
  }
}

Paths inputsOf(const SourceOptions &options, Paths others) {
  addFiles(withRank(options.data, "*"), options.reading, others);
  addFiles(withRank(options.reading.labelSource, "*"), {}, others);
  others.push_back(options.vocabulary);
  return others;
}

} // namespace weft::cli
