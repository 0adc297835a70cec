// The story of a fix: its rewrites, and what they made of each op.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/compare.h"
#include "passes/analyses/fixing/check_fix.h"
#include "tools/report/commands/compare.h"
#include "tools/report/fix/fix_calling.h"
#include "tools/report/fix/fix_changes.h"
#include "tools/report/fix/fix_wording.h"
#include "tools/report/page/story.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::string TimeText(const Score& score) { return FormatLatency(score.ms, score.uncosted_ops); }

class FixTeller {
 public:
  FixTeller(const Fix& fix, const FixCheck* check)
      : fix_(fix), check_(check), pair_{PlanStory(fix.before), PlanStory(fix.after)} {}

  StoryPair Tell(const FixChanges& changes) && {
    MarkRewritten(changes);
    Story lead = pair_.before;
    lead.sections = Sections();
    if (fix_.chosen.steps.empty()) {
      TellNoFix(lead);
    } else {
      TellFix(lead);
    }
    llvm::append_range(lead.warnings, NotAppliedTexts(fix_));
    StoryPair told = {lead, std::move(lead)};
    told.after.notes = std::move(pair_.after.notes);
    told.after.changes = std::move(pair_.after.changes);
    told.after.twins = std::move(pair_.after.twins);
    return told;
  }

 private:
  // With no rewrite chosen, the page has one plan.
  size_t AfterPlan() const { return fix_.chosen.steps.empty() ? 0 : 1; }

  void MarkRewritten(const FixChanges& changes) {
    pair_.before.changes = changes.before.texts;
    pair_.before.twins = changes.before.twins;
    pair_.after.changes = changes.after.texts;
    pair_.after.twins = changes.after.twins;
    for (int32_t op = 0; op < std::ssize(changes.after.texts); ++op) {
      if (!changes.after.texts[op].empty()) rewritten_.push_back(op);
    }
  }

  // A fix does not keep which rewrite changed an op, so that is told by the op's type.
  std::vector<int32_t> RewrittenBy(const RuleInfo& rewrite) const {
    std::vector<int32_t> ops = rewritten_;
    if (fix_.chosen.steps.size() == 1) return ops;
    std::erase_if(ops, [&](int32_t op) {
      return !llvm::is_contained(rewrite.op_types, fix_.after.ops[op].layer.type);
    });
    return ops;
  }

  StoryItem RewriteItem(const Trial::Step& step) const {
    const RuleInfo& rewrite = fix_.rewrites[step.rewrite];
    return {.title = rewrite.name,
            .tag = ExactnessText(rewrite.exactness),
            .tone = rewrite.exactness == Exactness::kLossy ? Tone::kWarning : Tone::kGood,
            .figure = Plural(step.places, "place"),
            .text = rewrite.say,
            .fields = RewriteFields(rewrite)};
  }

  std::vector<StorySection> Sections() const {
    StorySection chosen = {"Chosen rewrites"};
    for (const Trial::Step& step : fix_.chosen.steps) {
      chosen.items.push_back(RewriteItem(step));
      chosen.items.back().link = {RewrittenBy(fix_.rewrites[step.rewrite]), 1};
    }
    StorySection better;
    if (fix_.possible) {
      better.heading = PossibleHeading(fix_, *fix_.possible);
      for (const Trial::Step& step : fix_.possible->steps) {
        if (llvm::is_contained(NamesOf(fix_, fix_.chosen), fix_.rewrites[step.rewrite].name))
          continue;
        better.items.push_back(RewriteItem(step));
      }
    }
    StorySection left = {"Left to change in the source"};
    for (const Leftover& leftover : Leftovers(fix_.after)) {
      StoryItem item = {
          .title = leftover.ops.empty() ? "The model" : OpTypesText(fix_.after, leftover.ops, 3),
          .tag = leftover.kind,
          .tone = leftover.kind == "advice" ? Tone::kPlain : Tone::kBad,
          .link = {leftover.ops, AfterPlan()}};
      item.AddRefusal(leftover.about);
      if (leftover.about.fix.empty()) item.fields = {{"Fix", leftover.about.recipe}};
      item.AddPlace(fix_.after);
      left.items.push_back(std::move(item));
    }
    Document calling;
    AddCalling(calling, fix_.module);
    const std::string code = calling.Text({});
    StorySection tried = {.heading = "All that was tried", .folded = true};
    if (!fix_.ranking.empty()) tried.table = RankingTable(fix_);
    // The document's own heading is its first line with any words.
    return {chosen,
            {.heading = "How to call it", .code = code.substr(code.find('\n', 1) + 1)},
            better,
            left,
            tried};
  }

