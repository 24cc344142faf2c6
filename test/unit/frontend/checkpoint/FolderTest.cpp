#include "test/unit/ScopedLimit.h"
#include "test/unit/frontend/checkpoint/Support.h"

#include <csignal>

namespace weft::test {
namespace {

using checkpoint::DeferredTermination;
using checkpoint::Folder;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class CheckpointFolder : public WithFolder {
protected:
  Folder open(std::optional<int> keep, std::string pattern = "{step}") {
    return {checkpoint::State().add("w", w),
            folder.path(),
            {.pattern = std::move(pattern), .keep = keep, .log = log}};
  }
  /// Each holds its step.
  void save(Folder &checkpoints, const std::vector<int> &steps) {
    for (int step : steps) {
      w.setValue(Array::full({1000}, step));
      checkpoints.save(step);
      // The file has what the variable held at the call.
      w.setValue(Array::zeros({1000}));
    }
    checkpoints.wait();
  }
  float held() const { return w.value().data<float>().back(); }

  Variable w{Array::zeros({1000})};
};

TEST_F(CheckpointFolder, KeepsTheLatestByStepAndLeavesOtherFilesAlone) {
  Folder checkpoints = open(2);
  EXPECT_FALSE(checkpoints.restore());
  save(checkpoints, {1});
  std::filesystem::copy(folder / "1.safetensors",
                        folder / "1 copy.safetensors");
  save(checkpoints, {8, 9, 10});
  EXPECT_THAT(folder.list(), ElementsAre("1 copy.safetensors", "10.safetensors",
                                         "9.safetensors"));
  EXPECT_EQ(open(2).restore().value().step, 10);
  EXPECT_EQ(held(), 10);
  EXPECT_THAT(lines, ElementsAre(HasSubstr("resuming from step 10")));
}

TEST_F(CheckpointFolder, NamesAndPassesOverDamagedFiles) {
  Folder first = open(std::nullopt);
  save(first, {10, 20, 30, 40});
  flipLastBit(folder / "30.safetensors");
  std::filesystem::resize_file(folder / "40.safetensors", 100);

  Folder second = open(2);
  EXPECT_EQ(second.restore().value().step, 20);
  EXPECT_EQ(held(), 20);
  EXPECT_THAT(lines, ElementsAre(HasSubstr("40.safetensors' is damaged"),
                                 AllOf(HasSubstr("30.safetensors"),
                                       HasSubstr("checksum")),
                                 HasSubstr("resuming from step 20")));

  // They take no whole one's place among those that are kept.
  save(second, {25, 35});
  EXPECT_THAT(folder.list(), ElementsAre("25.safetensors", "30.safetensors",
                                         "35.safetensors", "40.safetensors"));
}

TEST_F(CheckpointFolder, AFailedSaveIsReportedAndRemovesNothing) {
  Folder checkpoints = open(1);
  save(checkpoints, {1});
  auto saveWithoutRoom = [&] {
    ScopedLimit limit(RLIMIT_FSIZE, 2000);
    save(checkpoints, {2});
  };
  EXPECT_THAT(saveWithoutRoom, throwsError(ErrorCode::Io, "2.safetensors"));
  EXPECT_THAT(folder.list(), ElementsAre("1.safetensors"));
  EXPECT_EQ(checkpoints.restore().value().step, 1);
  save(checkpoints, {3});
  EXPECT_THAT(folder.list(), ElementsAre("3.safetensors"));
}

TEST_F(CheckpointFolder, FillsAPatternAsPythonDoes) {
  Folder checkpoints = open(2, "w{epoch:04d}-{loss:.2f}.{step}.safetensors");
  for (auto [step, loss] : {std::pair(1, NAN), {2, 0.5F}, {3, -1.257F}})
    checkpoints.save(step, {{"epoch", 10 * step}, {"loss", loss}});
  checkpoints.wait();
  EXPECT_THAT(folder.list(), ElementsAre("w0020-0.50.2.safetensors",
                                         "w0030--1.26.3.safetensors"));
}

TEST_F(CheckpointFolder, RefusesBadOptions) {
  for (auto [pattern, cause] : {std::pair("", "name of a file"),
                                {"../{step}", "no folder"},
                                {"{step", "not like {epoch}"},
                                {"step}", "not like {epoch}"},
                                {"{}", "not like {epoch}"},
                                {"{step:x}", "the format \"x\""},
                                {"{step:.2d}", "the format \".2d\""},
                                {"{step:999999999d}", "the format"},
                                {"{loss:d}", "whole number, but it is 0.5"},
                                {"{epoch}", "not one of: loss, step"}})
    EXPECT_THAT([&] { open(1, pattern).save(1, {{"loss", 0.5}}); },
                throwsError(ErrorCode::InvalidArgument, cause));
  EXPECT_THAT([&] { open(0); },
              throwsError(ErrorCode::InvalidArgument, "at least 1"));
  writeFile(folder / "file", "");
  EXPECT_THAT([&] { Folder({}, folder / "file"); },
              throwsError(ErrorCode::Io, "cannot make the folder"));
}

TEST(Termination, WaitsForTheEndOfTheLastScope) {
  static volatile std::sig_atomic_t delivered;
  delivered = 0;
  std::signal(SIGTERM, [](int) { delivered = delivered + 1; });
  {
    DeferredTermination outer;
    {
      DeferredTermination inner;
      EXPECT_FALSE(inner.requested());
      std::raise(SIGTERM);
    }
    EXPECT_TRUE(outer.requested());
    EXPECT_EQ(delivered, 0);
  }
  EXPECT_EQ(delivered, 1);
  EXPECT_FALSE(DeferredTermination().requested());
  EXPECT_EQ(delivered, 1);
  std::signal(SIGTERM, SIG_DFL);
}

} // namespace
} // namespace weft::test
