#include "tools/report/fix_report.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/strings.h"
#include "tools/report/json.h"
#include "tools/report/plan_text.h"
#include "tools/report/table.h"
#include "tools/report/wording.h"

namespace seamline {
namespace {

constexpr size_t kMostFindingsShown = 8;

// Something that the chosen rewrites leave as it is.
struct Leftover {
  std::string kind;
  Refusal about;
  std::vector<int32_t> ops;
};

std::string GeneralRecipe(const Plan& plan, const Leftover& leftover) {
  if (!leftover.about.fix.empty()) return leftover.about.fix;
  if (leftover.kind != "unsupported" && leftover.kind != "unknown") {
    return "change the layers that these ops come from, and convert again";
  }
  return fmt::format(
      "write it with ops that `seamline targets {}` lists for the {}, or move it out of forward() "
      "into the code that calls the model",
      plan.target, DeviceLabel(plan.accelerator));
}

std::vector<Leftover> Leftovers(const Plan& plan) {
  std::vector<Leftover> leftovers;
  for (const Cause& cause : plan.causes) {
    if (cause.why == Why::kUnsupported)
      leftovers.push_back({CauseKind(plan, cause), cause.refusal, cause.ops});
  }
  for (const PlanFinding& finding : plan.findings) {
    const char* kind = finding.kind == FindingKind::kHazard ? "hazard" : "advice";
    leftovers.push_back(
        {finding.kind == FindingKind::kBlocker ? "blocker" : kind, finding.about, finding.ops});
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

std::vector<std::string> NamesOf(const Fix& fix, const Trial& trial,
                                 bool only_with_consent = false) {
  std::vector<std::string> names;
  for (const Trial::Step& step : trial.steps) {
    const RuleInfo& rewrite = fix.rewrites[step.rewrite];
    if (!only_with_consent || rewrite.needs_consent()) names.push_back(rewrite.name);
  }
  return names;
}

std::string Field(std::string_view label, std::string_view text, const Style& style) {
  return text.empty() ? "" : Wrap(Printable(text), style.width, fmt::format("    {:<9}", label));
}

std::string Heading(std::string_view text, const Style& style) {
  return "\n" + style.Paint(Tone::kBold, text) + "\n";
}

std::string RewriteText(const RuleInfo& rewrite, std::string_view aside, const Style& style) {
  std::string text =
      Wrap(fmt::format("{}{}: {}", rewrite.name, aside, Printable(rewrite.say)), style.width, "  ");
  text += Field("result",
                ExactnessText(rewrite.exactness) +
                    (rewrite.range.empty() ? "" : "; fp16 range: " + rewrite.range),
                style);
  if (rewrite.precondition != "none") text += Field("needs", rewrite.precondition, style);
  text += Field("assumes", rewrite.assumes, style);
  for (const RuleInfo::Parameter& parameter : rewrite.parameters) {
    text += Field(
        "--set",
        fmt::format("{}: {} (default {})", parameter.name, parameter.help, parameter.default_value),
        style);
  }
  return text + Field("recipe", rewrite.recipe, style);
}

std::string RankingText(const Fix& fix, const Style& style) {
  Table table({{"rewrite"},
               {"refused", Align::kRight},
               {"switches", Align::kRight},
               {fmt::format("on {}", DeviceLabel(fix.before.accelerator)), Align::kRight},
               {"estimate", Align::kRight},
               {"result"},
               {""}});
  const auto add = [&](const std::string& name, const Score& score, std::string exactness,
                       Cell note) {
    table.Add({name, FormatCount(score.refused_ops), FormatCount(score.switches),
               FormatShare(score.share), FormatMs(score.ms), std::move(exactness),
               std::move(note)});
  };
  add("(as it is)", fix.baseline, "", "");
  for (const Trial& trial : fix.ranking) {
    const std::vector<std::string> names = NamesOf(fix, trial);
    Cell note;
    if (trial.needs_weights) note = {"needs the weights", Tone::kWarning};
    if (trial.needs_consent) note = {"only when named", Tone::kWarning};
    if (!trial.helps) note = {names.size() == 1 ? "no gain alone" : "no gain in time", Tone::kDim};
    if (names == NamesOf(fix, fix.chosen)) note = {"chosen", Tone::kGood};
    add(names[0], trial.score, std::string(ExactnessName(Loosest(fix, trial))), note);
    for (const std::string& name : llvm::drop_begin(names)) table.Add({"  + " + name});
  }
  return "\n" + table.Text(style, 2);
}

std::string StepsText(const Fix& fix, const Trial& trial, const Trial* shown, const Style& style) {
  std::string text;
  for (const Trial::Step& step : trial.steps) {
    const RuleInfo& rewrite = fix.rewrites[step.rewrite];
    if (shown != nullptr && llvm::is_contained(NamesOf(fix, *shown), rewrite.name)) continue;
    text += RewriteText(rewrite, fmt::format(" ({})", Plural(step.places, "place")), style);
  }
  return text;
}

std::string PossibleText(const Fix& fix, const Trial& possible, const Style& style) {
  std::vector<std::string> needs;
  if (possible.needs_consent) needs.push_back("--with " + Join(NamesOf(fix, possible, true), ","));
  if (possible.needs_weights) needs.emplace_back("the model's weights");
  return Heading(fmt::format("Better still, given {}", Join(needs, " and ")), style) +
         StepsText(fix, possible, &fix.chosen, style);
}

std::string LeftoversText(const Plan& plan, const Style& style) {
  const std::vector<Leftover> leftovers = Leftovers(plan);
  if (leftovers.empty()) return "";
  std::string text = Heading("Left to change in the source", style);
  for (const Leftover& leftover :
       llvm::ArrayRef<Leftover>(leftovers).take_front(kMostFindingsShown)) {
    const std::string ops =
        leftover.ops.empty() ? "" : " (" + OpTypesText(plan, leftover.ops, 3) + ")";
    text +=
        Wrap(Printable(fmt::format("{}: {}{}", leftover.kind, RefusalText(leftover.about), ops)),
             style.width, "  ");
    if (leftover.about.fix != leftover.about.recipe)
      text += Field("fix", leftover.about.fix, style);
    text += Field("recipe", leftover.about.recipe, style);
  }
  if (leftovers.size() > kMostFindingsShown) {
    text +=
        fmt::format("  and {} more, which --json lists\n", leftovers.size() - kMostFindingsShown);
  }
  return text;
}

Json ScoreJson(const Score& score) {
  return {{"switches", score.switches},
          {"offloaded", Rounded(score.share)},
          {"ms", Rounded(score.ms)},
          {"unsupported_ops", score.refused_ops}};
}

Json TrialJson(const Fix& fix, const Trial& trial) {
  Json places = Json::array();
  for (const Trial::Step& step : trial.steps) places.push_back(step.places);
  Json json = {{"rewrites", NamesOf(fix, trial)}, {"places", std::move(places)}};
  json.update(ScoreJson(trial.score));
  json.update(Json{{"exactness", ExactnessName(Loosest(fix, trial))},
                   {"helps", trial.helps},
                   {"needs_consent", trial.needs_consent},
                   {"needs_weights", trial.needs_weights}});
  return json;
}

Json RewriteJson(const RuleInfo& rewrite) {
  Json parameters = Json::array();
  for (const RuleInfo::Parameter& parameter : rewrite.parameters) {
    parameters.push_back(
        {{"name", parameter.name}, {"default", parameter.default_value}, {"help", parameter.help}});
  }
  return {{"name", rewrite.name},
          {"summary", TextOrNull(rewrite.say)},
          {"exactness", ExactnessName(rewrite.exactness)},
          {"precondition", TextOrNull(rewrite.precondition)},
          {"range", TextOrNull(rewrite.range)},
          {"assumes", TextOrNull(rewrite.assumes)},
          {"needs_consent", rewrite.needs_consent()},
          {"parameters", std::move(parameters)},
          {"recipe", TextOrNull(rewrite.recipe)},
          {"source", TextOrNull(rewrite.source)}};
}

}  // namespace

std::string FixText(const Fix& fix, const Style& style) {
  std::string text =
      fmt::format("{} on {} (predicted)\n", style.Paint(Tone::kBold, Printable(fix.before.model)),
                  TargetText(fix.before));
  if (!fix.ranking.empty()) text += RankingText(fix, style);
  text += "\n" + SegmentStrip(fix.before, style, 2, fix.chosen.steps.empty() ? "" : "before  ");
  if (!fix.chosen.steps.empty()) {
    text += SegmentStrip(fix.after, style, 2, "after   ");
    text += Heading("Chosen", style) + StepsText(fix, fix.chosen, nullptr, style);
  } else if (fix.ranking.empty()) {
    text += "\nNo rewrite applies to this model.\n";
  } else if (!fix.possible) {
    text += "\nNo rewrite helps this model, alone or with others.\n";
  }
  if (fix.possible) text += PossibleText(fix, *fix.possible, style);
  text += LeftoversText(fix.after, style);
  for (const std::string& name : fix.unmatched) {
    text += fmt::format("\n{} matches nothing here, so it was not applied.\n", Printable(name));
  }
  return text;
}

std::string FixJson(const Fix& fix) {
  Json document = NewDocument();
  document["model"] = fix.before.model;
  document["target"] = fix.before.target;
  document["compute_units"] = UnitsName(fix.before.units);
  document["before"] = ScoreJson(fix.baseline);
  document["chosen"] = TrialJson(fix, fix.chosen);
  document["possible"] = fix.possible ? TrialJson(fix, *fix.possible) : Json();
  document["unmatched"] = fix.unmatched;
  Json ranking = Json::array();
  std::vector<bool> mentioned(fix.rewrites.size());
  for (const Trial& trial : fix.ranking) {
    ranking.push_back(TrialJson(fix, trial));
    for (const Trial::Step& step : trial.steps) mentioned[step.rewrite] = true;
  }
  document["ranking"] = std::move(ranking);
  document["rewrites"] = Json::array();
  for (size_t i = 0; i < fix.rewrites.size(); ++i) {
    if (mentioned[i]) document["rewrites"].push_back(RewriteJson(fix.rewrites[i]));
  }
  document["remaining"] = Json::array();
  for (const Leftover& leftover : Leftovers(fix.after)) {
    Json outputs = Json::array();
    for (const int32_t op : leftover.ops) outputs.push_back(DisplayName(fix.after.ops[op]));
    document["remaining"].push_back({{"kind", leftover.kind},
                                     {"rule", leftover.about.rule},
                                     {"message", leftover.about.message},
                                     {"fix", TextOrNull(leftover.about.fix)},
                                     {"recipe", leftover.about.recipe},
                                     {"ops", std::move(outputs)}});
  }
  return DumpJson(document);
}

std::string RewriteListText(const std::vector<RuleInfo>& rewrites, const Style& style) {
  std::vector<std::string> entries;
  entries.reserve(rewrites.size());
  for (const RuleInfo& rewrite : rewrites) {
    entries.push_back(
        RewriteText(rewrite, rewrite.needs_consent() ? " (only when named)" : "", style));
  }
  return entries.empty() ? "This target has no rewrites; --rules adds yours.\n"
                         : Join(entries, "\n");
}

std::string RewriteListJson(const std::vector<RuleInfo>& rewrites) {
  Json document = NewDocument();
  document["rewrites"] = Json::array();
  for (const RuleInfo& rewrite : rewrites) document["rewrites"].push_back(RewriteJson(rewrite));
  return DumpJson(document);
}

}  // namespace seamline
