#include "test/unit/frontend/data/named/Publisher.h"

#include "runtime/Files.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

namespace fs = std::filesystem;

namespace weft::test {

void writeArchive(const fs::path &path, const std::vector<Member> &members) {
  std::unique_ptr<archive, int (*)(archive *)> out(archive_write_new(),
                                                   archive_write_free);
  ASSERT_EQ(archive_write_set_format_filter_by_ext(out.get(), path.c_str()), 0);
  ASSERT_EQ(archive_write_open_filename(out.get(), path.c_str()), 0);
  for (const Member &member : members) {
    archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.path.c_str());
    archive_entry_set_size(entry, std::ssize(member.contents));
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    if (member.path.ends_with('/'))
      archive_entry_set_filetype(entry, AE_IFDIR);
    if (!member.symbolicLink.empty()) {
      archive_entry_set_filetype(entry, AE_IFLNK);
      archive_entry_set_symlink(entry, member.symbolicLink.c_str());
    }
    if (!member.hardLink.empty())
      archive_entry_set_hardlink(entry, member.hardLink.c_str());
    EXPECT_EQ(archive_write_header(out.get(), entry), ARCHIVE_OK);
    archive_write_data(out.get(), member.contents.data(),
                       member.contents.size());
    archive_entry_free(entry);
  }
}

std::vector<int> labelsOf(const data::Dataset &dataset) {
  std::vector<int> labels;
  for (const data::Example &example : dataset)
    labels.push_back(example.y().item<int>());
  return labels;
}

std::vector<Array> featuresOf(const data::Dataset &dataset) {
  std::vector<Array> features;
  for (const data::Example &example : dataset)
    features.push_back(example.x());
  return features;
}

fs::path Publisher::served(const std::string &family,
                           const std::string &file) const {
  fs::create_directories(mirror / family);
  return mirror / family / file;
}

data::Entry
Publisher::publish(const std::string &name,
                   const std::vector<std::int64_t> &examples) const {
  data::Entry entry = data::entryNamed(name);
  entry.splits.resize(examples.size());
  auto count = examples.begin();
  for (data::Split &split : entry.splits) {
    split.examples = *count++;
    for (data::PublishedFile &file : split.files) {
      std::string bytes = readFile(served(entry.family(), file.name()));
      std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
      SHA256(reinterpret_cast<const unsigned char *>(bytes.data()),
             bytes.size(), sum.data());
      file.size = bytes.size();
      file.sha256 = fmt::format("{:02x}", fmt::join(sum, ""));
    }
  }
  return entry;
}

} // namespace weft::test
