// Puts into words why a rule or a shared pattern does or does not match at an op.
#include <algorithm>

#include "ir/support/strings.h"
#include "patterns/composites.h"
#include "patterns/rewriter.h"
#include "patterns/rules.h"

namespace seamline {
namespace rules {
namespace {

struct Attempt {
  bool matched = false;
  std::string text;
  NearestMiss miss;
};

std::string DescribeAll(const Module& module, llvm::ArrayRef<OpId> ops) {
  std::vector<std::string> parts;
  for (const OpId op : ops) parts.push_back(module.Describe(op));
  return Join(parts, ", ");
}

FunctionId FunctionOf(const Module& module, OpId op) {
  BlockId block = module[op].block;
  while (module[block].parent.valid()) block = module[module[block].parent].block;
  for (const FunctionId function : module.functions()) {
    if (module[function].body == block) return function;
  }
  return module.default_function;
}

// Among the other composites, since one of them may have taken its ops.
Result<Attempt> TryComposite(const RuleSet& rules, const std::vector<Place>& places,
                             const Rule& rule, const Module& module, const Uses& uses, OpId op) {
  CompositeFinder finder(rules, places, module, uses);
  finder.Sweep(rules.impl(), FunctionOf(module, op));
  Attempt attempt;
  const CompositeMatch* owner = finder.Owner(op);
  attempt.matched =
      (owner != nullptr && owner->name == rule.info.name) || finder.Try(rule, op, &attempt.miss);
  if (attempt.matched) attempt.text = "matches " + DescribeAll(module, finder.Owner(op)->ops);
  SL_TRY(finder.status());
  return attempt;
}

Result<Attempt> TryRewrite(const Rule& rule, Module module, OpId op) {
  Rewriter rewriter(module);
  Attempt attempt;
  attempt.matched = rewriter.Try(rule, op, &attempt.miss);
  attempt.text = "matches, and would replace " + module.Describe(op);
  SL_TRY(rewriter.runner().status());
  return attempt;
}

Result<Attempt> TryPlain(const Rule& rule, const Module& module, const Uses& uses, OpId op) {
  Runner runner(module, uses);
  Attempt attempt;
  const auto note = [&](Matcher& matcher) {
    std::vector<OpId> ops = {op};
    for (const OpId member : matcher.ops()) {
      if (!llvm::is_contained(ops, member)) ops.push_back(member);
    }
    std::ranges::reverse(ops);
    attempt.text = "matches " + DescribeAll(module, ops);
    return attempt.matched = true;
  };
  const Outcome outcome = runner.Run(rule, op, note, &attempt.miss);
  if (attempt.matched && rule.body.has_requirements) {
    if (outcome == Outcome::kHolds) attempt.text += ", which meets its requirements";
    if (outcome == Outcome::kUndecided)
      attempt.text += ", but a requirement needs a value that is unknown";
    if (outcome == Outcome::kViolated)
      attempt.text += ", and objects: " + runner.Word(rule).message;
  }
  SL_TRY(runner.status());
  return attempt;
}

Result<Attempt> Try(const RuleSet& rules, const std::vector<Place>& places, const Rule& rule,
                    const Module& module, const Uses& uses, OpId op) {
  if (rule.body.pattern == nullptr) {
    return Fail("'{}' has no pattern: it runs the pass '{}'", rule.info.name, rule.info.pass);
  }
  if (rule.info.kind == RuleKind::kComposite)
    return TryComposite(rules, places, rule, module, uses, op);
  if (rule.info.kind == RuleKind::kRewrite) return TryRewrite(rule, module, op);
  return TryPlain(rule, module, uses, op);
}

Result<std::vector<const Rule*>> Named(const Library& library, std::string_view name) {
  const size_t all = library.definitions.size();
  std::vector<const Rule*> found;
  std::vector<std::string> names = library.Names(Definition::Kind::kPattern, all);
  for (const Rule* rule : library.rules) {
    names.push_back(rule->info.name);
    if (rule->info.name == name) found.push_back(rule);
  }
  const Definition* shared = library.Find(name, Definition::Kind::kPattern, all);
  if (found.empty() && shared != nullptr) found.push_back(&shared->rule);
  if (found.empty())
    return Fail("no rule or pattern is called '{}'{}", name, DidYouMean(name, names));
  return found;
}

}  // namespace
}  // namespace rules

Result<MatchExplanation> ExplainMatch(const RuleSet& rules, std::string_view name,
                                      const Module& module, const Uses& uses, OpId op,
                                      const std::vector<Place>& places) {
  SL_ASSIGN(const RuleSet::Impl* library, rules.Complete());
  SL_ASSIGN(const auto cases, rules::Named(*library, name));
  rules::NearestMiss nearest;
  for (const rules::Rule* rule : cases) {
    SL_ASSIGN(const rules::Attempt attempt, rules::Try(rules, places, *rule, module, uses, op));
    if (attempt.matched) return MatchExplanation{true, fmt::format("{} {}", name, attempt.text)};
    if (attempt.miss.progress > nearest.progress) nearest = attempt.miss;
  }
  return MatchExplanation{
      false, fmt::format("{} does not match at {}: {}", name, module.Describe(op), nearest.reason)};
}

}  // namespace seamline
