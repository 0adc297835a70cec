#include "tools/report/commands/learn.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kMostLines = 8;

std::optional<double> Share(int64_t part, int64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

Table AccuracyTable(const Lesson& lesson) {
  Table table({{"On these captures"}, {"before", Align::kRight}, {"after", Align::kRight}});
  table.Add({"ops on the right device",
             FormatShare(Share(lesson.before.right_device, lesson.before.ops)),
             FormatShare(Share(lesson.after.right_device, lesson.after.ops))});
  table.Add({"ops with the right support",
             FormatShare(Share(lesson.before.right_support, lesson.before.with_support)),
             FormatShare(Share(lesson.after.right_support, lesson.after.with_support))});
  return table;
}

void AddSupport(Document& document, Device device, const apple::DeviceFacts& facts) {
  std::vector<std::string> refused;
  refused.reserve(facts.refused_dtypes.size());
  for (DType dtype : facts.refused_dtypes)
    refused.push_back(fmt::format("any {}", DTypeName(dtype)));
  int64_t taken = 0;
  for (const auto& [type, op] : facts.ops) {
    if (!op.accepted.empty()) ++taken;
    if (op.accepted.empty() && !op.refused.empty()) refused.emplace_back(Symbol(type).base());
  }
  document.Gap();
  document.Line(
      {device, fmt::format(" took {} of {}", taken, Plural(std::ssize(facts.ops), "op type"))});
  if (!refused.empty()) document.Paragraph(Join(refused, ", "), "  refused: ");
  Table table({{"limit on"}, {"size"}, {"passed", Align::kRight}, {"refused", Align::kRight}});
  for (const apple::Limit& limit : facts.limits) {
    table.Add({limit.op.empty() ? "any op" : Symbol(limit.op).base(), TraitName(limit.trait),
               FormatCount(limit.accepted), FormatCount(limit.refused)});
  }
  if (!table.empty()) document.Add(std::move(table));
}

void AddRates(Document& document, const apple::CostTable& costs) {
  Table table({{""}, {"rate of"}, {"1e9 units/s"}, {"from"}});
  for (Device device : apple::kAppleDevices) {
    for (size_t i = 0; i < apple::kNumCostKinds; ++i) {
      const auto kind = static_cast<apple::CostKind>(i);
      const std::optional<apple::Rate>& rate = costs.rate(device, kind);
      if (!rate || rate->basis == apple::Rate::Basis::kAssumed) continue;
      std::vector<std::string> steps;
      steps.reserve(rate->steps.size());
      for (const auto& step : rate->steps)
        steps.push_back(fmt::format("{:g}", step.giga_per_second));
      table.Add({device, CostKindName(kind), steps.empty() ? "as bytes" : Join(steps, ", "),
                 rate->samples > 0 ? Plural(rate->samples, "estimate") : "placements"});
    }
  }
  document.Gap();
  if (table.empty()) {
    document.Line({"No rate could be read from these captures."});
  } else {
    document.Add(std::move(table), 0);
  }
}

void AddFirstLines(Document& document, const char* heading, llvm::ArrayRef<std::string> lines) {
  if (lines.empty()) return;
  document.Heading(heading);
  std::vector<Document::Item> items;
  for (const std::string& line : lines.take_front(kMostLines)) items.push_back({line});
  document.List(std::move(items), "  - ");
  if (lines.size() > kMostLines) {
    document.Line({fmt::format("  and {} more; --json lists all", lines.size() - kMostLines)});
  }
}

Json AccuracyJson(const Accuracy& accuracy) {
  return {{"ops", accuracy.ops},
          {"device", Rounded(Share(accuracy.right_device, accuracy.ops))},
          {"support", Rounded(Share(accuracy.right_support, accuracy.with_support))}};
}

}  // namespace

Document LessonDocument(const Lesson& lesson) {
  const apple::Profile& profile = lesson.profile;
  const std::string headline = fmt::format("{} of {} on {}{}{}", Plural(profile.records, "capture"),
                                           Plural(lesson.models, "model"), profile.chip,
                                           profile.os.empty() ? "" : ", ", profile.os);
  Document document;
  document.Headline({headline, Tone::kBold});
  document.Gap();
  document.Add(AccuracyTable(lesson), 0);
  for (const auto& [device, facts] : llvm::reverse(profile.support))
    AddSupport(document, device, facts);
  AddRates(document, profile.costs);
  AddFirstLines(document, "Where the captures overrule the built-in rules", lesson.corrections);
  AddFirstLines(document, "Conflicts among the captures, counted as accepted", lesson.conflicts);
  AddFirstLines(document, "Skipped", lesson.skipped);
  return document;
}

std::string LessonJson(const Lesson& lesson) {
  Json document = NewDocument();
  document["chip"] = lesson.profile.chip;
  document["target"] = lesson.target;
  document["models"] = lesson.models;
  document["records"] = lesson.profile.records;
  document["before"] = AccuracyJson(lesson.before);
  document["after"] = AccuracyJson(lesson.after);
  document["corrections"] = lesson.corrections;
  document["conflicts"] = lesson.conflicts;
  document["skipped"] = lesson.skipped;
  return DumpJson(document);
}

}  // namespace seamline
