// The story of a fix: its rewrites, and what they made of each op.
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/compare.h"
#include "passes/analyses/fixing/check_fix.h"
#include "tools/report/commands/compare.h"
#include "tools/report/fix/fix_calling.h"
#include "tools/report/fix/fix_wording.h"
#include "tools/report/page/story.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// Rewrites keep each source op's layer, even in the functions that they copy.
std::vector<int32_t> TwinsIn(const Plan& other, const Plan& plan) {
  const auto key = [](const PlanOp& op) {
    return std::tuple(op.subgraph, op.layer.path.str(), op.layer.index, op.layer.type.str());
  };
  std::map<decltype(key(plan.ops[0])), int32_t> positions;
  for (int32_t i = 0; i < std::ssize(other.ops); ++i) positions.emplace(key(other.ops[i]), i);
  std::vector<int32_t> twins;
  twins.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) {
    const auto found = positions.find(key(op));
    twins.push_back(found != positions.end() ? found->second : kNoIndex);
  }
  return twins;
}

// What stands for one source op in a module.
struct OpMakeup {
  std::vector<Symbol> types;
  std::vector<Type> tensors;
};

std::vector<OpMakeup> MakeupsOf(const Module& module, const Plan& plan) {
  IdMap<LayerId, OpMakeup> by_layer(module.num_layers());
  for (const std::string& name : plan.functions) {
    const FunctionId function = module.FindFunction(name);
    if (!function.valid()) continue;
    for (const OpId id : module.Walk(module[function].body)) {
      const Op& op = module[id];
      for (const LayerId layer : op.origins) {
        by_layer[layer].types.push_back(op.type);
        for (const ValueId result : op.results)
          by_layer[layer].tensors.push_back(module[result].type);
      }
    }
  }
  std::vector<OpMakeup> makeups(plan.ops.size());
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    if (by_layer.covers(plan.ops[i].layer_id)) makeups[i] = by_layer[plan.ops[i].layer_id];
  }
  return makeups;
}

// "rewritten as matmul"; empty if the op is as it was.
std::string RewrittenText(const OpMakeup& before, const OpMakeup& after) {
  if (before.types == after.types) {
    return before.tensors == after.tensors ? "" : "rewritten with other types or shapes";
  }
  if (after.types.empty()) return "removed by a rewrite";
  llvm::MapVector<llvm::StringRef, int> counts;
  for (const Symbol type : after.types) ++counts[type.base()];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [type, count] : counts) {
    parts.push_back(count > 1 ? fmt::format("{} {}", count, type.str()) : type.str());
  }
  return "rewritten as " + Join(parts, ", ");
}

class FixTeller {
 public:
  FixTeller(const Fix& fix, const FixCheck* check)
      : fix_(fix), check_(check), pair_{PlanStory(fix.before), PlanStory(fix.after)} {}

  StoryPair Tell(const Module& original) && {
    MarkRewritten(original);
    Story lead = pair_.before;
    lead.sections = Sections();
    if (fix_.chosen.steps.empty()) {
      TellNoFix(lead);
    } else {
      TellFix(lead);
    }
    for (const auto& [name, why] : fix_.declined) {
      lead.warnings.push_back(fmt::format("{} was not applied: {}.", name, why));
    }
    for (const std::string& name : fix_.unmatched) {
      if (llvm::is_contained(llvm::make_first_range(fix_.declined), name)) continue;
      lead.warnings.push_back(name + " matches nothing here, so it was not applied.");
    }
    StoryPair told = {lead, std::move(lead)};
    told.after.notes = std::move(pair_.after.notes);
    told.after.changes = std::move(pair_.after.changes);
    told.after.twins = std::move(pair_.after.twins);
    return told;
  }

 private:
  // With no rewrite chosen, the page has one plan.
  size_t AfterPlan() const { return fix_.chosen.steps.empty() ? 0 : 1; }

  void MarkRewritten(const Module& original) {
    if (fix_.chosen.steps.empty()) return;
    pair_.before.twins = TwinsIn(fix_.after, fix_.before);
    pair_.after.twins = TwinsIn(fix_.before, fix_.after);
    pair_.before.changes.resize(fix_.before.ops.size());
    pair_.after.changes.resize(fix_.after.ops.size());
    const std::vector<OpMakeup> before = MakeupsOf(original, fix_.before);
    const std::vector<OpMakeup> after = MakeupsOf(fix_.module, fix_.after);
    for (int32_t op = 0; op < std::ssize(fix_.after.ops); ++op) {
      const int32_t twin = pair_.after.twins[op];
      const std::string text =
          twin == kNoIndex ? "added by a rewrite" : RewrittenText(before[twin], after[op]);
      if (text.empty()) continue;
      rewritten_.push_back(op);
      pair_.after.changes[op] = text;
      if (twin != kNoIndex) pair_.before.changes[twin] = "to be " + text;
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

StoryPair FixStories(const Fix& fix, const Module& original, const FixCheck* check) {
  return FixTeller(fix, check).Tell(original);
}

}  // namespace seamline
