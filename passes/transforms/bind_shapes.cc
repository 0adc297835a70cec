// bind-shapes: gives each flexible input one shape, and infers the rest of the function from that.
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/shapes.h"
#include "ir/support/strings.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

std::string ListShapes(const std::vector<Dims>& shapes) {
  constexpr size_t kMostListed = 12;
  std::vector<Dims> sorted = shapes;
  llvm::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  std::vector<std::string> texts;
  for (const Dims& shape : llvm::ArrayRef<Dims>(sorted).take_front(kMostListed)) {
    texts.push_back(FormatDims(shape));
  }
  if (sorted.size() > kMostListed) texts.emplace_back("...");
  return Join(texts, ", ");
}

Status CheckRanges(const FlexibleInput& input, const Dims& shape) {
  if (shape.size() != input.ranges.size()) {
    return Fail("the input has rank {}", input.ranges.size());
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [lower, upper] = input.ranges[axis];
    if (shape[axis] < 0 || (shape[axis] >= lower && (upper < 0 || shape[axis] <= upper))) continue;
    if (upper < 0) return Fail("axis {} must be at least {}", axis, lower);
    if (upper == lower) return Fail("axis {} must be {}", axis, lower);
    return Fail("axis {} must be from {} to {}", axis, lower, upper);
  }
  return {};
}

class Binder {
 public:
  Binder(Module& module, FunctionId function) : module_(module), function_(function) {
    for (const FlexibleInput& input : inputs()) flexible_[input.value] = &input;
  }

  Result<int> Run(const std::map<std::string, Dims>& shapes) {
    for (const auto& [name, shape] : shapes) {
      SL_ASSIGN(const ValueId input, FindInput(module_, function_, "--shape", name));
      if (!input.valid()) continue;
      if (const Status status = Give(input, shape); !status.ok()) {
        return status.error().In(fmt::format("--shape {}={}", name, FormatDims(shape)));
      }
    }
    for (const FlexibleInput& input : inputs()) {
      if (!chosen_.contains(input.value)) Choose(input);
    }
    const int changed = Apply();
    InferAndNote(module_, function_);
    return changed;
  }

 private:
  const std::vector<FlexibleInput>& inputs() const { return module_[function_].flexible_inputs; }

  Status Give(ValueId value, const Dims& shape) {
    chosen_[value] = shape;
    const auto found = flexible_.find(value);
    const FlexibleInput* input = found != flexible_.end() ? found->second : nullptr;
    if (input != nullptr && !input->enumerated.empty()) return PickEnumerated(*input, shape);
    if (input != nullptr && !input->ranges.empty()) {
      SL_TRY(CheckRanges(*input, shape));
    } else if (!Refine(module_[value].type, Shaped(value, shape))) {
      return Fail("the input is declared as {}", module_[value].type.ToString());
    }
    return input != nullptr ? BindSymbols(*input, shape) : Status();
  }

  // Keeps the rows of the enumeration in which this input has this shape.
  Status PickEnumerated(const FlexibleInput& input, const Dims& shape) {
    std::vector<size_t> rows;
    for (size_t row = 0; row < input.enumerated.size(); ++row) {
      if (input.enumerated[row] == shape) rows.push_back(row);
    }
    if (rows.empty()) return Fail("the model allows only {}", ListShapes(input.enumerated));
    if (!rows_.empty() && input.enumerated.size() != row_count_) return {};
    if (!rows_.empty()) {
      llvm::erase_if(rows, [&](size_t row) { return !llvm::is_contained(rows_, row); });
    }
    if (rows.empty()) return Fail("the model does not allow it with the other shapes given");
    rows_ = std::move(rows);
    row_count_ = input.enumerated.size();
    return {};
  }

  Status BindSymbols(const FlexibleInput& input, const Dims& shape) {
    for (size_t axis = 0; axis < input.symbols.size() && axis < shape.size(); ++axis) {
      if (input.symbols[axis].empty() || shape[axis] < 0) continue;
      const int64_t size = symbols_.try_emplace(input.symbols[axis], shape[axis]).first->second;
      if (size != shape[axis]) {
        return Fail("'{}' cannot be both {} and {}", input.symbols[axis], size, shape[axis]);
      }
    }
    return {};
  }

  // An input that was not given follows those that were, and otherwise takes its default.
  void Choose(const FlexibleInput& input) {
    const Type& declared = module_[input.value].type;
    std::optional<Dims> shape = input.default_shape;
    if (!rows_.empty() && input.enumerated.size() == row_count_) {
      const auto is_default = [&](size_t row) { return input.enumerated[row] == shape; };
      if (const auto row = llvm::find_if(rows_, is_default); row != rows_.end()) rows_ = {*row};
      rows_.resize(1);
      shape = input.enumerated[rows_[0]];
    }
    if (!shape && declared.ranked) shape = declared.dims;
    if (!shape || (declared.ranked && declared.dims.size() != shape->size())) return;
    for (size_t axis = 0; axis < input.symbols.size() && axis < shape->size(); ++axis) {
      const auto bound = symbols_.find(input.symbols[axis]);
      if (bound != symbols_.end()) (*shape)[axis] = bound->second;
    }
    chosen_[input.value] = *shape;
  }

  Type Shaped(ValueId value, const Dims& shape) const {
    return {module_[value].type.kind, module_[value].type.dtype, true, shape};
  }

  int Apply() {
    int changed = 0;
    bool is_stale = false;
    for (const auto& [value, shape] : chosen_) {
      const std::optional<Type> refined = Refine(module_[value].type, Shaped(value, shape));
      is_stale |= !refined;
      const Type type = refined.value_or(Shaped(value, shape));
      changed += type != module_[value].type ? 1 : 0;
      module_[value].type = type;
    }
    if (is_stale) ForgetSizes();
    return changed;
  }

  // The function was typed for another shape, so none of its sizes can be trusted.
  void ForgetSizes() {
    const auto forget = [&](ValueId value) {
      module_[value].type = UnknownSizes(module_[value].type);
    };
    for (const OpId op : module_.Walk(module_[function_].body)) {
      if (OpView(module_, op).kind() == OpKind::kWeight) continue;
      llvm::for_each(module_[op].results, forget);
      for (const BlockId block : module_[op].blocks)
        llvm::for_each(module_[block].arguments, forget);
    }
  }

  Module& module_;
  FunctionId function_;
  std::map<ValueId, const FlexibleInput*> flexible_;
  std::map<ValueId, Dims> chosen_;
  std::map<std::string, int64_t> symbols_;
  std::vector<size_t> rows_;  // those of the enumeration that fit every shape given so far
  size_t row_count_ = 0;
};

}  // namespace

Result<int> BindShapes(Module& module, FunctionId function, const PlanOptions& options) {
  return Binder(module, function).Run(options.shapes);
}

}  // namespace seamline
