// What an op type is. Each dialect has one table of these, so that passes and cost models ask
// about kinds, effects and work instead of names.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/support/result.h"
#include "ir/support/symbol.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline {

class OpView;

// clang-format off
enum class OpKind : uint8_t {
  kOther,
  kConv, kConvTranspose, kLinear, kMatmul, kAttention, kRecurrent, kPool,
  kActivation, kUnary, kBinary, kCompare, kSelect, kCast, kQuantize,
  kNorm, kSoftmax, kReduce, kSort,
  kReshape, kTranspose, kSlice, kConcat, kPad, kTile, kGather, kScatter, kResize,
  kShape, kFill, kRandom, kList, kState, kControl,
  kWeight,  // decompresses constants when the model loads; a constant to every plan
  kStage,   // core.stage: a pipeline's stage, a model of its own in one block; not itself a layer
  kCall,    // core.call: runs the function that its "callee" attribute names
};
// clang-format on

// "conv", "conv_transpose".
std::string_view OpKindName(OpKind kind);

// An op reads or writes the states among its operands; with none among them, one global state.
enum class Effect : uint8_t { kNone, kRead, kWrite, kRandom };

struct Param {
  Symbol name;
  std::optional<Attribute> default_value;
  bool variadic = false;
  bool is_attribute = false;  // kept in Op::attributes, so it takes no operand position
};

using Types = llvm::SmallVector<Type, 1>;

struct OpInfo {
  const Param* FindParam(std::string_view name) const;
  // The parameter that the operand written at `position` binds to, or null.
  const Param* PositionalParam(size_t position) const;

  Symbol type;
  OpKind kind = OpKind::kOther;
  std::vector<Param> params;  // operands in positional order
  Effect effect = Effect::kNone;
  bool commutative = false;  // in its first two operands
  // The result types, as far as the operands tell. Fails if the operands do not fit together.
  Result<Types> (*infer)(const OpView&) = nullptr;
  // Arithmetic operations, a multiply-add counting two; null if a size is unknown. Without this
  // function, the kind decides: see CountWork.
  std::optional<double> (*work)(const OpView&) = nullptr;
  // The results, for constant operands; asked only once the result types are static. A kShape op
  // needs only its operand's type, and gives kUnknownDim for a size that is unknown.
  Result<std::vector<Tensor>> (*evaluate)(const OpView&) = nullptr;
  // The default of a parameter whose default depends on the operands, such as a stride per axis.
  std::optional<Attribute> (*implied)(const OpView&, std::string_view name) = nullptr;
  // What the operands tell of the arguments of the op's blocks.
  Types (*arguments)(const OpView&) = nullptr;
};

// Parameters from a signature: "x, values..., axis=0, mode='same', strides=[1,1], @group=1".
// "..." marks a variadic operand and "@" an attribute.
std::vector<Param> Signature(std::string_view text);

namespace op_tables {
// Each op is looked up many times, so the latest answers are kept, by the low bits of the symbol.
constinit inline std::array<std::atomic<const OpInfo*>, 4096> latest = {};
const OpInfo* Search(Symbol type);
}  // namespace op_tables

// Null for an op type that no table has.
inline const OpInfo* FindOpInfo(Symbol type) {
  const OpInfo* info =
      op_tables::latest[type.id() % op_tables::latest.size()].load(std::memory_order_acquire);
  return info != nullptr && info->type == type ? info : op_tables::Search(type);
}
// The table of "mil", "onnx" and so on; empty for an unknown dialect.
std::span<const OpInfo> DialectOps(std::string_view dialect);
std::vector<std::string_view> DialectNames();

}  // namespace seamline
