#include "ir/infer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "ir/ops/propagate.h"
#include "ir/ops/shapes.h"
#include "ir/support/limits.h"

namespace seamline {
namespace {

class Inferrer {
 public:
  explicit Inferrer(Module& module)
      : module_(module), visits_left_(kVisitsPerOp * static_cast<int64_t>(module.num_ops())) {
    found_.values.resize(module.num_values());
  }

  Inference Run(llvm::ArrayRef<FunctionId> functions) && {
    for (const FunctionId function : functions) InferBlock(module_[function].body);
    return std::move(found_);
  }

 private:
  // Loops in loops are tried a number of times that grows with their depth. Past this many visits,
  // their variables keep their declared types.
  static constexpr int64_t kVisitsPerOp = 64;

  void InferBlock(BlockId block) {
    for (const OpId op : module_[block].ops) {
      --visits_left_;
      if (!module_[op].blocks.empty()) {
        const llvm::SaveAndRestore restore(
            always_runs_, always_runs_ && OpView(module_, op).kind() == OpKind::kStage);
        InferBlocksOf(op);
      }
      for (const ValueId result : module_[op].results) found_.values[result] = {};
      if (const Status status = InferOp(op); !status.ok()) {
        found_.errors.push_back(status.error().In(module_.Describe(op)));
        if (always_runs_ && !found_.certain_error) found_.certain_error = found_.errors.back();
      }
    }
  }

  Status InferOp(OpId id) {
    const OpView op(module_, id, &found_.values);
    if (op.kind() == OpKind::kStage && op.op().blocks.size() == 1) {
      return Narrow(op.op().results, TypesOf(module_[op.op().blocks[0]].results));
    }
    if (op.info() == nullptr || op.info()->infer == nullptr) return {};
    SL_ASSIGN(const Types types, op.info()->infer(op));
    SL_TRY(Narrow(op.op().results, types));
    PropagateValues(module_, id, found_.values);
    return {};
  }

  void InferBlocksOf(OpId id) {
    const OpView op(module_, id);
    if (op.Has("loop_vars") && InferLoop(op)) return;
    for (const BlockId block : op.op().blocks) {
      // A stage is a model of its own. Core ML converts what it is given, so only sizes carry over,
      // and only where they fit.
      if (op.kind() == OpKind::kStage) PassSizes(op.Inputs("inputs"), module_[block].arguments);
      if (op.info() != nullptr && op.info()->arguments != nullptr) {
        Offer(module_[block].arguments, op.info()->arguments(op));
      }
      InferBlock(block);
    }
  }

  // Narrows the values that `types` fit.
  void Offer(llvm::ArrayRef<ValueId> values, llvm::ArrayRef<Type> types) {
    for (const auto& [value, type] : llvm::zip(values, types)) {
      if (const std::optional<Type> both = Refine(module_[value].type, type)) Set(value, *both);
    }
  }

  void PassSizes(llvm::ArrayRef<ValueId> from, llvm::ArrayRef<ValueId> to) {
    for (size_t i = 0; i < to.size() && from.size() == to.size(); ++i) {
      Type given = module_[from[i]].type;
      given.dtype = module_[to[i]].type.dtype;
      if (const std::optional<Type> both = Refine(module_[to[i]].type, given)) Set(to[i], *both);
    }
  }

  // Assumes that the variables keep their first types, and gives up a size whenever the body
  // changes it. Returns false, having changed nothing, if that does not work out.
  bool InferLoop(const OpView& loop) {
    Types assumed = TypesOf(loop.Inputs("loop_vars"));
    const auto& blocks = loop.op().blocks;
    const std::vector<ValueId>& next = module_[blocks.back()].results;
    if (next.size() != assumed.size()) return false;
    while (visits_left_ > 0) {
      const Mark mark = Begin();
      bool fits = true;
      for (const BlockId block : blocks) {
        fits = fits && Narrow(module_[block].arguments, assumed).ok();
        if (fits) InferBlock(block);
      }
      bool holds = fits;
      for (size_t i = 0; i < assumed.size() && fits; ++i) {
        const Type common = Common(assumed[i], module_[next[i]].type);
        holds = holds && common == assumed[i];
        assumed[i] = common;
      }
      End(mark, holds);
      if (holds || !fits) return holds;
    }
    return false;
  }

  struct Mark {
    size_t changes;
    size_t errors;
    int refined;
  };

  Mark Begin() {
    ++open_trials_;
    return {changes_.size(), found_.errors.size(), found_.refined};
  }

  void End(const Mark& mark, bool keep) {
    --open_trials_;
    if (keep) return;
    for (; changes_.size() > mark.changes; changes_.pop_back()) {
      module_[changes_.back().first].type = changes_.back().second;
    }
    found_.errors.resize(mark.errors);
    found_.refined = mark.refined;
  }

  Types TypesOf(llvm::ArrayRef<ValueId> values) const {
    Types types;
    for (const ValueId value : values) types.push_back(module_[value].type);
    return types;
  }

  Status Narrow(llvm::ArrayRef<ValueId> values, llvm::ArrayRef<Type> types) {
    for (size_t i = 0; i < std::min(values.size(), types.size()); ++i) {
      const Type& declared = module_[values[i]].type;
      if (declared == types[i]) continue;
      if (types[i].dims.size() > kMaxTensorRank) {
        return Fail("would have more than {} dimensions", kMaxTensorRank);
      }
      std::optional<Type> both = Refine(declared, types[i]);
      if (!both) {
        return Fail("is declared as {}, but its operands give {}", declared.ToString(),
                    types[i].ToString());
      }
      Set(values[i], *both);
    }
    return {};
  }

  void Set(ValueId value, const Type& type) {
    SharedType& current = module_[value].type;
    if (current == type) return;
    ++found_.refined;
    if (open_trials_ > 0) changes_.emplace_back(value, current);
    current = type;
  }

  Module& module_;
  Inference found_;
  int64_t visits_left_;
  bool always_runs_ = true;  // of the block at hand
  int open_trials_ = 0;
  std::vector<std::pair<ValueId, SharedType>> changes_;  // the old types, while a loop is on trial
};

}  // namespace

Inference Infer(Module& module, FunctionId function) { return Inferrer(module).Run(function); }

Status InferTypes(Module& module, llvm::ArrayRef<FunctionId> functions) {
  const Inference inference = Inferrer(module).Run(functions);
  if (!inference.errors.empty()) return inference.errors.front();
  return {};
}

}  // namespace seamline
