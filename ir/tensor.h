// The contents of a constant: in memory, in a weight file that is opened on first use, or absent.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/support/result.h"
#include "ir/type.h"

namespace seamline {

// A file of weights, in whatever layout its format has.
class WeightSource {
 public:
  virtual ~WeightSource() = default;
  // The `size` bytes of the weight that the model locates by `offset`, valid for as long as this
  // source is. The error says that the file is missing, or what is wrong with it.
  virtual Result<std::string_view> Read(uint64_t offset, uint64_t size) const = 0;
};

// Immutable. Elements are row-major and little-endian; types narrower than a byte are packed from
// the least significant bit; a bool takes a byte.
class Tensor {
 public:
  struct View {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };
  struct External {
    std::shared_ptr<const WeightSource> source;
    uint64_t offset = 0;
  };

  // A constant whose values nobody has.
  static Tensor Absent(Type type) { return {std::move(type), std::monostate()}; }
  static Tensor FromBytes(Type type, std::string bytes) {
    return {std::move(type), std::move(bytes)};
  }
  static Tensor FromView(Type type, View view) { return {std::move(type), std::move(view)}; }
  static Tensor FromExternal(Type type, External external) {
    return {std::move(type), std::move(external)};
  }
  static Tensor FromStrings(Type type, std::vector<std::string> strings) {
    return {std::move(type), std::move(strings)};
  }
  // Each value is converted to type.dtype: floats round to nearest even, integers wrap, and a
  // fraction is cut off. Absent for 8- and 4-bit floats and complex numbers.
  static Tensor FromInts(Type type, llvm::ArrayRef<int64_t> values);
  static Tensor FromDoubles(Type type, llvm::ArrayRef<double> values);

  const Type& type() const { return type_; }
  // Whether the values can be read without opening a weight file.
  bool in_memory() const;
  const External* external() const { return std::get_if<External>(&storage_); }
  // The same bytes as another type of the same size.
  Tensor Retyped(Type type) const { return {std::move(type), storage_}; }

  // These fail if the weights are missing, or their size is not the type's.
  Result<std::string_view> Bytes() const;
  Result<std::vector<int64_t>> Ints() const;  // integers and bools only
  Result<std::vector<double>> Doubles() const;
  Result<std::vector<std::string>> Strings() const;

 private:
  using Storage =
      std::variant<std::monostate, std::string, View, External, std::vector<std::string>>;

  Tensor(Type type, Storage storage) : type_(std::move(type)), storage_(std::move(storage)) {}

  Type type_;
  Storage storage_;
};

using TensorPtr = std::shared_ptr<const Tensor>;

uint16_t DoubleToHalf(double value);
double HalfToDouble(uint16_t bits);

}  // namespace seamline
