#include "tools/jobs/targets.h"

#include "tools/report/commands/targets.h"

namespace seamline {
namespace {

Result<std::vector<OpChart>> MakeCharts(const PlanningFlags& flags) {
  std::vector<OpChart> charts;
  for (const std::string& name : TargetNames(flags)) {
    const TargetOptions options{.name = name, .os = flags.os, .profiles = flags.profiles};
    SL_ASSIGN(const auto target, MakeTarget(options));
    const TargetInfo& info = target->info();
    if (info.dialects.empty()) {
      return Fail("'{}' has no ops of its own to chart: {}", info.name,
                  info.family.empty() ? "its description names no \"dialects\""
                                      : "--allow and --rules give it some");
    }
    if (!charts.empty() && info.dialects != charts[0].info.dialects) {
      return Fail("'{}' and '{}' run different ops, so they share no chart", charts[0].info.name,
                  info.name);
    }
    const auto chart = FamilyOf(info).chart;
    SL_ASSIGN(charts.emplace_back(),
              chart != nullptr ? chart(*target, options) : MakeOpChart(*target));
  }
  return charts;
}

}  // namespace

JobFiles FilesOf(const TargetsRequest& request) {
  return {InputFiles(request.planning, ""), {".md", ".csv", ".html", ".json"}};
}

Result<Report> RunJob(const TargetsRequest& request) {
  SL_ASSIGN(const std::vector<OpChart> charts, MakeCharts(request.planning));
  std::vector<TargetEntry> entries;
  if (charts.empty()) {
    if (!request.planning.os.empty() || !request.planning.profiles.empty()) {
      return Fail("--os and --profile need a TARGET");
    }
    SL_ASSIGN(entries, ListTargets());
  }
  const auto render = [charts, entries](std::string_view format, const Style& style) {
    return charts.empty() ? TargetListReport(entries, format, style)
                          : ChartReport(charts, format, style);
  };
  // A chart is too long to print beside its file.
  const bool is_quiet = !request.outputs.empty();
  return Report{.files = FilesOf(request),
                .text = [render, is_quiet](const Style& style,
                                           bool) { return is_quiet ? "" : render("", style); },
                .render = Whole([render](std::string_view format, const ViewOptions&) {
                  return render(format, {});
                })};
}

}  // namespace seamline
