// The values that rule expressions compute with. A Datum is two words and owns nothing: strings
// and lists are views of the module, the rules or an arena.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Allocator.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "ir/attribute.h"
#include "ir/support/id.h"

namespace seamline::rules {

// In this order, `and` is the minimum and `or` the maximum.
enum class Truth : uint8_t { kFalse, kUnknown, kTrue };

inline Truth ToTruth(bool value) { return value ? Truth::kTrue : Truth::kFalse; }
inline Truth Negate(Truth truth) { return static_cast<Truth>(2 - static_cast<int>(truth)); }

class Datum {
 public:
  // clang-format off
  enum class Kind : uint8_t {
    kUnbound,  // a capture that has not matched; expressions read it as none
    kNone, kUnknown, kBool, kInt, kFloat, kString, kTensor, kOp,
    kItems, kInts, kDims, kFloats,  // lists, by what they view; a negative dimension is unknown
  };
  // clang-format on

  Datum() = default;
  static Datum None() { return {Kind::kNone, int64_t{0}}; }
  static Datum Unknown() { return {Kind::kUnknown, int64_t{0}}; }
  static Datum Bool(bool value) { return {Kind::kBool, int64_t{value ? 1 : 0}}; }
  static Datum Of(Truth truth) {
    return truth == Truth::kUnknown ? Unknown() : Bool(truth == Truth::kTrue);
  }
  static Datum Int(int64_t value) { return {Kind::kInt, value}; }
  static Datum Dim(int64_t size) { return size < 0 ? Unknown() : Int(size); }
  static Datum Float(double value) {
    Datum datum(Kind::kFloat, int64_t{0});
    datum.real_ = value;
    return datum;
  }
  static Datum String(std::string_view text) { return {Kind::kString, text.data(), text.size()}; }
  // None for an invalid id.
  static Datum Of(ValueId id) { return id.valid() ? Datum(Kind::kTensor, id.index) : None(); }
  static Datum Of(OpId id) { return id.valid() ? Datum(Kind::kOp, id.index) : None(); }
  static Datum List(llvm::ArrayRef<Datum> items);
  static Datum Ints(llvm::ArrayRef<int64_t> list) {
    return {Kind::kInts, list.data(), list.size()};
  }
  static Datum Shape(llvm::ArrayRef<int64_t> dims) {
    return {Kind::kDims, dims.data(), dims.size()};
  }
  static Datum Floats(llvm::ArrayRef<double> list) {
    return {Kind::kFloats, list.data(), list.size()};
  }

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_unknown() const { return kind_ == Kind::kUnknown; }
  bool is_missing() const { return is_none() || is_unknown(); }
  bool is_integer() const { return kind_ == Kind::kInt || kind_ == Kind::kBool; }
  bool is_number() const { return is_integer() || kind_ == Kind::kFloat; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }
  bool is_op() const { return kind_ == Kind::kOp; }
  bool is_list() const { return kind_ >= Kind::kItems; }
  // "an integer", "a list", for messages.
  std::string_view noun() const;

  // Each requires its kind; real() takes any number.
  int64_t integer() const { return integer_; }
  double real() const { return kind_ == Kind::kFloat ? real_ : static_cast<double>(integer_); }
  std::string_view string() const { return {static_cast<const char*>(data_), size_}; }
  ValueId tensor() const { return ValueId(integer_); }
  OpId op() const { return OpId(integer_); }

  // These require a list.
  size_t size() const { return size_; }
  Datum operator[](size_t index) const;
  Datum Slice(size_t begin, size_t end) const;
  // How deep lists nest in it; 0 if it is no list.
  int depth() const { return depth_; }

 private:
  Datum(Kind kind, int64_t value) : kind_(kind), integer_(value) {}
  Datum(Kind kind, const void* data, size_t size)
      : kind_(kind), depth_(is_list() ? 1 : 0), size_(static_cast<uint32_t>(size)), data_(data) {}

  Kind kind_ = Kind::kUnbound;
  uint8_t depth_ = 0;
  uint32_t size_ = 0;
  union {
    int64_t integer_ = 0;
    double real_;
    const void* data_;
  };
};

// Storage for what a Datum views.
class Arena {
 public:
  template <typename T>
  llvm::ArrayRef<T> Copy(llvm::ArrayRef<T> items) {
    if (items.empty()) return {};
    T* copy = allocator_.Allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }
  Datum List(llvm::ArrayRef<Datum> items) { return Datum::List(Copy(items)); }
  Datum String(std::string_view text);
  // View may point into `attribute`; Own does not.
  Datum View(const Attribute& attribute);
  Datum Own(const Attribute& attribute);

  size_t bytes() const { return allocator_.getBytesAllocated(); }
  void Clear() { allocator_.Reset(); }

 private:
  llvm::BumpPtrAllocator allocator_;
};

}  // namespace seamline::rules
