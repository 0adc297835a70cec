#include "tools/jobs/check_settings.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/json.h"
#include "ir/support/pipes.h"
#include "ir/support/strings.h"
#include "targets/description.h"

namespace seamline {
namespace {

using nlohmann::json;

Status CheckKeys(const json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) return Fail("expected an object");
  for (const auto& item : object.items()) {
    if (llvm::is_contained(known, item.key())) continue;
    const std::string hint = DidYouMean(item.key(), known);
    return Fail("unknown key '{}'{}", item.key(),
                hint.empty() ? "; there are " + Join(known, ", ") : hint);
  }
  return {};
}

Status Fill(const json& object, std::string_view key, std::string& into) {
  const json& value = Member(object, key);
  if (!value.is_null() && !value.is_string()) return Fail("'{}' must be a string", key);
  if (into.empty()) into = TextOf(value);
  return {};
}

// One string stands for a list of one.
Status Fill(const json& object, std::string_view key, std::vector<std::string>& into) {
  std::vector<std::string> values;
  for (const json& value : Member(object, key)) {
    if (!value.is_string()) return Fail("'{}' must be a list of strings", key);
    values.push_back(TextOf(value));
  }
  if (into.empty()) into = std::move(values);
  return {};
}

Result<Acceptance> ReadAcceptance(const json& entry, const std::filesystem::path& folder) {
  SL_TRY(CheckKeys(entry, {"op", "module", "rule", "target", "reason"}));
  Acceptance acceptance;
  SL_TRY(Fill(entry, "op", acceptance.op));
  SL_TRY(Fill(entry, "module", acceptance.module));
  SL_TRY(Fill(entry, "rule", acceptance.rule));
  SL_TRY(Fill(entry, "target", acceptance.target));
  SL_TRY(Fill(entry, "reason", acceptance.reason));
  if (acceptance.op.empty() && acceptance.module.empty() && acceptance.rule.empty()) {
    return Fail("it needs an 'op', a 'module' or a 'rule'");
  }
  if (acceptance.reason.empty()) return Fail("it needs a 'reason'");
  if (!acceptance.target.empty()) {
    if (IsDescriptionPath(acceptance.target)) acceptance.target = folder / acceptance.target;
    SL_ASSIGN(const auto target, MakeTarget({.name = acceptance.target}));
    acceptance.target = target->info().name;
  }
  return acceptance;
}

Status ReadLimits(const json& document, CheckSettings& settings) {
  const json& switches = Member(document, "max_switches");
  if (!switches.is_null() && !CountOf(switches))
    return Fail("'max_switches' must be a whole number, 0 or more");
  if (!settings.max_switches) settings.max_switches = CountOf(switches);
  for (auto [key, into] : {std::pair("min_offload", &settings.min_offload),
                           std::pair("max_slowdown", &settings.max_slowdown)}) {
    const json& value = Member(document, key);
    const std::optional<double> percent =
        value.is_string() ? ParsePercentage(TextOf(value)) : NumberOf(value);
    if (!value.is_null() && !percent) return Fail("'{}' must be a number, in percent", key);
    if (!*into) *into = percent;
  }
  const json& strict = Member(document, "no_fallbacks");
  if (!strict.is_null() && !strict.is_boolean())
    return Fail("'no_fallbacks' must be true or false");
  settings.no_fallbacks |= strict == true;
  return {};
}

Status ReadFiles(const json& document, const std::filesystem::path& folder,
                 CheckSettings& settings) {
  for (auto [key, into] : {std::pair("baseline", &settings.baseline),
                           std::pair("source_map", &settings.planning.source_map)}) {
    std::string file;
    SL_TRY(Fill(document, key, file));
    if (into->empty() && !file.empty()) *into = (folder / file).string();
  }
  for (auto [key, into] : {std::pair("rules", &settings.planning.rules),
                           std::pair("profiles", &settings.planning.profiles)}) {
    std::vector<std::string> files;
    SL_TRY(Fill(document, key, files));
    for (std::string& file : files) file = (folder / file).string();
    into->insert(into->begin(), files.begin(), files.end());
  }
  return {};
}

Status Read(std::string_view text, const std::filesystem::path& folder, CheckSettings& settings) {
  SL_ASSIGN(const json document, ParseStrictJson(text));
  SL_TRY(CheckSchema(document));
  SL_TRY(CheckKeys(
      document, {"schema", "targets", "units", "os", "max_switches", "min_offload", "max_slowdown",
                 "no_fallbacks", "baseline", "source_map", "rules", "profiles", "accept"}));
  const bool has_targets = !settings.planning.targets.empty();
  SL_TRY(Fill(document, "targets", settings.planning.targets));
  for (std::string& target : settings.planning.targets) {
    if (!has_targets && IsDescriptionPath(target)) target = (folder / target).string();
  }
  SL_TRY(Fill(document, "units", settings.planning.units));
  SL_TRY(Fill(document, "os", settings.planning.os));
  SL_TRY(ReadLimits(document, settings));
  SL_TRY(ReadFiles(document, folder, settings));
  const json& accepted = Member(document, "accept");
  if (!accepted.is_null() && !accepted.is_array()) return Fail("'accept' must be a list");
  for (const json& entry : accepted) {
    Result<Acceptance> acceptance = ReadAcceptance(entry, folder);
    if (!acceptance.ok()) {
      return acceptance.error().In(
          fmt::format("entry {} of 'accept'", settings.accepted.size() + 1));
    }
    settings.accepted.push_back(*std::move(acceptance));
  }
  return {};
}

}  // namespace

std::optional<double> ParsePercentage(std::string_view text) {
  llvm::StringRef number = llvm::StringRef(text).trim();
  number.consume_back("%");
  const std::optional<double> percent = ParseDouble(number.rtrim());
  return percent && std::isfinite(*percent) ? percent : std::nullopt;
}

Status ReadCheckSettings(const std::string& path, CheckSettings& settings) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  const Status status = Read(text, FolderOf(path), settings);
  if (!status.ok()) return status.error().In(path);
  return {};
}

}  // namespace seamline
