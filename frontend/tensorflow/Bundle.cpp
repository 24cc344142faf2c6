#include "frontend/tensorflow/Bundle.h"

#include "frontend/MaskedCrc.h"
#include "frontend/tensorflow/Attributes.h"
#include "frontend/tensorflow/CheckpointPaths.h"
#include "frontend/tensorflow/Slices.h"
#include "runtime/Advice.h"
#include "runtime/Files.h"
#include "runtime/Memory.h"
#include "runtime/io/FileSystem.h"

#include <google/protobuf/io/coded_stream.h>

namespace weft::tensorflow {
namespace fs = std::filesystem;
using messages::BundleEntryProto;

namespace {

constexpr const char *kObjectsKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

void verify(std::initializer_list<std::string_view> parts,
            const BundleEntryProto &entry) {
  if (maskedCrc(parts) != entry.crc32c())
    fail(ErrorCode::InvalidArgument, "it is damaged: its checksum is wrong");
}

ArrayType typeOf(const BundleEntryProto &entry, DType dtype) {
  return {dtype, shapeOf(entry.shape()).value_or(Shape{kUnknown})};
}

} // namespace

const messages::TrackableObjectGraph::Attribute *
variableOf(const messages::TrackableObjectGraph::Object &object) {
  for (const auto &attribute : object.attributes())
    if (attribute.name() == "VARIABLE_VALUE")
      return &attribute;
  return nullptr;
}

Bundle::Bundle(const fs::path &given) : path(prefixOf(given)) {
  fs::path index =
      fileInside(path.parent_path(), path.filename().native() + ".index");
  within(index.string(), [&] {
    table = readTable(index);
    messages::BundleHeaderProto header;
    if (!contains("") || !header.ParseFromString(table.at("")))
      fail(ErrorCode::InvalidArgument, "it has no checkpoint's header");
    if (header.endianness() != 0)
      fail(ErrorCode::Unsupported, "Weft does not read big-endian checkpoints");
    shardCount = header.num_shards();
    if (contains(kObjectsKey))
      within("its graph of objects", [&] { readObjects(); });
  });
}

std::vector<std::string_view> Bundle::keys() const {
  std::vector<std::string_view> keys;
  for (const auto &[key, entry] : table)
    if (!key.empty() && key.front() != '\0' && key != kObjectsKey)
      keys.push_back(key);
  return keys;
}

BundleEntryProto Bundle::entryOf(const std::string &key) const {
  BundleEntryProto entry;
  if (!contains(key) || !entry.ParseFromString(table.at(key)))
    fail(ErrorCode::InvalidArgument, "its entry is missing or damaged");
  return entry;
}

const RandomAccessFile &Bundle::claim(const BundleEntryProto &entry) {
  Shard &shard = shards[entry.shard_id()];
  if (!shard.file)
    shard.file = RandomAccessFile::open(fs::absolute(fileInside(
        path.parent_path(),
        fmt::format("{}.data-{:05}-of-{:05}", path.filename().native(),
                    entry.shard_id(), shardCount))));
  std::uint64_t size = shard.file->size(), offset = entry.offset(),
                bytes = entry.size();
  if (offset > size || bytes > size - offset)
    fail(ErrorCode::InvalidArgument, "{} is cut off", shard.file->path());
  if ((shard.claimed += bytes) > size)
    fail(ErrorCode::InvalidArgument, "its data overlap another entry's");
  return *shard.file;
}

Array Bundle::readWhole(const BundleEntryProto &entry, DType dtype) {
  ArrayType type = typeOf(entry, dtype);
  if (byteSize(type) != static_cast<std::uint64_t>(entry.size()))
    fail(ErrorCode::InvalidArgument, "it is {}, but has {} bytes", type.str(),
         entry.size());
  const RandomAccessFile &file = claim(entry);
  Array array = Array::uninitialized(type);
  file.read(entry.offset(), array.bytes());
  verify({asChars(array.bytes())}, entry);
  normalizeBools(array);
  return array;
}

Array Bundle::readSlices(const std::string &key, const BundleEntryProto &entry,
                         DType dtype) {
  ArrayType type = typeOf(entry, dtype);
  std::size_t wanted = byteSize(type), found = 0;
  std::vector<std::pair<Block, Array>> parts;
  for (const auto &slice : entry.slices()) {
    Block block = blockOf(slice, type.shape);
    Array part = readWhole(entryOf(keyOf(key, slice)), dtype);
    if (part.shape() != block.sizes)
      fail(ErrorCode::InvalidArgument, "a slice of [{}] holds {}",
           fmt::join(block.sizes, ","), part.type().str());
    found += part.bytes().size();
    parts.emplace_back(block, part);
  }
  if (found != wanted)
    fail(ErrorCode::InvalidArgument, "its slices do not make up {}",
         type.str());

  Array whole = Array::uninitialized(type),
        covered = Array::zeros(type.shape, DType::Bool);
  for (const auto &[block, part] : parts) {
    paste(part, whole, block);
    paste(Array::full(block.sizes, 1, DType::Bool), covered, block);
  }
  if (std::ranges::count(covered.data<bool>(), false) > 0)
    fail(ErrorCode::InvalidArgument, "its slices overlap");
  return whole;
}

const Stored &Bundle::read(const std::string &key) {
  if (!arrays.contains(key))
    arrays[key] = within(
        fmt::format("{}: {:.200?}", path.string(), key), [&]() -> Stored {
          BundleEntryProto entry = entryOf(key);
          std::optional<DType> dtype = dtypeOf(entry.dtype());
          if (!dtype)
            return unsupported(entry.dtype());
          return entry.slices().empty() ? readWhole(entry, *dtype)
                                        : readSlices(key, entry, *dtype);
        });
  return arrays.at(key);
}

Stored Bundle::read(const std::string &key, const std::string &slice) {
  const auto *whole = std::get_if<Array>(&read(key));
  if (!whole || slice.empty())
    return read(key);
  return cutOut(*whole, blockOf(slice, whole->shape()));
}

/// One string: its length as a varint, a checksum of that, and its bytes.
void Bundle::readObjects() {
  BundleEntryProto entry = entryOf(kObjectsKey);
  const RandomAccessFile &file = claim(entry);
  std::vector<std::byte> bytes(std::min<std::int64_t>(entry.size(), INT32_MAX));
  file.read(entry.offset(), bytes);
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const std::uint8_t *>(bytes.data()),
      static_cast<int>(bytes.size()));
  std::uint32_t length = 0;
  bool hasLength = stream.ReadVarint32(&length);
  verify({asChars(std::as_bytes(std::span(&length, 1))),
          asChars(bytes).substr(stream.CurrentPosition())},
         entry);
  if (!hasLength || !stream.Skip(sizeof(std::uint32_t)) ||
      !objectGraph.ParseFromCodedStream(&stream))
    fail(ErrorCode::InvalidArgument, "it is damaged");
}

} // namespace weft::tensorflow
