#include "ir/formats/coreml/weight_writer.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "ir/formats/coreml/blob_file.h"
#include "ir/support/strings.h"
#include "ir/weight_cache.h"

namespace seamline::coreml {
namespace {

// A record numbers its type by the position here, from 1.
constexpr std::array kBlobTypes = {
    DType::kFp16,   DType::kFp32,  DType::kUint8,  DType::kInt8,    DType::kBf16,   DType::kInt16,
    DType::kUint16, DType::kInt4,  DType::kUint1,  DType::kUint2,   DType::kUint4,  DType::kUint3,
    DType::kUint6,  DType::kInt32, DType::kUint32, DType::kFp8E4M3, DType::kFp8E5M2};

uint32_t BlobTypeCode(DType dtype) {
  const auto* found = std::ranges::find(kBlobTypes, dtype);
  return found != kBlobTypes.end() ? static_cast<uint32_t>(found - kBlobTypes.begin()) + 1 : 0;
}

// Every opset can read these types from a file, and parameters are better off inline.
bool BelongsInFile(const Type& type) {
  constexpr int64_t kFewestElements = 32;
  const bool is_weight_type = IsFloat(type.dtype) || BitWidth(type.dtype) <= 8;
  return is_weight_type && type.elements() >= kFewestElements;
}

uint64_t Aligned(uint64_t offset) {
  return (offset + kBlobAlignment - 1) / kBlobAlignment * kBlobAlignment;
}

template <typename T>
void Put(std::fstream& file, uint64_t offset, const T& record) {
  file.seekp(static_cast<std::streamoff>(offset));
  file.write(reinterpret_cast<const char*>(&record), sizeof record);
}

Status PutBlob(std::fstream& file, uint64_t offset, const Tensor& tensor) {
  SL_ASSIGN(const std::string_view bytes, tensor.Bytes());
  const auto bits =
      static_cast<uint64_t>(*tensor.type().elements() * BitWidth(tensor.type().dtype));
  Put(file, offset,
      BlobRecord{.dtype = BlobTypeCode(tensor.type().dtype),
                 .size = bytes.size(),
                 .data_offset = offset + sizeof(BlobRecord),
                 .spare_bits = (bytes.size() * 8) - bits});
  constexpr size_t kPieceBytes = size_t{4} << 20;
  for (size_t start = 0; start < bytes.size() && file; start += kPieceBytes) {
    const std::string_view piece = bytes.substr(start, kPieceBytes);
    file.write(piece.data(), static_cast<std::streamsize>(piece.size()));
    if (const BlobFile* source = BlobFileOf(tensor)) source->Release();
  }
  ReleaseWeight(tensor);
  return {};
}

}  // namespace

WeightWriter::WeightWriter(Mode mode, uint64_t end, bool share_equal)
    : mode_(mode), share_equal_(share_equal), end_(std::max(Aligned(end), kBlobAlignment)) {}

Result<std::optional<uint64_t>> WeightWriter::FindEqual(const TensorPtr& tensor) {
  SL_ASSIGN(const std::string_view bytes, tensor->Bytes());
  const std::pair key(tensor->type().ToString(), uint64_t{std::hash<std::string_view>()(bytes)});
  std::optional<uint64_t> offset;
  for (auto [same, end] = by_hash_.equal_range(key); same != end && !offset; ++same) {
    SL_ASSIGN(const std::string_view other, same->second.tensor->Bytes());
    if (other == bytes) offset = same->second.offset;
    ReleaseWeight(*same->second.tensor);
  }
  ReleaseWeight(*tensor);
  if (!offset) by_hash_.emplace(key, Blob{tensor, end_});
  return offset;
}

bool WeightWriter::Moves(const Tensor& tensor) const {
  return mode_ == Mode::kFresh && tensor.external() != nullptr;
}

Result<std::optional<BlobReference>> WeightWriter::Place(const TensorPtr& tensor) {
  const Type& type = tensor->type();
  const Tensor::External* external = tensor->external();
  if (const BlobFile* file = BlobFileOf(*tensor); file != nullptr && !Moves(*tensor)) {
    return BlobReference{file->name(), external->offset};
  }
  if ((tensor->in_memory() || (external != nullptr && BlobFileOf(*tensor) == nullptr)) &&
      (mode_ == Mode::kWeightless || !BelongsInFile(type) || BlobTypeCode(type.dtype) == 0)) {
    return std::nullopt;
  }
  if (BlobTypeCode(type.dtype) == 0 || !type.bytes()) {
    return Fail("a constant of type {} has no values, and cannot be in a weight file",
                type.ToString());
  }

  const auto key = external != nullptr
                       ? std::tuple<const void*, uint64_t, DType>(external->source.get(),
                                                                  external->offset, type.dtype)
                       : std::tuple<const void*, uint64_t, DType>(tensor.get(), 0, type.dtype);
  const auto [place, added] = offsets_.try_emplace(key, end_);
  std::optional<uint64_t> shared;
  if (added && share_equal_ && mode_ != Mode::kWeightless && BlobFileOf(*tensor) == nullptr) {
    SL_ASSIGN(shared, FindEqual(tensor));
  }
  if (shared) {
    place->second = *shared;
  } else if (added) {
    if (mode_ != Mode::kWeightless) blobs_.push_back({tensor, end_});
    end_ = Aligned(end_ + sizeof(BlobRecord) + static_cast<uint64_t>(*type.bytes()));
  }
  return BlobReference{fmt::format("@model_path/{}", kWeightFile), place->second};
}

Status WeightWriter::Write(const std::string& path) const {
  struct Header {
    uint32_t count = 0;
    uint32_t version = 2;
  } header;
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  if (file.is_open()) {
    file.read(reinterpret_cast<char*>(&header), sizeof header);
  } else {
    file.open(path, std::ios::out | std::ios::binary);
  }
  header.count += static_cast<uint32_t>(blobs_.size());
  Put(file, 0, header);
  for (const Blob& blob : blobs_) SL_TRY(PutBlob(file, blob.offset, *blob.tensor));
  file.close();
  if (file) return {};
  return Fail("cannot write the weights: {}", Lowercase(std::generic_category().message(errno)));
}

}  // namespace seamline::coreml
