// In rising order of authority: the rules, the target's own adjustments, composites, --allow and
// --deny, and what an outer runtime has already decided.
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>
#include <string>
#include <utility>

#include "ir/support/strings.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

using TypeSet = llvm::DenseSet<uint32_t>;

std::string Spelling(std::string_view name) {
  std::string plain = Lowercase(name);
  std::erase(plain, '_');
  return plain;
}

// The op types that `names` mean, in the model's or the target's dialects; case and underscores
// aside.
Result<TypeSet> ResolveTypes(PlanState& state, const std::vector<std::string>& names,
                             std::string_view flag) {
  TypeSet chosen;
  if (names.empty()) return chosen;
  std::vector<Symbol> types;
  TypeSet seen;
  const auto consider = [&](Symbol type) {
    if (seen.insert(type.id()).second) types.push_back(type);
  };
  for (const OpId op : state.graph().ops) consider(state.module()[op].type);
  std::set<std::string_view> dialects(state.info().dialects.begin(), state.info().dialects.end());
  for (const Symbol type : types) dialects.insert(type.dialect());
  if (state.module().num_layers() > 0) {
    dialects.insert(state.module()[LayerId(0)].type.dialect());
  }
  for (const std::string_view dialect : dialects) {
    for (const OpInfo& info : DialectOps(dialect)) consider(info.type);
  }
  for (const std::string& name : names) {
    // Runtimes print a versioned opset where we have a dialect.
    const auto [prefix, base] = llvm::StringRef(name).split('.');
    const bool has_opset = !base.empty() && !prefix.empty() && llvm::isDigit(prefix.back());
    const std::string meant = Spelling(has_opset ? base.str() : name);
    std::vector<std::string> others;
    for (const Symbol type : types) {
      if (meant == Spelling(meant.find('.') == std::string::npos ? type.base() : type.str())) {
        chosen.insert(type.id());
      } else {
        others.emplace_back(type.base());
      }
    }
    if (others.size() == types.size()) {
      return Fail("{}: unknown op type '{}'{}", flag, name, DidYouMean(name, others));
    }
  }
  return chosen;
}

class Annotator {
 public:
  explicit Annotator(PlanState& state)
      : state_(state),
        info_(state.info()),
        module_(state.module()),
        count_(static_cast<BackendId>(info_.backends.size())),
        checker_(state.target().rules(), PlacesOf(info_), module_, state.graph().uses,
                 &state.graph().alike),
        verdicts_(state.graph().alike) {}

  Result<int> Run() {
    // Where the file fixes the split, these reach only the delegates' own graphs.
    if (!state_.has_delegates()) {
      SL_ASSIGN(allowed_, ResolveTypes(state_, state_.options().allow, "--allow"));
      SL_ASSIGN(denied_, ResolveTypes(state_, state_.options().deny, "--deny"));
    }
    const Graph& graph = state_.graph();
    state_.support = SupportTable(module_.num_ops());
    state_.memo.reset();
    for (const OpId op : graph.ops) Judge(op);
    SL_TRY(checker_.status());
    // The user's word goes first too, so that the target can follow it along chains of ops.
    ApplyOverrides();
    std::vector<BackendSet> by_rules;  // for the composites' ops, in turn
    for (const CompositeMatch& composite : state_.composites) {
      for (const OpId op : composite.ops) by_rules.push_back(state_.support[op].backends);
    }
    SL_TRY(state_.target().AdjustSupport(graph, state_.support));
    llvm::ArrayRef<BackendSet> rest = by_rules;
    for (CompositeMatch& composite : state_.composites) {
      Grant(composite, rest.take_front(composite.ops.size()));
      rest = rest.drop_front(composite.ops.size());
    }
    ApplyOverrides();
    for (const CompositeMatch& composite : state_.composites) Unify(composite);

    SL_TRY(ApplyStatedCosts(state_));

    int accepted = 0;
    for (const OpId op : graph.ops) {
      OpSupport& support = state_.support[op];
      if (support.backends.empty()) support.backends.insert(0);
      const OpSupport::Rejection* shared = support.rejections.begin();
      support.ForgetRejections([&](const OpSupport::Rejection& rejection) {
        return Accepts(support, state_.DeviceOf(rejection.backend));
      });
      if (support.rejections.begin() != shared) state_.support.ShareRejections(op);
      if (Accepts(support, info_.accelerator)) {
        support.unknown = false;
        ++accepted;
      }
    }
    return accepted;
  }

