// dead-code: removes the ops that no result and no state depends on.
#include <llvm/ADT/STLExtras.h>

#include "ir/dependencies.h"
#include "ir/editor.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

class Sweeper {
 public:
  explicit Sweeper(Module& module) : module_(module), editor_(module), live_(module.num_values()) {}

  Result<int> Run(FunctionId function) {
    Sweep(module_[function].body);
    SL_TRY(editor_.Commit());
    return count_;
  }

 private:
  // An op without results can only be there for an effect, known to us or not.
  bool IsNeeded(OpId op) const {
    const auto& results = module_[op].results;
    return results.empty() || llvm::any_of(results, [&](ValueId value) { return live_[value]; }) ||
           WritesState(module_, op);
  }

  void Sweep(BlockId block) {
    for (const ValueId result : module_[block].results) live_[result] = true;
    for (const OpId op : llvm::reverse(module_[block].ops)) {
      if (!IsNeeded(op)) {
        editor_.Erase(op);
        ++count_;
        continue;
      }
      for (const BlockId nested : module_[op].blocks) Sweep(nested);
      for (const Operand& operand : module_[op].operands) live_[operand.value] = true;
    }
  }

  Module& module_;
  Editor editor_;
  IdMap<ValueId, uint8_t> live_;
  int count_ = 0;
};

}  // namespace

Result<int> RemoveDeadCode(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  return Sweeper(module).Run(function);
}

}  // namespace seamline
