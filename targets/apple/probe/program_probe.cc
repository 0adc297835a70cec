// Probes of MIL ops.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/nn/shapes.h"
#include "targets/apple/probe/builders.h"

namespace seamline {
namespace {

using Operands = decltype(Op::operands);

bool IsPortType(DType dtype) {
  return dtype == DType::kFp16 || dtype == DType::kFp32 || dtype == DType::kInt32;
}

// A sparse weight has as many ones in its mask as it has values.
Tensor StandInMask(const OpView& op, const Type& type) {
  const char* values = op.Has("nonzero_data") ? "nonzero_data" : "indices_nonzero_data";
  const int64_t size = type.bytes().value_or(0);
  const int64_t ones = std::min(op.InputType(values).elements().value_or(0), size * 8);
  std::string bytes(static_cast<size_t>(ones / 8), '\xff');
  bytes += static_cast<char>((1 << (ones % 8)) - 1);
  bytes.resize(static_cast<size_t>(size));
  return Tensor::FromBytes(type, std::move(bytes));
}

class Builder {
 public:
  explicit Builder(std::string_view opset) : body_(module_[module_.AddFunction("main")].body) {
    module_.format = "mlprogram";
    // An fp16 input needs iOS 16.
    module_[FunctionId(0)].attributes.Set("opset",
                                          std::max<std::string>(std::string(opset), "ios16"));
  }

  Result<Module> Build(const OpView& op, Padding padding) && {
    ValueId context;
    if (padding.convs > 0) context = Convs(ContextInput(), padding.convs);
    SL_ASSIGN(Operands operands, CopyOperands(op, context));
    std::vector<ValueId> results = Copy(op, operands, std::string(kSubject));
    for (int copy = 1; copy < padding.copies; ++copy) {
      const auto is_live = [&](const Operand& operand) {
        return !IsWeight(module_, operand.value);
      };
      llvm::find_if(operands, is_live)->value = results[0];
      results = Copy(op, operands, fmt::format("{}_copy{}", kSubject, copy));
    }
    if (op.effect() == Effect::kWrite) {
      results = {Add("read_state", {{Symbol("input"), OpView(module_, last_).Input("input")}})};
    }
    if (context.valid()) {
      // A shape is known before the model runs, so it could tie nothing together.
      if (op.kind() != OpKind::kShape) {
        for (const ValueId result : results) context = Binary("add", context, Mean(result));
        results.clear();
      }
      results.push_back(Convs(context, padding.convs));
    }
    module_[body_].results = results;
    return std::move(module_);
  }

  Module BuildConv() && {
    module_[body_].results = {Convs(ContextInput(), 1)};
    return std::move(module_);
  }

 private:
  std::string Name(std::string_view stem) const {
    return fmt::format("{}_{}", stem, module_.num_values());
  }

  Operand Constant(std::string_view name, Tensor tensor) {
    return {Symbol(name), module_.AddConstant(Name(name), std::move(tensor))};
  }

  Types InferredTypes(OpId id) const {
    const OpView op(module_, id);
    Result<Types> types = op.info()->infer != nullptr ? op.info()->infer(op) : Types();
    return types.ok() ? *std::move(types) : Types();
  }

  ValueId Add(std::string_view type, Operands operands) {
    const OpId id = module_.AppendOp(
        body_, {.type = Symbol(fmt::format("mil.{}", type)), .operands = std::move(operands)});
    const Types types = InferredTypes(id);
    return module_.AddResult(id, Name(type), types.empty() ? Type() : types[0]);
  }

  ValueId Binary(std::string_view type, ValueId x, ValueId y) {
    return Add(type, {{Symbol("x"), x}, {Symbol("y"), y}});
  }

  ValueId Cast(ValueId x, DType dtype) {
    if (module_[x].type.dtype == dtype) return x;
    return Add("cast",
               {{Symbol("x"), x}, Constant("dtype", ToTensor(std::string(DTypeName(dtype))))});
  }

  // One number that depends on all of `x`, and so ties two parts of the probe together.
  ValueId Mean(ValueId x) {
    x = Cast(x, DType::kFp16);
    return module_[x].type.rank() == 0 ? x : Add("reduce_mean", {{Symbol("x"), x}});
  }

