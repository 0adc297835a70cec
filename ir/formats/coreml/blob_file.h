// Core ML's weight files: a header, then for each weight a record and its data.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/result.h"
#include "ir/tensor.h"
#include "ir/weight_cache.h"

namespace seamline::coreml {

inline constexpr uint64_t kBlobAlignment = 64;

struct BlobRecord {
  static constexpr uint32_t kSentinel = 0xDEADBEEF;

  uint32_t sentinel = kSentinel;
  uint32_t dtype = 0;
  uint64_t size = 0;
  uint64_t data_offset = 0;
  uint64_t spare_bits = 0;
  uint64_t reserved[4] = {};
};
static_assert(sizeof(BlobRecord) == kBlobAlignment);

// Not opened until a weight is read, so it may be missing or unusable in a model that is only
// planned.
class BlobFile final : public CachingWeightSource {
 public:
  BlobFile(std::string name, Result<std::string> path)
      : name_(std::move(name)), path_(std::move(path)) {}
  // One that lies inside another file.
  BlobFile(const std::string& name, Tensor::View contents)
      : name_(name), path_(name), embedded_(std::move(contents)) {}

  // As the model spells it: "@model_path/weights/weight.bin".
  const std::string& name() const { return name_; }
  // An error if the name leads outside the model.
  const Result<std::string>& path() const { return path_; }

  // Opens the file, if it is not open yet.
  Result<std::string_view> Contents() const;
  // `offset` is that of the record.
  Result<std::string_view> Read(uint64_t offset, uint64_t size) const override;
  // Views stay valid: their pages are read from the file again.
  void Release() const override;

 private:
  std::string name_;
  Result<std::string> path_;
  std::optional<Tensor::View> embedded_;
  mutable std::once_flag opened_;
  mutable std::optional<Result<std::shared_ptr<const MappedFile>>> file_;
};

// The file that a constant is in, or null if it is in none.
const BlobFile* BlobFileOf(const Tensor& tensor);

// Where a model's files are: `folder` is what @model_path means, and nothing is outside `root`.
struct Location {
  std::string root;
  std::string folder;
  // In their place, for a model inside another file: its files, by their paths from @model_path.
  std::function<std::optional<Tensor::View>(std::string_view)> embedded;
};

// The weight files of one model, by the names that it calls them.
class BlobFiles {
 public:
  explicit BlobFiles(Location location) : location_(std::move(location)) {}

  Tensor Locate(Type type, std::string_view name, uint64_t offset);

 private:
  Location location_;
  llvm::StringMap<std::shared_ptr<const BlobFile>> files_;
};

}  // namespace seamline::coreml
