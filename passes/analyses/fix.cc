#include "passes/analyses/fix.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "ir/delegates.h"
#include "ir/support/strings.h"
#include "passes/analyses/fixing/calling.h"
#include "passes/analyses/fixing/rewritten.h"
#include "passes/analyses/pace.h"
#include "passes/pass_manager.h"
#include "passes/planner.h"

namespace seamline {
namespace {

// With more candidates than this, pairs are found only by growing and pruning.
constexpr size_t kMostPaired = 8;
constexpr double kMostOfTheCost = 0.5;

Selection With(Selection choice, size_t rewrite) {
  choice.insert(rewrite);
  return choice;
}

Score ScoreOf(const Plan& plan) {
  Score score{.switches = std::ssize(plan.switches),
              .share = plan.OffloadedCost(),
              .ms = CallMs(plan),
              .range_ms = plan.totals.latency_range_ms,
              .uncosted_ops = plan.totals.uncosted_ops};
  for (const PlanFinding& finding : plan.findings) {
    if (finding.kind == FindingKind::kHazard) score.hazards += std::ssize(finding.ops);
  }
  for (size_t i = 1; i < plan.segments.size(); ++i) {
    if (plan.segments[i].partition != plan.segments[i - 1].partition) ++score.crossings;
  }
  for (const PlanOp& op : plan.ops) {
    if (op.why == Why::kUnsupported) ++score.refused_ops;
    if (op.device && op.fused_into == kNoIndex)
      score.ops += std::max<int64_t>(1, std::ssize(op.parts));
  }
  return score;
}

// Whatever the latency.
bool Spares(const Score& a, const Score& b) {
  return a.refused_ops < b.refused_ops || (a.switches < b.switches && a.share >= b.share);
}

auto RankOf(const Trial& trial) {
  return std::tuple(!trial.helps, trial.score.crossings, trial.score.ms.value_or(0),
                    trial.score.switches, trial.steps.size());
}

// As MakePlan, but the user's rewrites are candidates here, and do not run by themselves.
Result<Plan> PlanAsItIs(const Module& module, const Target& target, const PlanOptions& options) {
  SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(module, target, options, std::move(functions));
  PassManager passes(state);
  std::vector<std::string> pipeline = TargetPipeline(target);
  std::erase(pipeline, "rewrite");
  SL_TRY(PrepareModel(state, passes));
  SL_TRY(passes.Run(pipeline));
  return FinishPlan(state, passes);
}

// Where a rewrite made special cases of the function, one of them is planned in its place.
PlanOptions OptionsFor(const Module& module, const std::vector<FunctionId>& functions,
                       PlanOptions options) {
  for (const FunctionId id : functions) {
    if (!Calling::Of(module[id]).stands_for) continue;
    options.function = module[id].name.str();
    options.shapes.clear();
  }
  return options;
}

bool HasNewConstantWithoutValues(const Module& module, const std::vector<FunctionId>& functions,
                                 const Module& before) {
  const auto is_blank = [&](const Operand& operand) {
    const Tensor* tensor = module[operand.value].constant.get();
    return operand.value.index >= before.num_values() && tensor != nullptr &&
           !tensor->in_memory() && tensor->external() == nullptr;
  };
  return llvm::any_of(functions, [&](FunctionId function) {
    return llvm::any_of(module.Walk(module[function].body),
                        [&](OpId op) { return llvm::any_of(module[op].operands, is_blank); });
  });
}

// The functions that rewrites may change, and whose rewrites those are.
struct Scope {
  const Target* target;
  std::vector<FunctionId> functions;
  bool is_fixed = false;  // nothing in them can change
};

// Where the file fixes the split, only the delegates' graphs can change.
Result<Scope> FindScope(const Module& module, const Target& target, const PlanOptions& options) {
  SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
  if (!HasDelegates(module[functions.front()])) return Scope{&target, std::move(functions)};
  Scope scope{nullptr};
  for (const Delegate& delegate : ListDelegates(module, functions.front())) {
    const Target* inner = target.ForDelegate(module[delegate.function]);
    if (inner == nullptr) continue;
    scope.target = inner;
    scope.functions.push_back(delegate.function);
  }
  if (scope.target == nullptr) return Scope{&target, std::move(functions), /*is_fixed=*/true};
  return scope;
}

class Search {
 public:
  Search(const Module& module, const Target& target, const PlanOptions& options, Scope scope,
         Fix& fix)
      : module_(module),
        target_(target),
        options_(options),
        fix_(fix),
        models_(module, *scope.target, options, fix.rewrites, std::move(scope.functions)) {}

  Status Run(const Selection& named, const Selection& candidates);

 private:
  using Filter = bool (*)(const Trial&);

