#include "ir/formats/coreml/blob_file.h"

#include <sys/mman.h>

#include <cstring>

namespace seamline::coreml {

Result<std::string_view> BlobFile::Contents() const {
  if (embedded_) return embedded_->bytes;
  SL_TRY(path_);
  std::call_once(opened_, [&] { file_ = MappedFile::Open(*path_); });
  SL_ASSIGN(const auto file, *file_);
  return file->bytes();
}

Result<std::string_view> BlobFile::Read(uint64_t offset, uint64_t size) const {
  SL_ASSIGN(const std::string_view bytes, Contents());
  const std::string& path = *path_;
  const auto holds = [&](uint64_t start, uint64_t count) {
    return start <= bytes.size() && count <= bytes.size() - start;
  };

  BlobRecord record;
  if (!holds(offset, sizeof record)) {
    return Fail("{}: is truncated: it ends before the weight at offset {}", path, offset);
  }
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  if (record.sentinel != BlobRecord::kSentinel || record.size != size) {
    return Fail("{}: has no weight of {} bytes at offset {}; is it another model's?", path, size,
                offset);
  }
  if (!holds(record.data_offset, size)) {
    return Fail("{}: is truncated: it ends inside the weight at offset {}", path, offset);
  }
  return bytes.substr(record.data_offset, size);
}

void BlobFile::Release() const {
  const Result<std::string_view> mapped = Contents();
  if (mapped.ok() && !embedded_)
    madvise(const_cast<char*>(mapped->data()), mapped->size(), MADV_DONTNEED);
}

const BlobFile* BlobFileOf(const Tensor& tensor) {
  const Tensor::External* external = tensor.external();
  return external != nullptr ? dynamic_cast<const BlobFile*>(external->source.get()) : nullptr;
}

Tensor BlobFiles::Locate(Type type, std::string_view name, uint64_t offset) {
  std::shared_ptr<const BlobFile>& file = files_[name];
  if (file == nullptr) {
    constexpr std::string_view kPrefix = "@model_path/";
    const std::string_view relative = name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0);
    if (!location_.embedded) {
      file = std::make_shared<const BlobFile>(
          std::string(name), ResolveInside(location_.root, location_.folder, relative));
    } else if (std::optional<Tensor::View> contents = location_.embedded(relative)) {
      file = std::make_shared<const BlobFile>(std::string(name), *std::move(contents));
    } else {
      file = std::make_shared<const BlobFile>(std::string(name), Fail("{}: is missing", name));
    }
  }
  return Tensor::FromExternal(std::move(type), {file, offset});
}

}  // namespace seamline::coreml
