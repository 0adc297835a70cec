// function-per-shape: the flexible function stays, so that no caller breaks, and static copies of
// it share its weights.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ir/dependencies.h"
#include "ir/support/strings.h"
#include "passes/analyses/fixing/calling.h"
#include "passes/transforms/canonicalise.h"
#include "targets/apple/specialise/passes.h"
#include "targets/apple/specialise/specialise.h"

namespace seamline::apple {
namespace {

// Each function is compiled by itself when the model is installed.
constexpr size_t kMostFunctions = 16;

// A length is the size of every axis that takes a range, apart from a batch.
Result<std::vector<InputShapes>> ShapesOfLengths(const Function& function,
                                                 const std::string& lengths) {
  std::vector<InputShapes> rows;
  for (const std::string& text : Split(lengths, ',')) {
    const int64_t length = ParseInt(text).value_or(0);
    if (length < 1) return Fail("lengths takes numbers such as 32,128, not {}", Quote(text));
    InputShapes row;
    for (const FlexibleInput& input : function.flexible_inputs) {
      if (!input.default_shape || input.default_shape->size() != input.ranges.size()) {
        return Fail("lengths is for a model whose flexible inputs all take a range");
      }
      Dims& shape = row.emplace_back(*input.default_shape);
      for (size_t axis = shape.size() > 1 ? 1 : 0; axis < shape.size(); ++axis) {
        const auto [lower, upper] = input.ranges[axis];
        if (lower == upper) continue;
        if (length < lower || (upper >= 0 && length > upper)) {
          return Fail("lengths: {} is outside the range that the model takes", length);
        }
        shape[axis] = length;
      }
    }
    if (!llvm::is_contained(rows, row)) rows.push_back(std::move(row));
  }
  return rows;
}

// The row that a plan would use, or else the first.
Result<size_t> PlannedRow(const PlanState& state, FunctionId function,
                          const std::vector<InputShapes>& rows) {
  Module bound = state.module();
  SL_TRY(BindShapes(bound, function, state.options()));
  InputShapes planned;
  for (const FlexibleInput& input : bound[function].flexible_inputs) {
    planned.push_back(bound[input.value].type.dims);
  }
  return static_cast<size_t>(std::ranges::find(rows, planned) - rows.begin()) % rows.size();
}

Result<int> AddStaticCopies(PlanState& state, FunctionId function) {
  const Function& source = state.module()[function];
  if (source.flexible_inputs.empty()) return 0;
  std::vector<InputShapes> rows = EnumeratedShapes(source);
  const std::string lengths = RewriteParameter(state, "lengths");
  if (rows.empty() && lengths != "none") {
    SL_ASSIGN(rows, ShapesOfLengths(source, lengths));
  }
  if (rows.empty()) return 0;
  const auto decline = [&](std::string why) {
    state.notes.push_back(std::move(why));
    return 0;
  };
  const std::string original(source.name.str());
  if (!MayHaveSiblings(state.module(), function)) {
    return decline("several functions need a model that was converted for iOS 18 or later");
  }
  if (rows.size() > kMostFunctions) {
    return decline(
        fmt::format("{} shapes would make over {} functions", rows.size(), kMostFunctions));
  }
  const auto writes = [&](OpId op) { return WritesState(state.module(), op); };
  if (llvm::any_of(state.module()[source.body].ops, writes)) return 0;
  SL_ASSIGN(const size_t planned, PlannedRow(state, function, rows));

  Module module = state.module();
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::string shape = FormatDims(rows[row][0]);
    const std::string name = fmt::format("{}_{}", original, shape);
    // It has been here before.
    if (state.module().FindFunction(name).valid()) return 0;
    const FunctionId copy = CloneFunction(module, function, name);
    if (const Status status = Specialise(module, copy, rows[row]); !status.ok()) {
      return decline(fmt::format("at {}, {}", shape, status.error().message));
    }
    Calling{.original = original, .stands_for = row == planned}.StoreIn(module[copy]);
  }
  // The flexible function is no longer the one that is scored, so nothing else would mend it.
  SL_TRY(FoldShapeArithmetic(module, function, state.options()));
  state.MutableModule() = std::move(module);
  return static_cast<int>(rows.size());
}

}  // namespace

Result<int> AddFunctionPerShape(PlanState& state, std::string_view /*argument*/) {
  int count = 0;
  for (const FunctionId function : state.functions()) {
    SL_ASSIGN(const int added, AddStaticCopies(state, function));
    count += added;
  }
  return count;
}

}  // namespace seamline::apple
