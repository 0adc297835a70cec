#include "targets/apple/rewrites/rewrites.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/embedded.h"
#include "ir/support/strings.h"

namespace seamline::apple {
namespace {

// Walks give up beyond this many tensors, with the answer that stops the rewrite.
constexpr size_t kMostTensors = 256;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

template <typename T>
bool IsAmong(std::initializer_list<T> list, T item) {
  return llvm::is_contained(list, item);
}

// Whether the operand is what an op computes on, rather than an index, an axis or a shape.
bool IsData(const Operand& operand) {
  return IsAmong<std::string_view>({"x", "y", "a", "b", "values"}, operand.name.str());
}

// Whether it comes out of a loop or a branch, where it is no longer followed.
bool LeavesBlock(const Module& module, const Uses& uses, ValueId value) {
  for (size_t i = 0; uses.is_returned(value) && i < module.num_blocks(); ++i) {
    const Block& block = module[BlockId(i)];
    if (block.parent.valid() && llvm::is_contained(block.results, value)) return true;
  }
  return false;
}

// Not the argument of a loop's block, which no user has vouched for.
bool IsModelInput(const Module& module, ValueId value) {
  return llvm::any_of(module.functions(), [&](FunctionId function) {
    return llvm::is_contained(module[module[function].body].arguments, value);
  });
}

// As a version of iOS; the latest, for a module that names none.
int64_t OpsetAround(const Module& module, OpId op) {
  constexpr int64_t kLatest = 99;
  const auto version = [](const Attributes& attributes) -> std::optional<int64_t> {
    const std::string opset = attributes.String("opset").value_or("");
    return opset.starts_with("ios") ? ParseInt(opset.substr(3)) : std::nullopt;
  };
  BlockId block = module[op].block;
  for (; module[block].parent.valid(); block = module[module[block].parent].block) {
    if (const auto of_stage = version(module[module[block].parent].attributes)) return *of_stage;
  }
  for (const FunctionId id : module.functions()) {
    if (module[id].body == block) return version(module[id].attributes).value_or(kLatest);
  }
  return kLatest;
}

// Whether all that is made from `start` ends as a mask: added to what a softmax reads, given to
// attention, or compared.
bool OnlyMasks(const Module& module, const Uses& uses, ValueId start) {
  constexpr size_t kMostMaskTensors = 4 * kMostTensors;
  llvm::SmallDenseSet<uint32_t, 16> seen;
  std::vector<ValueId> stack = {start};
  while (!stack.empty()) {
    const ValueId value = stack.back();
    stack.pop_back();
    if (uses.is_returned(value) || seen.size() > kMostMaskTensors) return false;
    for (const OpId user : uses.users(value)) {
      const OpView op(module, user);
      const std::string_view type = op.type().base();
      if (type == "softmax" || op.Input("attn_mask") == value || op.kind() == OpKind::kShape ||
          op.kind() == OpKind::kCompare) {
        continue;
      }
      const bool passes_on =
          IsAmong<std::string_view>({"add", "select", "maximum", "minimum"}, type) ||
          (value == start && type == "mul") || (type == "cast" && IsFloat(op.ResultType().dtype)) ||
          IsAmong({OpKind::kReshape, OpKind::kTranspose, OpKind::kSlice, OpKind::kConcat,
                   OpKind::kTile},
                  op.kind());
      if (!passes_on) return false;
      for (const ValueId result : op.op().results) {
        if (seen.insert(result.index).second) stack.push_back(result);
      }
    }
  }
  return true;
}

// Whether an integer, or any integer computed from it, picks elements or gives a size.
bool UsedAsIndex(const Module& module, const Uses& uses, ValueId start) {
  llvm::SmallDenseSet<uint32_t, 16> seen;
  std::vector<ValueId> stack = {start};
  while (!stack.empty()) {
    const ValueId value = stack.back();
    stack.pop_back();
    if (LeavesBlock(module, uses, value)) return true;
    for (const OpId user : uses.users(value)) {
      for (const Operand& operand : module[user].operands) {
        if (operand.value == value && !IsData(operand)) return true;
      }
      for (const ValueId result : module[user].results) {
        if (IsInteger(module[result].type.dtype) && seen.insert(result.index).second) {
          stack.push_back(result);
        }
      }
    }
    if (seen.size() > kMostTensors) return true;
  }
  return false;
}

// Bounds the magnitude of integers, given the bound that the user vouches for on those that enter.
class Magnitudes {
 public:
  Magnitudes(const Module& module, const Uses& uses, double vouched)
      : module_(module), uses_(uses), vouched_(vouched) {}

  // The recursion ends at kMostTensors.
  double Of(ValueId id) {
    if (const auto found = known_.find(id.index); found != known_.end()) return found->second;
    if (known_.size() == kMostTensors) return kUnbounded;
    known_[id.index] = kUnbounded;
    const double bound = Compute(id);
    return known_[id.index] = bound;
  }

