#include "tools/report/interchange/sarif.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/commands/check.h"
#include "tools/version.h"

namespace seamline {
namespace {

constexpr const char* kSarifSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kSourceRoot = "%SRCROOT%";

std::string_view KindTitle(std::string_view kind) {
  static const std::map<std::string_view, std::string_view> kTitles = {
      {"advice", "The model could suit its target better"},
      {"blocker", "The target's compiler would reject the model"},
      {"cheaper-elsewhere", "The runtime finds another device cheaper than the accelerator"},
      {"fallback", "An op runs off the accelerator"},
      {"hazard", "The model's results or its compilation are at risk"},
      {"interface", "The model's interface differs from the baseline's"},
      {"no-baseline", "The baseline has no plan to compare with"},
      {"offload", "Too little of the model runs on the accelerator"},
      {"record", "The record does not cover the model"},
      {"rules-changed", "The baseline was saved under other rules"},
      {"slowdown", "The model is slower than its baseline"},
      {"switches", "The model switches between devices too often"},
      {"tie", "A placement rests on a tie in cost"},
      {"undecided", "A limit was not checked, since a size is unknown"},
      {"unknown-op", "No rule knows an op"}};
  const auto found = kTitles.find(kind);
  return found != kTitles.end() ? found->second : kind;
}

std::string RuleId(const Alert& alert) {
  return alert.rule.rule.empty() ? alert.kind : alert.kind + "/" + Printable(alert.rule.rule);
}

// In a message, square brackets would make a link, and braces a placeholder.
Json SarifMessage(std::string_view text) {
  std::vector<std::string> lines = Split(text, '\n');
  for (std::string& line : lines) {
    for (const char c : Printable(std::exchange(line, {}))) {
      if (c == '[' || c == ']' || c == '\\') line += '\\';
      if (c == '{' || c == '}') line += c;
      line += c;
    }
  }
  return {{"text", Join(lines, "\n")}};
}

std::string PathAsUri(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const bool is_plain = llvm::isAlnum(c) || llvm::is_contained(std::string_view("/-._~"), c);
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

Json RuleDescriptor(const Alert& alert) {
  const Refusal& rule = alert.rule;
  const std::string title(KindTitle(alert.kind));
  std::string full = title + ".";
  if (!rule.source.empty())
    full += fmt::format("\nEvidence: {}, from {}.", EvidenceName(rule.evidence), rule.source);
  std::vector<std::string> help;
  if (!rule.fix.empty()) help.push_back("Fix: " + rule.fix);
  if (!rule.recipe.empty()) help.push_back("In the source: " + rule.recipe);
  help.emplace_back(
      "`seamline explain MODEL OP` says more of an op, and `seamline fix MODEL` ranks the rewrites "
      "that help.");
  return {{"id", RuleId(alert)},
          {"shortDescription", SarifMessage(rule.rule.empty() ? title : title + ": " + rule.rule)},
          {"fullDescription", SarifMessage(full)},
          {"help", SarifMessage(Join(help, "\n"))}};
}

// The alerts of all cases that are of one rule and one place.
struct SarifResult {
  const Alert* gravest = nullptr;
  RepositoryLine place;
  std::string identity;  // all that its fingerprint is made of, but for its rank
  std::vector<std::string> cases;
  // Cases may differ in their figures and doubts. The labels of those that have each message.
  llvm::MapVector<llvm::StringRef, std::vector<std::string>> messages;
};

std::vector<SarifResult> MergeCases(const std::vector<Alert>& alerts,
                                    const Repository& repository) {
  using Key = std::pair<std::string, int64_t>;  // identity and line
  std::map<std::pair<std::string, std::string>, RepositoryLine> places;
  std::map<std::tuple<Key, std::string, std::string>, size_t> seen_in_case;
  std::map<std::pair<Key, size_t>, SarifResult> merged;
  for (const Alert& alert : alerts) {
    const auto [entry, is_new] = places.try_emplace({alert.location, alert.model});
    RepositoryLine& place = entry->second;
    if (is_new) {
      place = repository.FindSource(alert.location, alert.model)
                  .value_or(RepositoryLine{repository.PathOfModel(alert.model)});
    }
    const Key key(Join({RuleId(alert), place.path, alert.op_type, alert.module}, "\n"), place.line);
    SarifResult& result = merged[{key, seen_in_case[{key, alert.model, alert.label}]++}];
    if (result.gravest == nullptr) result = {&alert, place, key.first};
    if (alert.level < result.gravest->level) result.gravest = &alert;
    if (alert.label.empty()) continue;
    result.cases.push_back(alert.label);
    result.messages[alert.message].push_back(alert.label);
  }
  std::vector<SarifResult> results;
  results.reserve(merged.size());
  for (auto& entry : merged) results.push_back(std::move(entry.second));
  return results;
}

Json SarifLocation(const SarifResult& result) {
  Json location = {
      {"physicalLocation",
       {{"artifactLocation", {{"uri", PathAsUri(result.place.path)}, {"uriBaseId", kSourceRoot}}},
        {"region", {{"startLine", result.place.line}}}}}};
  std::vector<std::string_view> named;  // the schema allows no repeats
  for (const Alert::Op& op : result.gravest->ops) {
    if (llvm::is_contained(named, op.qualified_name)) continue;
    named.emplace_back(op.qualified_name);
    location["logicalLocations"].push_back(
        {{"name", op.name}, {"fullyQualifiedName", op.qualified_name}, {"kind", "element"}});
  }
  return location;
}

std::string WithCases(std::string_view message, llvm::ArrayRef<std::string> cases) {
  return cases.empty() ? std::string(message) : fmt::format("{}\n{}", message, InCasesText(cases));
}

std::string MessageWithCases(const SarifResult& result) {
  constexpr size_t kMessagesGiven = 4;
  const std::string& gravest = result.gravest->message;
  std::vector<std::string> parts = {WithCases(gravest, result.messages.lookup(gravest))};
  std::vector<std::string> others;
  for (const auto& [message, cases] : result.messages) {
    if (message == gravest) continue;
    if (parts.size() < kMessagesGiven) {
      parts.push_back(WithCases(message, cases));
    } else {
      llvm::append_range(others, cases);
    }
  }
  if (!others.empty()) parts.push_back(WithCases("Likewise, with other details,", others));
  return Join(parts, "\n");
}

Json ResultJson(const SarifResult& result, size_t rule_index, size_t rank) {
  constexpr std::array<const char*, 3> kLevels = {"error", "warning", "note"};
  const std::string fingerprint = fmt::format("{:016x}:{}", StableHash(result.identity), rank);
  return {{"ruleId", RuleId(*result.gravest)},
          {"ruleIndex", rule_index},
          {"level", kLevels[static_cast<size_t>(result.gravest->level)]},
          {"message", SarifMessage(MessageWithCases(result))},
          {"locations", Json::array({SarifLocation(result)})},
          // GitHub reads only the first key.
          {"partialFingerprints",
           {{"primaryLocationLineHash", fingerprint}, {"seamline/v1", fingerprint}}},
          {"properties", {{"cases", result.cases}}}};
}

}  // namespace

std::string SarifLog(const std::vector<Alert>& alerts, const Repository& repository,
                     const std::string& error) {
  const std::vector<SarifResult> merged = MergeCases(alerts, repository);
  Json rules = Json::array();
  std::map<std::string, size_t> rule_indices;
  std::map<std::string_view, size_t> ranks;
  std::array<std::vector<Json>, 3> by_level;
  for (const SarifResult& result : merged) {
    const auto [rule, added] = rule_indices.try_emplace(RuleId(*result.gravest), rules.size());
    if (added) rules.push_back(RuleDescriptor(*result.gravest));
    by_level[static_cast<size_t>(result.gravest->level)].push_back(
        ResultJson(result, rule->second, ++ranks[result.identity]));
  }

  Json run;
  run["tool"]["driver"] = {{"name", "Seamline"}, {"semanticVersion", kVersion}, {"rules", rules}};
  run["originalUriBaseIds"][kSourceRoot]["description"] = SarifMessage("The repository's root.");
  Json& invocation = run["invocations"][0];
  invocation["executionSuccessful"] = error.empty();
  if (!error.empty()) {
    invocation["toolExecutionNotifications"][0] = {{"level", "error"},
                                                   {"message", SarifMessage(error)}};
  }
  Json& results = run["results"] = Json::array();
  for (std::vector<Json>& some : by_level) {
    for (Json& result : some) results.push_back(std::move(result));
  }
  Json log = {{"$schema", kSarifSchema}, {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  return log.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace seamline
