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

struct SupportChecker::Impl {
  struct Decision {
    Verdict verdict = Verdict::kUnknown;
    const Rule* rule = nullptr;  // it ran last, if it had to run at all
  };

  Decision Decide(OpId op, size_t place);

  const Module& module;
  rules::Runner runner;
  // Per place: the latest layer first, and in each layer the refusals before the supports.
  std::vector<rules::RuleIndex> indexes;
};

SupportChecker::Impl::Decision SupportChecker::Impl::Decide(OpId op, size_t place) {
  rules::RuleIndex& index = indexes[place];
  bool undecided = false;
  for (const uint32_t position : index.For(module[op].type)) {
    const Rule& rule = *index.rules()[position];
    if (rule.info.kind == RuleKind::kSupport) {
      if (!rule.info.conditional || runner.Run(rule, op) == Outcome::kHolds) {
        return {undecided ? Verdict::kUndecided : Verdict::kSupported, &rule};
      }
    } else {
      const Outcome outcome = runner.Run(rule, op);
      if (Objects(rule, outcome)) return {Verdict::kRefused, &rule};
      undecided = undecided || outcome == Outcome::kUndecided;
    }
  }
  return {};
}

SupportChecker::SupportChecker(const RuleSet& rules, std::vector<Place> places,
                               const Module& module, const Uses& uses)
    : impl_(new Impl{module, rules::Runner(module, uses), {}}) {
  std::vector<const Rule*> all = RulesOfKind(rules.impl(), RuleKind::kSupport, RuleKind::kRefuse);
  std::ranges::stable_sort(all, {}, [](const Rule* rule) {
    return std::pair(-rule->unit->layer, rule->info.kind == RuleKind::kSupport);
  });
  for (const Place& place : places) {
    std::vector<const Rule*> here = all;
    std::erase_if(here, [&](const Rule* rule) { return !rule->AppliesTo(place); });
    impl_->indexes.emplace_back(std::move(here));
  }
}

SupportChecker::~SupportChecker() = default;

Verdict SupportChecker::Check(OpId op, size_t place, Refusal* why) {
  const auto [verdict, rule] = impl_->Decide(op, place);
  if (verdict == Verdict::kRefused && why != nullptr) *why = impl_->runner.Word(*rule);
  return verdict;
}

Refusal SupportChecker::AcceptingRule(OpId op, size_t place) {
  const auto [verdict, rule] = impl_->Decide(op, place);
  if (verdict == Verdict::kRefused || verdict == Verdict::kUnknown) return {};
  impl_->runner.Run(*rule, op);
  Refusal words = impl_->runner.Word(*rule);
  if (rule->body.say == nullptr) words.message = "supported";
  return words;
}

Status SupportChecker::status() const { return impl_->runner.status(); }

Result<std::vector<Finding>> FindFindings(const RuleSet& rules, const Module& module,
                                          const Uses& uses, const std::vector<OpId>& ops) {
  rules::RuleIndex index(RulesOfKind(rules.impl(), RuleKind::kBlocker, RuleKind::kAdvice));
  rules::Runner runner(module, uses);
  std::vector<Finding> findings;
  std::map<std::pair<uint32_t, std::string>, size_t> seen;
  for (const OpId op : ops) {
    for (const uint32_t position : index.For(module[op].type)) {
      const Rule& rule = *index.rules()[position];
      if (!Objects(rule, runner.Run(rule, op))) continue;
      Refusal about = runner.Word(rule);
      const auto [entry, is_new] = seen.try_emplace({position, about.message}, findings.size());
      if (is_new) {
        const int kind = static_cast<int>(rule.info.kind) - static_cast<int>(RuleKind::kBlocker);
        findings.push_back({static_cast<FindingKind>(kind), std::move(about), {}});
      }
      findings[entry->second].ops.push_back(op);
    }
  }
  SL_TRY(runner.status());
  return findings;
}

}  // namespace seamline
