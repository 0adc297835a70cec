// The story of a prediction beside a record.
#include <llvm/ADT/STLExtras.h>

#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "targets/registry.h"
#include "tools/report/commands/diff.h"
#include "tools/report/page/story.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// By Mismatch.
constexpr std::array kMismatchMeanings = {
    "",
    "Wrong rule: Seamline was wrong about which devices support the op.",
    "Wrong estimate: both devices take the op, and Seamline misjudged which the runtime finds "
    "cheaper.",
    "Tie: both placements cost the same, so the runtime may pick either.",
    "Knock-on: the op only follows a neighbour that ran elsewhere.",
    "CPU fallback: nothing ran on an accelerator, as after a failed compile or on a virtual Mac."};

// The machine that the record is of, which need not be the one that was planned for.
std::string RecordTargetText(const Record& record) {
  std::string chip = record.chip.empty() ? "an unnamed chip" : record.chip;
  if (!record.chip.empty()) {
    const Result<std::unique_ptr<Target>> target = MakeTarget({.name = record.chip});
    if (target.ok()) chip = (*target)->info().title;
  }
  std::vector<std::string> parts = {"Recorded on " + chip};
  if (!record.os.empty()) parts.push_back(record.os);
  if (!record.units.empty()) parts.push_back("compute units " + record.units);
  return fmt::format("{} ({})", Join(parts, ", "), FileName(record.file));
}

StorySection Disagreements(const Diff& diff) {
  StorySection section = {"Where the record disagrees"};
  std::set<Mismatch> kinds;
  for (const MismatchGroup& group : diff.groups) {
    const DiffOp& op = diff.ops[group.ops.front()];
    const auto label = [](std::optional<Device> device) {
      return device ? DeviceLabel(*device) : "no device";
    };
    StoryItem item = {.title = fmt::format("{} ran on the {}, not the {}",
                                           OpTypesText(diff.predicted, group.ops, 2),
                                           label(op.actual), label(op.predicted)),
                      .tag = std::string(MismatchLabel(group.cause)),
                      .tone = group.cause == Mismatch::kTie ? Tone::kPlain : Tone::kBad,
                      .figure = FormatShare(group.cost) + " of cost",
                      .text = op.detail,
                      .fields = {{"The record says", op.message}},
                      .link = {group.ops}};
    kinds.insert(group.cause);
    if (!group.knock_on.empty()) {
      kinds.insert(Mismatch::kKnockOn);
      item.figure += " · " + Plural(std::ssize(group.knock_on), "knock-on op");
    }
    item.AddPlace(diff.predicted);
    llvm::append_range(item.link.ops, group.knock_on);
    section.items.push_back(std::move(item));
  }
  for (const Mismatch kind : kinds) {
    if (!section.intro.empty()) section.intro += ' ';
    section.intro += kMismatchMeanings[static_cast<size_t>(kind)];
  }
  return section;
}

StorySection TotalsByDevice(const Diff& diff) {
  Table table({{"device"}, {"predicted ops", Align::kRight}, {"actual ops", Align::kRight}});
  for (const DiffTotal& total : diff.summary.totals) {
    table.Add({total.device, FormatCount(total.predicted_ops),
               total.actual_ops ? FormatCount(*total.actual_ops) : "not recorded"});
  }
  return {.heading = "The record's totals", .table = std::move(table)};
}

std::string DiffRemedy(const Diff& diff, bool in_doubt) {
  if (in_doubt)
    return "Plan for the record's own chip and compute units, with `--target` and `--units`.";
  if (!diff.summary.differs) return "Nothing: the plan can be trusted for this model and machine.";
  if (diff.summary.cpu_fallback) {
    return "Record again on real hardware. If it stays on the CPU, `seamline probe` and "
           "`seamline split` help to find the op that fails to compile.";
  }
  if (diff.totals_only()) return "Record each op's device, to see which ops differ.";
  return "Trust the record: `seamline plan --recorded` plans from it, and `seamline learn` makes "
         "later predictions follow it.";
}

// A plan that is unsure as a whole may have been sure of just those ops.
std::string SureMissesText(const Diff& diff) {
  const auto is_sure = [&](int32_t op) {
    return diff.predicted.ops[op].confidence == Confidence::kSure;
  };
  int64_t sure = 0;
  for (const MismatchGroup& group : diff.groups) {
    if (group.cause == Mismatch::kTie) continue;
    sure += llvm::count_if(group.ops, is_sure) + llvm::count_if(group.knock_on, is_sure);
  }
  return sure == 0 ? "" : fmt::format(" It was sure of {} that ran elsewhere.", Plural(sure, "op"));
}

void TellDiffVerdict(const Diff& diff, const StorySection& disagreements, Story& story) {
  const std::vector<std::string> caveats = DiffCaveats(diff);
  story.headline = DiffHeadline(diff);
  story.tone = diff.summary.differs || !caveats.empty() ? Tone::kWarning : Tone::kGood;
  story.warnings.insert(story.warnings.begin(), caveats.begin(), caveats.end());
  for (const std::string& note : diff.notes) {
    if (!llvm::is_contained(caveats, note)) story.notes.push_back(note);
  }
  story.wrong = {"Nothing: the record agrees with the prediction."};
  if (diff.summary.cpu_fallback) {
    story.tone = Tone::kBad;
    story.wrong = {"The whole model ran on the CPU, though an accelerator was predicted."};
  } else if (!disagreements.items.empty()) {
    const StoryItem& first = disagreements.items.front();
    story.wrong = {fmt::format("{}{}: {}.", diff.summary.differs ? "" : "Only ties. ", first.title,
                               first.text),
                   first.link};
  } else if (diff.summary.differs) {
    story.wrong = {"The record has other numbers of ops on each device."};
  }
  std::string& sure = story.sure.text;
  sure = diff.totals_only() ? "The record has totals only, so it cannot say which ops ran where."
                            : "The actual devices are the record's.";
  if (diff.summary.silent_ops > 0) {
    sure += fmt::format(" It is silent on {}, shown as predicted.",
                        Plural(diff.summary.silent_ops, "op"));
  }
  if (diff.method == JoinMethod::kAligned) sure += " Its ops are matched by type, not by name.";
  if (diff.predicted.probability) {
    sure += fmt::format(" The prediction as a whole was {}.{}", PlanConfidence(diff.predicted),
                        SureMissesText(diff));
  }
  story.next = {DiffRemedy(diff, !caveats.empty())};
}

}  // namespace

Story DiffStory(const Diff& diff, const Plan& plan) {
  const bool is_actual = &plan == &diff.actual;
  Story story = PlanStory(plan);
  story.diff = &diff;
  story.target = is_actual ? RecordTargetText(diff.record) : "Predicted for " + story.target;
  story.change_tone = Tone::kBad;
  story.changes.reserve(diff.ops.size());
  for (const DiffOp& op : diff.ops) {
    story.changes.push_back(op.cause == Mismatch::kNone ? "" : MismatchText(op));
  }
  // An op that ran elsewhere has one reason, which is the disagreement's.
  const auto is_told = [&](const StoryItem& item) {
    return is_actual && !item.link.ops.empty() &&
           llvm::all_of(item.link.ops, [&](int32_t op) { return !story.changes[op].empty(); });
  };
  std::erase_if(story.sections[Story::kCauses].items, is_told);
  for (StorySection& section : story.sections) section.folded |= diff.summary.differs;
  StorySection lead = diff.totals_only() ? TotalsByDevice(diff) : Disagreements(diff);
  TellDiffVerdict(diff, lead, story);
  story.sections.insert(story.sections.begin(), std::move(lead));
  return story;
}

}  // namespace seamline