  // With `keep`, the module and its plan become the fix's.
  Result<Trial> Apply(const Selection& choice, bool keep = false);
  Result<const Trial*> Try(const Selection& choice);
  Result<Selection> Applicable(const Selection& candidates);
  Result<Selection> Best(const Selection& pool, Filter allowed);
  Result<Selection> Grow(Selection choice, const Selection& pool, Filter allowed);
  Result<Selection> Prune(Selection choice, bool (*better)(const Score&, const Score&) = Improves);
  void Rank(const Trial& trial);
  // Those of `pool` that help alone, or those that do not.
  Selection Helping(Selection pool, bool helps) const;

  const Module& module_;
  const Target& target_;
  const PlanOptions& options_;
  Fix& fix_;
  RewrittenModels models_;
  Selection named_;  // with the repairs, once those are known
  std::map<Selection, Trial> tried_;
};

Result<Trial> Search::Apply(const Selection& choice, bool keep) {
  SL_ASSIGN(const auto steps, models_.Effective(choice));
  Trial trial;
  Selection effective;
  for (const auto& [rewrite, places] : steps) {
    effective.insert(rewrite);
    trial.steps.push_back({rewrite, places});
    trial.needs_consent = trial.needs_consent ||
                          (fix_.rewrites[rewrite].needs_consent() && !named_.contains(rewrite));
  }
  if (const auto same = tried_.find(effective); same != tried_.end() && !keep) return same->second;
  SL_ASSIGN(const auto module, models_.With(effective));
  const std::vector<FunctionId> functions = models_.FunctionsOf(*module);
  trial.needs_weights = HasNewConstantWithoutValues(*module, functions, module_);
  PlanOptions options = OptionsFor(*module, functions, options_);
  options.is_trial = !keep;
  SL_ASSIGN(Plan plan, PlanAsItIs(*module, target_, options));
  trial.score = ScoreOf(plan);
  // A pass that folds constants may hide a hazard, but removes none.
  trial.repairs = effective.size() == 1 && fix_.rewrites[*effective.begin()].pass.empty() &&
                  trial.score.hazards < fix_.baseline.hazards &&
                  trial.score.refused_ops <= fix_.baseline.refused_ops;
  trial.helps = trial.repairs || Improves(trial.score, fix_.baseline);
  tried_[effective] = trial;
  if (keep) {
    fix_.after = std::move(plan);
    fix_.module = *module;
    fix_.functions = functions;
  }
  return trial;
}

Result<const Trial*> Search::Try(const Selection& choice) {
  if (!tried_.contains(choice)) {
    SL_ASSIGN(Trial trial, Apply(choice));
    tried_[choice] = std::move(trial);
  }
  return &tried_[choice];
}

// Those that apply alone, and those that apply only once others have.
Result<Selection> Search::Applicable(const Selection& candidates) {
  std::vector<Selection> choices = {candidates};
  for (const size_t rewrite : candidates) choices.push_back({rewrite});
  Selection found;
  for (const Selection& choice : choices) {
    SL_ASSIGN(const Trial* trial, Try(choice));
    for (const Trial::Step& step : trial->steps) found.insert(step.rewrite);
    if (choice.size() == 1) Rank(*trial);
  }
  return found;
}

Selection Search::Helping(Selection pool, bool helps) const {
  std::erase_if(pool, [&](size_t rewrite) { return tried_.at({rewrite}).helps != helps; });
  return pool;
}

// Adds whichever rewrite wins most, until none wins anything. Each trial is a whole plan, so those
// that do not help alone get their turn only when the others are spent.
Result<Selection> Search::Grow(Selection choice, const Selection& pool, Filter allowed) {
  while (true) {
    SL_ASSIGN(const Trial* current, Try(choice));
    const Trial* best = nullptr;
    Selection next;
    for (const bool helps : {true, false}) {
      if (best != nullptr) break;
      for (const size_t rewrite : Helping(pool, helps)) {
        SL_ASSIGN(const Trial* trial, Try(With(choice, rewrite)));
        if (allowed(*trial) && Improves(trial->score, current->score) &&
            (best == nullptr || RankOf(*trial) < RankOf(*best))) {
          best = trial;
          next = With(choice, rewrite);
        }
      }
    }
    if (best == nullptr) return choice;
    choice = std::move(next);
  }
}

// Drops each rewrite that the others do as well without, first those that do not help alone.
Result<Selection> Search::Prune(Selection choice, bool (*better)(const Score&, const Score&)) {
  for (bool dropped = true; dropped;) {
    dropped = false;
    std::vector<size_t> order(choice.begin(), choice.end());
    std::ranges::stable_sort(order, {}, [&](size_t rewrite) { return tried_.at({rewrite}).helps; });
    for (const size_t rewrite : order) {
      if (named_.contains(rewrite)) continue;
      Selection rest = choice;
      rest.erase(rewrite);
      SL_ASSIGN(const Trial* with, Try(choice));
      SL_ASSIGN(const Trial* without, Try(rest));
      if (better(with->score, without->score)) continue;
      choice = std::move(rest);
      dropped = true;
    }
  }
  return choice;
}

// One fix often pays only with another: two unsupported ops in a row keep their switches until both
// are gone. So the search starts not only from nothing, but from everything, from each
// rewrite that helps alone, and from each pair of the others.
Result<Selection> Search::Best(const Selection& pool, Filter allowed) {
  std::vector<Selection> starts = {named_, named_};
  starts[1].insert(pool.begin(), pool.end());
  for (const size_t rewrite : Helping(pool, true)) {
    if (pool.size() <= kMostPaired) starts.push_back(With(named_, rewrite));
  }
  const Selection idle = Helping(pool, false);
  for (auto a = idle.begin(); a != idle.end() && idle.size() <= kMostPaired; ++a) {
    for (auto b = std::next(a); b != idle.end(); ++b) starts.push_back(With(With(named_, *a), *b));
  }
  Selection best = named_;
  SL_ASSIGN(const Trial* base, Try(named_));
  for (const Selection& start : starts) {
    SL_ASSIGN(Selection choice, Prune(start));
    SL_ASSIGN(choice, Grow(std::move(choice), pool, allowed));
    SL_ASSIGN(choice, Prune(std::move(choice)));
    const Trial& trial = tried_[choice];
    if (allowed(trial) && Improves(trial.score, base->score) &&
        (best == named_ || RankOf(trial) < RankOf(tried_[best]))) {
      best = std::move(choice);
    }
  }
  return best;
}

void Search::Rank(const Trial& trial) {
  const auto same = [&](const Trial& other) {
    return std::ranges::equal(trial.steps, other.steps, {}, &Trial::Step::rewrite,
                              &Trial::Step::rewrite);
  };
  if (!trial.steps.empty() && llvm::none_of(fix_.ranking, same)) fix_.ranking.push_back(trial);
}

Status Search::Run(const Selection& named, const Selection& candidates) {
  named_ = named;
  SL_ASSIGN(fix_.before, PlanAsItIs(module_, target_, options_));
  fix_.baseline = tried_[{}].score = ScoreOf(fix_.before);

  SL_ASSIGN(const Selection pool, Applicable(candidates));
  Selection free = pool;
  std::erase_if(free, [&](size_t rewrite) {
    return fix_.rewrites[rewrite].needs_consent() || tried_[{rewrite}].needs_weights;
  });
  // A right result comes before a quick one, so what removes a hazard is never pruned.
  Selection repairs = pool;
  std::erase_if(repairs, [&](size_t rewrite) {
    return !tried_[{rewrite}].repairs || !(free.contains(rewrite) || named.contains(rewrite));
  });
  named_.insert(repairs.begin(), repairs.end());
  if (!repairs.empty()) {
    SL_ASSIGN(fix_.repaired, models_.With(repairs));
  }
  SL_ASSIGN(const Trial* base, Try(named_));
  const Filter any = [](const Trial&) { return true; };
  const Filter writable = [](const Trial& trial) { return !trial.needs_weights; };
  SL_ASSIGN(const Selection chosen, Best(free, base->needs_weights ? any : writable));
  SL_ASSIGN(const Selection possible, Best(pool, any));

  SL_ASSIGN(fix_.chosen, Apply(chosen, true));
  Rank(fix_.chosen);
  const Trial& best = tried_[possible];
  if ((best.needs_consent || best.needs_weights) && Improves(best.score, fix_.chosen.score)) {
    fix_.possible = best;
    Rank(best);
  }
  // A flexible model is timed at its default shape, for a decoder a context of one token. So what
  // takes most of it onto the accelerator is offered even where that comparison shows no gain.
  if (!fix_.possible && !module_[fix_.functions.front()].flexible_inputs.empty()) {
    Selection all = pool;
    all.insert(named_.begin(), named_.end());
    SL_ASSIGN(const Selection fewest, Prune(all, Spares));
    const Trial& moved = tried_[fewest];
    if (moved.needs_consent && Spares(moved.score, fix_.chosen.score) &&
        moved.score.share.value_or(0) > fix_.chosen.score.share.value_or(0) + kMostOfTheCost) {
      fix_.possible = moved;
      Rank(moved);
    }
  }
  // Leaving nothing off the accelerator may be worth a little more time.
  free.insert(named_.begin(), named_.end());
  SL_ASSIGN(const Selection thorough, Prune(free, Spares));
  if (tried_[thorough].score.switches < fix_.chosen.score.switches) Rank(tried_[thorough]);
  std::ranges::stable_sort(fix_.ranking, {}, RankOf);
  for (const auto& [rewrite, why] : models_.declined()) {
    if (!pool.contains(rewrite)) fix_.declined.emplace_back(fix_.rewrites[rewrite].name, why);
  }
  return {};
}

Result<Selection> Find(const std::vector<RuleInfo>& rewrites,
                       const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  names.reserve(rewrites.size());
  for (const RuleInfo& rewrite : rewrites) names.push_back(rewrite.name);
  Selection choice;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      return Fail("unknown rewrite '{}' (`seamline fix --list` lists them){}", name,
                  DidYouMean(name, names));
    }
    choice.insert(found - names.begin());
  }
  return choice;
}

}  // namespace

