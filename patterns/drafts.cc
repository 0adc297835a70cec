#include "patterns/drafts.h"

#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"

namespace seamline::rules {
namespace {

// What one op costs of the evaluator's budget: a rewrite can build some 60,000.
constexpr size_t kStepsPerOp = 1024;

// A scalar or nested lists, taken apart.
struct DraftLiteral {
  bool AllAre(bool (Datum::*test)() const) const {
    return llvm::all_of(leaves, [&](Datum leaf) { return (leaf.*test)(); });
  }
  bool is_text() const { return !leaves.empty() && leaves[0].is_string(); }
  bool is_flags() const { return !leaves.empty() && leaves[0].kind() == Datum::Kind::kBool; }
  template <typename T, typename Get>
  std::vector<T> As(Get get) const {
    std::vector<T> values;
    values.reserve(leaves.size());
    for (const Datum leaf : leaves) values.emplace_back((leaf.*get)());
    return values;
  }

  Dims dims;
  Data leaves;
};

std::optional<DraftLiteral> ReadLiteral(Evaluator& evaluator, Datum value) {
  DraftLiteral literal;
  value = evaluator.Content(value);
  for (Datum level = value; level.is_list(); level = level.size() > 0 ? level[0] : Datum()) {
    literal.dims.push_back(static_cast<int64_t>(level.size()));
  }
  if (!evaluator.Flatten(value, literal.leaves)) return std::nullopt;
  for (Datum& leaf : literal.leaves) {
    leaf = evaluator.Scalar(leaf);
    if (literal.is_text() ? !leaf.is_string() : !leaf.is_number()) {
      evaluator.Mismatch("numbers or strings", leaf);
      return std::nullopt;
    }
  }
  return literal;
}

Datum AddConstant(Evaluator& evaluator, const DraftLiteral& literal, DType dtype) {
  Module& module = *evaluator.drafts();
  const Type type = Type::Tensor(dtype, literal.dims);
  if (std::cmp_not_equal(literal.leaves.size(), Product(literal.dims)) ||
      literal.is_text() != (dtype == DType::kString)) {
    return evaluator.Fault(
        fmt::format("these {} values are no {}", literal.leaves.size(), type.ToString()));
  }
  if (literal.is_text()) {
    return Datum::Of(
        module.AddConstant("", Tensor::FromStrings(type, literal.As<std::string>(&Datum::string))));
  }
  if (!literal.AllAre(&Datum::is_integer)) {
    return Datum::Of(
        module.AddConstant("", Tensor::FromDoubles(type, literal.As<double>(&Datum::real))));
  }
  std::vector<int64_t> integers = literal.As<int64_t>(&Datum::integer);
  if (dtype == DType::kInt32) {
    // A 64-bit "to the end" bound keeps its meaning.
    using Limits = std::numeric_limits<int32_t>;
    for (int64_t& value : integers)
      value = std::clamp<int64_t>(value, Limits::min(), Limits::max());
  }
  return Datum::Of(module.AddConstant("", Tensor::FromInts(type, integers)));
}

// One op, put together from arguments.
class Draft {
 public:
  Draft(Evaluator& evaluator, Op op)
      : evaluator_(evaluator),
        module_(*evaluator.drafts()),
        op_(std::move(op)),
        info_(FindOpInfo(op_.type)) {}

  // `like` gives the results where the op's table entry infers none.
  Datum Build(llvm::ArrayRef<Symbol> labels, llvm::ArrayRef<Datum> arguments, Types like) {
    if (!evaluator_.Spend(kStepsPerOp)) return Datum::Unknown();
    for (const Symbol label : labels) Remove(label);
    FindFloatType(arguments);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Param* param =
          labels[i].empty() && info_ != nullptr ? info_->PositionalParam(i) : nullptr;
      if (!Add(param != nullptr ? param->name : labels[i], arguments[i])) return Datum::Unknown();
    }
    const OpId id = module_.CreateOp(std::move(op_));
    Data results;
    // Some ops infer from how many results they have.
    for (size_t i = 0; i < like.size(); ++i)
      results.push_back(Datum::Of(module_.AddResult(id, "", Type())));
    if (info_ != nullptr && info_->infer != nullptr) {
      Result<Types> inferred = info_->infer(OpView(module_, id));
      if (!inferred.ok()) return evaluator_.Fault(inferred.error().message);
      like = *std::move(inferred);
    }
    for (size_t i = 0; i < like.size(); ++i) {
      if (i == results.size()) results.push_back(Datum::Of(module_.AddResult(id, "", Type())));
      module_[results[i].tensor()].type = like[i];
    }
    if (results.empty()) results.push_back(Datum::Of(module_.AddResult(id, "", Type())));
    return results.size() == 1 ? results[0] : evaluator_.List(results);
  }

