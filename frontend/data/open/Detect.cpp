#include "frontend/data/open/Detect.h"

#include "frontend/ByteOrderMarks.h"
#include "frontend/data/images/Decode.h"
#include "frontend/data/images/ImageFolder.h"
#include "frontend/data/records/TfRecords.h"
#include "runtime/Fail.h"
#include "runtime/io/FirstBytes.h"

#include <cstring>
#include <map>
#include <utility>

namespace weft::data {

constexpr std::uint64_t kBytesToTellBy = 512;

/// As Spark and Hadoop name the parts of a table, whatever their format.
static bool isPart(const FileInfo &file) {
  return fileName(file.path).starts_with("part-");
}

static std::optional<Format> formatByName(const FileInfo &file,
                                          const OpenOptions &options) {
  std::string kind = kindOfName(file.path);
  if (kind == ".npz" || kind == ".npy")
    return Format::Npz;
  if (kind == ".csv" || kind == ".tsv" || kind == ".tab")
    return Format::Csv;
  // A shard's number follows, as in "train.tfrecord-00000-of-00004".
  if (kind.starts_with(".tfrec"))
    return Format::TfRecord;
  if (isImageName(fileName(file.path)))
    return Format::Images;
  if (kind == ".txt" && !isPart(file) && options.format != Format::Csv)
    return Format::Text;
  return std::nullopt;
}

static Format formatByContents(const std::vector<FoundFile> &files,
                               const OpenOptions &options) {
  auto found = std::ranges::find_if(
      files, [](const FoundFile &file) { return file.info.size > 0; });
  // A look at a pipe would use up what it read.
  if (found == files.end())
    return isPart(files.front().info) ? Format::Csv : Format::Npz;
  const std::string &path = found->info.path;
  if (looksLikeTfRecords(path))
    return Format::TfRecord;
  std::string start = firstBytes(*RandomAccessFile::open(path), kBytesToTellBy);
  if (start.starts_with("PK\3\4") || start.starts_with("\x93NUMPY"))
    return Format::Npz;
  if (isDecodable(start))
    return Format::Images;
  bool isPacked = start.starts_with("\x1F\x8B") || hasUtf16Mark(start);
  if (!isPacked && start.find('\0') != start.npos)
    fail(ErrorCode::Unsupported,
         "{} is neither text nor an .npz, TFRecord, PNG or JPEG; if it is one "
         "of them and damaged, --format finds out where",
         path);
  bool isInClass = !found->folder.empty() && !isPart(found->info);
  return options.encoder && isInClass ? Format::Text : Format::Csv;
}

using Groups = std::map<Format, std::vector<FoundFile>>;

/// A folder of images may hold a table too, and any may hold a README.txt.
static Format mainFormat(const std::string &source, const Groups &groups,
                         const OpenOptions &options) {
  auto weight = [](const Groups::value_type &group) {
    return std::ssize(group.second) * (group.first == Format::Text ? 2 : 5);
  };
  const auto &[format, files] = *std::ranges::max_element(groups, {}, weight);
  if (format == Format::Text)
    return files.size() > 1 || options.encoder ? format : Format::Csv;
  for (Format other : {Format::Npz, Format::TfRecord, Format::Csv})
    if (format != Format::Images && other != format && groups.contains(other))
      fail(ErrorCode::InvalidArgument,
           "{} has files of two formats, such as {} and {}; choose with a "
           "pattern or with --format",
           source, files.front().info.path, groups.at(other).front().info.path);
  return format;
}

Files detectFiles(const std::string &source, const OpenOptions &options) {
  std::vector<FoundFile> all = findFiles(source), unknown;
  Groups groups;
  for (const FoundFile &file : all)
    if (std::optional<Format> format = formatByName(file.info, options))
      groups[*format].push_back(file);
    else if (file.isNamed || isPart(file.info))
      unknown.push_back(file);
  // Otherwise a file with an unknown name is a folder's README or the like.
  if (groups.empty() && unknown.empty())
    unknown = all;
  if (!unknown.empty() && (groups.empty() || !unknown.front().isNamed)) {
    Format format =
        options.format ? *options.format : formatByContents(unknown, options);
    std::ranges::move(std::exchange(unknown, {}),
                      std::back_inserter(groups[format]));
  }

  Files files{options.format ? *options.format
                             : mainFormat(source, groups, options)};
  // A name gives way to the format that the user states.
  bool takesAll = !groups.contains(files.format);
  for (const FoundFile &file : takesAll ? all : groups.at(files.format))
    files.list.push_back(file.info);
  if (!takesAll)
    for (const FoundFile &file : unknown)
      files.list.push_back(file.info);
  std::ranges::sort(files.list, {}, &FileInfo::path);
  files.found = std::move(all);
  return files;
}

std::optional<std::string> findPrepared(const std::string &folder) {
  std::vector<std::string> candidates;
  for (const FileInfo &entry : listFolder(folder)) {
    std::string_view name = fileName(entry.path);
    if (name == "dataset_info.json")
      return folder;
    if (entry.isFolder && std::ranges::count(name, '.') == 2 &&
        name.find_first_not_of("0123456789.") == name.npos &&
        fileInfo(entry.path + "/dataset_info.json"))
      candidates.push_back(entry.path);
  }
  if (candidates.empty())
    return std::nullopt;
  return std::ranges::max(candidates, [](const auto &a, const auto &b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
}

} // namespace weft::data
