// What the writer refuses. test/e2e/test_tensorboard.py has the real
// TensorBoard read what it writes.

#include "weft/board/Writer.h"
#include "runtime/Files.h"
#include "test/unit/ScopedLimit.h"
#include "test/unit/Support.h"
#include "weft/Session.h"

namespace weft::test {
namespace {

class BoardWriter : public testing::Test {
protected:
  std::string contents() const { return readFile(folder / folder.list()[0]); }

  TempDir folder;
  board::Writer writer{folder.path()};
};

TEST_F(BoardWriter, RefusesWhatTensorBoardCannotShow) {
  std::string before = contents();
  for (const Shape &shape : {Shape{4, 4}, Shape{1, 4, 4, 5}, Shape{1, 0, 4, 3}})
    EXPECT_THAT([&] { writer.images("x", Array::zeros(shape), 0); },
                throwsError(ErrorCode::InvalidArgument,
                            ArrayType{DType::F32, shape}.str()));
  EXPECT_THAT([&] { writer.scalar("", 1, 0); },
              throwsError(ErrorCode::InvalidArgument, "cannot be empty"));
  EXPECT_THAT([&] { writer.scalar("x", 1, -1); },
              throwsError(ErrorCode::InvalidArgument, "negative"));
  EXPECT_EQ(contents(), before);
}

TEST_F(BoardWriter, RefusesToWriteOnlyOnceFromInsideJit) {
  auto step = Session({.device = "interpreter"}).jit([&](Tensor x) {
    writer.scalar("x", 1, 0);
    return x;
  });
  EXPECT_THAT([&] { step(Array::scalar(1.0F)); },
              throwsError(ErrorCode::InvalidArgument, "inside jit"));
}

TEST_F(BoardWriter, NamesAFolderThatItCannotMake) {
  writeFile(folder / "file", "");
  EXPECT_THAT([&] { board::Writer inside(folder / "file/logs"); },
              throwsError(ErrorCode::Io, "file/logs"));
}

TEST_F(BoardWriter, LeavesNoHalfRecordOnAFullDisk) {
  std::string before = contents();
  auto writeWithoutRoom = [&] {
    ScopedLimit limit(RLIMIT_FSIZE, before.size() + 10);
    writer.scalar("x", 1, 0);
  };
  EXPECT_THAT(writeWithoutRoom,
              throwsError(ErrorCode::Io, "events.out.tfevents"));
  EXPECT_EQ(contents(), before);
}

} // namespace
} // namespace weft::test
