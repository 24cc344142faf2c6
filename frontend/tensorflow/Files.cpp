#include "frontend/tensorflow/Files.h"

#include "frontend/ByteOrderMarks.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/LazyLibrary.h"

#include <climits>

namespace weft::tensorflow {
namespace fs = std::filesystem;

template <typename Function>
static Function *formatsFunction(const char *name) {
  static const LazyLibrary library("libweft_tensorflow_formats.so",
                                   "a TensorFlow file");
  return reinterpret_cast<Function *>(library.find(name));
}

static std::string readWhole(const fs::path &path) {
  InputFile file(path);
  if (file.size() > std::uint64_t{INT_MAX})
    fail(ErrorCode::ResourceExhausted,
         "it is over 2 GiB, which is Protobuf's limit");
  return file.readRest();
}

/// The tags of the binary form are control characters.
static bool looksLikeText(std::string_view bytes) {
  return std::ranges::none_of(bytes.substr(0, 4096), [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r';
  });
}

std::size_t readMessage(const fs::path &path,
                        google::protobuf::MessageLite &message) {
  std::string bytes = readWhole(path), encoded;
  std::string_view contents = bytes;
  if (contents.empty())
    fail(ErrorCode::InvalidArgument, "it is empty");
  if (hasUtf16Mark(contents))
    fail(ErrorCode::InvalidArgument, "it is UTF-16 text; save it as UTF-8");
  std::string type = message.GetTypeName();
  if (looksLikeText(contents)) {
    formatsFunction<decltype(weftEncodeText)>("weftEncodeText")(
        type, withoutUtf8Mark(contents), encoded);
    contents = encoded;
  }
  if (!message.ParseFromArray(contents.data(),
                              static_cast<int>(contents.size())))
    fail(ErrorCode::InvalidArgument, "it is cut off, damaged, or no {}",
         type.substr(type.rfind('.') + 1));
  return bytes.size();
}

Table readTable(const fs::path &path) {
  Table table;
  formatsFunction<decltype(weftReadTable)>("weftReadTable")(readWhole(path),
                                                            table);
  return table;
}

fs::path fileInside(const fs::path &folder, const fs::path &name) {
  fs::path path = folder / name;
  std::error_code error;
  if (!fs::is_regular_file(path, error))
    fail(ErrorCode::NotFound, "there is no file {}", path.string());
  fs::path within = fs::canonical(path, error)
                        .lexically_relative(fs::canonical(
                            folder.empty() ? "." : folder, error));
  if (within.empty() || *within.begin() == "..")
    fail(ErrorCode::InvalidArgument,
         "{} is a link that leads out of its folder; copy the folder with "
         "`cp -rL` if you trust it",
         path.string());
  return path;
}

} // namespace weft::tensorflow
