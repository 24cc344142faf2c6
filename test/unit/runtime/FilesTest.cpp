#include "runtime/Files.h"

#include "test/unit/ScopedLimit.h"
#include "test/unit/Support.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>

namespace fs = std::filesystem;

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Files : public testing::Test {
protected:
  TempDir folder;
  fs::path path = folder / "out";
};

TEST_F(Files, PartsAreJoinedAndNoDraftIsLeft) {
  writeFile(path, {"ab", "", std::string_view("\0c", 2)}, Durability::Lasting);
  EXPECT_EQ(readFile(path), std::string("ab\0c", 4));
  writeFile(path, "");
  EXPECT_EQ(readFile(path), "");
  EXPECT_THAT(folder.list(), ElementsAre("out"));
}

TEST_F(Files, ReadsStopAtTheirLimitAndGoOnFromThere) {
  writeFile(path, "abcde");
  InputFile file(path);
  EXPECT_EQ(file.size(), 5U);
  EXPECT_EQ(file.readUpTo(0), "");
  EXPECT_EQ(file.readUpTo(2), "ab");
  EXPECT_EQ(file.readUpTo(100), "cde");
}

TEST_F(Files, ErrorsNameThePathAndTheCause) {
  EXPECT_THAT([&] { readFile(path); },
              throwsError(ErrorCode::NotFound, "out': No such file"));
  EXPECT_THAT([&] { readFile(folder.path()); },
              throwsError(ErrorCode::Io, "Is a directory"));
  fs::create_symlink("loop", folder / "loop");
  for (auto [bad, cause] : {std::pair(path / "x", "out/x': No such file"),
                            {folder.path(), "Is a directory"},
                            {folder / "loop", "symbolic links"},
                            {"", "No such file"}}) {
    EXPECT_THAT([&] { writeFile(bad, "new"); },
                throwsError(ErrorCode::Io, cause));
    EXPECT_THAT([&] { checkWritable(bad); }, throwsError(ErrorCode::Io, cause));
  }
}

TEST_F(Files, CheckingLeavesNothingBehind) {
  checkWritable(path);
  EXPECT_THAT(folder.list(), IsEmpty());
}

TEST_F(Files, AWriteThatFailsHalfwayKeepsTheOldFile) {
  writeFile(path, "old");
  auto writePastLimit = [&] {
    ScopedLimit limit(RLIMIT_FSIZE, 100);
    writeFile(path, std::string(1000, 'x'));
  };
  EXPECT_THAT(writePastLimit, throwsError(ErrorCode::Io, "File too large"));
  EXPECT_EQ(readFile(path), "old");
  EXPECT_THAT(folder.list(), ElementsAre("out"));
}

TEST_F(Files, OnlyDraftsWithoutAWriterAreRemoved) {
  for (const char *name : {".weft-dead.tmp", ".weft-live.tmp", "mine.tmp"})
    writeFile(folder / name, "half");
  writeFile(folder / ".weft-new.tmp", "");
  FileDescriptor writer(open((folder / ".weft-live.tmp").c_str(), O_WRONLY));
  ASSERT_EQ(flock(writer.get(), LOCK_EX), 0);
  removeAbandonedDrafts(folder.path());
  EXPECT_THAT(folder.list(),
              ElementsAre(".weft-live.tmp", ".weft-new.tmp", "mine.tmp"));
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  constexpr auto kOdd = fs::perms::owner_all | fs::perms::group_write;
  fs::create_symlink("out", folder / "link");
  writeFile(folder / "link", "old");
  fs::permissions(path, kOdd);
  writeFile(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(readFile(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), kOdd);
}

TEST_F(Files, APipeIsWrittenThroughAndReadToItsEnd) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  checkWritable(path);
  std::string contents(300'000, 'x');
  std::jthread writer([&] { writeFile(path, contents); });
  EXPECT_EQ(readFile(path), contents);
  EXPECT_TRUE(fs::is_fifo(path));
}

// As in `weft ... -o /dev/stdout >> log`.
TEST_F(Files, AFileThatIsOpenAlreadyIsAppendedTo) {
  writeFile(path, "first ");
  FileDescriptor log(open(path.c_str(), O_WRONLY | O_APPEND));
  writeFile("/dev/fd/" + std::to_string(log.get()), "second");
  EXPECT_EQ(readFile(path), "first second");
}

} // namespace
} // namespace weft::test
