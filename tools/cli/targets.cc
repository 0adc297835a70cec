// seamline targets: the targets and their evidence, or a chart of ops against devices.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "targets/apple/chart.h"
#include "targets/apple/chips.h"
#include "targets/registry.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/report/charts.h"

namespace seamline {
namespace {

constexpr std::string_view kApple = "apple";

struct TargetsFlags {
  std::vector<std::string> names;
  std::string os;
  std::vector<std::string> profiles;
  OutputFlags output;
};

std::vector<std::string> Extensions() { return {".md", ".csv", ".html", ".json"}; }

Status AddAppleEntry(const std::string& name, std::vector<TargetEntry>& entries) {
  SL_ASSIGN(const apple::Chip chip, apple::FindChip(name));
  const auto same = llvm::find_if(entries, [&](const auto& one) { return one.name == chip.name; });
  if (same != entries.end()) {
    same->aliases.push_back(name);
  } else {
    // The rest of a caveat says that nothing is recorded.
    const std::string inferred = chip.caveat.substr(0, chip.caveat.find(';'));
    entries.push_back({name, std::string(kApple), chip.title,
                       chip.records.empty() ? inferred : "recorded: " + chip.records});
  }
  return {};
}

// The commonest evidence among the target's support rules.
std::string EvidenceOf(const Target& target) {
  if (!target.info().caveat.empty()) return target.info().caveat;
  std::array<int, static_cast<size_t>(Evidence::kUnknown) + 1> counts = {};
  for (const RuleInfo& rule : target.rules().List()) {
    if (rule.kind <= RuleKind::kRefuse) ++counts[static_cast<size_t>(rule.evidence)];
  }
  const auto* most = std::ranges::max_element(counts);
  if (*most == 0) return "no rules of its own";
  return fmt::format("rules mostly {}", EvidenceName(static_cast<Evidence>(most - counts.begin())));
}

Result<std::vector<TargetEntry>> ListTargets() {
  std::vector<TargetEntry> entries;
  for (const TargetFamily& family : TargetFamilies()) {
    for (const std::string& name : family.names()) {
      if (family.name == kApple) {
        SL_TRY(AddAppleEntry(name, entries));
        continue;
      }
      SL_ASSIGN(const auto target, MakeTarget({.name = name}));
      // What a title has in brackets are settings, which the list leaves at their defaults.
      const std::string& title = target->info().title;
      entries.push_back(
          {name, std::string(family.name), title.substr(0, title.find(" (")), EvidenceOf(*target)});
    }
  }
  return entries;
}

Result<std::vector<OpChart>> MakeCharts(const TargetsFlags& flags) {
  std::vector<OpChart> charts;
  for (const std::string& name : SplitCommas(flags.names)) {
    SL_ASSIGN(const auto target,
              MakeTarget({.name = name, .os = flags.os, .profiles = flags.profiles}));
    const TargetInfo& info = target->info();
    if (info.dialects.empty()) {
      return Fail("'{}' has no ops of its own to chart: --allow and --rules give it some",
                  info.name);
    }
    if (!charts.empty() && info.dialects != charts[0].info.dialects) {
      return Fail("'{}' and '{}' run different ops, so they share no chart", charts[0].info.name,
                  info.name);
    }
    SL_ASSIGN(charts.emplace_back(), info.family == kApple
                                         ? apple::MakeAppleChart(*target, flags.profiles)
                                         : MakeOpChart(*target));
  }
  return charts;
}

Result<Exit> Targets(const TargetsFlags& flags) {
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, Extensions(), flags.profiles));
  SL_ASSIGN(const std::vector<OpChart> charts, MakeCharts(flags));
  std::vector<TargetEntry> entries;
  if (charts.empty()) {
    if (!flags.os.empty() || !flags.profiles.empty())
      return Fail("--os and --profile need a TARGET");
    SL_ASSIGN(entries, ListTargets());
  }
  const auto render = [&](std::string_view format, const Style& style = {}) {
    return charts.empty() ? TargetListReport(entries, format, style)
                          : ChartReport(charts, format, style);
  };
  SL_TRY(WriteOutputs(outputs, render));
  if (flags.output.json || flags.output.files.empty()) {
    SL_TRY(Print(render(flags.output.json ? ".json" : "", StyleForStdout())));
  }
  return Exit::kSuccess;
}

}  // namespace

void AddTargetsCommand(Command& root) {
  const auto flags = std::make_shared<TargetsFlags>();
  Command command =
      root.AddCommand("targets", "The targets; for one, its chart of ops and devices");
  command.Argument("TARGET", flags->names, "Several give one chart of their accelerators",
                   /*required=*/false);
  command.Option("--os", "OS", flags->os, "As in ios17 (default: the newest)");
  command.Option("--profile", "FILE", flags->profiles, "Add what `learn` measured");
  AddOutputFlags(command, flags->output, Extensions());
  command.Examples({"seamline targets", "seamline targets m4 -o m4.html",
                    "seamline targets m1 m4 iphone15-pro -o chart.md"});
  command.Run([flags] { return Targets(*flags); });
}

}  // namespace seamline
