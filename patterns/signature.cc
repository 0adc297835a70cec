#include "patterns/signature.h"

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace seamline::rules {
namespace {

constexpr size_t kMostOperands = 32;
constexpr int64_t kMostElements = 16;

// Every list is written after its length, so different ops cannot give the same bytes.
struct Writer {
  template <typename T>
    requires std::is_arithmetic_v<T>
  void operator()(T number) const {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void operator()(std::string_view text) const {
    (*this)(text.size());
    bytes.append(text);
  }
  template <typename T>
  void operator()(const std::vector<T>& list) const {
    (*this)(list.size());
    for (const T& item : list) (*this)(item);
  }
  void operator()(const Type& type) const {
    (*this)((type.rank() * 256 + static_cast<int>(type.kind)) * 256 + static_cast<int>(type.dtype));
    bytes.append(reinterpret_cast<const char*>(type.dims.data()), type.dims.size_in_bytes());
  }
  void operator()(const Tensor& tensor) const {
    if (tensor.type().dtype == DType::kString) {
      const Result<std::vector<std::string>> strings = tensor.Strings();
      (*this)(strings.ok() ? *strings : std::vector<std::string>());
    } else {
      const Result<std::string_view> values = tensor.Bytes();
      (*this)(values.ok() ? *values : "");
    }
  }

  std::string& bytes;
};

}  // namespace

bool IsInSignature(const Tensor& tensor) {
  return tensor.in_memory() &&
         tensor.type().elements().value_or(kMostElements + 1) <= kMostElements;
}

bool WriteSignature(const Module& module, OpId id, std::string& signature) {
  const Op& op = module[id];
  if (op.operands.size() > kMostOperands) return false;
  signature.clear();
  const Writer write{signature};
  write(op.type.id());
  write(op.blocks.size());
  write(op.results.size());
  for (const ValueId result : op.results) write(module[result].type);
  write(op.operands.size());
  for (const Operand& operand : op.operands) {
    const Value& value = module[operand.value];
    uint8_t first = 0;
    while (op.operands[first].value != operand.value) ++first;
    const bool has_values = value.is_constant() && IsInSignature(*value.constant);
    write(operand.name.id());
    write(first * 4 + (value.is_constant() ? 2 : 0) + (has_values ? 1 : 0));
    write(value.producer.valid() ? module[value.producer].type.id() : 0);
    write(value.type);
    if (has_values) write(*value.constant);
  }
  for (const Attributes::Entry& attribute : op.attributes) {
    write(attribute.name.id());
    write(attribute.value.index());
    std::visit(write, attribute.value);
  }
  return true;
}

}  // namespace seamline::rules
