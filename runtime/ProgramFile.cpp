#include "runtime/ProgramFile.h"

#include "runtime/Fail.h"

#include <bit>
#include <climits>

#define XXH_INLINE_ALL
#include <xxhash.h>

static_assert(std::endian::native == std::endian::little);

namespace weft {
namespace {

/// Like PNG's, it does not survive a transfer that treats the file as text.
constexpr std::string_view kMagic = "\x89WEFT\r\n\x1a";
/// Protobuf's limit.
constexpr std::uint64_t kMaxMessageBytes = INT_MAX;

/// Follows the magic.
struct Header {
  std::uint64_t formatVersion;
  std::uint64_t messageBytes;
  std::uint64_t checksum;
};
static_assert(kMagic.size() + sizeof(Header) == kProgramHeaderBytes);

std::uint64_t checksumOf(std::string_view message) {
  return XXH3_64bits(message.data(), message.size());
}

Header readHeader(InputFile &file, const std::string &name) {
  std::string magic = file.readUpTo(kMagic.size());
  if (magic.empty())
    fail(ErrorCode::InvalidArgument, "'{}' is empty", name);
  if (!kMagic.starts_with(magic))
    fail(ErrorCode::InvalidArgument,
         "'{}' is not a compiled .weft file; `weft compile` makes one", name);
  Header header{};
  if (file.read(std::as_writable_bytes(std::span(&header, 1))) != sizeof header)
    fail(ErrorCode::InvalidArgument, "'{}' is cut off in its header", name);
  if (header.formatVersion != kFormatVersion)
    fail(ErrorCode::Unsupported,
         "'{}' is from {} Weft: its format is version {}, and this build reads "
         "version {}; compile the model again",
         name, header.formatVersion > kFormatVersion ? "a newer" : "an older",
         header.formatVersion, kFormatVersion);
  return header;
}

} // namespace

bool looksLikeProgram(const std::filesystem::path &path) {
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing) &&
         InputFile(path).readUpTo(kMagic.size()) == kMagic;
}

void saveProgram(const std::filesystem::path &path,
                 proto::Executable executable,
                 std::span<const Array> variables) {
  checkArguments(describe(executable).variables, variables);
  auto variable = variables.begin();
  for (proto::Value &argument : *executable.mutable_arguments())
    if (argument.role() != proto::Value::DATA)
      argument.set_contents(std::string(asChars((variable++)->bytes())));
  writeExecutable(path, executable);
}

void writeExecutable(const std::filesystem::path &path,
                     const proto::Executable &executable,
                     Durability durability) {
  if (executable.ByteSizeLong() > kMaxMessageBytes)
    fail(ErrorCode::ResourceExhausted,
         "cannot write '{}': the program has {} bytes, and the limit is 2 GiB",
         path.string(), executable.ByteSizeLong());
  std::string message = executable.SerializeAsString();
  Header header{executable.format_version(), message.size(),
                checksumOf(message)};
  writeFile(path,
            {kMagic, asChars(std::as_bytes(std::span(&header, 1))), message},
            durability);
}

proto::Executable readExecutable(const std::filesystem::path &path) {
  std::string name = path.string();
  auto requireIntact = [&](bool holds, std::string_view symptom) {
    if (!holds)
      fail(ErrorCode::InvalidArgument, "'{}' is damaged: {}", name, symptom);
  };

  InputFile file(path);
  Header header = readHeader(file, name);
  requireIntact(header.messageBytes <= kMaxMessageBytes,
                "it claims more than 2 GiB");
  std::string message = file.readUpTo(header.messageBytes + 1);
  if (message.size() < header.messageBytes)
    fail(ErrorCode::InvalidArgument, "'{}' is cut off: {} bytes are missing",
         name, header.messageBytes - message.size());
  requireIntact(message.size() == header.messageBytes,
                "it goes on past its end");
  requireIntact(checksumOf(message) == header.checksum,
                "its checksum does not match");

  // Protobuf crashes if it destroys a message whose parsing ran out of memory,
  // so nothing owns this one until that is over.
  auto *parsed = new proto::Executable;
  bool parses = parsed->ParseFromString(message);
  proto::Executable executable = std::move(*parsed);
  delete parsed;
  requireIntact(parses, "it does not parse");
  try {
    validate(executable);
  } catch (const Error &error) {
    fail(error.code(), "cannot read '{}': {}", name, error.what());
  }
  return executable;
}

} // namespace weft
