#include "tools/report/commands/check.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/plan/plan_json.h"
#include "tools/report/text/fallback_wording.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

struct SeverityStyle {
  const char* name;
  const char* heading;
  Tone tone;
};

const SeverityStyle& StyleOf(Severity severity) {
  static constexpr std::array<SeverityStyle, 3> kStyles = {{{"failure", "Failures", Tone::kBad},
                                                            {"warning", "Warnings", Tone::kWarning},
                                                            {"accepted", "Accepted", Tone::kDim}}};
  return kStyles[static_cast<size_t>(severity)];
}

std::string CheckVerdict(const CheckReport& report) {
  const auto count = [&](Severity severity) {
    return llvm::count_if(report.cases, [&](const CheckedCase& one) { return one.Has(severity); });
  };
  const int64_t models = std::ssize(report.models);
  if (!report.errors.empty()) {
    return fmt::format("{} of {} could not be checked; of the others' cases, {} failed",
                       report.errors.size(), Plural(models, "model"), count(Severity::kFailure));
  }
  const std::string model =
      models == 1 ? report.models.front() : fmt::format("The set of {} models", models);
  const std::string cases = Plural(std::ssize(report.cases), "case");
  const bool breaks_callers = llvm::any_of(report.interface, [](const InterfaceObjection& one) {
    return one.severity() == Severity::kFailure;
  });
  if (count(Severity::kFailure) > 0) {
    return fmt::format("{} fails {} of {}{}", model, count(Severity::kFailure), cases,
                       breaks_callers ? ", and breaks the baseline's interface" : "");
  }
  if (breaks_callers) return model + " fails: it breaks the baseline's interface";
  const bool warns = count(Severity::kWarning) > 0 || !report.interface.empty();
  return fmt::format("{} passes {}{}", model, cases, warns ? ", with warnings" : "");
}

Table CaseTable(const CheckReport& report) {
  Table table({{"case"},
               {"offloaded", Align::kRight},
               {"switches", Align::kRight},
               {"latency", Align::kRight},
               {"result"}});
  for (const CheckedCase& one : report.cases) {
    Cell result("pass", Tone::kGood);
    if (one.Has(Severity::kWarning)) result = {"warn", Tone::kWarning};
    if (one.Has(Severity::kFailure)) result = {"FAIL", Tone::kBad};
    const std::optional<Offload> offload = MeasureOffload(one.plan);
    std::string share = offload ? FormatShare(offload->share) : "?";
    if (offload && offload->by_arithmetic) share += " of arithmetic";
    table.Add({one.label, share, FormatCount(std::ssize(one.plan.switches)), LatencyText(one.plan),
               result});
  }
  return table;
}

std::string DoubtText(const Plan& plan, const Objection& objection) {
  std::string text = objection.confidence == Confidence::kUnsure
                         ? "rests on an unsure prediction"
                         : "rests on a prediction that is likely, but not sure";
  int32_t rival = plan.rivals.empty() ? kNoIndex : 0;
  if (!objection.ops.empty()) rival = plan.ops[objection.ops.front()].rival;
  if (rival != kNoIndex) text += ": " + RivalText(plan, plan.rivals[rival]);
  return text;
}

// An objection that many cases share is given once, with the cases that have it.
std::vector<std::vector<std::string>> Items(const CheckReport& report, Severity severity) {
  std::vector<std::vector<std::string>> items;
  std::vector<std::vector<std::string>> labels;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> positions;
  for (const CheckedCase& one : report.cases) {
    for (const Objection& objection : one.objections) {
      if (objection.severity != severity) continue;
      std::vector<std::string> lines = ObjectionLines(one.plan, objection);
      const Refusal* rule = RuleBehind(one.plan, objection);
      const auto [entry, added] = positions.try_emplace(
          {lines.front(), lines.back(), rule != nullptr ? rule->rule : ""}, items.size());
      if (added) items.push_back(std::move(lines));
      labels.resize(items.size());
      labels[entry->second].push_back(one.label);
    }
  }
  for (size_t i = 0; i < items.size() && report.cases.size() > 1; ++i) {
    items[i].push_back(labels[i].size() == report.cases.size() ? "in every case"
                                                               : InCasesText(labels[i]));
  }
  return items;
}