bool Improves(const Score& a, const Score& b) {
  // Times that differ by less than this share are as good as equal.
  constexpr double kNoise = 0.02;
  const double slowdown = a.ms && b.ms && *b.ms > 0 ? *a.ms / *b.ms - 1 : 0;
  if (a.crossings < b.crossings) return true;
  if (a.refused_ops < b.refused_ops) return slowdown <= kNoise;
  if (a.ops < b.ops && slowdown < -kNoise) return true;
  if (slowdown > 0) return false;
  const double gained = a.share.value_or(0) - b.share.value_or(0);
  // Leaving the accelerator altogether also saves switches, but is no fix.
  return gained > kNoise || (a.switches < b.switches && gained >= -kNoise * b.share.value_or(0));
}

std::vector<RuleInfo> RewritesOf(const Target& target) {
  std::vector<RuleInfo> rewrites = target.rules().List();
  std::erase_if(rewrites, [](const RuleInfo& rule) { return rule.kind != RuleKind::kRewrite; });
  return rewrites;
}

Status CheckRewriteParameters(const PlanOptions& options, const std::vector<RuleInfo>& rewrites,
                              llvm::function_ref<bool(size_t)> runs) {
  for (const auto& given : options.rewrite_params) {
    std::vector<std::string> names;
    std::vector<std::string> owners;
    bool is_read = false;
    for (size_t i = 0; i < rewrites.size(); ++i) {
      for (const RuleInfo::Parameter& parameter : rewrites[i].parameters) {
        names.push_back(parameter.name);
        if (parameter.name != given.first) continue;
        if (ParseDouble(parameter.default_value) && !ParseDouble(given.second))
          return Fail("{} takes a number, not {}", given.first, Quote(given.second));
        owners.push_back(rewrites[i].name);
        is_read = is_read || runs(i);
      }
    }
    if (owners.empty()) {
      return Fail("no rewrite has a parameter '{}'{}", given.first, DidYouMean(given.first, names));
    }
    if (!is_read) {
      return Fail("--set {} is for {}, which is not run here", given.first, Join(owners, " or "));
    }
  }
  return {};
}

