#include "targets/apple/fallback.h"

#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "ir/support/strings.h"
#include "targets/apple/model_limits.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

OpId FindTooWideConv(const Module& module, llvm::ArrayRef<OpId> ops, const SupportTable& support) {
  const auto* found = llvm::find_if(ops, [&](OpId op) {
    return llvm::any_of(support[op].rejections,
                        [](const OpSupport::Rejection& rejection) {
                          return rejection.refusal.rule == "width";
                        }) &&
           OpView(module, op).kind() == OpKind::kConv;
  });
  return found != ops.end() ? *found : OpId();
}

bool EnumeratesShapes(const Function& function) {
  return llvm::any_of(function.flexible_inputs,
                      [](const FlexibleInput& input) { return input.enumerated.size() > 1; });
}

struct Fallback {
  Refusal refusal;
  bool spares_gpu = true;
};

std::optional<Fallback> FindFallback(const Module& module, FunctionId function,
                                     llvm::ArrayRef<OpId> ops, const Chip& chip,
                                     const SupportTable& support) {
  const Symbol shape("mil.shape");
  if (EnumeratesShapes(module[function]) &&
      llvm::any_of(ops, [&](OpId op) { return module[op].type == shape; })) {
    return Fallback{{.rule = fmt::format("{}enumerated_shapes", kFallbackRulePrefix),
                     .message = "the model lists its input shapes yet computes sizes at run time, "
                                "so with the ANE allowed all of it falls back to the CPU",
                     .evidence = Evidence::kUnknown,
                     .source = "bab321-AI/laya-coreml (M3 Max, macOS 27.2); coremltools "
                               "guide, FAQs",
                     .fix = "convert one model, or one function, for each fixed shape"},
                    /*spares_gpu=*/false};
  }
  // A phone plans such a model op by op.
  const OpId wide = chip.is_phone() ? OpId() : FindTooWideConv(module, ops, support);
  if (!wide.valid()) return std::nullopt;
  const int64_t limit = chip.values.at("max_width");
  return Fallback{
      {.rule = fmt::format("{}wide_conv", kFallbackRulePrefix),
       .message = fmt::format("a convolution is wider than {}, so the ANE's compiler fails on the "
                              "whole model",
                              limit),
       .limit = std::to_string(limit),
       .evidence = chip.values.at("generation") <= 14 ? Evidence::kMeasured : Evidence::kInferred,
       .source = "FluidInference/mobius (M2); framallo/kokoro-coreml (M1, M2 Ultra)",
       .fix = "shorten the input, or cut the model before the first such convolution"}};
}

}  // namespace

void ApplyFallback(const Graph& graph, const Chip& chip, const TargetInfo& info,
                   SupportTable& support) {
  if (info.backends.back().device != kNeuralEngine) return;
  for (const FunctionId function : graph.functions) {
    const std::vector<OpId> ops = graph.module.Walk(graph.module[function].body);
    const std::optional<Fallback> fallback =
        FindFallback(graph.module, function, ops, chip, support);
    for (BackendId backend = 0; fallback && backend < info.backends.size(); ++backend) {
      const Device device = info.backends[backend].device;
      if (device == Device::kCpu || (device == Device::kGpu && fallback->spares_gpu)) continue;
      for (const OpId op : ops) {
        if (support[op].backends.contains(backend)) support.Refuse(op, backend, fallback->refusal);
      }
    }
  }
}

// These chances are judgements: each cause rests on a report or two, and no record has a rate.
FailureRisk RiskOfFailure(const Graph& graph, const Chip& chip, const SupportTable& support) {
  const Module& module = graph.module;
  if (IsOversized(graph, chip)) return {0.3, "the ANE may not load this many weights"};
  if (FindTooWideConv(module, graph.ops, support).valid()) {
    return {0.2, "a convolution this wide makes the ANE's compiler fail on a Mac"};
  }
  for (const FunctionId function : graph.functions) {
    const auto states = llvm::count_if(module[module[function].body].arguments, [&](ValueId value) {
      return module[value].type.kind == TypeKind::kState;
    });
    if (states > 2) return {0.2, "models with more than two states have failed on the ANE"};
    if (!module[function].flexible_inputs.empty()) {
      return {0.15, "models with flexible shapes have failed to compile for the ANE"};
    }
  }
  return {0.01, "the ANE's compiler may fail for a cause that is not known"};
}

}  // namespace seamline::apple
