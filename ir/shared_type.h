// The type of a value, as modules and plans keep it. A million values have few types among them, so
// each is stored once, with its size.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "ir/amount.h"
#include "ir/containers/numbered.h"
#include "ir/type.h"

namespace seamline {

// Reads like a constant Type, in eight bytes, and converts to one that lives as long as the
// process. To change a part of it, assign a whole new type. Safe across threads.
class SharedType {
  struct Entry {
    const Type* type;
    int64_t elements;  // negative if unknown
    int64_t bytes;
  };

 public:
  // Reads like constant Dims.
  class Sizes {
   public:
    using value_type = int64_t;

    operator const Dims&() const { return all(); }
    operator llvm::ArrayRef<int64_t>() const { return all(); }
    size_t size() const { return all().size(); }
    bool empty() const { return all().empty(); }
    const int64_t* begin() const { return all().begin(); }
    const int64_t* end() const { return all().end(); }
    int64_t operator[](size_t axis) const { return all()[axis]; }
    int64_t front() const { return all().front(); }
    int64_t back() const { return all().back(); }

    friend bool operator==(Sizes a, Sizes b) { return a.all() == b.all(); }
    friend bool operator==(Sizes a, const Dims& b) { return a.all() == b; }

   private:
    friend SharedType;
    explicit Sizes(uint32_t type) : type_(type) {}
    const Dims& all() const { return Numbered<Entry>::At(type_).type->dims; }

    uint32_t type_;
  };

  SharedType() : SharedType(Type()) {}
  SharedType(const Type& type)
      : kind(type.kind), dtype(type.dtype), ranked(type.ranked), dims(Intern(type)) {}
  SharedType(const SharedType&) = default;
  // The members are constant only so that none can be changed on its own.
  SharedType& operator=(SharedType other) noexcept { return *std::construct_at(this, other); }
  ~SharedType() = default;

  const Type& get() const { return *entry().type; }
  operator const Type&() const { return get(); }
  // The same for equal types. It depends on what was interned before: never order by it.
  uint32_t id() const { return dims.type_; }

  int rank() const { return get().rank(); }
  bool is_static() const { return get().is_static(); }
  std::optional<int64_t> elements() const { return Amount(entry().elements).optional(); }
  std::optional<int64_t> bytes() const { return Amount(entry().bytes).optional(); }
  std::string ToString() const { return get().ToString(); }
  // The same, but for one part.
  Type With(DType other) const { return {kind, other, ranked, dims}; }
  Type With(Dims other) const { return {kind, dtype, true, std::move(other)}; }

  friend bool operator==(SharedType a, SharedType b) { return a.id() == b.id(); }
  friend bool operator==(SharedType a, const Type& b) { return a.get() == b; }

  const TypeKind kind;
  const DType dtype;
  const bool ranked;
  const Sizes dims;

 private:
  static uint32_t Intern(const Type& type);
  const Entry& entry() const { return Numbered<Entry>::At(id()); }
};

}  // namespace seamline
