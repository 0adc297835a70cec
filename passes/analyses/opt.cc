#include "passes/analyses/opt.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "passes/planner.h"
#include "passes/transforms/transforms.h"

namespace seamline {
namespace {

Result<std::vector<std::string>> Expand(const std::vector<std::string>& names,
                                        const Target& target) {
  std::vector<std::string> passes;
  for (const std::string& name : names) {
    if (name == "default" || name == target.info().name) {
      llvm::append_range(passes, TargetPipeline(target));
    } else if (name == "canonicalise" || name == "canonicalize") {
      passes.insert(passes.end(), {"infer-types", "fold-constants", "fold-scale-axis",
                                   "dynamic-to-static", "fold-constants", "dead-code"});
    } else {
      SL_TRY(CatalogueOf(target).Find(name));
      passes.push_back(name);
    }
  }
  return passes;
}

// "rewrite" also means "rewrite=NAME".
bool Means(const std::string& name, const PassReport& pass) {
  return name == "all" || pass.name == name || pass.name.starts_with(name + "=");
}

// A copy of the module that shows the side tables as attributes, for printing.
Module Annotated(const PlanState& state) {
  Module module = state.module();
  for (size_t i = 0; i < state.composites.size(); ++i) {
    for (const OpId op : state.composites[i].ops) {
      module[op].attributes.Set("composite", fmt::format("{}#{}", state.composites[i].name, i));
    }
  }
  for (size_t i = 0; state.stage >= Stage::kAnnotated && i < module.num_ops(); ++i) {
    std::vector<std::string> backends;
    for (BackendId backend = 0; backend < state.info().backends.size(); ++backend) {
      const bool shown = state.stage == Stage::kAnnotated
                             ? state.support[OpId(i)].backends.contains(backend)
                             : state.placement[OpId(i)] == backend;
      if (shown) backends.push_back(state.info().backends[backend].name);
    }
    if (backends.empty()) continue;
    module[OpId(i)].attributes.Set(state.stage == Stage::kAnnotated ? "supported" : "on",
                                   std::move(backends));
  }
  for (size_t i = 0; state.stage >= Stage::kScheduled && i < state.segments.size(); ++i) {
    for (const OpId op : state.segments[i].ops)
      module[op].attributes.Set("segment", static_cast<int64_t>(i));
  }
  return module;
}

}  // namespace

Result<Outcome> RunExperiment(const Module& module, const Target& target,
                              const PlanOptions& options, const Pipeline& pipeline) {
  SL_ASSIGN(const std::vector<std::string> names, Expand(pipeline.passes, target));
  for (const std::string& name : pipeline.print_after) {
    if (name != "all") SL_TRY(CatalogueOf(target).Find(name));
  }
  SL_ASSIGN(const std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(module, target, options, functions);
  Outcome outcome;
  PassManager passes(state, [&](const PassReport& report) -> Status {
    outcome.passes.push_back(report);
    const auto asks_for_it = [&](const std::string& name) { return Means(name, report); };
    if (llvm::none_of(pipeline.print_after, asks_for_it)) return {};
    if (state.stage != Stage::kPartitioned) return pipeline.print(report.name, Annotated(state));
    SL_ASSIGN(const Module outlined, OutlineRegions(state));
    return pipeline.print(report.name, outlined);
  });
  SL_TRY(PrepareModel(state, passes));
  SL_TRY(passes.Run(names));
  SL_ASSIGN(outcome.plan, FinishPlan(state, passes));
  for (const std::string& name : pipeline.print_after) {
    if (name != "all" &&
        llvm::none_of(outcome.passes, [&](const PassReport& ran) { return Means(name, ran); })) {
      return Fail("--print-after {}: that pass is not in the pipeline", name);
    }
  }
  for (const Run& run : state.segments) outcome.ops += run.ops.size();
  if (pipeline.keep_module) outcome.module = state.module();
  if (pipeline.keep_outlined) {
    SL_ASSIGN(outcome.outlined, OutlineRegions(state));
  }
  return outcome;
}

}  // namespace seamline
