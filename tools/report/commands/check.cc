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
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kLabelsShown = 3;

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
  if (!report.passed())
    return fmt::format("{} fails {} of {}", model, count(Severity::kFailure), cases);
  return fmt::format("{} passes {}{}", model, cases,
                     count(Severity::kWarning) > 0 ? ", with warnings" : "");
}

Table CaseTable(const CheckReport& report) {
  Table table({{"case"}, {"offloaded", Align::kRight}, {"switches", Align::kRight}, {"result"}});
  for (const CheckedCase& one : report.cases) {
    Cell result("pass", Tone::kGood);
    if (one.Has(Severity::kWarning)) result = {"warn", Tone::kWarning};
    if (one.Has(Severity::kFailure)) result = {"FAIL", Tone::kBad};
    const std::optional<Offload> offload = MeasureOffload(one.plan);
    std::string share = offload ? FormatShare(offload->share) : "?";
    if (offload && offload->by_arithmetic) share += " of arithmetic";
    table.Add({one.label, share, FormatCount(std::ssize(one.plan.switches)), result});
  }
  return table;
}

// A line, and lines that say more.
std::vector<std::string> Lines(const Plan& plan, const Objection& objection) {
  if (objection.ops.empty()) return {objection.message};
  std::vector<std::string> lines = {
      fmt::format("{}: {}", FallbackTitle(plan, objection.ops), objection.message)};
  if (objection.cause != kNoIndex && objection.severity != Severity::kAccepted) {
    lines.push_back(FallbackReason(plan, objection.ops, objection.cause));
    const std::string& fix = plan.causes[objection.cause].refusal.fix;
    if (!fix.empty()) lines.push_back("fix: " + fix);
  }
  lines.push_back(FallbackPlace(plan, objection.ops, objection.stranded));
  return lines;
}

// An objection that many cases share is given once, with the cases that have it.
std::vector<std::vector<std::string>> Items(const CheckReport& report, Severity severity) {
  std::vector<std::vector<std::string>> items;
  std::vector<std::vector<std::string>> labels;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> positions;
  for (const CheckedCase& one : report.cases) {
    for (const Objection& objection : one.objections) {
      if (objection.severity != severity) continue;
      std::vector<std::string> lines = Lines(one.plan, objection);
      const std::string rule =
          objection.cause == kNoIndex ? "" : one.plan.causes[objection.cause].refusal.rule;
      const auto [entry, added] =
          positions.try_emplace({lines.front(), lines.back(), rule}, items.size());
      if (added) items.push_back(std::move(lines));
      labels.resize(items.size());
      labels[entry->second].push_back(one.label);
    }
  }
  for (size_t i = 0; i < items.size() && report.cases.size() > 1; ++i) {
    const size_t count = labels[i].size();
    labels[i].resize(std::min(count, kLabelsShown));
    if (count > kLabelsShown) labels[i].push_back(fmt::format("{} more", count - kLabelsShown));
    items[i].push_back(count == report.cases.size() ? "in every case"
                                                    : "in " + Join(labels[i], "; "));
  }
  return items;
}

constexpr Severity kSeverities[] = {Severity::kFailure, Severity::kWarning, Severity::kAccepted};

}  // namespace

Document CheckDocument(const CheckReport& report, bool with_errors) {
  Document document;
  document.Add(CaseTable(report));
  for (const Severity severity : kSeverities) {
    std::vector<Document::Item> items = Items(report, severity);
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
  for (const CheckedCase& one : report.cases) {
    cases.push_back({{"label", one.label}, {"passed", !one.Has(Severity::kFailure)}});
    cases.back().update(PlanSummaryJson(one.plan));
    for (const Objection& objection : one.objections) {
      findings.push_back({{"case", one.label},
                          {"severity", StyleOf(objection.severity).name},
                          {"kind", objection.kind},
                          {"message", objection.message},
                          {"cause", objection.cause == kNoIndex
                                        ? Json()
                                        : RefusalJson(one.plan.causes[objection.cause].refusal)},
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
