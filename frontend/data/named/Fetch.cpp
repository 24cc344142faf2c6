#include "frontend/data/named/Fetch.h"

#include "frontend/data/named/ProgressBar.h"
#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/io/FileSystem.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

namespace fs = std::filesystem;

namespace weft::data {

/// Reads `source`, copies it to `copy` if there is one, and throws unless it is
/// the publisher's file.
static void verify(const std::string &source, const PublishedFile &file,
                   ProgressBar &&bar, OutputFile *copy = nullptr) {
  auto refuse = [&](const std::string &fault) {
    fail(ErrorCode::InvalidArgument, "{} is not the publisher's file: {}",
         source, fault);
  };
  llvm::SHA256 hash;
  std::uint64_t size = 0;
  streamFile(source, [&](std::string_view bytes, auto /*total*/) {
    size += bytes.size();
    if (size > file.size)
      refuse(
          fmt::format("it has more than {} bytes, so its checksum cannot match",
                      file.size));
    hash.update(llvm::StringRef(bytes));
    if (copy)
      copy->write(bytes);
    bar.show(size);
  });
  if (size < file.size)
    refuse(fmt::format("it has {} bytes of {}, so its checksum cannot match",
                       size, file.size));
  std::string sum = llvm::toHex(hash.final(), /*LowerCase=*/true);
  if (sum != file.sha256)
    refuse(fmt::format("its SHA-256 checksum is {}, and should be {}", sum,
                       file.sha256));
}

static std::string sourceOf(const Entry &entry, const PublishedFile &file) {
  fs::path mirror = environment("WEFT_DATA_MIRROR");
  if (mirror.empty())
    return file.url;
  return mirror / entry.family() / file.name();
}

static void download(const Entry &entry, const PublishedFile &file,
                     const fs::path &destination) {
  std::unique_ptr<OutputFile> copy = OutputFile::create(destination);
  try {
    double mebibytes = static_cast<double>(file.size) / (1 << 20);
    verify(sourceOf(entry, file), file,
           {fmt::format("downloading {} ({:.1f} MiB)", file.name(), mebibytes),
            file.size},
           copy.get());
  } catch (const Error &error) {
    fail(
        error.code(),
        "{}\nnote: you can get {} by other means, and put it in {}; `weft data "
        "info {}` lists all the files\nnote: or set WEFT_DATA_MIRROR to a URL "
        "or folder that has {}/{}{}",
        error.what(), file.url, destination.parent_path().string(), entry.name,
        entry.family(), file.name(),
        entry.installed.empty()
            ? ""
            : "\nnote: or install Debian's package dataset-fashion-mnist");
  }
  copy->commit();
}

bool isPresent(const fs::path &path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool isAnothers(const Entry &entry, const fs::path &path) {
  std::error_code ignored;
  std::uint64_t size = fs::file_size(path, ignored);
  for (const Entry &other : entries())
    for (const Split &split : other.splits)
      for (const PublishedFile &file : split.files)
        if (other.family() != entry.family() && file.size == size &&
            file.name() == path.filename())
          return true;
  return false;
}

fs::path fetch(const Entry &entry, const PublishedFile &file,
               const fs::path &dataFolder) {
  fs::path home = dataFolder / entry.family() / file.name();
  // Debian has rewritten their gzip headers, so their checksums differ.
  if (!isPresent(home) && !entry.installed.empty() &&
      isPresent(entry.installed / file.name()))
    return entry.installed / file.name();
  for (const fs::path &path : {home, dataFolder / file.name()}) {
    if (!isPresent(path) || (path != home && isAnothers(entry, path)))
      continue;
    try {
      verify(path, file, {"verifying " + path.string(), file.size});
    } catch (const Error &error) {
      fail(error.code(), "{}; replace it, or remove it to have it downloaded",
           error.what());
    }
    return path;
  }
  download(entry, file, home);
  return home;
}

} // namespace weft::data
