#include "patterns/specialize.h"

#include <optional>
#include <string>
#include <vector>

#include "patterns/evaluator.h"

namespace seamline::rules {
namespace {

// Whether it reads no local name, and so nothing of the model.
bool IsClosed(const Expr& expr) {
  if (expr.kind == Expr::Kind::kLocal || expr.kind == Expr::Kind::kIs) return false;
  if (expr.kind == Expr::Kind::kBuild || (expr.callee != nullptr && expr.callee->builds))
    return false;
  return llvm::all_of(expr.operands, [](const Expr* operand) { return IsClosed(*operand); });
}

class Specializer {
 public:
  explicit Specializer(uint32_t frame_size) : frame_(frame_size) {}

  Truth Test(const Expr& expr) {
    return IsClosed(expr) ? evaluator_.Test(expr, frame_.data()) : Truth::kUnknown;
  }

  std::string Text(const Expr& expr) {
    if (IsClosed(expr)) return evaluator_.Format(evaluator_.Evaluate(expr, frame_.data()));
    if (expr.kind != Expr::Kind::kFormat) return "{" + expr.span.Excerpt() + "}";
    std::string text;
    for (const Expr* part : expr.operands) text += Text(*part);
    return text;
  }

 private:
  Module module_;
  Uses uses_{module_};
  Evaluator evaluator_{module_, uses_};
  std::vector<Datum> frame_;
};

}  // namespace

void Specialize(Rule& rule) {
  RuleBody& body = rule.body;
  RuleInfo& info = rule.info;
  Specializer specializer(body.frame_size);
  std::erase_if(body.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::kWhere && step.kind != Step::Kind::kRequire) return false;
    const Truth truth = specializer.Test(*step.value);
    info.inactive = info.inactive || (truth == Truth::kFalse && step.kind == Step::Kind::kWhere);
    return truth == Truth::kTrue;
  });
  const auto is_requirement = [](const Step& step) { return step.kind == Step::Kind::kRequire; };
  if (body.has_requirements && llvm::none_of(body.steps, is_requirement)) info.inactive = true;
  info.conditional = info.conditional || !body.steps.empty();

  if (body.say != nullptr) info.say = specializer.Text(*body.say);
  if (body.fix != nullptr) info.fix = specializer.Text(*body.fix);
  if (body.recipe != nullptr) info.recipe = specializer.Text(*body.recipe);
  if (body.evidence != nullptr && IsClosed(*body.evidence)) {
    info.evidence = ParseEvidence(specializer.Text(*body.evidence));
  }
}

}  // namespace seamline::rules