 private:
  bool Accepts(const OpSupport& support, Device device) const {
    return state_.BackendOn(device, support.backends) != kNoBackend;
  }

  void Judge(OpId op) {
    // --allow may go by the op's source, which is no part of its signature.
    if (IsNamed(allowed_, op)) return ApplyRules(op);
    if (std::optional<OpSupport>& known = verdicts_[op]) {
      state_.support[op] = *known;
    } else {
      ApplyRules(op);
      if (checker_.holds_for_alike()) known = state_.support[op];
    }
  }

  void ApplyRules(OpId op) {
    OpSupport& support = state_.support[op];
    SupportTable::Deciders deciders = {};
    for (BackendId backend = 0; backend < count_; ++backend) {
      Verdict verdict = Verdict::kSupported;
      if (backend > 0 || !info_.host_runs_everything) {
        verdict = checker_.Check(op, backend);
        deciders[backend] = checker_.decider();
      }
      if (verdict != Verdict::kSupported && verdict != Verdict::kUndecided) continue;
      support.backends.insert(backend);
      support.undecided |= verdict == Verdict::kUndecided && state_.IsAccelerator(backend);
    }
    // Words cost time, so only a device that refuses on all its backends is asked why.
    for (BackendId backend = 0; backend < count_; ++backend) {
      if (Accepts(support, state_.DeviceOf(backend))) continue;
      if (state_.IsAccelerator(backend) && IsNamed(allowed_, op)) continue;
      Refusal refusal;
      if (checker_.Check(op, backend, &refusal) == Verdict::kUnknown) {
        refusal = Unlisted(op);
        support.unknown |= state_.IsAccelerator(backend) && !info_.unlisted;
      }
      support.Refuse(backend, std::move(refusal));
    }
    state_.support.SetRules(op, deciders);
    state_.support.ShareRejections(op);
  }

  Refusal Unlisted(OpId op) const {
    Refusal refusal = info_.unlisted.value_or(Refusal{
        .rule = "unknown_op", .message = "no rule knows this op", .evidence = Evidence::kUnknown});
    refusal.message = fmt::format("{}: {}", module_[op].type.base(), refusal.message);
    return refusal;
  }

  // Replaces whatever was said about `backend`.
  void Overrule(OpId op, BackendId backend, Refusal refusal) {
    state_.support[op].ForgetRejections(
        [&](const OpSupport::Rejection& old) { return old.backend == backend; });
    state_.support.Refuse(op, backend, std::move(refusal));
    state_.support.ForgetRule(op, backend);
  }

  void ApplyOverrides() {
    if (state_.outer.empty() && allowed_.empty() && denied_.empty()) return;
    for (const OpId op : state_.graph().ops) ApplyOverrides(op);
  }

  // To the host. Ops that had the same rejections, and are pinned for one reason, end up alike.
  void Pin(OpId op, const Refusal& refusal) {
    OpSupport& support = state_.support[op];
    const auto [known, added] = pins_.try_emplace({support.rejections.begin(), &refusal},
                                                  support.rejections, support.rejections);
    for (BackendId backend = 1; backend < count_; ++backend) {
      if (added) Overrule(op, backend, refusal);
      state_.support.ForgetRule(op, backend);
    }
    if (added) known->second.second = support.rejections;
    support.rejections = known->second.second;
    support.backends = {};
    support.backends.insert(0);
    support.unknown = refusal.evidence == Evidence::kUnknown;
  }