 private:
  void Remove(Symbol name) {
    if (name.empty()) return;
    llvm::erase_if(op_.operands, [&](const Operand& operand) { return operand.name == name; });
    Attributes kept;
    for (const Attributes::Entry& entry : op_.attributes) {
      if (entry.name != name) kept.Set(entry.name.str(), entry.value);
    }
    op_.attributes = std::move(kept);
  }

  Datum AsTensor(Datum value) const {
    return value.is_op() ? evaluator_.MemberOf(value, Member::kOut, {}) : value;
  }

  void FindFloatType(llvm::ArrayRef<Datum> arguments) {
    const auto consider = [&](Datum value) {
      value = AsTensor(value);
      if (!float_type_ && value.is_tensor() && IsFloat(module_[value.tensor()].type.dtype)) {
        float_type_ = module_[value.tensor()].type.dtype;
      }
    };
    for (const Datum argument : arguments) {
      consider(argument.is_list() && argument.size() > 0 ? argument[0] : argument);
    }
    for (const Operand& operand : op_.operands) consider(Datum::Of(operand.value));
  }

  bool Add(Symbol name, Datum value) {
    if (value.is_none()) return true;
    const Param* param = info_ != nullptr ? info_->FindParam(name.str()) : nullptr;
    if (param != nullptr && param->is_attribute) {
      const std::optional<Attribute> attribute = ToAttribute(evaluator_, value);
      if (attribute) op_.attributes.Set(name.str(), *attribute);
      return attribute.has_value();
    }
    if (!value.is_list() || param == nullptr || !param->variadic) return AddOperand(name, value);
    for (size_t i = 0; i < value.size(); ++i) {
      if (!value[i].is_none() && !AddOperand(name, value[i])) return false;
    }
    return true;
  }

  bool AddOperand(Symbol name, Datum value) {
    value = AsTensor(value);
    if (!value.is_tensor()) {
      const std::optional<DraftLiteral> literal = ReadLiteral(evaluator_, value);
      value = literal ? AddConstant(evaluator_, *literal, DTypeFor(*literal)) : Datum::Unknown();
    }
    if (value.is_tensor()) op_.operands.push_back({name, value.tensor()});
    return value.is_tensor();
  }

  DType DTypeFor(const DraftLiteral& literal) const {
    if (literal.is_text()) return DType::kString;
    if (literal.is_flags()) return DType::kBool;
    if (!literal.AllAre(&Datum::is_integer)) return float_type_.value_or(DType::kFp32);
    const OpKind kind = info_ != nullptr ? info_->kind : OpKind::kOther;
    const bool elementwise = kind == OpKind::kBinary || kind == OpKind::kCompare;
    return elementwise ? float_type_.value_or(DType::kInt32) : DType::kInt32;
  }

  Evaluator& evaluator_;
  Module& module_;
  Op op_;
  const OpInfo* info_;
  std::optional<DType> float_type_;
};

std::optional<DType> ReadDType(Evaluator& evaluator, Datum name) {
  name = evaluator.Scalar(name);
  if (!name.is_string()) {
    evaluator.Mismatch("the name of a type", name);
    return std::nullopt;
  }
  const std::optional<DType> dtype = ParseDType(name.string());
  if (!dtype) evaluator.Fault(fmt::format("{} is no element type", Quote(name.string())));
  return dtype;
}

// An unknown element is an unknown dimension.
std::optional<Dims> ReadDims(Evaluator& evaluator, Datum shape) {
  shape = evaluator.Sequence(shape);
  if (!shape.is_list()) {
    evaluator.Mismatch("a shape", shape);
    return std::nullopt;
  }
  Dims dims;
  for (size_t i = 0; i < shape.size(); ++i) {
    const Datum dim = evaluator.Scalar(shape[i]);
    dims.push_back(dim.is_integer() ? std::max(dim.integer(), kUnknownDim) : kUnknownDim);
  }
  return dims;
}

}  // namespace

