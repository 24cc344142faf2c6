#include "frontend/data/records/Framing.h"

#include "frontend/MaskedCrc.h"
#include "runtime/Fail.h"

#include "llvm/Support/Endian.h"

#include <bit>

static_assert(std::endian::native == std::endian::little);

namespace weft::data {

using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

template <typename T> static void append(std::string &bytes, T number) {
  bytes.append(reinterpret_cast<const char *>(&number), sizeof(number));
}

std::string frameRecord(std::string_view payload) {
  std::string frame;
  frame.reserve(kFrameHeaderBytes + payload.size() + kFrameFooterBytes);
  append<std::uint64_t>(frame, payload.size());
  append(frame, maskedCrc({frame}));
  frame += payload;
  append(frame, maskedCrc({payload}));
  return frame;
}

std::optional<std::uint64_t> lengthInHeader(std::string_view start) {
  if (start.size() < kFrameHeaderBytes ||
      maskedCrc({start.substr(0, 8)}) != read32le(&start[8]))
    return std::nullopt;
  return read64le(start.data());
}

std::string_view verifiedPayload(std::string_view frame) {
  std::size_t end = frame.size() - kFrameFooterBytes;
  std::string_view payload = frame.substr(0, end).substr(kFrameHeaderBytes);
  if (maskedCrc({payload}) != read32le(&frame[end]))
    fail(ErrorCode::InvalidArgument, "it is damaged: it has a bad checksum");
  return payload;
}

void requireRecordFits(std::uint64_t length) {
  if (length > kMaxRecordBytes)
    fail(ErrorCode::ResourceExhausted,
         "it has {} bytes, and the limit for a record is {} MiB", length,
         kMaxRecordBytes >> 20);
}

} // namespace weft::data
