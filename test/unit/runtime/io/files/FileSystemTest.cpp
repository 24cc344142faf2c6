#include "runtime/io/FileSystem.h"

#include "runtime/Files.h"
#include "test/unit/ScopedLimit.h"
#include "test/unit/Support.h"

#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace weft {
namespace {

using test::throwsError;
using testing::ElementsAre;
using testing::IsEmpty;

class FileSystem : public testing::Test {
protected:
  std::string put(const std::string &name, std::string_view contents = "") {
    fs::path path = folder / name;
    createFolder(path.parent_path());
    writeFile(path, {contents}, Durability::Disposable);
    return path;
  }

  std::vector<std::string> namesOf(const std::vector<FileInfo> &files) const {
    std::vector<std::string> names;
    for (const FileInfo &file : files)
      names.push_back(file.path.substr(folder.path().string().size() + 1));
    return names;
  }

  std::vector<std::string> matches(const std::string &pattern) const {
    return namesOf(glob(folder / pattern));
  }

  test::TempDir folder;
};

std::string read(const RandomAccessFile &file, std::uint64_t offset,
                 std::size_t count) {
  std::string bytes(count, '\0');
  file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

TEST(Path, IsAUrlOnlyWithAScheme) {
  EXPECT_TRUE(isUrl("HTTPS://host/a"));
  EXPECT_TRUE(isUrl("hdfs:///a"));
  for (const char *path : {"", "://a", "mnist:train", "a/http://b", "http:/a"})
    EXPECT_FALSE(isUrl(path)) << path;
}

TEST(Path, HasAFileNameWithoutAQuery) {
  EXPECT_EQ(fileName("https://host/a.csv?next=/b#c"), "a.csv");
  EXPECT_EQ(fileName("webhdfs://host/a?b"), "a?b");
  EXPECT_EQ(fileName("a/b//"), "b");
}

TEST_F(FileSystem, SortsATreeByTheBytesOfWholePaths) {
  for (const char *name : {"é", "a/z", "a-b/c", "B", ".hidden"})
    put(name);
  EXPECT_THAT(namesOf(listTree(folder.path())),
              ElementsAre(".hidden", "B", "a-b/c", "a/z", "é"));
  EXPECT_THAT(namesOf(listFolder(folder / "")),
              ElementsAre(".hidden", "B", "a", "a-b", "é"));
  EXPECT_THAT([&] { listTree(folder / "none"); },
              throwsError(ErrorCode::NotFound, "none"));
}

TEST_F(FileSystem, FollowsLinksButNotInACircle) {
  put("a/x", "123");
  fs::create_symlink("a", folder / "b");
  fs::create_symlink("..", folder / "a/up");
  fs::create_symlink("gone", folder / "broken");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(namesOf(listTree(folder.path())),
              ElementsAre("a/x", "b/x", "broken"));
  EXPECT_EQ(fileInfo(folder / "b/x")->size, 3);
  EXPECT_FALSE(fileInfo(folder / "broken"));
  EXPECT_FALSE(fileInfo(folder / "a/x/below"));
}

TEST_F(FileSystem, MatchesPatternsInAnyPart) {
  for (const char *name : {"a/p1", "a/p2", "a/.p1.crc", "b/p1", "c", "[a]/p3"})
    put(name);
  EXPECT_THAT(matches("?/p*"), ElementsAre("a/p1", "a/p2", "b/p1"));
  EXPECT_THAT(matches("*/p1"), ElementsAre("a/p1", "b/p1"));
  EXPECT_THAT(matches("a/*[!2]*[!2]"), ElementsAre("a/p1"));
  EXPECT_THAT(matches("a/.*"), ElementsAre("a/.p1.crc"));
  EXPECT_THAT(matches("?/"), ElementsAre("a", "b"));
  EXPECT_THAT(matches("[a]"), ElementsAre("[a]"));
  EXPECT_THAT(matches("[a]/*3"), ElementsAre("[a]/p3"));
  for (const char *pattern : {"none", "none/*", "c/*", "*.csv"})
    EXPECT_THAT(matches(pattern), IsEmpty()) << pattern;
}

TEST_F(FileSystem, ReadsAnyRangeAndNoMore) {
  std::string path = put("f", "0123456789");
  auto file = RandomAccessFile::open(path);
  EXPECT_EQ(read(*file, 7, 3), "789");
  EXPECT_EQ(read(*file, 10, 0), "");
  for (std::uint64_t offset : {std::uint64_t{8}, UINT64_MAX})
    EXPECT_THAT([&] { read(*file, offset, 3); },
                throwsError(ErrorCode::InvalidArgument, "f' is cut off"));
  fs::resize_file(path, 8);
  EXPECT_THAT([&] { read(*file, 7, 3); },
              throwsError(ErrorCode::Io, "has changed"));
  EXPECT_THAT([&] { RandomAccessFile::open(folder.path()); },
              throwsError(ErrorCode::Io, "directory"));
}

TEST_F(FileSystem, ReadsAPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  FileDescriptor reader(ends[0]);
  ASSERT_TRUE(FileDescriptor(ends[1]).write("piped"));
  EXPECT_EQ(
      read(*RandomAccessFile::open("/dev/fd/" + std::to_string(ends[0])), 1, 4),
      "iped");
}

TEST_F(FileSystem, OpensMoreFilesThanThereAreDescriptors) {
  constexpr int kLimit = 64;
  test::ScopedLimit limit(RLIMIT_NOFILE, kLimit);
  std::vector<std::shared_ptr<const RandomAccessFile>> files;
  for (int i = 0; i < 3 * kLimit; ++i)
    files.push_back(
        RandomAccessFile::open(put(std::to_string(i), std::string(1, i))));
  for (int i = 0; i < 3 * kLimit; ++i)
    EXPECT_EQ(read(*files[i], 0, 1), std::string(1, i));
  writeFile(files.back()->path(), "x");
  EXPECT_THAT([&] { read(*files.back(), 0, 1); },
              throwsError(ErrorCode::Io, "has changed"));
}

TEST_F(FileSystem, AnOutputAppearsOnlyOnCommit) {
  std::string path = put("f", "old"), expected;
  OutputFile::create(path)->write(std::string(100'000, 'x'));
  EXPECT_THAT(folder.list(), ElementsAre("f"));

  auto output = OutputFile::create(path);
  for (std::size_t size : {1, 65535, 2, 65536, 0, 100'000, 7}) {
    std::string piece(size, static_cast<char>(size));
    output->write(piece);
    expected += piece;
  }
  EXPECT_EQ(readFile(path), "old");
  output->commit();
  appendToFile(path, "end");
  std::string streamed;
  streamFile(path, [&](std::string_view piece, auto) { streamed += piece; });
  EXPECT_EQ(streamed, expected + "end");

  removeFile(path);
  removeFile(path);
  EXPECT_THAT(folder.list(), IsEmpty());
}

} // namespace
} // namespace weft
