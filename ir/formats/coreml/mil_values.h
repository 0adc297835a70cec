// The types and constant values of an ML Program, from their protobuf bytes.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "ir/formats/coreml/blob_file.h"
#include "ir/formats/coreml/wire.h"
#include "ir/shared_type.h"
#include "ir/support/result.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline::coreml {

// The number of an element type in MIL's DataType, or null if MIL lacks it.
std::optional<int32_t> MilTypeCode(DType dtype);

// Decodes each distinct type and small value once. The bytes that it is given must outlive it.
class ValueDecoder {
 public:
  explicit ValueDecoder(Location location) : blobs_(std::move(location)) {}

  // `bytes` is a ValueType.
  Result<SharedType> DecodeType(std::string_view bytes);
  // `bytes` is a Value. A list of scalars becomes a tensor of rank 1; the contents of other lists,
  // tuples and dictionaries are absent.
  Result<TensorPtr> Decode(std::string_view bytes);

 private:
  Result<Tensor> DecodeAnew(std::string_view bytes);
  Result<Tensor> DecodeList(Type type, const Message& list);

  BlobFiles blobs_;
  llvm::DenseMap<llvm::StringRef, SharedType> types_;
  llvm::DenseMap<llvm::StringRef, TensorPtr> values_;
};

// The text of a Value that is one string; empty for any other.
std::string_view StringValue(std::string_view bytes);

}  // namespace seamline::coreml
