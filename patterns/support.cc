// Verdicts and findings: what the rules say about single ops.
#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "patterns/rules.h"
#include "patterns/runner.h"

namespace seamline {

using rules::Outcome;
using rules::Rule;

namespace {

// The latest layer first, and in each layer the refusals before the supports.
std::vector<const Rule*> InOrderOfAuthority(const RuleSet& rules) {
  std::vector<const Rule*> all = RulesOfKind(rules.impl(), RuleKind::kSupport, RuleKind::kRefuse);
  std::ranges::stable_sort(all, {}, [](const Rule* rule) {
    return std::pair(-rule->unit->layer, rule->info.kind == RuleKind::kSupport);
  });
  return all;
}

}  // namespace

struct SupportChecker::Impl {
  struct Decision {
    Verdict verdict = Verdict::kUnknown;
    const Rule* rule = nullptr;
  };

  Impl(const RuleSet& rules, const Module& module, const Uses& uses, const AlikeOps* alike)
      : module(module),
        runner(module, uses),
        index(InOrderOfAuthority(rules)),
        cache(runner, index.rules().size(), alike) {}

  // With `limits_only`, refusals without a condition are passed over.
  Decision Decide(OpId op, size_t place, bool limits_only = false);

  const Module& module;
  rules::Runner runner;
  rules::RuleIndex index;
  rules::OutcomeCache cache;
  const Rule* decider = nullptr;
  std::vector<Place> places;
  std::vector<llvm::BitVector> applies;  // by place, then rule
};

SupportChecker::Impl::Decision SupportChecker::Impl::Decide(OpId op, size_t place,
                                                            bool limits_only) {
  cache.TurnTo(op);
  bool undecided = false;
  for (const uint32_t position : index.For(module[op].type)) {
    if (!applies[place][position]) continue;
    const Rule& rule = *index.rules()[position];
    if (limits_only && rule.info.kind == RuleKind::kRefuse && !rule.info.conditional) continue;
    const Outcome outcome = rule.info.conditional ? cache.Run(rule, position, op) : Outcome::kHolds;
    if (rule.info.kind != RuleKind::kSupport) {
      if (Objects(rule, outcome)) return {Verdict::kRefused, &rule};
      undecided = undecided || outcome == Outcome::kUndecided;
    } else if (outcome == Outcome::kHolds) {
      return {undecided ? Verdict::kUndecided : Verdict::kSupported, &rule};
    }
  }
  return {};
}

SupportChecker::SupportChecker(const RuleSet& rules, std::vector<Place> places,
                               const Module& module, const Uses& uses, const AlikeOps* alike)
    : impl_(std::make_unique<Impl>(rules, module, uses, alike)) {
  impl_->places = std::move(places);
  for (const Place& place : impl_->places) {
    llvm::BitVector& applies = impl_->applies.emplace_back();
    for (const Rule* rule : impl_->index.rules()) applies.push_back(rule->AppliesTo(place));
  }
}

SupportChecker::~SupportChecker() = default;

Verdict SupportChecker::Check(OpId op, size_t place, Refusal* why) {
  const auto [verdict, rule] = impl_->Decide(op, place);
  impl_->decider = rule;
  if (verdict == Verdict::kRefused && why != nullptr) *why = impl_->cache.Word(*rule, op);
  return verdict;
}

const RuleInfo* SupportChecker::decider() const {
  return impl_->decider != nullptr ? &impl_->decider->info : nullptr;
}

std::optional<Refusal> SupportChecker::BrokenLimit(OpId op, size_t place) {
  const auto [verdict, rule] = impl_->Decide(op, place, /*limits_only=*/true);
  if (verdict != Verdict::kRefused) return std::nullopt;
  return impl_->cache.Word(*rule, op);
}

Refusal SupportChecker::AcceptingRule(OpId op, size_t place) {
  const auto [verdict, rule] = impl_->Decide(op, place);
  if (verdict == Verdict::kRefused || verdict == Verdict::kUnknown) return {};
  Refusal words = impl_->cache.Word(*rule, op);
  if (rule->body.say == nullptr) words.message = "supported";
  return words;
}

bool SupportChecker::holds_for_alike() const { return impl_->cache.holds_for_alike(); }

Status SupportChecker::status() const { return impl_->runner.status(); }

Result<std::vector<Finding>> FindFindings(const RuleSet& rules, const Module& module,
                                          const Uses& uses, const std::vector<OpId>& ops,
                                          const AlikeOps* alike) {
  rules::RuleIndex index(RulesOfKind(rules.impl(), RuleKind::kBlocker, RuleKind::kAdvice));
  rules::Runner runner(module, uses);
  std::optional<AlikeOps> own;
  if (alike == nullptr) alike = &own.emplace(module);
  rules::OutcomeCache cache(runner, index.rules().size(), alike);
  std::vector<Finding> findings;
  std::map<std::pair<uint32_t, std::string>, size_t> seen;
  AlikeMemo<std::vector<size_t>> found_in(*alike);  // positions in `findings`
  std::vector<size_t> found;
  for (const OpId op : ops) {
    const llvm::ArrayRef<uint32_t> positions = index.For(module[op].type);
    if (positions.empty()) continue;
    std::optional<std::vector<size_t>>& known = found_in[op];
    found.clear();
    for (const uint32_t position : known ? llvm::ArrayRef<uint32_t>() : positions) {
      const Rule& rule = *index.rules()[position];
      if (!Objects(rule, cache.Run(rule, position, op))) continue;
      Refusal about = cache.Word(rule, op);
      const auto [entry, is_new] = seen.try_emplace({position, about.message}, findings.size());
      if (is_new) {
        const int kind = static_cast<int>(rule.info.kind) - static_cast<int>(RuleKind::kBlocker);
        findings.push_back({static_cast<FindingKind>(kind), std::move(about), {}});
      }
      found.push_back(entry->second);
    }
    if (!known && cache.holds_for_alike()) known = found;
    for (const size_t finding : known ? *known : found) findings[finding].ops.push_back(op);
  }
  SL_TRY(runner.status());
  return findings;
}

}  // namespace seamline
