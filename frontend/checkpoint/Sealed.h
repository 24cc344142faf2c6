// What checkpoints and saved models have in common: a safetensors file whose
// metadata gives a format, its version and a checksum. See docs/formats.md.
#pragma once

#include "runtime/Fail.h"
#include "runtime/ToNumber.h"
#include "runtime/io/Safetensors.h"

#include <optional>

namespace weft {

struct Format {
  /// As it is stored, and as errors say it.
  std::string_view name;
  /// The one that is written. It and all before it are read.
  int version;
};

struct Sealed {
  /// 0 for a safetensors file that Weft did not write.
  int version = 0;
  std::vector<NamedArray> arrays;
  /// The format's own metadata, and the user's.
  Safetensors::Metadata fields, notes;
};

/// The version of `contents` is not used.
void writeSealed(
    const std::filesystem::path &path, const Format &format,
    const Sealed &contents,
    const std::function<void()> &beforeRenaming = [] {});

/// Damage is an `InvalidArgument`. A whole file of another format or of a later
/// version is `Unsupported`.
Sealed readSealed(const std::filesystem::path &path, const Format &format);

/// One of the fields, from the header alone, and so perhaps damaged.
std::optional<std::string> peekField(const std::filesystem::path &path,
                                     const std::string &name);

/// A field that every file of the format has.
template <typename Number>
Number numberField(const std::filesystem::path &path, const Sealed &contents,
                   const std::string &name) {
  if (auto field = contents.fields.find(name); field != contents.fields.end())
    if (std::optional<Number> number = toNumber<Number>(field->second))
      return *number;
  fail(ErrorCode::InvalidArgument, "'{}' is damaged: it has no valid {}",
       path.string(), name);
}

} // namespace weft