  ValueId ContextInput() {
    const Type type = Type::Tensor(DType::kFp16, {1, kContextChannels, kContextSize, kContextSize});
    return module_.AddArgument(body_, "context", type);
  }

  ValueId Convs(ValueId x, int count) {
    if (!weight_) {
      const Dims dims = {kContextChannels, kContextChannels, kContextKernel, kContextKernel};
      weight_ = Constant("weight", StandIn(Type::Tensor(DType::kFp16, dims)));
    }
    for (int i = 0; i < count; ++i) {
      x = Add("conv",
              {{Symbol("x"), x}, *weight_, Constant("pad_type", ToTensor(std::string("same")))});
    }
    return x;
  }

  // Core ML takes only arrays, of few types; the rest are made from those.
  Result<ValueId> Input(const Type& type, ValueId& context) {
    if (!type.is_static()) return Fail("a size of its input is unknown");
    if (type.kind == TypeKind::kState) return module_.AddArgument(body_, Name("state"), type);
    if (type.elements().value_or(0) == 0 || BitWidth(type.dtype) < 8) {
      return Fail("no input can be {}", type.ToString());
    }
    const DType port = IsPortType(type.dtype) ? type.dtype : DType::kFp16;
    ValueId x = module_.AddArgument(body_, Name("x"),
                                    Type::Tensor(port, type.dims.empty() ? Dims{1} : type.dims));
    if (type.dims.empty()) x = Add("squeeze", {{Symbol("x"), x}});
    if (context.valid() && port == DType::kFp16) {
      x = Binary("add", x, Mean(std::exchange(context, ValueId())));
    }
    return Cast(x, type.dtype);
  }

  Result<ValueId> CopyFixed(const OpView& op, const Operand& operand) {
    const Value& value = op.module()[operand.value];
    const std::string_view name = operand.name.str();
    const Tensor* contents = op.Contents(operand.value);
    if (contents == nullptr)
      return CopyCompressed(OpView(op.module(), value.producer), operand.value);
    if (op.kind() == OpKind::kWeight && name.ends_with("mask")) {
      return Constant(name, StandInMask(op, value.type)).value;
    }
    if (!IsData(op, operand)) return Constant(name, *contents).value;
    if (!value.type.bytes()) return Fail("its '{}' has no known size", name);
    // Zero is the one index that is always in range.
    const bool is_index = value.type.dtype == DType::kInt32 || op.kind() == OpKind::kGather;
    if (!is_index || IsFloat(value.type.dtype)) return Constant(name, StandIn(value.type)).value;
    const std::string zeros(static_cast<size_t>(*value.type.bytes()), '\0');
    return Constant(name, Tensor::FromBytes(value.type, zeros)).value;
  }

  Result<ValueId> CopyCompressed(const OpView& op, ValueId wanted) {
    constexpr size_t kMostSteps = 16;
    if (!copied_.contains(wanted)) {
      if (++steps_ > kMostSteps) return Fail("its weights are compressed in too many steps");
      ValueId no_context;
      SL_ASSIGN(const Operands operands, CopyOperands(op, no_context));
      const std::vector<ValueId> results = Copy(op, operands, Name("expanded"));
      for (size_t i = 0; i < results.size(); ++i) copied_[op.op().results[i]] = results[i];
    }
    return copied_[wanted];
  }

  Result<Operands> CopyOperands(const OpView& op, ValueId context) {
    Operands operands;
    for (const Operand& operand : op.op().operands) {
      SL_ASSIGN(const ValueId value, IsFixed(op, operand)
                                         ? CopyFixed(op, operand)
                                         : Input(op.TypeOf(operand.value), context));
      operands.push_back({operand.name, value});
    }
    return operands;
  }