  std::string CheckText() const {
    if (check_ == nullptr) return "It has not been run yet.";
    if (check_->cases.empty()) return fmt::format("Not verified: {}.", Join(check_->notes, "; "));
    const double error = std::ranges::max(check_->cases, {}, &FixCheck::Case::error).error;
    return fmt::format("Run before and after, the outputs differ by at most {:.2g}.", error);
  }

  void TellFix(Story& story) const {
    const Score& from = fix_.baseline;
    const Score& to = fix_.chosen.score;
    std::vector<std::string> gains;
    const auto add = [&](const char* what, const std::string& before, const std::string& after) {
      if (before != after) gains.push_back(fmt::format("{} from {} to {}", what, before, after));
    };
    add("switches", FormatCount(from.switches), FormatCount(to.switches));
    if (gains.empty())
      add("refused ops", FormatCount(from.refused_ops), FormatCount(to.refused_ops));
    if (gains.empty()) add("ops at risk", FormatCount(from.hazards), FormatCount(to.hazards));
    if (from.ms && to.ms) add("latency", TimeText(from), TimeText(to));
    const auto count = std::ssize(fix_.chosen.steps);
    story.headline =
        gains.empty() ? Plural(count, "rewrite changes", "rewrites change") + " no total"
                      : Plural(count, "rewrite takes ", "rewrites take ") + Join(gains, ", and ");
    story.tone = fix_.chosen.helps || fix_.chosen.repairs ? Tone::kGood : Tone::kPlain;
    story.totals = ComparisonFigures(ComparePlans(fix_.before, fix_.after));

    std::vector<int32_t> mended;
    for (const int32_t op : rewritten_) {
      const int32_t twin = pair_.after.twins[op];
      if (twin != kNoIndex && fix_.before.ops[twin].why == Why::kUnsupported)
        mended.push_back(twin);
    }
    story.wrong.link.plan = 0;
    if (!mended.empty()) {
      story.wrong = {
          fmt::format("As the model is, the {} refuses {}.", DeviceLabel(fix_.before.accelerator),
                      OpTypesText(fix_.before, mended, 3)),
          {mended, 0}};
    }
    story.sure = {fmt::format("The result is {}. {}", ExactnessText(Loosest(fix_, fix_.chosen)),
                              CheckText())};
    if (fix_.after.probability) {
      story.sure.text += fmt::format(" The new placement is {}.", PlanConfidence(fix_.after));
    }
    const bool is_onnx = fix_.module.format == "onnx";
    std::string next = fmt::format("Apply {}: ", Join(NamesOf(fix_, fix_.chosen), ", "));
    if (check_ != nullptr) {
      next += "take the fixed model that was written, or ";
    } else if (is_onnx || fix_.before.format == "mlprogram") {
      next += fmt::format("add `-o fixed.{}`, which also checks it, or ",
                          is_onnx ? "onnx" : "mlpackage");
    }
    next += "follow the recipes below in the source.";
    story.next = {next, {rewritten_, 1}};
  }

  void TellNoFix(Story& story) const {
    story.headline =
        fix_.ranking.empty() ? "No rewrite applies to this model" : "No rewrite helps this model";
    story.next = {Leftovers(fix_.after).empty() ? "Nothing needs changing."
                                                : "Change the source, as the recipes below say."};
    if (!fix_.possible) return;
    const Score& to = fix_.possible->score;
    story.headline = "Rewrites would help, but none is applied unasked";
    std::string gain = fmt::format("{} would be refused", Plural(to.refused_ops, "op"));
    if (fix_.baseline.ms && to.ms)
      gain += fmt::format(", and latency go from {} to {}", TimeText(fix_.baseline), TimeText(to));
    story.next = {fmt::format("Run `seamline fix` again, given {}. Then {}. The result is {}.",
                              NeedsText(fix_, *fix_.possible), gain,
                              ExactnessText(Loosest(fix_, *fix_.possible)))};
  }

  const Fix& fix_;
  const FixCheck* check_;
  StoryPair pair_;
  std::vector<int32_t> rewritten_;  // in Fix::after
};

}  // namespace

StoryPair FixStories(const Fix& fix, const FixChanges& changes, const FixCheck* check) {
  return FixTeller(fix, check).Tell(changes);
}

}  // namespace seamline