  void ApplyOverrides(OpId op) {
    const Op& source = module_[op];
    const bool has_outer = !source.origins.empty() && state_.outer.covers(source.origins[0]);
    const Refusal* pinned = has_outer ? state_.outer[source.origins[0]].refusal.get() : nullptr;
    if (pinned != nullptr) return Pin(op, *pinned);
    OpSupport& support = state_.support[op];
    for (BackendId backend = 0; backend < count_; ++backend) {
      if (!state_.IsAccelerator(backend)) continue;
      if (IsNamed(denied_, op)) {
        Overrule(op, backend,
                 {.rule = "deny",
                  .message = fmt::format("{}: refused by --deny", source.type.base()),
                  .evidence = Evidence::kDocumented});
        support.unknown = false;
      } else if (IsNamed(allowed_, op)) {
        support.backends.insert(backend);
        state_.support.ForgetRule(op, backend);
      }
    }
  }

  // By its own type, or by that of the source op that it was lowered from.
  bool IsNamed(const TypeSet& types, OpId op) const {
    if (types.empty()) return false;
    const Op& named = module_[op];
    if (types.contains(named.type.id())) return true;
    if (named.origins.empty()) return false;
    const Symbol source = module_[named.origins[0]].type;
    return source.dialect() != named.type.dialect() && types.contains(source.id());
  }

  // A composite is supported where its rule says, unless the target has itself withdrawn a member
  // from `by_rules`. If a member would not be supported on its own, the group has to stay together.
  void Grant(CompositeMatch& composite, llvm::ArrayRef<BackendSet> by_rules) {
    if (llvm::any_of(composite.ops, [&](OpId op) { return IsNamed(denied_, op); })) return;
    for (BackendId backend = 0; backend < count_; ++backend) {
      bool is_granted = llvm::is_contained(composite.places, info_.backends[backend].name);
      for (size_t i = 0; i < by_rules.size(); ++i) {
        is_granted &= !by_rules[i].contains(backend) ||
                      state_.support[composite.ops[i]].backends.contains(backend);
      }
      if (!is_granted) continue;
      for (const OpId op : composite.ops) {
        OpSupport& support = state_.support[op];
        if (support.backends.contains(backend)) continue;
        composite.atomic = true;
        support.backends.insert(backend);
        state_.support.ForgetRule(op, backend);
      }
    }
  }

  // Ops that are placed as one share the backends that all of them have.
  void Unify(const CompositeMatch& composite) {
    for (BackendId backend = 0; composite.atomic && backend < count_; ++backend) {
      const auto has = [&](OpId op) { return state_.support[op].backends.contains(backend); };
      const auto culprit = llvm::find_if_not(composite.ops, [&](OpId op) {
        return has(op) || OpView(module_, op).kind() == OpKind::kWeight;
      });
      if (culprit == composite.ops.end()) continue;
      Refusal shared{.rule = composite.name,
                     .message = fmt::format("is placed with {} as {}", module_.Describe(*culprit),
                                            composite.name)};
      for (const OpSupport::Rejection& rejection : state_.support[*culprit].rejections) {
        if (rejection.backend == backend) shared = rejection.refusal;
      }
      for (const OpId op : composite.ops) {
        if (has(op)) state_.support.Refuse(op, backend, shared);
      }
    }
  }

  PlanState& state_;
  const TargetInfo& info_;
  const Module& module_;
  BackendId count_;
  SupportChecker checker_;
  AlikeMemo<OpSupport> verdicts_;
  // The rejections before and after. The first are kept so that their address stays theirs.
  using Rejections = SharedList<OpSupport::Rejection>;
  std::map<std::pair<const OpSupport::Rejection*, const Refusal*>,
           std::pair<Rejections, Rejections>>
      pins_;
  TypeSet allowed_;
  TypeSet denied_;
};

}  // namespace

std::vector<Place> PlacesOf(const TargetInfo& info) {
  std::vector<Place> places;
  places.reserve(info.backends.size());
  for (const Backend& backend : info.backends) {
    places.push_back({backend.name, std::string(DeviceName(backend.device))});
  }
  return places;
}

Result<int> AnnotateTarget(PlanState& state) { return Annotator(state).Run(); }

}  // namespace seamline
