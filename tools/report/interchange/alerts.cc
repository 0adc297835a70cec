#include "tools/report/interchange/alerts.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/check.h"
#include "tools/report/commands/check.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

using Level = Alert::Level;

constexpr size_t kOpsNamed = 10;

std::string KnownModule(const PlanOp& op) {
  return op.source_is_guess ? "" : WithoutPositions(op.source.str());
}

// One for each source line; or, where there is none, for each module. The rounds of a loop share
// both. A stranded op goes with the op that is to blame.
std::vector<Objection> SplitByPlace(const Plan& plan, Objection whole) {
  const std::vector<int32_t> ops = std::exchange(whole.ops, {});
  const std::vector<int32_t> stranded = std::exchange(whole.stranded, {});
  if (ops.empty()) return {whole};
  std::vector<Objection> parts;
  std::map<std::pair<std::string_view, std::string>, size_t> by_place;
  llvm::DenseMap<int32_t, size_t> by_op;
  for (const int32_t index : ops) {
    const PlanOp& op = plan.ops[index];
    const std::string_view line = op.source_location.str();
    const auto [entry, added] =
        by_place.try_emplace({line, line.empty() ? KnownModule(op) : ""}, parts.size());
    if (added) parts.push_back(whole);
    parts[entry->second].ops.push_back(index);
    by_op[index] = entry->second;
  }
  for (const int32_t index : stranded)
    parts[by_op.lookup(plan.ops[index].blame)].stranded.push_back(index);
  return parts;
}

class AlertList {
 public:
  void BeginCase(const Plan& plan, const std::string& model, const std::string& label) {
    plan_ = &plan;
    blank_ = {.model = model, .label = label};
  }

  // At the model as a whole.
  Alert& Add(const Objection& objection, Level level) {
    Alert& alert = alerts.emplace_back(blank_);
    alert.level = level;
    alert.kind = objection.kind;
    if (const Refusal* rule = RuleBehind(*plan_, objection)) alert.rule = *rule;
    alert.message = Join(ObjectionLines(*plan_, objection), "\n");
    for (const int32_t index : llvm::ArrayRef(objection.ops).take_front(kOpsNamed)) {
      const PlanOp& op = plan_->ops[index];
      const std::string name = DisplayName(op);
      alert.ops.push_back({name, fmt::format("{}/{}{}{}", op.layer.function.str(), op.source.str(),
                                             op.source.empty() ? "" : "/", name)});
    }
    return alert;
  }

  void AddByPlace(const Objection& whole, Level level) {
    for (const Objection& part : SplitByPlace(*plan_, whole)) {
      Alert& alert = Add(part, level);
      if (part.ops.empty()) continue;
      const PlanOp& first = plan_->ops[part.ops.front()];
      alert.location = first.source_location.str();
      alert.op_type = first.layer.type.base();
      alert.module = KnownModule(first);
    }
  }

  std::vector<Alert> alerts;

 private:
  const Plan* plan_ = nullptr;
  Alert blank_;
};

void AddFinding(const Plan& plan, int32_t index, AlertList& list) {
  const PlanFinding& finding = plan.findings[index];
  Objection objection{
      .kind = "advice", .message = finding.about.message, .ops = finding.ops, .finding = index};
  Level level = Level::kNote;
  if (finding.kind == FindingKind::kBlocker) {
    if (plan.recorded) return;  // so it did compile
    objection.kind = "blocker";
    level = Level::kError;
  } else if (finding.kind == FindingKind::kHazard) {
    objection.kind = "hazard";
    level = finding.about.certainty == Certainty::kCertain ? Level::kError : Level::kWarning;
  }
  list.AddByPlace(objection, level);
}

void AddCause(const Plan& plan, int32_t index, AlertList& list) {
  const Cause& cause = plan.causes[index];
  if (cause.ops.empty()) return;
  Objection objection{.kind = "fallback",
                      .message = "falls back",
                      .ops = cause.ops,
                      .stranded = cause.stranded,
                      .cause = index,
                      .confidence = Confidence::kUnsure};
  for (const int32_t op : cause.ops)
    objection.confidence = std::min(objection.confidence, SideConfidence(plan, plan.ops[op]));
  if (cause.why == Why::kUnsupported) {
    list.AddByPlace(objection, Level::kWarning);
    return;
  }
  // No line is at fault, and it may be every line of the model.
  objection.kind = WhyName(cause.why);
  list.Add(objection, Level::kNote);
}

Level LevelOf(Severity severity) {
  return severity == Severity::kFailure ? Level::kError : Level::kWarning;
}

}  // namespace

std::vector<Alert> AlertsOf(const Plan& plan, const std::string& model, const std::string& label) {
  AlertList list;
  list.BeginCase(plan, model, label);
  for (int32_t i = 0; i < std::ssize(plan.findings); ++i) AddFinding(plan, i, list);
  for (int32_t i = 0; i < std::ssize(plan.causes); ++i) AddCause(plan, i, list);
  return std::move(list.alerts);
}

std::vector<Alert> AlertsOf(const CheckReport& report, const std::vector<std::string>& models) {
  // Among several, a model goes by its path.
  const auto path = [&](const std::string& name) { return models.size() == 1 ? models[0] : name; };
  AlertList list;
  for (const InterfaceObjection& one : report.interface) {
    list.alerts.push_back({.level = LevelOf(one.severity()),
                           .kind = "interface",
                           .rule = {.rule = one.change.kind},
                           .message = one.change.message,
                           .model = path(one.model)});
  }
  for (const CheckedCase& one : report.cases) {
    list.BeginCase(one.plan, path(one.plan.model), one.label);
    for (const Objection& objection : one.objections) {
      if (objection.severity != Severity::kAccepted)
        list.AddByPlace(objection, LevelOf(objection.severity));
    }
  }
  return std::move(list.alerts);
}

}  // namespace seamline
