// Reading one op by the names of its parameters, however its dialect stores them.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "ir/ops/op_info.h"

namespace seamline {

// Integers of which only some may be known, as in the shape [?, 3, 224, 224].
using PartialInts = llvm::SmallVector<std::optional<int64_t>, 4>;

// What inference has worked out about the contents of a value that is not a constant.
struct KnownValue {
  TensorPtr contents;
  std::shared_ptr<const PartialInts> partial;  // only without `contents`
};
using KnownValues = IdMap<ValueId, KnownValue>;

// Safe on any op that passed the verifier: what is missing reads as null or as an unknown type.
class OpView {
 public:
  OpView(const Module& module, OpId id, const KnownValues* known = nullptr)
      : module_(&module), op_(&module[id]), info_(FindOpInfo(op_->type)), known_(known), id_(id) {}

  const Module& module() const { return *module_; }
  OpId id() const { return id_; }
  const Op& op() const { return *op_; }
  Symbol type() const { return op_->type; }
  const OpInfo* info() const { return info_; }  // null for an unknown op type
  OpKind kind() const { return info_ != nullptr ? info_->kind : OpKind::kOther; }
  Effect effect() const { return info_ != nullptr ? info_->effect : Effect::kNone; }

  // The first operand of that name, or an invalid id; and all of them, for a variadic parameter.
  ValueId Input(std::string_view name) const;
  llvm::SmallVector<ValueId, 4> Inputs(std::string_view name) const;
  bool Has(std::string_view name) const;  // as an operand or an attribute
  const Type& InputType(std::string_view name) const { return TypeOf(Input(name)); }
  const Type& ResultType(size_t position = 0) const;
  const Type& TypeOf(ValueId value) const;

  // The contents of a constant or of a known value, else null. They may be in a missing file.
  const Tensor* Contents(ValueId value) const;
  const Tensor* Constant(std::string_view name) const { return Contents(Input(name)); }

  // A parameter: the attribute, else the operand's contents, else the table's default. Null if it
  // has none, is computed at run time, is in a weight file, or has over kMaxParamElements.
  std::optional<Attribute> Get(std::string_view name) const;
  std::optional<int64_t> Int(std::string_view name) const;
  std::optional<bool> Bool(std::string_view name) const;
  std::optional<double> Double(std::string_view name) const;
  std::optional<std::string> String(std::string_view name) const;
  std::optional<std::vector<int64_t>> Ints(std::string_view name) const;
  std::optional<std::vector<double>> Doubles(std::string_view name) const;

  // As Ints, but with gaps for the elements computed at run time. Null if even the count is
  // unknown.
  std::optional<PartialInts> Partial(std::string_view name) const;
  std::optional<PartialInts> Partial(ValueId value) const;

  static constexpr int64_t kMaxParamElements = 4096;

 private:
  const Module* module_;
  const Op* op_;
  const OpInfo* info_;
  const KnownValues* known_;
  OpId id_;
};

// A constant, or a compressed one that a kWeight op expands.
inline bool IsWeight(const Module& module, ValueId value) {
  const Value& found = module[value];
  return found.is_constant() ||
         (found.producer.valid() && OpView(module, found.producer).kind() == OpKind::kWeight);
}

// A small constant that is in memory, as an attribute; a scalar gives a single value.
std::optional<Attribute> ToAttribute(const Tensor& tensor);
// The reverse, as bool, int32, fp32 or string.
Tensor ToTensor(const Attribute& attribute);

}  // namespace seamline
