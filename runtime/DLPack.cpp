// Arrays to and from DLPack's tensors.
#include "runtime/DLPack.h"

#include "runtime/Fail.h"
#include "runtime/Memory.h"

#include <cstring>

namespace weft {
namespace {

/// DLPack names this `kDLBool` from version 0.8 on.
constexpr std::uint8_t kBoolCode = 6;

std::uint8_t typeCode(DType dtype) {
  switch (info(dtype).kind) {
  case DTypeKind::Bool:
    return kBoolCode;
  case DTypeKind::Signed:
    return kDLInt;
  case DTypeKind::Unsigned:
    return kDLUInt;
  case DTypeKind::Float:
    break;
  }
  return dtype == DType::BF16 ? kDLBfloat : kDLFloat;
}

DType elementType(DLDataType type) {
  for (const DTypeInfo &row : kDTypes)
    if (typeCode(row.dtype) == type.code && row.bytes * 8 == type.bits &&
        type.lanes == 1)
      return row.dtype;
  fail(ErrorCode::Unsupported,
       "no element type matches DLPack's code {} with {} bits and {} lanes",
       type.code, type.bits, type.lanes);
}

bool isRowMajor(const DLTensor &tensor) {
  if (!tensor.strides)
    return true;
  std::int64_t stride = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != stride)
      return false;
    stride *= tensor.shape[axis];
  }
  return true;
}

Array wrapTensor(const DLTensor &tensor, std::shared_ptr<void> owner) {
  // A later DLPack has kinds of device that this one's enum cannot hold.
  std::int32_t device = 0;
  std::memcpy(&device, &tensor.device.device_type, sizeof device);
  if (device != kDLCPU && device != kDLCUDAHost)
    fail(ErrorCode::Unsupported,
         "the DLPack tensor is on a device of type {}; copy it to the host",
         device);
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    fail(ErrorCode::InvalidArgument, "the DLPack tensor has rank {}{}",
         tensor.ndim, tensor.shape ? "" : " and a null shape");
  ArrayType type{elementType(tensor.dtype),
                 Shape(tensor.shape, tensor.shape + tensor.ndim)};
  std::size_t bytes = byteSize(type);
  if (bytes == 0 || !tensor.data)
    return Array::wrap(type, nullptr);
  if (!isRowMajor(tensor))
    fail(ErrorCode::Unsupported,
         "the DLPack tensor {} is not dense and row-major; make it contiguous",
         type.str());
  // An offset that is negative, cast to unsigned, would wrap around.
  if (tensor.byte_offset > PTRDIFF_MAX - bytes)
    fail(ErrorCode::InvalidArgument,
         "the DLPack tensor's byte_offset, {}, is past the end of memory",
         tensor.byte_offset);
  return Array::wrap(type,
                     static_cast<std::byte *>(tensor.data) + tensor.byte_offset,
                     std::move(owner));
}

void release(DLManagedTensor *tensor) {
  if (tensor->deleter)
    tensor->deleter(tensor);
}

/// What an exported tensor points into.
struct Export {
  Array array;
  Shape shape;
  DLManagedTensor tensor = {};
};

} // namespace

DLDataType dlpackType(DType dtype) {
  return {typeCode(dtype), static_cast<std::uint8_t>(info(dtype).bytes * 8), 1};
}

Array borrow(const DLTensor &tensor) { return wrapTensor(tensor, nullptr); }

Array Array::fromDLPack(DLManagedTensor *tensor) {
  if (!tensor)
    fail(ErrorCode::InvalidArgument, "the DLPack tensor is null");
  return wrapTensor(tensor->dl_tensor, {tensor, release});
}

DLManagedTensor *Array::toDLPack() const {
  auto *exported = new Export{*this, shape()};
  exported->tensor = {.dl_tensor = {.data = memory.get(),
                                    .device = {kDLCPU, 0},
                                    .ndim = static_cast<int>(rank()),
                                    .dtype = dlpackType(dtype()),
                                    .shape = exported->shape.data()},
                      .manager_ctx = exported,
                      .deleter = [](DLManagedTensor *self) {
                        delete static_cast<Export *>(self->manager_ctx);
                      }};
  return &exported->tensor;
}

} // namespace weft
