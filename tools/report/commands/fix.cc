#include "tools/report/commands/fix.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/fix/fix_calling.h"
#include "tools/report/fix/fix_wording.h"
#include "tools/report/plan/plan_text.h"
#include "tools/report/text/delegate_wording.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kMostFindingsShown = 8;

void AddField(Document& document, std::string_view label, std::string_view text) {
  if (!text.empty()) document.Paragraph(text, fmt::format("    {:<9}", label));
}

void AddRewrite(Document& document, const RuleInfo& rewrite, std::string_view aside) {
  document.Paragraph(fmt::format("{}{}: {}", rewrite.name, aside, rewrite.say), "  ");
  for (const auto& [label, text] : RewriteFields(rewrite)) AddField(document, label, text);
}

void AddSteps(Document& document, const Fix& fix, const Trial& trial, const Trial* shown) {
  for (const Trial::Step& step : trial.steps) {
    const RuleInfo& rewrite = fix.rewrites[step.rewrite];
    if (shown != nullptr && llvm::is_contained(NamesOf(fix, *shown), rewrite.name)) continue;
    AddRewrite(document, rewrite, fmt::format(" ({})", Plural(step.places, "place")));
  }
}

void AddPossible(Document& document, const Fix& fix, const Trial& possible) {
  document.Heading(PossibleHeading(fix, possible));
  AddSteps(document, fix, possible, &fix.chosen);
}

void AddLeftovers(Document& document, const Plan& plan) {
  const std::vector<Leftover> leftovers = Leftovers(plan);
  if (leftovers.empty()) return;
  document.Heading("Left to change in the source");
  for (const Leftover& leftover :
       llvm::ArrayRef<Leftover>(leftovers).take_front(kMostFindingsShown)) {
    const std::string ops =
        leftover.ops.empty() ? "" : " (" + OpTypesText(plan, leftover.ops, 3) + ")";
    document.Paragraph(fmt::format("{}: {}{}", leftover.kind, RefusalText(leftover.about), ops),
                       "  ");
    AddField(document, "at", SourceLinesText(plan, leftover.ops));
    if (leftover.about.fix != leftover.about.recipe) AddField(document, "fix", leftover.about.fix);
    AddField(document, "recipe", leftover.about.recipe);
  }
  if (leftovers.size() > kMostFindingsShown) {
    document.Line(
        {fmt::format("  and {} more, which --json lists", leftovers.size() - kMostFindingsShown)});
  }
}

void AddFixCheck(Document& document, const FixCheck& check) {
  document.Heading(
      check.cases.empty() ? "Not verified" : "Verified by running it, before and after",
      check.cases.empty() ? Tone::kWarning : Tone::kBold);
  Table table({{"function"},
               {"shapes"},
               {"calls", Align::kRight},
               {"error", Align::kRight},
               {"allowed", Align::kRight}});
  for (const FixCheck::Case& one : check.cases) {
    table.Add({one.function, one.shapes, FormatCount(one.calls), fmt::format("{:.2g}", one.error),
               fmt::format("{:.2g}", one.allowed)});
  }
  if (!check.cases.empty()) document.Add(std::move(table));
  for (const std::string& note : check.notes) {
    document.Paragraph(note, check.cases.empty() ? "  not verified: " : "  note: ");
  }
}

Json FixCheckJson(const FixCheck& check) {
  Json cases = Json::array();
  for (const FixCheck::Case& one : check.cases) {
    cases.push_back({{"function", one.function},
                     {"shapes", one.shapes},
                     {"calls", one.calls},
                     {"error", one.error},
                     {"allowed", one.allowed}});
  }
  return {{"verified", !check.cases.empty()}, {"cases", std::move(cases)}, {"notes", check.notes}};
}

