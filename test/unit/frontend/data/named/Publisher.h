// Small data sets in the publishers' formats.
#pragma once

#include "frontend/data/named/Store.h"
#include "test/unit/Support.h"

namespace weft::test {

struct Member {
  std::string path, contents;
  std::string symbolicLink = {}, hardLink = {};
};

/// A .zip or a .tar.gz, as its name says.
void writeArchive(const std::filesystem::path &path,
                  const std::vector<Member> &members);
std::vector<int> labelsOf(const data::Dataset &dataset);
std::vector<Array> featuresOf(const data::Dataset &dataset);

/// Has a folder for a mirror, and an empty data folder.
class Publisher : public testing::Test {
protected:
  /// Where to write a file for the mirror.
  std::filesystem::path served(const std::string &family,
                               const std::string &file) const;
  /// The catalogue's entry, with the sizes and checksums of the mirror's files,
  /// and with these numbers of examples in its splits.
  data::Entry publish(const std::string &name,
                      const std::vector<std::int64_t> &examples) const;
  data::Dataset open(const data::Entry &entry, const std::string &split,
                     const data::OpenOptions &options = {}) const {
    return store.open(entry, entry.split(split), options);
  }

  TempDir mirror, home;
  ScopedEnv useMirror{"WEFT_DATA_MIRROR", mirror.path()};
  data::Store store{home.path()};
};

} // namespace weft::test
