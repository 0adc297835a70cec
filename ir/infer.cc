#include "ir/infer.h"

#include "ir/ops/op_view.h"

namespace seamline {

Status InferTypes(Module& module, FunctionId function) {
  for (const OpId id : module.Walk(module[function].body)) {
    const OpView op(module, id);
    if (op.info() == nullptr || op.info()->infer == nullptr) continue;
    const Result<Types> types = op.info()->infer(op);
    if (!types.ok()) return types.error().In(module.Describe(id));
    for (size_t i = 0; i < types->size() && i < op.op().results.size(); ++i) {
      Type& declared = module[op.op().results[i]].type;
      const std::optional<Type> refined = Refine(declared, (*types)[i]);
      if (!refined) {
        return Fail("{}: is declared as {}, but its operands give {}", module.Describe(id),
                    declared.ToString(), (*types)[i].ToString());
      }
      declared = *refined;
    }
  }
  return {};
}

}  // namespace seamline
