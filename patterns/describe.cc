#include "patterns/describe.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "patterns/evaluator.h"
#include "patterns/library.h"

namespace seamline {
namespace rules {
namespace {

// What the last comparison in `expr` compares with, which a message calls {limit}; or null.
const Expr* LimitSide(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::kCompare:
      return expr.operands[1];
    case Expr::Kind::kAll:
    case Expr::Kind::kComprehension:
    case Expr::Kind::kFor:
    case Expr::Kind::kFilter:
    case Expr::Kind::kLet:
    case Expr::Kind::kOr:
      return LimitSide(*expr.operands.back());
    default:
      return nullptr;
  }
}

// From `begin` to the end of the line on which `last` ends.
std::string LinesThrough(size_t begin, const Span& last) {
  const std::string_view text = last.file->text;
  return std::string(text.substr(begin, text.find('\n', last.end) - begin));
}

class Describer {
 public:
  explicit Describer(const Rule& rule)
      : rule_(rule), frame_(rule.body.frame_size), is_settled_(rule.body.frame_size) {}

  RuleDescription Describe() && {
    const RuleBody& body = rule_.body;
    RuleDescription description = {&rule_.info};
    for (const Step& step : body.steps) {
      CollectTerms(*step.value);
      if (step.kind == Step::Kind::kLet && IsSettled(*step.value)) {
        evaluator_.Bind(step.binding, evaluator_.Evaluate(*step.value, frame_.data()),
                        frame_.data());
        std::fill_n(is_settled_.begin() + step.binding.slots.first, step.binding.slots.count, true);
      }
      if (step.kind != Step::Kind::kRequire) continue;
      const Expr* limit = body.limit != nullptr ? body.limit : LimitSide(*step.value);
      Object(description, step.message != nullptr ? step.message : body.say, limit);
    }
    if (description.objections.empty()) Object(description, body.say, body.limit);
    const Span& last = body.steps.empty() ? body.pattern->span : body.steps.back().value->span;
    const std::string_view text = last.file->text;
    const size_t begin = text.find("match", rule_.declaration->name.span.end);
    terms_.insert(terms_.begin(), LinesThrough(std::min<size_t>(begin, last.begin), last));
    description.source_text = Join(terms_, "\n");
    return description;
  }

 private:
  // Whether it reads nothing of the model.
  bool IsSettled(const Expr& expr) const {
    if (expr.kind == Expr::Kind::kLocal) return is_settled_[expr.binding.slots.first];
    return expr.kind != Expr::Kind::kIs &&
           llvm::all_of(expr.operands, [&](const Expr* operand) { return IsSettled(*operand); });
  }
  std::string Value(const Expr& expr) {
    return evaluator_.Format(evaluator_.Evaluate(expr, frame_.data()));
  }

  std::string Text(const Expr& expr, const std::string& limit) {
    if (IsSettled(expr)) return Value(expr);
    if (expr.span.text() == "op.type") return "{op.type}";
    if (expr.kind == Expr::Kind::kLocal && expr.binding.slots.first == RuleBody::kLimit) {
      return limit.empty() ? "{limit}" : limit;
    }
    const Expr* found = rule_.body.found;
    if (expr.kind == Expr::Kind::kLocal && expr.binding.slots.first == RuleBody::kFound &&
        found != nullptr && IsSettled(*found)) {
      return Value(*found);
    }
    if (expr.kind != Expr::Kind::kFormat) return "{}";
    std::string text;
    for (const Expr* part : expr.operands) text += Text(*part, limit);
    return text;
  }

  void Object(RuleDescription& description, const Expr* message, const Expr* limit) {
    RuleDescription::Objection objection;
    if (limit != nullptr && IsSettled(*limit)) objection.limit = Value(*limit);
    objection.text = message != nullptr ? Text(*message, objection.limit)
                                        : "it breaks the rule " + rule_.info.name;
    if (std::ranges::count(description.objections, objection.text,
                           &RuleDescription::Objection::text) == 0) {
      description.objections.push_back(std::move(objection));
    }
  }

  void CollectTerms(const Expr& expr) {
    std::string term;
    const Expr* shared = expr.callee != nullptr ? expr.callee->body : nullptr;
    if (shared != nullptr) {
      const size_t begin =
          shared->span.file->text.rfind("let " + expr.callee->name, shared->span.begin);
      term = LinesThrough(std::min<size_t>(begin, shared->span.begin), shared->span);
    } else if (expr.kind == Expr::Kind::kConstant && expr.span.text().starts_with("chip.")) {
      term = fmt::format("{} is {}", expr.span.text(), evaluator_.Format(expr.constant));
    }
    if (!term.empty() && !llvm::is_contained(terms_, term)) {
      terms_.push_back(std::move(term));
      if (shared != nullptr) CollectTerms(*shared);
    }
    for (const Expr* operand : expr.operands) CollectTerms(*operand);
  }

  const Rule& rule_;
  Module module_;
  Uses uses_{module_};
  Evaluator evaluator_{module_, uses_};
  std::vector<Datum> frame_;
  std::vector<bool> is_settled_;  // by slot
  std::vector<std::string> terms_;
};

}  // namespace
}  // namespace rules

std::vector<RuleDescription> DescribeRules(const RuleSet& rules) {
  std::vector<RuleDescription> descriptions;
  for (const rules::Rule* rule : rules.impl().rules) {
    if (rule->info.inactive || rule->info.kind > RuleKind::kHazard) continue;
    descriptions.push_back(rules::Describer(*rule).Describe());
  }
  return descriptions;
}

}  // namespace seamline
