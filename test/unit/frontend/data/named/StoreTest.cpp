#include "test/unit/frontend/data/named/Publisher.h"

#include "frontend/data/named/Catalog.h"
#include "frontend/data/named/FolderLock.h"
#include "frontend/data/named/Formats.h"
#include "test/unit/frontend/data/Idx.h"

#include <fcntl.h>
#include <sys/file.h>

#include <future>

namespace fs = std::filesystem;
using namespace std::chrono_literals;

namespace weft::test {
namespace {

using enum ErrorCode;
using testing::ElementsAre;

constexpr const char *kImages = "train-images-idx3-ubyte.gz";
constexpr const char *kLabels = "train-labels-idx1-ubyte.gz";

/// Three images, whose pixels are 'a', 'b' and 'c'.
void writeDigits(const fs::path &folder) {
  fs::create_directories(folder);
  writeIdx(folder / kImages, {0x803, 3, 28, 28},
           std::string(784, 'a') + std::string(784, 'b') +
               std::string(784, 'c'));
  writeIdx(folder / kLabels, {0x801, 3}, {7, 0, 9});
}

class Store : public Publisher {
protected:
  Store() {
    writeDigits(mirror / "mnist");
    entry = publish("mnist", {3});
  }
  data::Dataset train(const data::OpenOptions &options = {}) const {
    return open(entry, "train", options);
  }

