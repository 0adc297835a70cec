#include "tools/report/lesson.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>

#include "ir/strings.h"
#include "tools/report/json.h"
#include "tools/report/table.h"
#include "tools/report/wording.h"

namespace seamline {
namespace {

constexpr size_t kMostLines = 8;

std::optional<double> Share(int64_t part, int64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::string AccuracyText(const Lesson& lesson, const Style& style) {
  Table table({{"On these captures"}, {"before", Align::kRight}, {"after", Align::kRight}});
  table.Add({"ops on the right device",
             FormatShare(Share(lesson.before.right_device, lesson.before.ops)),
             FormatShare(Share(lesson.after.right_device, lesson.after.ops))});
  table.Add({"ops with the right support",
             FormatShare(Share(lesson.before.right_support, lesson.before.with_support)),
             FormatShare(Share(lesson.after.right_support, lesson.after.with_support))});
  return table.Text(style);
}

std::string SupportText(Device device, const apple::DeviceFacts& facts, const Style& style) {
  std::vector<std::string> refused;
  refused.reserve(facts.refused_dtypes.size());
  for (DType dtype : facts.refused_dtypes)
    refused.push_back(fmt::format("any {}", DTypeName(dtype)));
  int64_t taken = 0;
  for (const auto& [type, op] : facts.ops) {
    if (!op.accepted.empty()) ++taken;
    if (op.accepted.empty() && !op.refused.empty())
      refused.push_back(Printable(Symbol(type).base()));
  }
  std::string text = fmt::format("\n{} took {} of {}\n", style.Paint(device, DeviceLabel(device)),
                                 taken, Plural(static_cast<int64_t>(facts.ops.size()), "op type"));
  if (!refused.empty()) text += Wrap(Join(refused, ", "), style.width, "  refused: ");
  Table table({{"limit on"}, {"size"}, {"passed", Align::kRight}, {"refused", Align::kRight}});
  for (const apple::Limit& limit : facts.limits) {
    table.Add({limit.op.empty() ? "any op" : Symbol(limit.op).base(), TraitName(limit.trait),
               FormatCount(limit.accepted), FormatCount(limit.refused)});
  }
  return table.empty() ? text : text + table.Text(style, 2);
}

std::string RatesText(const apple::CostTable& costs, const Style& style) {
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
  return table.empty() ? "\nNo rate could be read from these captures.\n"
                       : "\n" + table.Text(style);
}

std::string ListText(std::string_view heading, const std::vector<std::string>& lines,
                     const Style& style) {
  if (lines.empty()) return {};
  std::string text = "\n" + style.Paint(Tone::kBold, heading) + "\n";
  for (const std::string& line : llvm::ArrayRef<std::string>(lines).take_front(kMostLines)) {
    text += Wrap(Printable(line), style.width, "  - ");
  }
  if (lines.size() > kMostLines) {
    text += fmt::format("  and {} more; --json lists all\n", lines.size() - kMostLines);
  }
  return text;
}

Json AccuracyJson(const Accuracy& accuracy) {
  return {{"ops", accuracy.ops},
          {"device", Rounded(Share(accuracy.right_device, accuracy.ops))},
          {"support", Rounded(Share(accuracy.right_support, accuracy.with_support))}};
}

}  // namespace

std::string LessonText(const Lesson& lesson, const std::vector<std::string>& written,
                       const Style& style) {
  const apple::Profile& profile = lesson.profile;
  const std::string headline = fmt::format("{} of {} on {}{}{}", Plural(profile.records, "capture"),
                                           Plural(lesson.models, "model"), profile.chip,
                                           profile.os.empty() ? "" : ", ", profile.os);
  std::string text = style.Paint(Tone::kBold, Printable(headline)) + "\n\n";
  text += AccuracyText(lesson, style);
  for (const auto& [device, facts] : llvm::reverse(profile.support)) {
    text += SupportText(device, facts, style);
  }
  text += RatesText(profile.costs, style);
  text += ListText("Where the captures overrule the built-in rules", lesson.corrections, style);
  text += ListText("Conflicts among the captures, counted as accepted", lesson.conflicts, style);
  text += ListText("Skipped", lesson.skipped, style);
  if (written.empty())
    return text + "\nNothing was written: add -o FILE.json to keep the profile.\n";
  return text + fmt::format("\nUse it with: --target {} --profile {}\n", lesson.target,
                            Printable(written.front()));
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
