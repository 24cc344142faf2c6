#include "runtime/io/FileSystem.h"

#include "runtime/Fail.h"
#include "runtime/LazyLibrary.h"
#include "runtime/io/LocalFiles.h"
#include "runtime/io/RemoteFiles.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

namespace weft {
namespace {

constexpr std::string_view kSchemeEnd = "://", kWildcards = "*?[";

FileInfo infoOf(std::string path, const struct stat &status) {
  return {std::move(path), S_ISDIR(status.st_mode),
          S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size)
                                  : 0};
}

[[noreturn]] void failToList(const std::string &path, int cause) {
  fail(cause == ENOENT ? ErrorCode::NotFound : ErrorCode::Io,
       "cannot list '{}': {}", path, std::generic_category().message(cause));
}

/// An empty path is the working folder.
std::vector<FileInfo> listLocal(const std::string &path) {
  std::unique_ptr<DIR, int (*)(DIR *)> folder(
      opendir(path.empty() ? "." : path.c_str()), closedir);
  if (!folder)
    failToList(path, errno);
  std::vector<FileInfo> entries;
  while (true) {
    errno = 0;
    const dirent *entry = readdir(folder.get());
    if (!entry && errno != 0)
      failToList(path, errno);
    if (!entry)
      return entries;
    std::string_view name = entry->d_name;
    if (name == "." || name == "..")
      continue;
    struct stat status = {};
    // A broken link is listed, so that reading it fails and no example goes
    // missing unseen. A pipe is not, since reading it might never end.
    if (fstatat(dirfd(folder.get()), entry->d_name, &status, 0) != 0 ||
        S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
      entries.push_back(infoOf(pathIn(path, name), status));
  }
}

std::vector<FileInfo> entriesOf(const std::string &folder) {
  return isUrl(folder) ? remoteFiles().list(folder) : listLocal(folder);
}

std::vector<FileInfo> sorted(std::vector<FileInfo> files) {
  std::ranges::sort(files, {}, &FileInfo::path);
  return files;
}

/// `above` are the folders that lead here, to which a link may lead back.
void addTree(const std::string &folder, std::vector<std::string> above,
             std::vector<FileInfo> &files) {
  auto isThisFolder = [&](const std::string &other) {
    std::error_code ignored;
    return std::filesystem::equivalent(folder, other, ignored);
  };
  if (!isUrl(folder) && std::ranges::any_of(above, isThisFolder))
    return;
  above.push_back(folder);
  for (FileInfo &entry : entriesOf(folder))
    if (entry.isFolder)
      addTree(entry.path, above, files);
    else
      files.push_back(std::move(entry));
}

void addMatches(std::string folder, std::string_view pattern,
                std::vector<FileInfo> &matches) {
  std::size_t wildcard = pattern.find_first_of(kWildcards);
  if (wildcard == std::string_view::npos) {
    if (std::optional<FileInfo> match = fileInfo(pathIn(folder, pattern)))
      matches.push_back(std::move(*match));
    return;
  }
  std::size_t start = pattern.rfind('/', wildcard) + 1;
  std::size_t end = std::min(pattern.find('/', wildcard), pattern.size());
  if (start > 0) {
    folder = pathIn(folder, pattern.substr(0, start));
    if (!fileInfo(folder).value_or(FileInfo()).isFolder)
      return;
  }
  std::string part(pattern.substr(start, end - start));
  std::string_view rest = pattern.substr(std::min(end + 1, pattern.size()));
  for (FileInfo &entry : entriesOf(folder)) {
    // A folder may have brackets in its name.
    if (std::string name(fileName(entry.path));
        name != part &&
        fnmatch(part.c_str(), name.c_str(), FNM_PERIOD | FNM_NOESCAPE) != 0)
      continue;
    if (end < pattern.size() && !entry.isFolder)
      continue;
    if (rest.empty())
      matches.push_back(std::move(entry));
    else
      addMatches(entry.path, rest, matches);
  }
}

std::string_view withoutQuery(std::string_view path) {
  return isWebUrl(path) ? path.substr(0, path.find_first_of("?#")) : path;
}

} // namespace

const RemoteFiles &remoteFiles() {
  static const LazyLibrary library("libweft_remote.so", "a URL");
  static const RemoteFiles *files = WEFT_FIND(library, weftRemoteFiles)();
  return *files;
}

std::string schemeOf(std::string_view path) {
  auto end = std::ranges::find_if_not(
      path, [](unsigned char c) { return std::isalnum(c) != 0; });
  if (!std::string_view(end, path.end()).starts_with(kSchemeEnd))
    return "";
  std::string scheme(path.begin(), end);
  for (char &c : scheme)
    c = static_cast<char>(std::tolower(c));
  return scheme;
}

bool isUrl(std::string_view path) { return !schemeOf(path).empty(); }

bool isWebUrl(std::string_view path) {
  std::string scheme = schemeOf(path);
  return scheme == "http" || scheme == "https";
}

std::string pathIn(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !path.ends_with('/'))
    path += '/';
  return path += name;
}