  data::Entry entry;
  std::function<void()> opening = [this] { train(); };
  fs::path prepared = home / "mnist" / "train.weftdata";
};

TEST_F(Store, NeedsOnlyThePreparedFileAfterwards) {
  EXPECT_THAT(labelsOf(train()), ElementsAre(7, 0, 9));
  EXPECT_EQ(readFile(home / "mnist" / kImages),
            readFile(served("mnist", kImages)));

  fs::remove_all(mirror / "mnist");
  TempDir other;
  fs::create_directory(other / "mnist");
  fs::copy(prepared, other / "mnist");
  data::Dataset copy = data::open("mnist:train", {.dataDir = other.path()});
  EXPECT_THAT(labelsOf(copy), ElementsAre(7, 0, 9));
  EXPECT_EQ(featuresOf(copy)[1].type().str(), "u8[28,28]");
  EXPECT_EQ(asChars(featuresOf(copy)[1].bytes()), std::string(784, 'b'));
  EXPECT_FALSE(fs::exists(other / "mnist" / ".lock"));
}

TEST_F(Store, KeepsNoDownloadThatIsNotThePublishers) {
  std::string right = readFile(served("mnist", kImages)), changed = right;
  changed[4] ^= 1; // A time, which gzip does not check.
  for (const auto &[bytes, fault] : std::map<std::string, std::string>{
           {changed, "its SHA-256 checksum is"},
           {right + "x", "it has more than"},
           {right.substr(0, 9), "it has 9 bytes of"}}) {
    writeFile(served("mnist", kImages), bytes);
    EXPECT_THAT(
        opening,
        throwsError(InvalidArgument,
                    "idx3-ubyte.gz is not the publisher's file: " + fault));
    EXPECT_EQ(std::ranges::distance(fs::directory_iterator(home / "mnist")), 1);
    EXPECT_TRUE(fs::exists(home / "mnist" / ".lock"));
  }
}

TEST_F(Store, VerifiesFilesThatWerePutThereByHand) {
  fs::remove_all(mirror / "mnist");
  EXPECT_THAT(opening,
              throwsError(NotFound, "put it in " + (home / "mnist").string()));
  for (const fs::path &folder : {home / "mnist", home.path()}) {
    writeDigits(folder);
    writeIdx(folder / kLabels, {0x801, 3}, {7, 0, 8});
    EXPECT_THAT(opening,
                throwsError(InvalidArgument,
                            (folder / kLabels).string() + " is not the"));
    writeDigits(folder);
    EXPECT_THAT(labelsOf(train()), ElementsAre(7, 0, 9));
    fs::remove_all(home / "mnist");
  }
}

TEST_F(Store, PreparesOnceForManyThreads) {
  static std::atomic<int> conversions;
  conversions = 0;
  entry.convert = [](const data::Conversion &job) {
    ++conversions;
    data::convertIdx(job);
  };
  std::vector<std::future<std::vector<int>>> results(8);
  for (auto &result : results)
    result = std::async(std::launch::async, [&] { return labelsOf(train()); });
  for (auto &result : results)
    EXPECT_THAT(result.get(), ElementsAre(7, 0, 9));
  EXPECT_EQ(conversions, 1);
}

TEST_F(Store, RefusesAPreparedFileWithAnyDamage) {
  train();
  std::string whole = readFile(prepared);
  for (std::size_t at = 0; at < whole.size(); at += 37) {
    std::string changed = whole;
    changed[at] ^= 4;
    for (const std::string &bytes : {changed, whole.substr(0, at)}) {
      writeFile(prepared, {bytes}, Durability::Disposable);
      ASSERT_THAT(opening,
                  throwsError(InvalidArgument, "weftdata' is damaged"));
    }
  }
  whole[8] = 2;
  writeFile(prepared, whole);
  EXPECT_THAT(opening, throwsError(Unsupported, "version 2"));
}

TEST_F(Store, NumbersClassesAsItIsAsked) {
  data::Dataset renumbered = train({.classes = {"9", "7", "0"}});
  EXPECT_THAT(labelsOf(renumbered), ElementsAre(1, 2, 0));
  EXPECT_THAT(renumbered.classes, ElementsAre("9", "7", "0"));
  EXPECT_THAT([&] { train({.classes = {"7", "9"}}); },
              throwsError(InvalidArgument, "its class, \"0\""));
}

TEST_F(Store, HasOnlyItsOwnFields) {
  EXPECT_EQ(train({.features = {"image"}, .labels = {"label"}}).knownSize(), 3);
  EXPECT_THAT([&] { train({.labels = {"coarse_label"}}); },
              throwsError(NotFound, "not \"coarse_label\""));
}

TEST_F(Store, PrefersTheLatestFinishedCopyOfTensorFlowDatasets) {
  for (const char *version :
       {"3.0.1", "3.10.0", "3.9.0", "4.0.0.incomplete1A2B"}) {
    fs::create_directories(home / "mnist" / version);
    writeFile(home / "mnist" / version / "dataset_info.json", "{}");
  }
  fs::create_directories(home / "mnist" / "5.0.0");
  data::Location location = store.prepare(entry, entry.split("train"));
  EXPECT_EQ(location.kind, data::Location::Tfds);
  EXPECT_EQ(location.path, home / "mnist" / "3.10.0");
}

TEST_F(Store, ReadsLooseFilesOfFashionMnistAsTheyAre) {
  auto fashion = [&] {
    return data::open("fashion_mnist:train", {.dataDir = home.path()});
  };
  writeDigits(home.path());
  EXPECT_THAT(labelsOf(fashion()), ElementsAre(7, 0, 9));
  EXPECT_EQ(fashion().classes.back(), "Ankle boot");

  auto expectRefusal = [&](const std::vector<std::uint32_t> &header,
                           const std::string &body, const std::string &fault) {
    writeIdx(home / kLabels, header, body);
    EXPECT_THAT(fashion, throwsError(InvalidArgument, fault));
  };
  expectRefusal({0x801, 3}, {1, 2}, "it is cut off");
  expectRefusal({0x801, 2}, {1, 2}, "has 2 labels");
  expectRefusal({0x801, 3}, {1, 2, 10}, "the label 10");
  expectRefusal({0x803, 3}, "", "another kind of file");
  expectRefusal({0x801, 0xFFFFFFFF}, "", "over a million");

  std::string whole = readFile(home / kImages);
  writeFile(home / kImages, whole.substr(0, whole.size() - 4));
  EXPECT_THAT(fashion, throwsError(Io, "idx3-ubyte.gz: unexpected end"));
  fs::remove(home / kImages);
  EXPECT_THAT(fashion, throwsError(NotFound, kImages));
}

TEST_F(Store, DoesNotTakeMnistForFashionMnist) {
  for (const auto &file : data::entryNamed("mnist").split("train").files) {
    writeFile(home / file.name(), "");
    fs::resize_file(home / file.name(), file.size);
  }
  const data::Entry &fashion = data::entryNamed("fashion_mnist");
  EXPECT_NE(store.locate(fashion, fashion.split("train")).kind,
            data::Location::Loose);
}

TEST(DataFolder, FollowsTheOptionAndThenTheEnvironment) {
  ScopedEnv own("WEFT_DATA_DIR", std::nullopt), user("HOME", "/home/u");
  ScopedEnv relative("XDG_DATA_HOME", "data");
  EXPECT_EQ(data::dataFolder({}), "/home/u/.local/share/weft/datasets");
  ScopedEnv absolute("XDG_DATA_HOME", "/data");
  EXPECT_EQ(data::dataFolder({}), "/data/weft/datasets");
  ScopedEnv chosen("WEFT_DATA_DIR", "mine");
  EXPECT_EQ(data::dataFolder({}), "mine");
  EXPECT_EQ(data::dataFolder("named"), "named");
}

TEST(FolderLock, WaitsForALiveHolderAndNotForAFrozenOne) {
  TempDir dir;
  auto take = [&] { data::FolderLock lock(dir.path(), 500ms); };
  std::future<void> waiter;
  {
    data::FolderLock live(dir.path(), 500ms);
    waiter = std::async(std::launch::async, take);
    EXPECT_EQ(waiter.wait_for(1s), std::future_status::timeout);
  }
  waiter.get();

  FileDescriptor frozen(::open((dir / ".lock").c_str(), O_RDWR));
  ASSERT_EQ(flock(frozen.get(), LOCK_EX), 0);
  waiter = std::async(std::launch::async, take);
  EXPECT_EQ(waiter.wait_for(60s), std::future_status::ready);
  flock(frozen.get(), LOCK_UN);
}

} // namespace
} // namespace weft::test