 private:
  double Compute(ValueId id) {
    const Value& value = module_[id];
    if (value.type.dtype == DType::kBool) return 1;
    if (!IsInteger(value.type.dtype)) return vouched_;
    if (value.is_constant()) return OfConstant(*value.constant);
    if (value.producer.valid()) return OfResult(OpView(module_, value.producer));
    if (!IsModelInput(module_, id)) return kUnbounded;
    // An input that is also an index is a token or the like, and no length.
    return UsedAsIndex(module_, uses_, id) ? kUnbounded : vouched_;
  }

  static double OfConstant(const Tensor& tensor) {
    const Result<std::vector<double>> values = tensor.Doubles();
    if (!values.ok()) return kUnbounded;
    double bound = 0;
    for (const double value : *values) bound = std::max(bound, std::abs(value));
    return bound;
  }

  double OfResult(const OpView& op) {
    double largest = 0;
    double sum = 0;
    double product = 1;
    for (const Operand& operand : op.op().operands) {
      if (!IsData(operand)) continue;
      const double bound = Of(operand.value);
      if (bound == kUnbounded) return kUnbounded;
      largest = std::max(largest, bound);
      sum += bound;
      product *= bound;
    }
    const std::string_view type = op.type().base();
    if (type == "add" || type == "sub") return sum;
    if (type == "mul") return product;
    if (type == "reduce_sum" || type == "cumsum") return largest * Terms(op);
    const bool keeps_values =
        IsAmong<std::string_view>({"maximum", "minimum", "abs", "select", "cast", "floor_div",
                                   "reduce_max", "reduce_min"},
                                  type) ||
        IsAmong(
            {OpKind::kReshape, OpKind::kTranspose, OpKind::kSlice, OpKind::kConcat, OpKind::kTile},
            op.kind());
    return keeps_values ? largest : kUnbounded;
  }

  // How many elements go into one sum.
  static double Terms(const OpView& op) {
    const Type& input = op.InputType("x");
    const std::optional<std::vector<int64_t>> axes =
        op.Ints(op.type() == "mil.cumsum" ? "axis" : "axes");
    if (!axes || !input.is_static()) return kUnbounded;
    double terms = 1;
    for (const int64_t axis : *axes) {
      if (axis < -input.rank() || axis >= input.rank()) return kUnbounded;
      terms *= static_cast<double>(input.dims[(axis + input.rank()) % input.rank()]);
    }
    return terms;
  }

  const Module& module_;
  const Uses& uses_;
  double vouched_;
  llvm::DenseMap<uint32_t, double> known_;
};

}  // namespace

Status AddRewrites(RuleSet& rules) {
  using Arguments = std::span<const NativeArgument>;
  rules.AddFunction(
      "used_as_index", 1,
      [](const Module& module, const Uses& uses, Arguments arguments) -> std::optional<Attribute> {
        if (!arguments[0].tensor.valid()) return std::nullopt;
        return UsedAsIndex(module, uses, arguments[0].tensor);
      });
  rules.AddFunction(
      "magnitude", 2,
      [](const Module& module, const Uses& uses, Arguments arguments) -> std::optional<Attribute> {
        const std::optional<double> vouched =
            arguments[1].value ? AsDouble(*arguments[1].value) : std::nullopt;
        if (!arguments[0].tensor.valid() || !vouched) return std::nullopt;
        return Magnitudes(module, uses, *vouched).Of(arguments[0].tensor);
      });
  rules.AddFunction(
      "opset", 1,
      [](const Module& module, const Uses&, Arguments arguments) -> std::optional<Attribute> {
        if (!arguments[0].op.valid()) return std::nullopt;
        return OpsetAround(module, arguments[0].op);
      });
  rules.AddFunction(
      "only_masks", 1,
      [](const Module& module, const Uses& uses, Arguments arguments) -> std::optional<Attribute> {
        if (!arguments[0].tensor.valid()) return std::nullopt;
        return OnlyMasks(module, uses, arguments[0].tensor);
      });
  rules.AddFunction(
      "is_named", 2,
      [](const Module& module, const Uses&, Arguments arguments) -> std::optional<Attribute> {
        const auto names = arguments[1].value ? AsString(*arguments[1].value) : std::nullopt;
        if (!arguments[0].tensor.valid() || !names) return std::nullopt;
        return llvm::is_contained(Split(*names, ','), module[arguments[0].tensor].name);
      });
  // The first files also have a hazard, which every plan needs.
  static constexpr std::string_view kFirst = "targets/apple/rewrites/0-";
  SL_TRY(rules.AddEmbedded(kFirst));
  rules.DeferRewrites([](RuleSet& later) -> Status {
    for (const EmbeddedFile& file : EmbeddedFilesUnder("targets/apple/rewrites/")) {
      if (!file.path.starts_with(kFirst)) SL_TRY(later.AddEmbedded(file.path));
    }
    return {};
  });
  return {};
}

}  // namespace seamline::apple