std::string_view fileName(std::string_view path) {
  path = withoutQuery(path);
  path = path.substr(0, path.find_last_not_of('/') + 1);
  return path.substr(path.rfind('/') + 1);
}

std::optional<FileInfo> fileInfo(const std::string &path) {
  if (isUrl(path))
    return remoteFiles().info(path);
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0)
    return infoOf(path, status);
  if (errno != ENOENT && errno != ENOTDIR)
    failToRead(path, errno);
  return std::nullopt;
}

std::vector<FileInfo> listFolder(const std::string &path) {
  if (path.empty())
    failToList(path, ENOENT);
  return sorted(entriesOf(path));
}

std::vector<FileInfo> listTree(const std::string &path) {
  if (path.empty())
    failToList(path, ENOENT);
  std::vector<FileInfo> files;
  addTree(path, {}, files);
  return sorted(std::move(files));
}

std::vector<FileInfo> glob(const std::string &pattern) {
  if (std::optional<FileInfo> itself = fileInfo(pattern))
    return {std::move(*itself)};
  // A host is no pattern, though an IPv6 address has brackets.
  std::size_t start =
      isUrl(pattern)
          ? pattern.find('/', pattern.find(kSchemeEnd) + kSchemeEnd.size())
          : 0;
  if (withoutQuery(pattern).find_first_of(kWildcards, start) ==
      std::string_view::npos)
    return {};
  if (isWebUrl(pattern))
    return remoteFiles().list(pattern); // Which says why it cannot.
  std::vector<FileInfo> matches;
  std::size_t rootSize = start > 0 ? start + 1 : 0;
  addMatches(pattern.substr(0, rootSize),
             std::string_view(pattern).substr(rootSize), matches);
  return sorted(std::move(matches));
}

std::shared_ptr<const RandomAccessFile>
RandomAccessFile::open(const std::string &path) {
  return openFor(Need::Contents, path);
}

std::shared_ptr<const RandomAccessFile> openFor(Need need,
                                                const std::string &path) {
  return isUrl(path) ? remoteFiles().open(path, need) : openLocal(path);
}

std::unique_ptr<OutputFile> OutputFile::create(const std::string &path) {
  if (isUrl(path))
    return remoteFiles().create(path);
  return std::make_unique<LocalOutput>(path, Durability::Lasting);
}

void createFolder(const std::string &path) {
  if (isUrl(path))
    return remoteFiles().createFolder(path);
  std::error_code error;
  if (std::filesystem::create_directories(path, error); error)
    fail(ErrorCode::Io, "cannot make the folder '{}': {}", path,
         error.message());
}

void removeFile(const std::string &path) {
  if (isUrl(path))
    return remoteFiles().remove(path);
  if (unlink(path.c_str()) != 0 && errno != ENOENT)
    fail(ErrorCode::Io, "cannot remove '{}': {}", path,
         std::generic_category().message(errno));
}

void appendToFile(const std::string &path, std::string_view bytes) {
  if (isUrl(path))
    return remoteFiles().append(path, bytes);
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file || !file.write(bytes))
    failToWrite(path, errno);
}

void streamFile(const std::string &path, const Take &take) {
  if (isUrl(path))
    return remoteFiles().stream(path, take);
  InputFile file(path);
  std::vector<std::byte> piece(256 << 10);
  while (std::size_t count = file.read(piece))
    take(asChars(std::span(piece).first(count)), file.size());
}

} // namespace weft