Datum DraftOp(Evaluator& evaluator, Symbol type, llvm::ArrayRef<Symbol> labels,
              llvm::ArrayRef<Datum> arguments) {
  Op op;
  op.type = type;
  return Draft(evaluator, std::move(op)).Build(labels, arguments, {});
}

Datum DraftCopy(Evaluator& evaluator, llvm::ArrayRef<Symbol> labels,
                llvm::ArrayRef<Datum> arguments) {
  if (!arguments[0].is_op()) return evaluator.Mismatch("an op to copy", arguments[0]);
  const Op& original = evaluator.module()[arguments[0].op()];
  if (!original.blocks.empty()) return evaluator.Fault("an op with blocks cannot be copied");
  Op op;
  op.type = original.type;
  op.operands = original.operands;
  op.attributes = original.attributes;
  Types like;
  for (const ValueId result : original.results) like.push_back(evaluator.module()[result].type);
  return Draft(evaluator, std::move(op)).Build(labels.drop_front(), arguments.drop_front(), like);
}

Datum DraftWithInputs(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments) {
  const Datum inputs = arguments[1];
  if (!arguments[0].is_op()) return evaluator.Mismatch("an op to copy", arguments[0]);
  if (!inputs.is_list()) return evaluator.Mismatch("a list of tensors", inputs);
  const llvm::SmallVector<Operand, 8> operands = evaluator.OrderedOperands(arguments[0].op());
  if (inputs.size() != operands.size()) {
    return evaluator.Fault(
        fmt::format("the op has {} inputs, not {}", operands.size(), inputs.size()));
  }
  llvm::SmallVector<Symbol, 8> labels(1);
  Data values = {arguments[0]};
  for (size_t i = 0; i < operands.size(); ++i) {
    labels.push_back(operands[i].name);
    values.push_back(inputs[i]);
  }
  return DraftCopy(evaluator, labels, values);
}

Datum DraftConstant(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments) {
  std::optional<DraftLiteral> literal = ReadLiteral(evaluator, arguments[0]);
  const std::optional<DType> dtype = ReadDType(evaluator, arguments[1]);
  if (!literal || !dtype) return Datum::Unknown();
  if (arguments.size() == 3) {
    const std::optional<Dims> dims = ReadDims(evaluator, arguments[2]);
    const int64_t count = dims ? Product(*dims) : kUnknownDim;
    if (count < 0 || !evaluator.Spend(2 * std::min<size_t>(count, UINT32_MAX)))
      return Datum::Unknown();
    if (literal->dims.empty()) literal->leaves.assign(count, Datum(literal->leaves[0]));
    literal->dims = *dims;
  }
  return AddConstant(evaluator, *literal, *dtype);
}

Datum RetypeDraft(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments) {
  const Datum tensor = arguments[0];
  if (!tensor.is_tensor()) return evaluator.Mismatch("a tensor", tensor);
  Value& value = (*evaluator.drafts())[tensor.tensor()];
  if (!evaluator.IsDraft(tensor.tensor()) || value.is_constant()) {
    return evaluator.Fault("only the result of a new op can be given a type");
  }
  const std::optional<DType> dtype = ReadDType(evaluator, arguments[1]);
  if (!dtype) return Datum::Unknown();
  const std::optional<Dims> dims =
      arguments.size() == 3 ? ReadDims(evaluator, arguments[2]) : std::nullopt;
  value.type = dims ? Type::Tensor(*dtype, *dims) : value.type.With(*dtype);
  return tensor;
}

std::optional<Attribute> ToAttribute(Evaluator& evaluator, Datum value) {
  const std::optional<DraftLiteral> literal = ReadLiteral(evaluator, value);
  if (!literal) return std::nullopt;
  const bool integers = literal->AllAre(&Datum::is_integer);
  if (literal->dims.empty()) {
    value = literal->leaves[0];
    if (literal->is_text()) return std::string(value.string());
    if (literal->is_flags()) return value.integer() != 0;
    return integers ? Attribute(value.integer()) : Attribute(value.real());
  }
  if (literal->is_text()) return literal->As<std::string>(&Datum::string);
  if (integers) return literal->As<int64_t>(&Datum::integer);
  return literal->As<double>(&Datum::real);
}

}  // namespace seamline::rules
