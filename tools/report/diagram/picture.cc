#include "tools/report/diagram/picture.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {

Picture::Picture(int width) : width_(width), title_(width), legend_(width) {
  // An unseen cluster holds everything, and its label is the foot of the picture.
  open_.push_back(graph_.AddCluster(
      graph_.root(),
      {{"peripheries", "0"}, {"labelloc", "b"}, {"labeljust", "l"}, {"margin", "0"}}));
}

void Picture::Open(Graph::Attributes attributes) {
  open_.push_back(graph_.AddCluster(
      open_.back(),
      {{"peripheries", "1"}, {"labelloc", "t"}, {"labeljust", "l"}, {"margin", "8"}}));
  graph_.Set(open_.back(), attributes);
}

void Picture::OpenRepeat(size_t count) {
  Open({{"label", Span(fmt::format("× {} ", count), {15, kInk, true})},
        {"labeljust", "r"},
        {"style", "rounded,dashed"},
        {"color", kGrey},
        {"penwidth", "1.2"}});
}

std::string Picture::NewPart(std::vector<int32_t> ops, std::string switch_name) {
  parts_.push_back({std::move(ops), std::move(switch_name)});
  return fmt::format("part-{}", parts_.size() - 1);
}

void Picture::Introduce(const Plan& plan) {
  title_.Add(FileName(plan.model), {16, kInk, true}).Add(TargetText(plan), {11, kGrey}, 2);
  title_.Add(plan.caveat, {10, kGrey}, 3).AddSpace(6);
  for (const PlanFinding& finding : llvm::ArrayRef(plan.findings).take_front(2)) {
    if (finding.kind != FindingKind::kBlocker) continue;
    title_.Add("Blocker: " + RefusalText(finding.about), {10, kAlarm, true}, 3).AddSpace(4);
  }
  if (plan.totals.ms && plan.totals.uncosted_ops > 0) {
    Note(fmt::format("Shares of cost leave out {} without an estimate.",
                     Plural(plan.totals.uncosted_ops, "op")));
  }
}

void Picture::ExplainBadges(const Plan& plan) {
  if (IsExcluded(plan)) return;
  const std::string_view device = DeviceLabel(plan.accelerator);
  legend_.AddMarkup(Row({{SupportBadge(Badge::kSupported), 32},
                         {Span(fmt::format("the {} supports every op", device), kSmall), 150},
                         {SupportBadge(Badge::kRefused), 32},
                         {Span(fmt::format("the {} refuses an op", device), kSmall), 140},
                         {Span("thicker arrows move more bytes", kSmall), width_ - 360}}));
}

void Picture::ExplainOutline(const Outline& outline, std::string_view noun) {
  for (const std::string& note : OutlineNotes(outline, noun)) Note(note);
}

void Picture::Note(const std::string& text) {
  if (!llvm::is_contained(notes_, text)) notes_.push_back(text);
}

std::vector<std::string> Picture::TakeCaptions() {
  title_ = legend_ = Lines(width_);
  return std::exchange(notes_, {});
}

Result<std::string> Picture::Render(std::string_view extension) {
  Lines foot(width_);
  foot.AddSpace(10);
  if (!legend_.empty()) foot.AddMarkup(legend_.Markup()).AddSpace(3);
  for (const std::string& note : notes_) foot.Add(note, kSmall, 3);
  graph_.Set(open_[0], {{"label", foot.Markup()}});
  graph_.Set(graph_.root(), {{"label", title_.AddSpace(8).Markup()},
                             {"labelloc", "t"},
                             {"labeljust", "l"},
                             {"bgcolor", "#ffffff"},
                             {"pad", "0.2"},
                             {"nodesep", "0.22"},
                             {"ranksep", "0.24"}});
  return std::move(graph_).Render(extension);
}

void AddBarWithKey(Lines& lines, const std::vector<BarPart>& parts,
                   const std::vector<std::string>& texts, int width) {
  if (const std::string bar = Bar(parts, width - 4, 10); !bar.empty()) lines.AddMarkup(bar);
  constexpr int kSwatchWidth = 14;
  constexpr int kTextWidth = 168;
  std::vector<Slot> key;
  for (size_t i = 0; i < parts.size(); ++i) {
    key.push_back({Bar({{parts[i].device, 1}}, 9, 9), kSwatchWidth});
    key.push_back(
        {Span(fmt::format("{} {}", DeviceLabel(parts[i].device), texts[i]), {9}), kTextWidth});
    width -= kSwatchWidth + kTextWidth;
  }
  key.push_back({"", std::max(width - 4, 1)});
  lines.AddSpace(2).AddMarkup(Row(key));
}

void AddShares(Lines& lines, const Plan& plan, int width) {
  lines.Add(Headline(plan), {11, kInk, true}, 2).AddSpace(2);
  const double ops =
      static_cast<double>(plan.ops.size()) - static_cast<double>(plan.totals.folded_ops);
  std::vector<BarPart> parts;
  std::vector<std::string> texts;
  const bool costed = CostsCompare(plan);
  for (const DeviceTotal& total : plan.totals.devices) {
    if (total.ops == 0) continue;
    parts.push_back({total.device, costed ? total.cost : static_cast<double>(total.ops) / ops});
    texts.push_back((costed ? FormatShare(total.cost) + " of cost, " : "") +
                    Plural(total.ops, "op"));
  }
  AddBarWithKey(lines, parts, texts, width);
  if (plan.totals.ms && costed) lines.AddSpace(2).Add("Latency " + LatencyText(plan), {10});
  if (!plan.rivals.empty()) {
    const Rival& rival = plan.rivals.front();
    lines.Add(fmt::format("Or: {}: {}", RivalText(plan, rival), RivalReason(rival)), {10, kGrey},
              3);
  }
}

}  // namespace seamline::diagram
