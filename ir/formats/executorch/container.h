// A .pte file: a verified FlatBuffer, and the segments of data that follow it.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>

#include "ir/formats/executorch/program_generated.h"
#include "ir/formats/flatbuffer.h"
#include "ir/support/files.h"
#include "ir/support/result.h"

namespace seamline::executorch {

// The little-endian number at `offset`, or null if `bytes` end before it does.
template <typename T>
std::optional<T> NumberAt(std::string_view bytes, size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) return std::nullopt;
  T number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

// Null unless all of it lies within `bytes`.
std::optional<std::string_view> Within(std::string_view bytes, uint64_t offset, uint64_t size);

class Container {
 public:
  static Result<Container> Open(std::shared_ptr<const MappedFile> file);

  const std::shared_ptr<const MappedFile>& file() const { return file_; }
  const wire::Program& program() const { return *wire::GetProgram(file_->bytes().data()); }

  Result<std::string_view> DataOf(const wire::Delegate& delegate) const;
  // Null if it is not in this file: named data may be kept in a .ptd file beside it.
  std::optional<std::string_view> Named(std::string_view name) const;

  Status Spend(size_t elements) { return allowance_.Spend(elements); }

 private:
  explicit Container(std::shared_ptr<const MappedFile> file)
      : file_(std::move(file)), allowance_(file_->bytes()) {}

  Result<std::string_view> Segment(uint32_t index) const;

  std::shared_ptr<const MappedFile> file_;
  Allowance allowance_;
  std::string_view segments_;
  llvm::StringMap<std::string_view> named_;
};

}  // namespace seamline::executorch
