// For each kind of column: their number, and of each the length and the bytes
// of its name, its element type, its rank, its sizes and its elements.
#include "frontend/data/pipeline/Encoding.h"

#include "frontend/data/ColumnKinds.h"
#include "runtime/Files.h"
#include "runtime/Memory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

namespace weft::data {

void appendNumber(std::string &bytes, std::uint64_t number) {
  bytes.resize(bytes.size() + sizeof number);
  llvm::support::endian::write64le(&bytes[bytes.size() - sizeof number],
                                   number);
}

std::uint64_t numberAt(std::string_view bytes, std::size_t index) {
  return llvm::support::endian::read64le(&bytes[index * sizeof(std::uint64_t)]);
}

static std::string encodeWith(const Example &example, auto appendElements) {
  std::string bytes;
  for (auto [kind, member] : kColumnKinds) {
    appendNumber(bytes, (example.*member).size());
    for (const auto &[name, array] : example.*member) {
      appendNumber(bytes, name.size());
      bytes += name;
      appendNumber(bytes, static_cast<std::uint64_t>(array.dtype()));
      appendNumber(bytes, array.rank());
      for (std::int64_t size : array.shape())
        appendNumber(bytes, size);
      appendElements(bytes, asChars(array.bytes()));
    }
  }
  return bytes;
}

std::string encode(const Example &example) {
  return encodeWith(example, [](std::string &bytes, std::string_view elements) {
    bytes += elements;
  });
}

std::uint64_t digestOf(std::string_view bytes) {
  return llvm::xxh3_64bits(llvm::StringRef(bytes));
}

std::uint64_t digestOf(const Example &example) {
  return digestOf(
      encodeWith(example, [](std::string &bytes, std::string_view elements) {
        appendNumber(bytes, digestOf(elements));
      }));
}

std::optional<Example> decode(std::string_view bytes) {
  llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  // Past the end it turns false, and all that it reads is zero or empty.
  llvm::DataExtractor::Cursor at(0);
  llvm::scope_exit forget([&] { llvm::consumeError(at.takeError()); });
  Example example;
  for (auto [kind, member] : kColumnKinds)
    for (std::uint64_t left = data.getU64(at); left > 0; --left) {
      std::string name = data.getBytes(at, data.getU64(at)).str();
      std::uint64_t dtype = data.getU64(at);
      if (dtype >= kDTypes.size())
        return std::nullopt;
      ArrayType type{kDTypes[dtype].dtype, {}};
      for (std::uint64_t axes = data.getU64(at); axes > 0 && at; --axes)
        type.shape.push_back(static_cast<std::int64_t>(data.getU64(at)));
      llvm::StringRef elements = data.getBytes(at, byteSize(type));
      if (!at)
        return std::nullopt;
      // Kernels count on 0 or 1.
      if (type.dtype == DType::Bool &&
          llvm::any_of(elements.bytes(), [](auto byte) { return byte > 1; }))
        return std::nullopt;
      Array array = Array::uninitialized(type);
      std::ranges::copy(std::as_bytes(std::span(elements)),
                        array.bytes().begin());
      (example.*member).push_back({std::move(name), std::move(array)});
    }
  if (!at || !data.eof(at))
    return std::nullopt;
  return example;
}

} // namespace weft::data
