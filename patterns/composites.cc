#include "patterns/composites.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace seamline {
namespace rules {
namespace {

constexpr size_t kLookAhead = 8;

// An op, and those just before it, which usually make its operands.
void Prefetch(const Module& module, OpId root) {
  constexpr uint32_t kNear = 3;
  const auto fetch = [](const auto& entry) {
    constexpr size_t kCacheLine = 64;
    for (size_t offset = 0; offset < sizeof entry; offset += kCacheLine) {
      __builtin_prefetch(reinterpret_cast<const char*>(&entry) + offset);
    }
  };
  for (uint32_t back = 0; back < kNear && back <= root.index; ++back)
    fetch(module[OpId(root.index - back)]);
}

}  // namespace

void CompositeFinder::Sweep(const Library& library, FunctionId function) {
  std::vector<const Rule*> rules = RulesOfKind(library, RuleKind::kComposite, RuleKind::kComposite);
  std::ranges::stable_sort(rules, {}, [](const Rule* rule) { return -rule->unit->layer; });
  RuleIndex index(std::move(rules));
  const auto candidates = index.Candidates(module_, module_.Walk(module_[function].body));
  for (size_t i = 0; i < candidates.size(); ++i) {
    const std::vector<OpId>& roots = candidates[i];
    for (size_t n = 0; n < roots.size(); ++n) {
      // Roots lie far apart and come last first, which defeats the hardware's own prefetching.
      if (n + kLookAhead < roots.size()) Prefetch(module_, roots[n + kLookAhead]);
      if (owner_[roots[n]] == kFree) Try(*index.rules()[i], roots[n]);
    }
  }
}

bool CompositeFinder::Try(const Rule& rule, OpId root, NearestMiss* miss) {
  const auto claim = [&](Matcher& matcher) { return Claim(rule, root, matcher); };
  return runner_.Run(rule, root, claim, miss) == Outcome::kHolds;
}

std::vector<CompositeMatch> CompositeFinder::TakeMatches(FunctionId function) {
  std::vector<CompositeMatch> ordered;
  ordered.reserve(matches_.size());
  for (const OpId op : module_.Walk(module_[function].body)) {
    if (owner_[op] != kFree && matches_[owner_[op]].ops.back() == op) {
      ordered.push_back(std::move(matches_[owner_[op]]));
    }
  }
  return ordered;
}

bool CompositeFinder::Claim(const Rule& rule, OpId root, Matcher& matcher) {
  llvm::SmallVector<OpId, 8> group(matcher.ops().begin(), matcher.ops().end());
  group.push_back(root);
  for (const OpId op : group) {
    if (module_[op].block != module_[root].block) {
      return matcher.Reject([&] { return module_.Describe(op) + " is in another block"; });
    }
    if (owner_[op] != kFree) {
      return matcher.Reject([&] {
        return fmt::format("{} already belongs to '{}'", module_.Describe(op), Owner(op)->name);
      });
    }
  }
  llvm::sort(group, [&](OpId a, OpId b) { return uses_.position(a) < uses_.position(b); });
  group.erase(std::unique(group.begin(), group.end()), group.end());

  const ValueId escape = FindEscape(group);
  if (escape.valid() && !rule.info.escapes) {
    return matcher.Reject([&] {
      return fmt::format("'{}' is also used outside the match; add 'escapes' to allow that",
                         module_[escape].name);
    });
  }
  Result<std::vector<std::string>> places = PlacesFor(rule, group);
  if (!places.ok()) return matcher.Reject([&] { return places.error().message; });
  // Every op of a group leads to its root. So if paths leave only there, a cycle through the group
  // would have been one before.
  if (escape.valid() || llvm::any_of(llvm::ArrayRef<OpId>(group).drop_back(),
                                     [&](OpId op) { return HasEffects(module_, op); })) {
    if (MakesCycle(group)) {
      return matcher.Reject([] {
        return std::string("a path leaves the match and comes back, which would make a cycle");
      });
    }
    AddStretch(group);
  }
  for (const OpId op : group) owner_[op] = static_cast<uint32_t>(matches_.size());
  // Where the compute units leave out all its backends, nothing is fused.
  const bool is_fused = rule.info.places.empty() || !places->empty();
  const auto time = [&](const Expr* expr) {
    return expr != nullptr && is_fused ? runner_.Time(rule, *expr) : std::nullopt;
  };
  matches_.push_back({rule.info.name,
                      *std::move(places),
                      rule.info.atomic,
                      {group.begin(), group.end()},
                      time(rule.body.ms),
                      time(rule.body.saves)});
  return true;
}

Result<std::vector<std::string>> CompositeFinder::PlacesFor(const Rule& rule,
                                                            llvm::ArrayRef<OpId> group) {
  if (rule.info.places.empty() || places_.empty()) return rule.info.places;
  std::vector<std::string> kept;
  std::optional<Error> broken;
  for (size_t place = 0; place < places_.size(); ++place) {
    if (!rule.AppliesTo(places_[place])) continue;
    const auto breaks_limit = [&](OpId op) {
      const std::optional<Refusal> limit = checker_.BrokenLimit(op, place);
      if (limit && !broken) {
        broken = Fail("{} breaks the limit {} on {}: {}", module_.Describe(op), limit->rule,
                      places_[place].backend, limit->message);
      }
      return limit.has_value();
    };
    if (llvm::none_of(group, breaks_limit)) kept.push_back(places_[place].backend);
  }
  if (kept.empty() && broken) return *broken;
  return kept;
}

ValueId CompositeFinder::FindEscape(llvm::ArrayRef<OpId> group) const {
  const auto inside = [&](OpId user) { return llvm::is_contained(group, user); };
  for (const OpId op : group.drop_back()) {
    for (const ValueId result : module_[op].results) {
      if (uses_.is_returned(result) || !llvm::all_of(uses_.users(result), inside)) return result;
    }
  }
  return {};
}

// Searches forwards from the group, with each earlier group as one node. Only a group with an early
// exit can lead back to an earlier position, so the search ends with the stretch around the root.
bool CompositeFinder::MakesCycle(llvm::ArrayRef<OpId> group) {
  const Block& block = module_[module_[group[0]].block];
  const BlockState& state = StateOf(module_[group[0]].block);
  uint32_t horizon = uses_.position(group.back());
  if (const auto after = state.stretches.upper_bound(horizon); after != state.stretches.begin()) {
    horizon = std::max(horizon, std::prev(after)->second);
  }
  llvm::SmallDenseSet<uint32_t, 16> seen;
  llvm::SmallVector<OpId, 16> stack(group.begin(), group.end());
  while (!stack.empty()) {
    const OpId from = stack.pop_back_val();
    for (const Dependencies::Edge& edge : state.dependencies.after(uses_.position(from))) {
      const OpId to = block.ops[edge.node];
      if (llvm::is_contained(group, to)) {
        if (!llvm::is_contained(group, from)) return true;
      } else if (edge.node <= horizon) {
        const CompositeMatch* other = Owner(to);
        for (const OpId op :
             other != nullptr ? llvm::ArrayRef<OpId>(other->ops) : llvm::ArrayRef<OpId>(to)) {
          if (seen.insert(op.index).second) stack.push_back(op);
        }
      }
    }
  }
  return false;
}

void CompositeFinder::AddStretch(llvm::ArrayRef<OpId> group) {
  std::map<uint32_t, uint32_t>& stretches = StateOf(module_[group[0]].block).stretches;
  uint32_t first = uses_.position(group.front());
  uint32_t last = uses_.position(group.back());
  auto after = stretches.upper_bound(last);
  while (after != stretches.begin() && std::prev(after)->second >= first) {
    first = std::min(first, std::prev(after)->first);
    last = std::max(last, std::prev(after)->second);
    after = stretches.erase(std::prev(after));
  }
  stretches[first] = last;
}

CompositeFinder::BlockState& CompositeFinder::StateOf(BlockId block) {
  std::unique_ptr<BlockState>& state = blocks_[block.index];
  if (!state) state = std::make_unique<BlockState>(BlockState{Dependencies(module_, block), {}});
  return *state;
}

}  // namespace rules

Result<std::vector<CompositeMatch>> FindComposites(const RuleSet& rules, const Module& module,
                                                   const Uses& uses, FunctionId function,
                                                   const std::vector<Place>& places) {
  rules::CompositeFinder finder(rules, places, module, uses);
  finder.Sweep(rules.impl(), function);
  SL_TRY(finder.status());
  return finder.TakeMatches(function);
}

}  // namespace seamline
