#include "tools/report/fix/fix_wording.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/plan/saved_plan.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::string GeneralRecipe(const Plan& plan, const Leftover& leftover) {
  if (!leftover.about.fix.empty()) return leftover.about.fix;
  if (leftover.kind == "excluded") return "choose other compute units, with --units";
  if (leftover.kind != "unsupported" && leftover.kind != "unknown") {
    return "change the layers that these ops come from, and convert again";
  }
  return fmt::format(
      "write it with ops that `seamline targets {}` lists for the {}, or move it out of forward() "
      "into the code that calls the model",
      plan.target, DeviceLabel(plan.accelerator));
}

}  // namespace

std::vector<Leftover> Leftovers(const Plan& plan) {
  std::vector<Leftover> leftovers;
  for (const Cause& cause : plan.causes) {
    if (cause.why == Why::kUnsupported)
      leftovers.push_back({CauseKind(plan, cause), cause.refusal, cause.ops});
  }
  for (const PlanFinding& finding : plan.findings) {
    leftovers.push_back({std::string(FindingKindName(finding.kind)), finding.about, finding.ops});
  }
  std::stable_partition(leftovers.begin(), leftovers.end(),
                        [](const Leftover& leftover) { return leftover.kind == "blocker"; });
  for (Leftover& leftover : leftovers) {
    if (leftover.about.recipe.empty()) leftover.about.recipe = GeneralRecipe(plan, leftover);
  }
  return leftovers;
}

std::string ExactnessText(Exactness exactness) {
  if (exactness == Exactness::kBit) return "bit-exact";
  return exactness == Exactness::kRounding ? "equal up to rounding" : "lossy";
}

Exactness Loosest(const Fix& fix, const Trial& trial) {
  Exactness loosest = Exactness::kBit;
  for (const Trial::Step& step : trial.steps)
    loosest = std::max(loosest, fix.rewrites[step.rewrite].exactness);
  return loosest;
}

std::vector<std::string> NamesOf(const Fix& fix, const Trial& trial, bool only_with_consent) {
  std::vector<std::string> names;
  for (const Trial::Step& step : trial.steps) {
    const RuleInfo& rewrite = fix.rewrites[step.rewrite];
    if (!only_with_consent || rewrite.needs_consent()) names.push_back(rewrite.name);
  }
  return names;
}

std::vector<std::pair<std::string, std::string>> RewriteFields(const RuleInfo& rewrite) {
  std::vector<std::pair<std::string, std::string>> fields;
  const auto add = [&](const char* label, std::string text) {
    if (!text.empty()) fields.emplace_back(label, std::move(text));
  };
  add("result", ExactnessText(rewrite.exactness) +
                    (rewrite.range.empty() ? "" : "; fp16 range: " + rewrite.range));
  if (rewrite.precondition != "none") add("needs", rewrite.precondition);
  add("assumes", rewrite.assumes);
  for (const RuleInfo::Parameter& parameter : rewrite.parameters) {
    add("--set", fmt::format("{}: {} (default {})", parameter.name, parameter.help,
                             parameter.default_value));
  }
  add("recipe", rewrite.recipe);
  return fields;
}

std::string NeedsText(const Fix& fix, const Trial& possible) {
  std::vector<std::string> needs;
  if (possible.needs_consent) needs.push_back("--with " + Join(NamesOf(fix, possible, true), ","));
  if (possible.needs_weights) needs.emplace_back("the model's weights");
  return Join(needs, " and ");
}

std::string PossibleHeading(const Fix& fix, const Trial& possible) {
  return "Better still, given " + NeedsText(fix, possible);
}

std::vector<std::string> NotAppliedTexts(const Fix& fix) {
  std::vector<std::string> texts;
  texts.reserve(fix.declined.size() + fix.unmatched.size());
  for (const auto& [name, why] : fix.declined)
    texts.push_back(fmt::format("{} was not applied: {}.", name, why));
  for (const std::string& name : fix.unmatched) {
    if (llvm::is_contained(llvm::make_first_range(fix.declined), name)) continue;
    texts.push_back(name + " matches nothing here, so it was not applied.");
  }
  return texts;
}

Table RankingTable(const Fix& fix) {
  Table table({{"rewrite"},
               {"refused", Align::kRight},
               {"switches", Align::kRight},
               {fmt::format("on {}", DeviceLabel(fix.before.accelerator)), Align::kRight},
               {"latency", Align::kRight},
               {"result"},
               {""}});
  const auto add = [&](const std::string& name, const Score& score, std::string exactness,
                       Cell note) {
    table.Add({name, FormatCount(score.refused_ops), FormatCount(score.switches),
               FormatShare(score.share),
               FormatLatency(score.ms, score.uncosted_ops, score.range_ms), std::move(exactness),
               std::move(note)});
  };
  add("(as it is)", fix.baseline, "", "");
  for (const Trial& trial : fix.ranking) {
    const std::vector<std::string> names = NamesOf(fix, trial);
    Cell note;
    if (trial.repairs) note = {"removes a hazard", Tone::kGood};
    if (trial.needs_weights) note = {"needs the weights", Tone::kWarning};
    if (trial.needs_consent) note = {"only when named", Tone::kWarning};
    if (!trial.helps) note = {names.size() == 1 ? "no gain alone" : "no gain in time", Tone::kDim};
    if (names == NamesOf(fix, fix.chosen)) note = {"chosen", Tone::kGood};
    add(names[0], trial.score, std::string(ExactnessName(Loosest(fix, trial))), note);
    for (const std::string& name : llvm::drop_begin(names)) table.Add({"  + " + name});
  }
  return table;
}

}  // namespace seamline
