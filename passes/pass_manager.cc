#include "passes/pass_manager.h"

#include <algorithm>
#include <chrono>

#include "ir/support/strings.h"
#include "ir/verifier.h"
#include "passes/partition/partition.h"
#include "passes/transforms/canonicalise.h"
#include "passes/transforms/transforms.h"

namespace seamline {
namespace {

Result<int> Rewrite(PlanState& state, std::string_view name) {
  const RuleSet& rules = state.target().rules();
  const RewriteOptions options{
      name.empty() ? rules.UserRewriteNames() : std::vector{std::string(name)},
      state.options().rewrite_params};
  int total = 0;
  SL_ASSIGN(const auto counts,
            ApplyRewrites(rules, options, state.MutableModule(), state.functions()));
  for (const auto& [rewrite, count] : counts) {
    if (count == 0) continue;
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

template <Result<int> (*kPass)(PlanState&)>
constexpr PassInfo OnState(std::string_view name, std::string_view summary, Stage needs,
                           Stage reaches) {
  const auto run = [](PlanState& state, std::string_view /*argument*/) { return kPass(state); };
  return {name, summary, run, /*is_transform=*/false, needs, reaches};
}

constexpr PassInfo kPasses[] = {
    {"inline-calls", "Replace each call by its function's ops", OnEachFunction<InlineCalls>},
    {"bind-shapes", "Give flexible inputs their --shape, or their default one",
     OnEachFunction<BindShapes>},
    {"bind-params", "Make each input that --param names a constant", OnEachFunction<BindParams>},
    {"infer-types", "Work out the type of every result", OnEachFunction<InferTypesPass>},
    {"fold-constants", "Compute the ops whose operands are all constant",
     OnEachFunction<FoldConstants>},
    {"fold-scale-axis", "Fold batch norms and scales into conv and linear weights",
     OnEachFunction<FoldScaleAxis>},
    {"dynamic-to-static", "Make computed shapes constant where they are known",
     OnEachFunction<DynamicToStatic>},
    {"alter-layout", "Move transposes through elementwise ops, and cancel them",
     OnEachFunction<AlterLayout>},
    {"dead-code", "Remove the ops that no result depends on", OnEachFunction<RemoveDeadCode>},
    {"rewrite", "Apply the rewrites in --rules files; rewrite=NAME applies one", Rewrite},
    {"freeze-shapes", "As bind-shapes, and the inputs then take no other shape",
     OnEachFunction<FreezeShapes>},
    OnState<GroupByDevice>("group-by-device",
                           "Reorder ops so that those the accelerator refuses sit together",
                           Stage::kPlaced, Stage::kModel),
    OnState<MergeComposite>("merge-composite", "Group the ops that composites match", Stage::kModel,
                            Stage::kModel),
    OnState<AnnotateTarget>("annotate-target", "Give each op its backends", Stage::kModel,
                            Stage::kAnnotated),
    OnState<PlaceOps>("place", "Pick a backend for each op", Stage::kAnnotated, Stage::kPlaced),
    OnState<Schedule>("schedule", "Fix the order of execution, and so the segments", Stage::kPlaced,
                      Stage::kScheduled),
    OnState<MergeRegions>("merge-regions", "Make one region of each segment", Stage::kScheduled,
                          Stage::kScheduled),
    OnState<PartitionGraph>("partition-graph", "Number the regions and check them",
                            Stage::kScheduled, Stage::kPartitioned),
};

}  // namespace

const PassCatalogue& PassCatalogue::Core() {
  static const PassCatalogue core{{std::begin(kPasses), std::end(kPasses)}};
  return core;
}

void PassCatalogue::Add(const PassInfo& pass) {
  const auto before = std::ranges::find(passes, pass.listed_after, &PassInfo::name);
  passes.insert(before == passes.end() ? before : before + 1, pass);
}

Result<const PassInfo*> PassCatalogue::Find(std::string_view name) const {
  if (name.starts_with("rewrite=")) name = "rewrite";
  std::vector<std::string> names;
  for (const PassInfo& pass : passes) {
    if (pass.summary.empty()) continue;
    if (pass.name == name) return &pass;
    names.emplace_back(pass.name);
  }
  return Fail("unknown pass '{}' (`seamline opt --list` lists them){}", name,
              DidYouMean(name, names));
}

const PassCatalogue& CatalogueOf(const Target& target) {
  return target.catalogue() != nullptr ? *target.catalogue() : PassCatalogue::Core();
}

// The first pass says whether there is anything to do; the others tidy up after it.
Result<int> PassManager::ApplyInTurn(const std::vector<std::string>& names) {
  int matches = 0;
  for (const std::string& name : names) {
    SL_ASSIGN(const PassInfo* pass, catalogue_.Find(name));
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
  if (pass.reaches == Stage::kAnnotated) AdoptOrphans(state_);
  if (!pass.data.empty()) state_.data.emplace(pass.data);
  SL_ASSIGN(const int matches, pass.run(state_, argument));
  state_.stage = pass.reaches;
  if (pass.is_transform && matches > 0) {
    if (const Status status = Verify(state_.module()); !status.ok()) {
      return status.error().In(fmt::format("pass {} broke the model", pass.name));
    }
  }
  if (matches > 0) state_.ReleaseErasedOps();
  return matches;
}

Status PassManager::Run(const std::string& name) {
  SL_ASSIGN(const PassInfo* pass, catalogue_.Find(name));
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

Status PassManager::Lower(const Lowering& lowering) {
  const auto pass = std::ranges::find(catalogue_.passes, lowering.pass, &PassInfo::name);
  if (pass == catalogue_.passes.end() || !pass->summary.empty()) return Run(lowering.pass);
  SL_TRY(Apply(*pass, ""));
  return {};
}

Status PassManager::Reach(Stage stage) {
  if (state_.stage >= stage) return {};
  return Run(std::string(std::ranges::find(kPasses, stage, &PassInfo::reaches)->name));
}

}  // namespace seamline
