#include "weft/Program.h"

#include "runtime/ProgramFile.h"
#include "test/unit/Support.h"
#include "test/unit/runtime/Handmade.h"

#include <thread>

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;

class ProgramFile : public testing::Test {
protected:
  static Array filled(double value) { return Array::full({4}, value); }

  /// With a `scale` of 6 and a `total` of 1.
  void save(const proto::Executable &executable = handmadeExecutable(4)) {
    saveProgram(path, executable, std::vector{filled(6), filled(1)});
  }

  std::function<void()> loading(const std::string &contents) {
    writeFile(path, {contents}, Durability::Disposable);
    return [this] { Program::load(path); };
  }

  TempDir folder;
  std::filesystem::path path = folder / "model.weft";
};

TEST_F(ProgramFile, RunsWithItsStoredVariablesAndKeepsTheirUpdates) {
  save();
  Program program = Program::load(path);
  std::vector<NamedArray> before = program.variables();
  EXPECT_THAT(program.run({filled(1)}).at(0).toVector<float>(), Each(3));
  EXPECT_THAT(program.run({filled(2)}).at(0).toVector<float>(), Each(6));
  EXPECT_EQ(program.variables().at(1).name, "total");
  EXPECT_THAT(program.variables().at(1).array.toVector<float>(), Each(10));
  EXPECT_THAT(before.at(1).array.toVector<float>(), Each(1));
}

TEST_F(ProgramFile, ConcurrentRunsLoseNoUpdate) {
  save();
  Program program = Program::load(path);
  std::vector<std::jthread> callers(4);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int step = 0; step < 2000; ++step)
        program.run({filled(1)});
    });
  callers.clear();
  EXPECT_THAT(program.variables().at(1).array.toVector<float>(),
              Each(1 + 4 * 2000 * 3));
}

TEST_F(ProgramFile, InspectingLoadsNoCode) {
  proto::Executable executable = handmadeExecutable(4);
  executable.mutable_cpu()->set_library("no ELF");
  save(executable);
  ProgramInfo info = Program::inspect(path);
  EXPECT_EQ(info.target, "cpu:handmade");
  EXPECT_THAT(info.inputs, ElementsAre(Field(&Port::name, "x")));
  EXPECT_THAT(info.outputs, ElementsAre(Field(&Port::name, "y")));
  EXPECT_THAT(info.variables, ElementsAre(Field(&Port::name, "scale"),
                                          Field(&Port::name, "total")));
  EXPECT_EQ(info.kernels, 3);
  EXPECT_EQ(info.launches, 4);
  EXPECT_EQ(info.flops, 1 + 3 * 4);
  EXPECT_EQ(info.peakBytes, 80 + 80 + 4 * 16);
  EXPECT_THAT([&] { Program::load(path); },
              throwsError(ErrorCode::InvalidArgument, "model.weft"));
}

TEST_F(ProgramFile, HasTheDocumentedHeader) {
  save();
  std::string bytes = readFile(path);
  std::array<std::uint64_t, 2> fields{};
  std::memcpy(fields.data(), &bytes[8], sizeof fields);
  EXPECT_EQ(bytes.substr(0, 8), "\x89WEFT\r\n\x1a");
  EXPECT_THAT(fields, ElementsAre(1, bytes.size() - 32));
  EXPECT_TRUE(proto::Executable().ParseFromString(bytes.substr(32)));
  EXPECT_TRUE(looksLikeProgram(path));
}

TEST_F(ProgramFile, SaysHowAFileIsDamaged) {
  save();
  const std::string whole = readFile(path);
  auto says = [](const char *text) {
    return throwsError(ErrorCode::InvalidArgument, text);
  };
  EXPECT_THAT(loading(""), says("model.weft' is empty"));
  EXPECT_THAT(loading("{\"class_name\": 1}"), says("not a compiled .weft"));
  EXPECT_THAT(loading(whole + '\n'), says("past its end"));
  for (std::size_t size : {1UL, 8UL, 31UL, 32UL, whole.size() - 1})
    EXPECT_THAT(loading(whole.substr(0, size)), says("cut off")) << size;
  for (std::size_t at = 0; at < whole.size(); at += at < 40 ? 1 : 499) {
    std::string flipped = whole;
    flipped[at] ^= 0x10;
    EXPECT_THROW(loading(flipped)(), Error) << "at byte " << at;
  }
}

TEST_F(ProgramFile, RefusesAnotherVersionOfTheFormat) {
  proto::Executable executable = handmadeExecutable(4);
  executable.set_format_version(kFormatVersion + 1);
  save(executable);
  EXPECT_THAT([&] { Program::inspect(path); },
              throwsError(ErrorCode::Unsupported, "a newer Weft"));
}

TEST_F(ProgramFile, NeedsTheContentsOfEveryVariable) {
  EXPECT_THAT(
      [&] { saveProgram(path, handmadeExecutable(4), std::vector{filled(1)}); },
      throwsError(ErrorCode::InvalidArgument, "takes 2 arrays"));
  EXPECT_THAT(folder.list(), testing::IsEmpty());
  writeExecutable(path, handmadeExecutable(4));
  EXPECT_THAT(
      [&] { Program::load(path); },
      throwsError(ErrorCode::InvalidArgument, "'scale', f32[4], needs 16"));
}

} // namespace
} // namespace weft::test