Result<Fix> FindFix(const Module& module, const Target& target, const PlanOptions& plan_options,
                    const FixOptions& options) {
  Fix fix;
  SL_ASSIGN(Scope scope, FindScope(module, target, plan_options));
  if (!scope.is_fixed) fix.rewrites = RewritesOf(*scope.target);
  // Those that are passes change a model's interface, which for a delegate is its caller's.
  if (scope.target != &target)
    std::erase_if(fix.rewrites, [](const RuleInfo& rewrite) { return !rewrite.pass.empty(); });
  SL_ASSIGN(const Selection named, Find(fix.rewrites, options.with));
  SL_ASSIGN(const Selection excluded, Find(fix.rewrites, options.without));
  Selection candidates;
  for (size_t i = 0; i < fix.rewrites.size(); ++i) {
    if (named.contains(i) && excluded.contains(i)) {
      return Fail("rewrite '{}' is both asked for and excluded", fix.rewrites[i].name);
    }
    if (named.contains(i) || (options.search && !excluded.contains(i))) candidates.insert(i);
  }
  SL_TRY(CheckRewriteParameters(plan_options, fix.rewrites,
                                [&](size_t i) { return candidates.contains(i); }));
  SL_TRY(Search(module, target, plan_options, std::move(scope), fix).Run(named, candidates));
  for (const size_t rewrite : named) {
    if (std::ranges::count(fix.chosen.steps, rewrite, &Trial::Step::rewrite) == 0) {
      fix.unmatched.push_back(fix.rewrites[rewrite].name);
    }
  }
  return fix;
}

}  // namespace seamline
