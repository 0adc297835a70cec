// The passes that simplify a model before it is partitioned. Each is a Transform, and has a file of
// its own; docs/reference/passes.md shows what each does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/infer.h"
#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"

namespace seamline {

Result<int> BindShapes(Module& module, FunctionId function, const PlanOptions& options);
Result<int> BindParams(Module& module, FunctionId function, const PlanOptions& options);
Result<int> InferTypesPass(Module& module, FunctionId function, const PlanOptions& options);
Result<int> FoldConstants(Module& module, FunctionId function, const PlanOptions& options);
Result<int> FoldScaleAxis(Module& module, FunctionId function, const PlanOptions& options);
Result<int> DynamicToStatic(Module& module, FunctionId function, const PlanOptions& options);
Result<int> AlterLayout(Module& module, FunctionId function, const PlanOptions& options);
Result<int> RemoveDeadCode(Module& module, FunctionId function, const PlanOptions& options);

// Infers types. Ops that do not fit together get a note, since such a model can still be planned.
Inference InferAndNote(Module& module, FunctionId function);

// The input that a user names with `flag`. Invalid if only another subgraph of the model has it.
Result<ValueId> FindInput(const Module& module, FunctionId function, std::string_view flag,
                          const std::string& name);

// Whether some op of `function` is of this dialect.
bool HasDialect(const Module& module, FunctionId function, std::string_view dialect);

// Adds `note` unless the module has it.
void AddNote(Module& module, std::string note);

// Counts the places that a pass leaves as they are because it cannot read their weights.
class MissingWeights {
 public:
  // Whether the values of `tensor`, which `op` needs, can be read.
  bool Check(const Tensor& tensor, OpId op);
  void Note(Module& module, std::string_view pass) const;

 private:
  std::vector<OpId> ops_;
  std::string cause_;
};

}  // namespace seamline
