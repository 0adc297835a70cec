#include "ir/alike.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Allocator.h>

#include <bit>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <variant>

namespace seamline {
namespace {

constexpr size_t kMostSignedOperands = 32;
constexpr int64_t kMostSignedElements = 16;
constexpr size_t kMostSignatures = 16384;

// Every list is written after its length, so different ops cannot give the same words.
struct SignatureWriter {
  void operator()(uint64_t high, uint32_t low) const { words.push_back((high << 32U) | low); }
  void operator()(bool flag) const { words.push_back(flag ? 1 : 0); }
  void operator()(int64_t number) const { words.push_back(static_cast<uint64_t>(number)); }
  void operator()(double number) const { words.push_back(std::bit_cast<uint64_t>(number)); }
  void operator()(std::string_view text) const {
    words.push_back(text.size());
    const size_t start = words.size();
    words.resize(start + ((text.size() + 7) / 8));
    if (!text.empty()) std::memcpy(&words[start], text.data(), text.size());
  }
  template <typename T>
  void operator()(const std::vector<T>& list) const {
    words.push_back(list.size());
    for (const T& item : list) (*this)(item);
  }
  void operator()(const Tensor& tensor) const {
    if (tensor.type().dtype == DType::kString) {
      const Result<std::vector<std::string>> strings = tensor.Strings();
      strings.ok() ? (*this)(*strings) : (*this)(false);
    } else {
      const Result<std::string_view> values = tensor.Bytes();
      (*this)(values.ok() ? *values : "");
    }
  }

  llvm::SmallVectorImpl<uint64_t>& words;
};

void WriteSignature(const Module& module, const Op& op, const SignatureWriter& write) {
  const llvm::ArrayRef<Operand> operands = op.operands;
  write(op.type.id(), static_cast<uint32_t>(op.blocks.size()));
  write(op.results.size(), static_cast<uint32_t>(operands.size()));
  for (const ValueId result : op.results) write(0, module[result].type.id());
  for (const Operand& operand : operands) {
    const Value& value = module[operand.value];
    uint32_t first = 0;
    while (operands[first].value != operand.value) ++first;
    const bool has_values = value.is_constant() && IsInSignature(*value.constant);
    write(operand.name.id(), (first * 4) + (value.is_constant() ? 2 : 0) + (has_values ? 1 : 0));
    write(value.producer.valid() ? module[value.producer].type.id() : 0, value.type.id());
    if (has_values) write(*value.constant);
  }
  for (const Attributes::Entry& attribute : op.attributes) {
    write(attribute.value.index(), attribute.name.id());
    std::visit(write, attribute.value);
  }
}

}  // namespace

bool IsInSignature(const Tensor& tensor) {
  return tensor.in_memory() &&
         tensor.type().elements().value_or(kMostSignedElements + 1) <= kMostSignedElements;
}

struct AlikeOps::Signatures {
  using Words = llvm::ArrayRef<uint64_t>;

  struct WordsInfo : llvm::DenseMapInfo<Words> {
    static unsigned getHashValue(Words words) {  // NOLINT(readability-identifier-naming)
      uint64_t hash = 0;
      for (const uint64_t word : words) hash = (std::rotl(hash, 26) ^ word) * 0x9e3779b97f4a7c15;
      return static_cast<unsigned>(hash >> 32U);
    }
  };

  llvm::DenseMap<Words, uint16_t, WordsInfo> groups;
  llvm::BumpPtrAllocator storage;
  llvm::SmallVector<uint64_t, 64> latest;
};

AlikeOps::AlikeOps(const Module& module, bool remembers)
    : module_(module),
      groups_(remembers ? module.num_ops() : 0, kNotAsked),
      signatures_(std::make_unique<Signatures>()) {}
AlikeOps::~AlikeOps() = default;

uint16_t AlikeOps::Classify(OpId op) const {
  uint16_t unkept = kAlone;
  uint16_t& group = groups_.covers(op) ? groups_[op] = kAlone : unkept;
  if (module_[op].operands.size() > kMostSignedOperands) return group;
  auto& [groups, storage, latest] = *signatures_;
  latest.clear();
  WriteSignature(module_, module_[op], {latest});
  group = groups.lookup(latest);
  if (group == kAlone && groups.size() < kMostSignatures) {
    group = static_cast<uint16_t>(groups.size() + 1);
    groups[Signatures::Words(latest).copy(storage)] = group;
  }
  return group;
}

}  // namespace seamline