constexpr Severity kSeverities[] = {Severity::kFailure, Severity::kWarning, Severity::kAccepted};

}  // namespace

std::string InCasesText(llvm::ArrayRef<std::string> labels) {
  constexpr size_t kShown = 3;
  const size_t more = labels.size() - std::min(labels.size(), kShown);
  return fmt::format("in {}{}", Join(labels.drop_back(more), "; "),
                     more > 0 ? fmt::format("; {} more", more) : "");
}

const Refusal* RuleBehind(const Plan& plan, const Objection& objection) {
  if (objection.finding != kNoIndex) return &plan.findings[objection.finding].about;
  return objection.cause == kNoIndex ? nullptr : &plan.causes[objection.cause].refusal;
}

std::vector<std::string> ObjectionLines(const Plan& plan, const Objection& objection) {
  std::vector<std::string> lines = {objection.message};
  if (!objection.ops.empty()) lines[0].insert(0, FallbackTitle(plan, objection.ops) + ": ");
  if (objection.severity != Severity::kAccepted) {
    if (const Refusal* rule = RuleBehind(plan, objection)) {
      lines.push_back(
          objection.finding != kNoIndex
              ? fmt::format("{}: {} [{}]", objection.kind, HazardGrounds(*rule), rule->rule)
              : FallbackReason(plan, objection.ops, objection.cause));
      if (!rule->fix.empty()) lines.push_back("fix: " + rule->fix);
    }
    if (objection.confidence != Confidence::kSure) lines.push_back(DoubtText(plan, objection));
  }
  if (!objection.ops.empty())
    lines.push_back(FallbackPlace(plan, objection.ops, objection.stranded));
  return lines;
}

Document CheckDocument(const CheckReport& report, bool with_errors) {
  Document document;
  document.Add(CaseTable(report));
  for (const Severity severity : kSeverities) {
    std::vector<Document::Item> items;
    for (const InterfaceObjection& one : report.interface) {
      if (one.severity() != severity) continue;
      items.push_back({one.change.message});
      if (report.models.size() > 1) items.back().push_back("in " + one.model);
    }
    llvm::append_range(items, Items(report, severity));
    if (items.empty()) continue;
    document.Heading(StyleOf(severity).heading, StyleOf(severity).tone);
    document.List(std::move(items));
  }
  document.Gap();
  for (size_t i = 0; with_errors && i < report.errors.size(); ++i)
    document.Paragraph(report.errors[i]);
  for (const std::string& note : report.notes) document.Paragraph(note, {"Note  ", Tone::kBold});
  document.Headline({CheckVerdict(report), report.passed() ? Tone::kGood : Tone::kBad});
  return document;
}

std::string CheckJson(const CheckReport& report) {
  Json document = NewDocument();
  document["models"] = report.models;
  document["passed"] = report.passed();
  Json cases = Json::array();
  Json findings = Json::array();
  for (const InterfaceObjection& one : report.interface) {
    findings.push_back({{"case", one.model},
                        {"severity", StyleOf(one.severity()).name},
                        {"kind", one.change.kind},
                        {"message", one.change.message},
                        {"confidence", ConfidenceName(Confidence::kSure)},
                        {"cause", nullptr},
                        {"ops", Json::array()},
                        {"stranded", Json::array()}});
  }
  for (const CheckedCase& one : report.cases) {
    cases.push_back({{"label", one.label}, {"passed", !one.Has(Severity::kFailure)}});
    cases.back().update(PlanSummaryJson(one.plan));
    for (const Objection& objection : one.objections) {
      const Refusal* rule = RuleBehind(one.plan, objection);
      findings.push_back({{"case", one.label},
                          {"severity", StyleOf(objection.severity).name},
                          {"kind", objection.kind},
                          {"message", objection.message},
                          {"confidence", ConfidenceName(objection.confidence)},
                          {"cause", rule != nullptr ? RefusalJson(*rule) : Json()},
                          {"ops", OpListJson(one.plan, objection.ops)},
                          {"stranded", OpListJson(one.plan, objection.stranded)}});
    }
  }
  document["cases"] = std::move(cases);
  document["findings"] = std::move(findings);
  document["errors"] = report.errors;
  document["notes"] = report.notes;
  return DumpJson(document);
}

}  // namespace seamline