  // A size that the model computed may be unknown now that its operands are inputs.
  std::vector<ValueId> Copy(const OpView& op, const Operands& operands, const std::string& name) {
    last_ = module_.AppendOp(
        body_, {.type = op.type(), .operands = operands, .attributes = op.op().attributes});
    const Types types = InferredTypes(last_);
    std::vector<ValueId> results;
    for (size_t i = 0; i < op.op().results.size(); ++i) {
      Type type = i < types.size() && types[i].ranked ? types[i] : op.ResultType(i);
      type.dtype = op.ResultType(i).dtype;
      results.push_back(module_.AddResult(last_, i == 0 ? name : Name(name), type));
    }
    return results;
  }

  Module module_;
  BlockId body_;
  OpId last_;
  std::optional<Operand> weight_;
  std::map<ValueId, ValueId> copied_;
  size_t steps_ = 0;
};

}  // namespace

bool IsFixed(const OpView& op, const Operand& operand) {
  if (IsWeight(op.module(), operand.value)) return true;
  const auto is_unknown = [&](const Operand& other) {
    return op.Contents(other.value) == nullptr && !IsWeight(op.module(), other.value);
  };
  return op.Contents(operand.value) != nullptr && llvm::any_of(op.op().operands, is_unknown);
}

bool IsData(const OpView& op, const Operand& operand) {
  constexpr int64_t kMostParameters = 64;
  const Tensor* contents = op.Contents(operand.value);
  const Type& type = op.TypeOf(operand.value);
  if (contents == nullptr || !contents->in_memory()) return true;
  if (type.dtype == DType::kString) return false;
  if (!IsFloat(type.dtype)) return type.elements().value_or(0) > kMostParameters;
  const bool is_factor = op.kind() == OpKind::kBinary && op.type() != "mil.pow";
  return type.elements() != 1 || is_factor || operand.name == "scale";
}

Tensor StandIn(const Type& type) {
  // A run of a prime number of whole bytes, repeated. Small floats keep sums within fp16.
  constexpr int64_t kRun = int64_t{1021} * 8;
  std::minstd_rand random;
  const int64_t largest =
      type.dtype == DType::kBool ? 1 : (1 << std::clamp(BitWidth(type.dtype) - 1, 1, 7)) - 1;
  std::vector<double> values(static_cast<size_t>(std::min(kRun, type.elements().value_or(0))));
  for (double& value : values) {
    const auto step = static_cast<double>(1 + static_cast<int64_t>(random()) % largest);
    value = IsFloat(type.dtype) ? step / (1 << 15) : step;
  }
  const Tensor run = Tensor::FromDoubles(Type::Tensor(type.dtype, {std::ssize(values)}), values);
  const Result<std::string_view> pattern = run.Bytes();
  const auto size = static_cast<size_t>(type.bytes().value_or(0));
  std::string bytes;
  while (bytes.size() < size) bytes += pattern.ok() ? *pattern : "\x11";
  bytes.resize(size);
  return Tensor::FromBytes(type, std::move(bytes));
}

bool CanRepeat(const OpView& op) {
  const auto is_live = [&](const Operand& operand) { return !IsFixed(op, operand); };
  const auto* first = llvm::find_if(op.op().operands, is_live);
  const Type& result = op.ResultType();
  // Copies of an op that only renames or moves its input would cancel.
  const bool computes = op.kind() < OpKind::kReshape && op.kind() != OpKind::kCast;
  if (!computes || first == op.op().operands.end() || op.op().results.size() != 1) return false;
  const Type input = op.type().dialect() == "nn" ? nn::InputType(op) : op.TypeOf(first->value);
  return input == result && result.rank() > 0 && IsPortType(result.dtype);
}

Result<Module> BuildProgramProbe(const OpView& op, std::string_view opset, Padding padding) {
  const auto is_tensor = [&](ValueId result) {
    return op.TypeOf(result).kind == TypeKind::kTensor && op.TypeOf(result).ranked;
  };
  if (op.info() == nullptr) return Fail("its type is not known");
  if (op.kind() == OpKind::kControl || op.kind() == OpKind::kList ||
      !llvm::all_of(op.op().results, is_tensor)) {
    return Fail("it cannot stand alone");
  }
  return Builder(opset).Build(op, padding);
}

Module ContextConv() { return Builder("ios16").BuildConv(); }

}  // namespace seamline