Json ScoreJson(const Score& score) {
  return {{"switches", score.switches}, {"offloaded", Rounded(score.share)},
          {"ms", Rounded(score.ms)},    {"unsupported_ops", score.refused_ops},
          {"hazards", score.hazards},   {"uncosted_ops", score.uncosted_ops}};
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

std::string FixFailureText(const Fix& fix, const FixCheck& check) {
  const FixCheck::Case* failure = check.failure();
  if (failure == nullptr && check.broken.empty()) return "";
  const std::string what =
      failure == nullptr
          ? "the model no longer runs: " + check.broken
          : fmt::format(
                "'{}' of function '{}'{} is off by {:.2g} of its largest value, where {} "
                "allows {:.2g}",
                failure->output, failure->function,
                failure->shapes.empty() ? "" : " at " + failure->shapes, failure->error,
                ExactnessText(Loosest(fix, fix.chosen)), failure->allowed);
  return fmt::format("nothing was written: after {}, {}\nLeave a rewrite out with --without.",
                     Join(NamesOf(fix, fix.chosen), ", "), what);
}

Document FixDocument(const Fix& fix, const FixCheck* check) {
  Document document;
  const auto say = [&](const std::string& sentence) {
    document.Gap();
    document.Line({sentence});
  };
  document.Line(
      {{fix.before.model, Tone::kBold}, fmt::format(" on {} (predicted)", TargetText(fix.before))});
  document.Gap();
  if (!fix.ranking.empty()) {
    document.Add(RankingTable(fix));
    document.Gap();
  }
  AddSegmentStrip(document, fix.before, fix.chosen.steps.empty() ? "" : "before  ");
  if (!fix.chosen.steps.empty()) {
    AddSegmentStrip(document, fix.after, "after   ");
    if (!PlanConfidence(fix.after).empty()) {
      document.Line({"The placement after the fix is ",
                     {std::string(PlanConfidence(fix.after)), Tone::kBold},
                     "."});
    }
    document.Heading("Chosen");
    AddSteps(document, fix, fix.chosen, nullptr);
    if (check != nullptr) AddFixCheck(document, *check);
    AddCalling(document, fix.module);
  } else if (fix.ranking.empty()) {
    say("No rewrite applies to this model.");
  } else if (!fix.possible) {
    say("No rewrite helps this model, alone or with others.");
  }
  if (fix.possible) AddPossible(document, fix, *fix.possible);
  AddLeftovers(document, fix.after);
  for (const std::string& text : NotAppliedTexts(fix)) {
    document.Gap();
    document.Paragraph(text);
  }
  return document;
}

std::string FixJson(const Fix& fix, const FixCheck* check) {
  Json document = NewDocument();
  document["model"] = fix.before.model;
  document["target"] = fix.before.target;
  document["compute_units"] = fix.before.units_name();
  document["before"] = ScoreJson(fix.baseline);
  document["chosen"] = TrialJson(fix, fix.chosen);
  document["possible"] = fix.possible ? TrialJson(fix, *fix.possible) : Json();
  document["unmatched"] = fix.unmatched;
  document["declined"] = Json::array();
  for (const auto& [name, why] : fix.declined) {
    document["declined"].push_back({{"rewrite", name}, {"reason", why}});
  }
  document["verification"] = check != nullptr ? FixCheckJson(*check) : Json();
  document["functions"] = CallingJson(fix.module);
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

Document RewriteListDocument(const std::vector<RuleInfo>& rewrites) {
  Document document;
  if (rewrites.empty()) document.Line({"This target has no rewrites; --rules adds yours."});
  for (const RuleInfo& rewrite : rewrites) {
    if (&rewrite != &rewrites.front()) document.Gap();
    AddRewrite(document, rewrite, rewrite.needs_consent() ? " (only when named)" : "");
  }
  return document;
}

std::string RewriteListJson(const std::vector<RuleInfo>& rewrites) {
  Json document = NewDocument();
  document["rewrites"] = Json::array();
  for (const RuleInfo& rewrite : rewrites) document["rewrites"].push_back(RewriteJson(rewrite));
  return DumpJson(document);
}

}  // namespace seamline
