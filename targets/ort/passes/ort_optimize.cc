#include "targets/ort/passes/ort_optimize.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>

#include "passes/transforms/canonicalise.h"
#include "patterns/rules.h"
#include "targets/ort/functions.h"
#include "targets/ort/passes/steps.h"

namespace seamline {
namespace {

Result<RuleSet> LoadOptimiser() {
  RuleSet rules;
  ort::AddModelFunctions(rules);
  SL_TRY(rules.AddEmbedded("targets/ort/optimiser/"));
  return rules;
}

Result<int> ApplyOptimiser(const RuleSet& rules, const std::string& name, Module& module,
                           FunctionId function) {
  SL_ASSIGN(auto counts, ApplyRewrites(rules, {.names = {name}}, module, function));
  return counts[name];
}

// A fused op is charged to the layer that does its work: the MatMul, not the Add after it.
void ChargeMainLayers(Module& module, FunctionId function) {
  for (const OpId id : module.Walk(module[function].body)) {
    Op& op = module[id];
    auto* main = llvm::find_if(op.origins, [&](LayerId layer) {
      const Symbol type = module[layer].type;
      return type == op.type || (type == "onnx.MatMul" && op.type == "onnx.Gemm");
    });
    if (main != op.origins.end()) std::rotate(op.origins.begin(), main, main + 1);
  }
}

// In ONNX Runtime's order.
Result<int> OptimiseOnce(const RuleSet& rules, Module& module, FunctionId function) {
  int total = 0;
  for (const auto step :
       {ort::DropIdleOps, ort::FoldIntoConvs, ort::MergeEqualOps, ort::FoldConstantOps}) {
    SL_ASSIGN(const int count, step(module, function));
    total += count;
  }
  SL_ASSIGN(const int fused, ApplyOptimiser(rules, "fuse", module, function));
  SL_ASSIGN(const int layers, ApplyOptimiser(rules, "fuse_layers", module, function));
  return total + fused + layers;
}

}  // namespace

Result<int> OrtExpand(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  if (!HasDialect(module, function, "onnx")) return 0;
  SL_ASSIGN(const RuleSet rules, LoadOptimiser());
  return ApplyOptimiser(rules, "expand", module, function);
}

Result<int> OrtOptimize(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  constexpr int kMostRounds = 10;  // as ONNX Runtime's
  if (!HasDialect(module, function, "onnx")) return 0;
  SL_ASSIGN(const RuleSet rules, LoadOptimiser());
  SL_ASSIGN(int total, ApplyOptimiser(rules, "expand", module, function));
  for (int round = 0; round < kMostRounds; ++round) {
    SL_ASSIGN(const int changed, OptimiseOnce(rules, module, function));
    SL_ASSIGN(const int pushed, ort::PushTransposes(module, function));
    total += changed + pushed;
    if (changed + pushed == 0) break;
  }
  SL_ASSIGN(const int copied, ort::CopyDequantizes(module, function));
  ChargeMainLayers(module, function);
  return total + copied;
}

}  // namespace seamline
