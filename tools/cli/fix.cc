// seamline fix: rank the rewrites that help, and write the rewritten model.
#include "passes/fix.h"

#include <memory>

#include "ir/files.h"
#include "ir/strings.h"
#include "tools/cli/commands.h"
#include "tools/cli/jobs.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/view_flags.h"
#include "tools/report/fix_report.h"

namespace seamline {
namespace {

struct FixFlags {
  std::string model;
  RewriteFlags rewrites;
  bool list = false;
  PlanningFlags planning;
  OutputFlags output;
  ViewFlags view;
};

Status ListRewrites(const FixFlags& flags) {
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, "mlprogram"));
  const std::vector<RuleInfo> rewrites = RewritesOf(*target);
  return Print(flags.output.json ? RewriteListJson(rewrites)
                                 : RewriteListText(rewrites, StyleForStdout()));
}

Status Report(const FixFlags& flags, const Fix& fix) {
  if (flags.output.json) return Print(FixJson(fix));
  std::string text = FixText(fix, StyleForStdout());
  bool written = false;
  for (const std::string& file : flags.output.files) {
    if (Extension(file) != ".mlpackage" && Extension(file) != ".slir") continue;
    written = true;
    text += fmt::format("\nWrote {}{}.\n", Printable(file),
                        fix.chosen.steps.empty() ? ", with no rewrite applied" : "");
  }
  if (!written && !fix.chosen.steps.empty() && fix.before.format == "mlprogram") {
    text += "\nAdd -o fixed.mlpackage to write the model.\n";
  }
  return Print(text);
}

Result<Exit> RunFix(const FixFlags& flags) {
  if (flags.list) {
    SL_TRY(ListRewrites(flags));
    return Exit::kSuccess;
  }
  if (flags.model.empty()) return Fail("MODEL is required\nSee `seamline fix --help`.");
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, FixExtensions(),
                                               InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view));
  SL_ASSIGN(const Fix fix, FixModel(flags.model, flags.planning, flags.rewrites));
  SL_TRY(WriteFix(fix, flags.model, outputs, view));
  SL_TRY(Report(flags, fix));
  for (const std::string& file : flags.output.files) Warn(WeightsWarning(fix.module, file));
  return Exit::kSuccess;
}

}  // namespace

void AddFixCommand(Command& root) {
  const auto flags = std::make_shared<FixFlags>();
  Command command =
      root.AddCommand("fix", "Rank the rewrites that help, and write the fixed model");
  command.Argument("MODEL", flags->model, "The model", false);
  command.Flag("--list", flags->list, "List the rewrites, with their conditions and recipes");
  command.Option("--with", "A,B", flags->rewrites.with,
                 "Apply these too. Lossy ones, and those that rest on your word, must be named");
  command.Option("--only", "A,B", flags->rewrites.only, "Apply these, and look for no others");
  command.Option("--without", "A,B", flags->rewrites.without, "Never apply these");
  command.Option("--set", "NAME=VALUE", flags->rewrites.settings,
                 "Give a rewrite's parameter a value");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, FixExtensions());
  AddViewFlags(command, flags->view);
  command.Examples({"seamline fix model.mlpackage --units cpu-and-ne",
                    "seamline fix model.mlpackage --with fp32_to_fp16 -o fixed.mlpackage"});
  command.Run([flags] { return RunFix(*flags); });
}

}  // namespace seamline
