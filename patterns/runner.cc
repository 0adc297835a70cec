#include "patterns/runner.h"

#include <algorithm>

#include "ir/support/strings.h"

namespace seamline::rules {
namespace {

// A fault in one of our own rules is our bug. Like an assertion, it stops only a debug build; in
// a release the op is merely undecided.
#ifdef NDEBUG
constexpr bool kReportBuiltInFaults = false;
#else
constexpr bool kReportBuiltInFaults = true;
#endif

}  // namespace

Outcome Runner::Run(const Rule& rule, OpId op, Accept accept, NearestMiss* miss) {
  evaluator_.Restart();
  violated_ = nullptr;
  frame_.assign(rule.body.frame_size, Datum());
  frame_[RuleBody::kOp] = Datum::Of(op);
  Matcher matcher(evaluator_, frame_.data(), miss);
  Outcome outcome = Outcome::kNoMatch;
  const bool matched = matcher.Match(*rule.body.pattern, Datum::Of(op), [&] {
    outcome = RunSteps(rule, matcher);
    return outcome != Outcome::kNoMatch && (!accept || accept(matcher));
  });
  if (!evaluator_.fault().empty()) KeepFault(rule);
  if (matched) return outcome;
  return matcher.undecided() ? Outcome::kUndecided : Outcome::kNoMatch;
}

Outcome Runner::RunSteps(const Rule& rule, Matcher& matcher) {
  Outcome outcome = Outcome::kHolds;
  for (const Step& step : rule.body.steps) {
    if (step.kind == Step::Kind::kWhere) {
      if (!matcher.Holds(*step.value)) return Outcome::kNoMatch;
    } else if (step.kind == Step::Kind::kRequire) {
      evaluator_.TakeWitness();
      const Truth truth = evaluator_.Test(*step.value, frame_.data());
      if (truth == Truth::kUnknown) outcome = Outcome::kUndecided;
      if (truth != Truth::kFalse) continue;
      const Evaluator::Witness witness = evaluator_.TakeWitness();
      frame_[RuleBody::kFound] = witness.found;
      frame_[RuleBody::kLimit] = witness.limit;
      violated_ = &step;
      return Outcome::kViolated;
    } else {
      const auto given =
          step.kind == Step::Kind::kParam ? parameters_.find(step.name) : parameters_.end();
      const Datum value = given != parameters_.end() ? evaluator_.arena().View(given->second)
                                                     : Evaluate(*step.value);
      evaluator_.Bind(step.binding, value, frame_.data());
    }
  }
  return outcome;
}

void Runner::KeepFault(const Rule& rule) {
  if (fault_ || (rule.unit->origin == RuleOrigin::kBuiltIn && !kReportBuiltInFaults)) return;
  fault_ = Fail("{} (rule '{}', at {})", evaluator_.fault(), rule.info.name,
                evaluator_.module().Describe(frame_[RuleBody::kOp].op()));
}

std::optional<double> Runner::Time(const Rule& rule, const Expr& expr) {
  constexpr double kLongestMs = 1e12;
  const Datum value = evaluator_.Scalar(Evaluate(expr));
  if (!evaluator_.fault().empty()) KeepFault(rule);
  if (value.is_unknown()) return std::nullopt;
  if (value.is_number() && value.real() >= 0 && value.real() <= kLongestMs) return value.real();
  if (!fault_) {
    fault_ = Fail("{}: a time must be a number from 0 to {:g} ms, not {} (rule '{}', at {})",
                  expr.span.Location(), kLongestMs, evaluator_.Format(value), rule.info.name,
                  evaluator_.module().Describe(frame_[RuleBody::kOp].op()));
  }
  return std::nullopt;
}

Refusal Runner::Word(const Rule& rule) {
  const RuleBody& body = rule.body;
  const auto text = [&](const Expr* expr) {
    return expr != nullptr ? evaluator_.Format(Evaluate(*expr)) : std::string();
  };
  const auto side = [&](const Expr* expr, uint32_t slot) {
    if (expr != nullptr) frame_[slot] = Evaluate(*expr);
    return frame_[slot].kind() != Datum::Kind::kUnbound ? evaluator_.Format(frame_[slot])
                                                        : std::string();
  };
  Refusal words;
  words.rule = rule.info.name;
  words.found = side(body.found, RuleBody::kFound);
  words.limit = side(body.limit, RuleBody::kLimit);
  // `x == none` asks for an absence, which is no limit to report.
  if (frame_[RuleBody::kLimit].is_none()) words.limit.clear();
  words.message =
      text(violated_ != nullptr && violated_->message != nullptr ? violated_->message : body.say);
  if (words.message.empty() && violated_ != nullptr) {
    words.message = fmt::format("needs {}{}", violated_->value->span.Excerpt(),
                                words.found.empty() ? "" : "; found " + words.found);
  } else if (words.message.empty()) {
    const bool refuses = rule.info.kind == RuleKind::kRefuse;
    words.message =
        fmt::format("{} {}", evaluator_.module()[frame_[RuleBody::kOp].op()].type.base(),
                    refuses ? "is not supported" : "matches " + rule.info.name);
  }
  words.evidence =
      body.evidence != nullptr ? ParseEvidence(text(body.evidence)) : rule.info.evidence;
  words.certainty = rule.info.certainty;
  words.source = rule.info.source;
  words.fix = text(body.fix);
  words.recipe = text(body.recipe);
  if (!evaluator_.fault().empty()) KeepFault(rule);
  return words;
}

void OutcomeCache::TurnTo(OpId op) {
  if (op == op_) return;
  op_ = op;
  row_ = nullptr;
  holds_for_alike_ = true;
}

Outcome OutcomeCache::Run(const Rule& rule, uint32_t position, OpId op) {
  TurnTo(op);
  if (row_ == nullptr) {
    std::optional<Row>& kept = rows_[op];
    row_ = kept ? &*kept : &kept.emplace(rules_);
  }
  if ((*row_)[position]) return *(*row_)[position];
  const Outcome outcome = runner_.Run(rule, op);
  if (runner_.evaluator().looked_around()) {
    holds_for_alike_ = false;
  } else {
    (*row_)[position] = outcome;
  }
  return outcome;
}

Refusal OutcomeCache::Word(const Rule& rule, OpId op) {
  TurnTo(op);
  runner_.Run(rule, op);
  Refusal words = runner_.Word(rule);
  holds_for_alike_ &= !runner_.evaluator().looked_around();
  return words;
}

llvm::ArrayRef<uint32_t> RuleIndex::For(Symbol type) {
  if (type.id() >= by_type_.size()) by_type_.resize(type.id() + 1);
  std::optional<std::vector<uint32_t>>& positions = by_type_[type.id()];
  if (!positions) {
    positions.emplace();
    for (uint32_t i = 0; i < rules_.size(); ++i) {
      const Pattern* pattern = rules_[i]->body.pattern;
      if (pattern != nullptr && !rules_[i]->info.inactive && pattern->types.Has(type))
        positions->push_back(i);
    }
  }
  return *positions;
}

std::vector<std::vector<OpId>> RuleIndex::Candidates(const Module& module,
                                                     llvm::ArrayRef<OpId> ops) {
  std::vector<std::vector<OpId>> candidates(rules_.size());
  for (const OpId op : llvm::reverse(ops)) {
    for (const uint32_t rule : For(module[op].type)) candidates[rule].push_back(op);
  }
  return candidates;
}

std::vector<const Rule*> RulesOfKind(const Library& library, RuleKind first, RuleKind last) {
  std::vector<const Rule*> rules = library.rules;
  std::erase_if(
      rules, [&](const Rule* rule) { return rule->info.kind < first || rule->info.kind > last; });
  return rules;
}

}  // namespace seamline::rules
