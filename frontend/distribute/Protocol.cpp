#include "frontend/distribute/Protocol.h"

#include "codegen/GraphFormat.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"

namespace weft::distribute {

static constexpr std::size_t kMaxErrorBytes = 64 << 10;

proto::Graph::Type toMessage(const ArrayType &type) {
  proto::Graph::Type message;
  message.set_dtype(static_cast<std::uint32_t>(type.dtype));
  message.mutable_shape()->Add(type.shape.begin(), type.shape.end());
  return message;
}

ArrayType toArrayType(const proto::Graph::Type &message) {
  if (message.dtype() >= kDTypes.size())
    fail(ErrorCode::InvalidArgument, "there is no element type {}",
         message.dtype());
  if (message.shape_size() > kMaxGraphRank)
    fail(ErrorCode::ResourceExhausted, "a tensor has over {} axes",
         kMaxGraphRank);
  ArrayType type{static_cast<DType>(message.dtype()),
                 {message.shape().begin(), message.shape().end()}};
  byteSize(type);
  return type;
}

wire::Failure toMessage(const Error &error) {
  wire::Failure message;
  message.set_code(static_cast<std::uint32_t>(error.code()));
  message.set_message(std::string(error.what()).substr(0, kMaxErrorBytes));
  return message;
}

Error toError(const wire::Failure &message) {
  bool isKnown = message.code() <= std::uint32_t(ErrorCode::PermissionDenied);
  return {isKnown ? ErrorCode(message.code()) : ErrorCode::Internal,
          message.message()};
}

Error currentError() {
  try {
    throw;
  } catch (const Error &error) {
    return error;
  } catch (const std::bad_alloc &) {
    return {ErrorCode::ResourceExhausted, "out of memory"};
  } catch (const std::exception &error) {
    return {ErrorCode::Internal, error.what()};
  }
}

void sayReady(rpc::Stream &stream) {
  wire::Event event;
  event.mutable_ready();
  stream.write(event);
}

void awaitReady(rpc::Stream &stream) {
  if (!expect<wire::Event>(stream).has_ready())
    fail(ErrorCode::InvalidArgument, "a step began before all were ready");
}

void Outlet::send(std::uint64_t tag, std::span<const std::byte> bytes) {
  wire::Event event;
  event.mutable_tensor()->set_tag(tag);
  event.mutable_tensor()->set_bytes(bytes.size());
  std::scoped_lock lock(writing);
  stream.write(event);
  stream.writeBytes(bytes);
}

} // namespace weft::distribute
