// The story of two plans of one network.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/compare.h"
#include "tools/report/commands/compare.h"
#include "tools/report/page/story.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// A line for the terminal ends in its rule's name, which the page has under "Evidence".
std::string WithoutRule(const std::string& line) {
  return line.ends_with(']') ? line.substr(0, line.rfind(" [")) : line;
}

// "v1/m.mlpackage → v2/m.mlpackage", without the folders that both are in.
std::string PairTitle(const std::string& before, const std::string& after) {
  if (before == after) return FileName(after);
  const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  const size_t start = before.substr(0, same).rfind('/') + 1;
  return fmt::format("{} → {}", before.substr(start), after.substr(start));
}

StorySection TellChanges(const ChangeSection& changes) {
  StorySection section = {changes.heading};
  for (const ChangeSection::Item& change : changes.items) {
    StoryItem item = {.title = change.lines[0],
                      .text = change.lines.size() > 1 ? change.lines[1] : "",

                      .link = {change.ops, change.is_before ? 0 : 1}};
    if (!change.about.rule.empty()) {
      const std::string said = item.text;
      item.AddRefusal(change.about);
      item.text = WithoutRule(said);
    }
    if (change.lines.size() > 2) item.details.emplace_back("Where", change.lines[2]);
    section.items.push_back(std::move(item));
  }
  return section;
}

// The first change for the worse, of the gravest kind; null if there is none.
const ChangeSection::Item* WorstChange(const std::vector<ChangeSection>& sections) {
  for (const Tone tone : {Tone::kBad, Tone::kWarning}) {
    for (const ChangeSection& section : sections) {
      if (section.tone == tone && !section.items[0].is_before) return section.items.data();
    }
  }
  return nullptr;
}

std::string PairConfidence(const Comparison& comparison) {
  const auto word = [](const Plan& plan) {
    return plan.probability ? PlanConfidence(plan) : "recorded";
  };
  std::string text = word(comparison.before) == word(comparison.after)
                         ? fmt::format("Both placements are {}.", word(comparison.after))
                         : fmt::format("The placement is {} before, and {} after.",
                                       word(comparison.before), word(comparison.after));
  if (!comparison.pace) return text + " Their times cannot be compared.";
  return text + (comparison.pace->Judge() == Pace::Verdict::kTooClose
                     ? " The change in time is within the estimates' error."
                     : " Times are estimates.");
}

std::string Remedy(const Refusal& about) {
  if (about.fix.empty()) return "Undo that change, unless it is meant.";
  return Sentence(about.recipe.empty() ? about.fix
                                       : fmt::format("{}: {}", about.fix, about.recipe));
}

void MarkChanged(Story& story, const std::vector<int32_t>& ops, const char* text) {
  for (const int32_t op : ops) story.changes[op] = text;
}

}  // namespace

StoryPair ComparisonStories(const Comparison& comparison) {
  const std::vector<ChangeSection> changes = ComparisonSections(comparison, /*all=*/true);
  const ChangeSection::Item* worst = WorstChange(changes);
  const bool is_slower = comparison.pace && comparison.pace->Judge() == Pace::Verdict::kSlower;
  StoryPair pair = {PlanStory(comparison.before), PlanStory(comparison.after)};
  for (Story* story : {&pair.before, &pair.after}) {
    story->title = PairTitle(comparison.before.model, comparison.after.model);
    story->headline = ComparisonVerdict(comparison);
    story->tone = ComparisonTone(comparison);
    story->totals = ComparisonFigures(comparison);
    story->sure = {PairConfidence(comparison)};
    if (worst != nullptr) {
      const std::string why = worst->lines.size() > 1 ? ": " + WithoutRule(worst->lines[1]) : "";
      story->wrong = {worst->lines[0] + why + ".", {worst->ops, 1}};
      story->next = {Remedy(worst->about)};
    } else if (is_slower) {
      story->wrong = {fmt::format("No op falls back that did not before, but it is {}.",
                                  comparison.pace->Text())};
      story->next = {"Sort the ops by cost, before and after, to see which grew."};
    } else {
      story->wrong = {"Nothing got worse."};
      story->next = {"Nothing needs changing."};
    }
    for (StorySection& section : story->sections) section.folded = true;
    std::vector<StorySection> told;
    told.reserve(changes.size());
    for (const ChangeSection& section : changes) told.push_back(TellChanges(section));
    story->sections.insert(story->sections.begin(), told.begin(), told.end());
  }
  pair.before.twins = comparison.pairing.after_of;
  pair.before.changes.resize(comparison.before.ops.size());
  MarkChanged(pair.before, comparison.removed, "removed");
  MarkChanged(pair.before, OpsOf(comparison.fixed), "no longer falls back");
  pair.after.twins = comparison.pairing.before_of;
  pair.after.changes.resize(comparison.after.ops.size());
  MarkChanged(pair.after, comparison.retyped, "another shape or type");
  MarkChanged(pair.after, comparison.moved, "moved");
  MarkChanged(pair.after, comparison.added, "added");
  MarkChanged(pair.after, OpsOf(comparison.introduced), "new fallback");
  return pair;
}

}  // namespace seamline
