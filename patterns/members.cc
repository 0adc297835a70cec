// Ops and tensors as rules see them.
#include <algorithm>
#include <array>

#include "ir/alike.h"
#include "ir/ops/op_view.h"
#include "patterns/evaluator.h"

namespace seamline::rules {
namespace {

// In the order of Member.
// clang-format off
constexpr auto kMemberNames = std::to_array<std::string_view>({
    "",
    "type", "dialect", "kind", "inputs", "outputs", "out", "blocks", "origin",
    "dtype", "bits", "is_float", "is_int", "is_signed", "shape", "rank", "size", "bytes", "is_static",
    "is_const", "is_input", "is_output", "is_state", "value", "values", "producer", "users",
    "is_quantized", "scales", "zero_points", "quantized_axis",
});
// clang-format on
static_assert(kMemberNames.size() == static_cast<size_t>(Member::kQuantizedAxis) + 1);

// Larger constants are unknown to rules, which would hold eight bytes per element.
constexpr int64_t kMaxElements = int64_t{1} << 25;

template <typename Ids>
Data ToData(const Ids& ids) {
  Data data;
  for (const auto id : ids) data.push_back(Datum::Of(id));
  return data;
}

Datum ElementTypeMember(DType dtype, Member member) {
  if (dtype == DType::kUnknown) return Datum::Unknown();
  if (member == Member::kDType) return Datum::String(DTypeName(dtype));
  if (member == Member::kBits) return Datum::Int(BitWidth(dtype));
  if (member == Member::kIsFloat) return Datum::Bool(IsFloat(dtype));
  if (member == Member::kIsInt) return Datum::Bool(IsInteger(dtype));
  return Datum::Bool(IsSignedInteger(dtype) || IsFloat(dtype));
}

Datum QuantizationMember(const Quantization* quantization, Member member) {
  if (member == Member::kIsQuantized) return Datum::Bool(quantization != nullptr);
  if (member == Member::kQuantizedAxis) {
    return quantization != nullptr ? Datum::Int(quantization->axis) : Datum::None();
  }
  if (quantization == nullptr) return Datum::List({});
  return member == Member::kScales ? Datum::Floats(quantization->scales)
                                   : Datum::Ints(quantization->zero_points);
}

template <typename T>
Datum Keep(Arena& arena, Result<std::vector<T>> elements) {
  return elements.ok() ? arena.Own(Attribute(*std::move(elements))) : Datum::Unknown();
}

}  // namespace

Member FindMember(std::string_view name) {
  const auto* found = std::ranges::find(kMemberNames, name);
  return static_cast<Member>(found == kMemberNames.end() ? 0 : found - kMemberNames.begin());
}

bool IsOpMember(Member member) { return member != Member::kParameter && member < Member::kDType; }

std::vector<std::string> MemberNames(bool of_op) {
  std::vector<std::string> names;
  for (size_t i = 1; i < kMemberNames.size(); ++i) {
    if (IsOpMember(static_cast<Member>(i)) == of_op) names.emplace_back(kMemberNames[i]);
  }
  return names;
}

Datum Evaluator::MemberOf(Datum object, Member member, Symbol name) {
  if (object.is_tensor()) return TensorMember(object.tensor(), member, name);
  if (object.is_op()) return OpMember(object.op(), member, name);
  if (object.is_missing()) return object;
  // An attribute or a default answers as the constant that might have stood in its place.
  if (member == Member::kIsConst) return Datum::Bool(true);
  if (member == Member::kValue) return object;
  if (member == Member::kValues) return object.is_list() ? object : List(object);
  return Fault(fmt::format("{} has no member '{}'", object.noun(), name.str()));
}

Datum Evaluator::OpMember(OpId id, Member member, Symbol name) {
  const Op& op = module_[id];
  switch (member) {
    case Member::kType:
      return Datum::String(op.type.base());
    case Member::kDialect:
      return Datum::String(op.type.dialect());
    case Member::kKind:
      return Datum::String(OpKindName(OpView(module_, id).kind()));
    case Member::kInputs:
      return List(Inputs(id));
    case Member::kOutputs:
      return List(ToData(op.results));
    case Member::kOut:
      return op.results.empty() ? Datum::None() : Datum::Of(op.results[0]);
    case Member::kOrigin:
      LookAround();
      return Datum::String((op.origins.empty() ? op.type : module_[op.origins[0]].type).base());
    case Member::kBlocks:
      return Datum::Int(static_cast<int64_t>(op.blocks.size()));
    default:
      return Parameter(id, name);
  }
}

Datum Evaluator::TensorMember(ValueId id, Member member, Symbol name) {
  const Value& value = module_[id];
  const Type& type = value.type;
  if (member >= Member::kProducer || member == Member::kIsOutput) LookAround();
  if (member >= Member::kDType && member <= Member::kIsSigned) {
    return ElementTypeMember(type.dtype, member);
  }
  if (member >= Member::kIsQuantized) return QuantizationMember(value.quantization.get(), member);
  switch (member) {
    case Member::kShape:
      if (!type.ranked) return Datum::Unknown();
      return Datum::Shape(type.dims);
    case Member::kRank:
      return Datum::Dim(type.rank());
    case Member::kSize:
      return Datum::Dim(type.elements().value_or(kUnknownDim));
    case Member::kBytes:
      return Datum::Dim(type.bytes().value_or(kUnknownDim));
    case Member::kIsStatic:
      return Datum::Bool(type.is_static());
    case Member::kIsConst:
      return Datum::Bool(IsWeight(module_, id));
    case Member::kIsInput:
      return Datum::Bool(IsInput(id));
    case Member::kIsOutput:
      return Datum::Bool(!IsDraft(id) && uses_.is_returned(id));
    case Member::kIsState:
      return Datum::Bool(type.kind == TypeKind::kState);
    case Member::kValue:
      return Content(Datum::Of(id));
    case Member::kValues:
      return Elements(id);
    case Member::kProducer:
      return Datum::Of(value.producer);
    case Member::kUsers:
      return IsDraft(id) ? Datum::List({}) : List(ToData(uses_.users(id)));
    default:
      return Fault(fmt::format("a tensor has no member '{}'", name.str()));
  }
}

bool Evaluator::IsInput(ValueId value) const {
  return !module_[value].producer.valid() && !module_[value].is_constant();
}

Datum Evaluator::Parameter(OpId id, Symbol name) {
  const Op& op = module_[id];
  for (const Attributes::Entry& attribute : op.attributes) {
    if (attribute.name == name) return arena_.View(attribute.value);
  }
  const Param* param = nullptr;
  const OpInfo* info = FindOpInfo(op.type);
  if (info != nullptr) {
    for (const Param& candidate : info->params) {
      if (candidate.name == name) param = &candidate;
    }
  }
  Data operands;
  for (const Operand& operand : op.operands) {
    if (operand.name == name) operands.push_back(Datum::Of(operand.value));
  }
  if (operands.size() > 1 || (param != nullptr && param->variadic)) return List(operands);
  if (!operands.empty()) return operands[0];
  if (param == nullptr) return Datum::None();
  if (param->default_value) return arena_.View(*param->default_value);
  if (info->implied == nullptr) return Datum::None();
  const std::optional<Attribute> implied = OpView(module_, id).Get(name.str());
  return implied ? arena_.Own(*implied) : Datum::None();
}

llvm::SmallVector<Operand, 8> Evaluator::OrderedOperands(OpId id) const {
  const Op& op = module_[id];
  const OpInfo* info = FindOpInfo(op.type);
  const llvm::ArrayRef<Param> params =
      info != nullptr ? llvm::ArrayRef<Param>(info->params) : llvm::ArrayRef<Param>();
  llvm::SmallVector<Operand, 8> inputs;
  for (const Param& param : params) {
    for (const Operand& operand : op.operands) {
      if (operand.name == param.name) inputs.push_back(operand);
    }
  }
  if (inputs.size() == op.operands.size()) return inputs;
  for (const Operand& operand : op.operands) {
    if (llvm::none_of(params, [&](const Param& param) { return param.name == operand.name; })) {
      inputs.push_back(operand);
    }
  }
  return inputs;
}

Data Evaluator::Inputs(OpId id) const {
  Data inputs;
  for (const Operand& operand : OrderedOperands(id)) inputs.push_back(Datum::Of(operand.value));
  return inputs;
}

// A constant's elements as a flat list.
Datum Evaluator::Elements(ValueId id) {
  const Tensor* tensor = module_[id].constant.get();
  if (tensor == nullptr) return Datum::Unknown();
  if (!IsInSignature(*tensor)) LookAround();
  const auto [entry, is_new] = elements_.try_emplace(id.index, Datum::Unknown());
  const int64_t count = tensor->type().elements().value_or(kMaxElements + 1);
  if (!is_new || count > kMaxElements) return entry->second;
  const DType dtype = tensor->type().dtype;
  if (dtype == DType::kString) return entry->second = Keep(arena_, tensor->Strings());
  if (IsFloat(dtype)) return entry->second = Keep(arena_, tensor->Doubles());
  const Datum integers = Keep(arena_, tensor->Ints());
  if (dtype != DType::kBool || !integers.is_list()) return entry->second = integers;
  Data flags;
  for (size_t i = 0; i < integers.size(); ++i)
    flags.push_back(Datum::Bool(integers[i].integer() != 0));
  return entry->second = arena_.List(flags);
}

Datum Evaluator::Content(Datum value) {
  if (!value.is_tensor()) return value;
  const Datum flat = Elements(value.tensor());
  if (!flat.is_list()) return flat;
  const Type& type = module_[value.tensor()].constant->type();
  if (std::cmp_not_equal(flat.size(), Product(type.dims)) || type.rank() > 8)
    return Datum::Unknown();
  return type.dims.empty() ? flat[0] : Nest(flat, type.dims);
}

Datum Evaluator::Nest(Datum flat, llvm::ArrayRef<int64_t> dims) {
  if (dims.size() == 1 || flat.size() == 0) return flat;
  if (!Spend(dims[0])) return Datum::Unknown();
  const size_t stride = flat.size() / dims[0];
  Data rows;
  for (size_t at = 0; at < flat.size(); at += stride) {
    rows.push_back(Nest(flat.Slice(at, at + stride), dims.drop_front()));
  }
  return List(rows);
}

}  // namespace seamline::rules
