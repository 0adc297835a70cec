#include "passes/pass_manager.h"

#include <algorithm>
#include <chrono>

#include "ir/strings.h"
#include "ir/verifier.h"
#include "passes/calls.h"
#include "passes/canonicalise.h"
#include "passes/lower_to_mil.h"
#include "passes/model_fixes.h"
#include "passes/ort_optimize.h"
#include "passes/stages.h"

namespace seamline {
namespace {

constexpr PassInfo kPasses[] = {
    {"inline-calls", "Replace each call by its function's ops", InlineCalls},
    {"bind-shapes", "Give flexible inputs their --shape, or their default one", BindShapes},
    {"bind-params", "Make each input that --param names a constant", BindParams},
    {"infer-types", "Work out the type of every result", InferTypesPass},
    {"fold-constants", "Compute the ops whose operands are all constant", FoldConstants},
    {"fold-scale-axis", "Fold batch norms and scales into conv and linear weights", FoldScaleAxis},
    {"dynamic-to-static", "Make computed shapes constant where they are known", DynamicToStatic},
    {"alter-layout", "Move transposes through elementwise ops, and cancel them", AlterLayout},
    {"dead-code", "Remove the ops that no result depends on", RemoveDeadCode},
    {"ort-optimize", "Fold and fuse ONNX ops as ONNX Runtime does first", OrtOptimize},
    {"lower-to-mil", "Replace ONNX ops by MIL ops", LowerToMil},
    {"rewrite", "Apply the rewrites in --rules files; rewrite=NAME applies one"},
    {"freeze-shapes", "As bind-shapes, and the inputs then take no other shape", FreezeShapes},
    {"half-interface", "Make fp16 the inputs and outputs that are cast from and to fp32",
     HalveInterface},
    {"group-by-device", "Reorder ops so that those the accelerator refuses sit together", nullptr,
     GroupByDevice, Stage::kPlaced},
    {"merge-composite", "Group the ops that composites match", nullptr, MergeComposite},
    {"annotate-target", "Give each op its backends", nullptr, AnnotateTarget, Stage::kModel,
     Stage::kAnnotated},
    {"place", "Pick a backend for each op", nullptr, PlaceOps, Stage::kAnnotated, Stage::kPlaced},
    {"schedule", "Fix the order of execution, and so the segments", nullptr, Schedule,
     Stage::kPlaced, Stage::kScheduled},
    {"merge-regions", "Make one region of each segment", nullptr, MergeRegions, Stage::kScheduled,
     Stage::kScheduled},
    {"partition-graph", "Number the regions and check them", nullptr, PartitionGraph,
     Stage::kScheduled, Stage::kPartitioned},
};

Result<const PassInfo*> FindPass(std::string_view text) {
  const std::string_view name = text.starts_with("rewrite=") ? "rewrite" : text;
  std::vector<std::string> names;
  for (const PassInfo& pass : kPasses) {
    if (pass.name == name) return &pass;
    names.emplace_back(pass.name);
  }
  return Fail("unknown pass '{}' (`seamline opt --list` lists them){}", name,
              DidYouMean(name, names));
}

Result<int> Rewrite(PlanState& state, FunctionId function, std::string_view name) {
  const RuleSet& rules = state.target().rules();
  const RewriteOptions options{
      name.empty() ? rules.UserRewriteNames() : std::vector{std::string(name)},
      state.options().rewrite_params};
  SL_ASSIGN(const auto counts, ApplyRewrites(rules, options, state.MutableModule(), function));
  int total = 0;
  for (const auto& [rewrite, count] : counts) {
    if (count > 0)
      state.notes.push_back(
          fmt::format("rewrite {} was applied in {}", rewrite, Plural(count, "place")));
    total += count;
  }
  return total;
}

// Hand-written IR may have ops that come from no layer, and a plan lists only layers.
void AdoptOrphans(PlanState& state) {
  const auto is_orphan = [&](OpId op) { return state.module()[op].origins.empty(); };
  if (std::ranges::none_of(state.graph().ops, is_orphan)) return;
  const std::vector<CompositeMatch> composites = state.composites;
  Module& module = state.MutableModule();
  for (const FunctionId function : state.functions()) {
    int32_t index = 0;
    for (const OpId op : module.Walk(module[function].body)) {
      if (is_orphan(op) && OpView(module, op).kind() != OpKind::kStage) {
        module.AddLayer(op, module[function].name, Symbol(), index);
      }
      ++index;
    }
  }
  state.composites = composites;
}

}  // namespace

std::span<const PassInfo> AllPasses() { return kPasses; }

Status CheckPassName(std::string_view name) {
  SL_TRY(FindPass(name));
  return {};
}

// The first pass says whether there is anything to do; the others tidy up after it.
Result<int> PassManager::ApplyInTurn(const std::vector<std::string>& names) {
  int matches = 0;
  for (const std::string& name : names) {
    SL_ASSIGN(const PassInfo* pass, FindPass(name));
    SL_TRY(Reach(pass->needs));
    SL_ASSIGN(const int changed, Apply(*pass, ""));
    if (matches == 0) matches = changed;
    if (matches == 0) break;
  }
  return matches;
}

Result<int> PassManager::Apply(const PassInfo& pass, std::string_view argument) {
  if (!argument.empty()) {
    for (const RuleInfo& rule : state_.target().rules().List()) {
      if (rule.name == argument && !rule.pass.empty()) return ApplyInTurn(Split(rule.pass, ','));
    }
  }
  if (pass.analysis != nullptr) {
    if (pass.reaches == Stage::kAnnotated) AdoptOrphans(state_);
    SL_ASSIGN(const int matches, pass.analysis(state_));
    state_.stage = pass.reaches;
    return matches;
  }
  int matches = 0;
  for (const FunctionId function : state_.functions()) {
    SL_ASSIGN(const int changed,
              pass.transform != nullptr
                  ? pass.transform(state_.MutableModule(), function, state_.options())
                  : Rewrite(state_, function, argument));
    matches += changed;
  }
  if (matches > 0) {
    if (const Status status = Verify(state_.module()); !status.ok()) {
      return status.error().In(fmt::format("pass {} broke the model", pass.name));
    }
  }
  return matches;
}

Status PassManager::Run(const std::string& name) {
  SL_ASSIGN(const PassInfo* pass, FindPass(name));
  SL_TRY(Reach(pass->needs));
  const auto start = std::chrono::steady_clock::now();
  const std::string_view argument =
      std::string_view(name).substr(std::min(name.size(), pass->name.size() + 1));
  SL_ASSIGN(const int matches, Apply(*pass, argument));
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return observer_ ? observer_({name, matches, time.count()}) : Status();
}

Status PassManager::Run(const std::vector<std::string>& names) {
  for (const std::string& name : names) SL_TRY(Run(name));
  return {};
}

Status PassManager::Reach(Stage stage) {
  if (state_.stage >= stage) return {};
  return Run(std::string(std::ranges::find(kPasses, stage, &PassInfo::reaches)->name));
}

}  // namespace seamline
