// libzip seeks in the file that it writes, which a URL or a pipe does not
// allow. These are the records of PKWARE's APPNOTE.TXT, section 4.3, always in
// their ZIP64 form, as NumPy has them.
#include "runtime/Fail.h"
#include "runtime/io/NpyStream.h"

#include <set>

namespace weft {
namespace {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr U16 kZip64Version = 45, kUtf8Names = 1 << 11, kStored = 0;
constexpr U16 kMidnight = 0, kFirstOfJanuary1980 = (1 << 5) | 1;
/// In place of a number that a ZIP64 record holds.
constexpr U32 kElsewhere = UINT32_MAX;

template <typename... Fields> std::string pack(Fields... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char *>(&fields), sizeof(fields)), ...);
  return bytes;
}

template <typename... Fields> std::string zip64Extra(Fields... fields) {
  return pack(U16{1}, U16{sizeof...(fields) * sizeof(U64)}, U64{fields}...);
}

/// What an entry's own header and the directory both say of it.
std::string describeEntry(const NpyStream &array, const std::string &name,
                          const std::string &extra) {
  return pack(kZip64Version, kUtf8Names, kStored, kMidnight,
              kFirstOfJanuary1980, array.checksum(), kElsewhere, kElsewhere,
              static_cast<U16>(name.size()), static_cast<U16>(extra.size()));
}

std::string localHeader(const NpyStream &array, const std::string &name) {
  std::string extra = zip64Extra(array.size(), array.size());
  return "PK\3\4" + describeEntry(array, name, extra) + name + extra;
}

std::string directoryEntry(const NpyStream &array, const std::string &name,
                           U64 offset) {
  constexpr U16 kCommentBytes = 0, kDisk = 0, kInternalAttributes = 0;
  constexpr U32 kExternalAttributes = 0;
  std::string extra = zip64Extra(array.size(), array.size(), offset);
  return "PK\1\2" + pack(kZip64Version) + describeEntry(array, name, extra) +
         pack(kCommentBytes, kDisk, kInternalAttributes, kExternalAttributes,
              kElsewhere) +
         name + extra;
}

std::string endRecords(U64 entries, U64 directoryOffset, U64 directoryBytes) {
  constexpr U32 kDisk = 0, kDisks = 1;
  constexpr U16 kShortDisk = 0, kCommentBytes = 0;
  std::string record = pack(kZip64Version, kZip64Version, kDisk, kDisk, entries,
                            entries, directoryBytes, directoryOffset);
  auto few = static_cast<U16>(std::min<U64>(entries, UINT16_MAX));
  std::string locator = pack(kDisk, directoryOffset + directoryBytes, kDisks);
  std::string plain = pack(kShortDisk, kShortDisk, few, few, kElsewhere,
                           kElsewhere, kCommentBytes);
  return "PK\6\6" + pack(U64{record.size()}) + record + "PK\6\7" + locator +
         "PK\5\6" + plain;
}

} // namespace

void writeNpz(OutputFile &file, std::span<const NpyStream> arrays) {
  std::string directory;
  std::set<std::string> names;
  U64 offset = 0;
  for (const NpyStream &array : arrays) {
    std::string name = array.name() + ".npy";
    if (name.size() > UINT16_MAX || name.find('\0') != std::string::npos ||
        !names.insert(name).second)
      fail(ErrorCode::InvalidArgument,
           "an .npz cannot hold this array under the name {:?}",
           array.name().substr(0, 100));
    std::string header = localHeader(array, name);
    file.write(header);
    array.writeTo(file);
    directory += directoryEntry(array, name, offset);
    offset += header.size() + array.size();
  }
  file.write(directory);
  file.write(endRecords(arrays.size(), offset, directory.size()));
}

} // namespace weft
