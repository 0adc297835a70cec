// seamline fix: rank the rewrites that help, and write the rewritten model.
#include "passes/fix.h"

#include <algorithm>
#include <memory>

#include "ir/files.h"
#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "ir/strings.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/view_flags.h"
#include "tools/report/fix_report.h"

namespace seamline {
namespace {

struct FixFlags {
  std::string model;
  std::vector<std::string> with;
  std::vector<std::string> only;
  std::vector<std::string> without;
  std::vector<std::string> settings;
  bool list = false;
  PlanningFlags planning;
  OutputFlags output;
  ViewFlags view;
};

std::vector<std::string> Extensions() { return ReportExtensions({".mlpackage", ".slir", ".json"}); }

Status ListRewrites(const FixFlags& flags) {
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, "mlprogram"));
  const std::vector<RuleInfo> rewrites = RewritesOf(*target);
  return Print(flags.output.json ? RewriteListJson(rewrites)
                                 : RewriteListText(rewrites, StyleForStdout()));
}

FixOptions ReadFixOptions(const FixFlags& flags) {
  FixOptions options{SplitCommas(flags.with), SplitCommas(flags.without), flags.only.empty()};
  for (const std::string& name : SplitCommas(flags.only)) options.with.push_back(name);
  return options;
}

bool IsPackage(const std::string& file) { return Extension(file) == ".mlpackage"; }

Status Write(const FixFlags& flags, const Fix& fix) {
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view));
  for (const std::string& file : flags.output.files) {
    if (!IsPackage(file)) continue;
    if (fix.chosen.needs_weights) {
      return Fail("{}: a rewrite that you named needs the model's weights, which are missing",
                  flags.model);
    }
    SL_TRY(coreml::WritePackage(fix.module, flags.model, file));
  }
  OutputFlags others = flags.output;
  std::erase_if(others.files, IsPackage);
  return WriteOutputs(others, [&](std::string_view extension) -> Result<std::string> {
    if (extension == ".json") return FixJson(fix);
    if (extension == ".slir") return PrintTextIr(fix.module);
    return RenderPair({&fix.before, "Before"}, {&fix.after, "After"}, extension, view);
  });
}

Status Report(const FixFlags& flags, const Fix& fix) {
  if (flags.output.json) return Print(FixJson(fix));
  std::vector<std::string> models = flags.output.files;
  std::erase_if(models, [](const std::string& file) {
    return !IsPackage(file) && Extension(file) != ".slir";
  });
  std::string text = FixText(fix, models, StyleForStdout());
  for (const std::string& name : ReadFixOptions(flags).with) {
    const auto is_named = [&](const Trial::Step& step) {
      return fix.rewrites[step.rewrite].name == name;
    };
    if (std::ranges::none_of(fix.chosen.steps, is_named)) {
      text += fmt::format("\n{} matches nothing here, so it was not applied.\n", Printable(name));
    }
  }
  return Print(text);
}

Result<Exit> RunFix(const FixFlags& flags) {
  if (flags.list) {
    SL_TRY(ListRewrites(flags));
    return Exit::kSuccess;
  }
  if (flags.model.empty()) return Fail("MODEL is required\nSee `seamline fix --help`.");
  SL_TRY(CheckOutputs(flags.output, Extensions(), InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, module.format));
  SL_ASSIGN(PlanOptions options, ReadPlanOptions(flags.planning, flags.model));
  SL_ASSIGN(options.rewrite_params, ReadPairs(flags.settings, "--set"));
  const Result<Fix> fix = FindFix(module, *target, options, ReadFixOptions(flags));
  if (!fix.ok()) return fix.error().In(flags.model);
  SL_TRY(Write(flags, *fix));
  SL_TRY(Report(flags, *fix));
  return Exit::kSuccess;
}

}  // namespace

void AddFixCommand(Command& root) {
  const auto flags = std::make_shared<FixFlags>();
  Command command =
      root.AddCommand("fix", "Rank the rewrites that help, and write the fixed model");
  command.Argument("MODEL", flags->model, "The model", false);
  command.Flag("--list", flags->list, "List the rewrites, with their conditions and recipes");
  command.Option("--with", "A,B", flags->with,
                 "Apply these too. Lossy ones, and those that rest on your word, must be named");
  command.Option("--only", "A,B", flags->only, "Apply these, and look for no others");
  command.Option("--without", "A,B", flags->without, "Never apply these");
  command.Option("--set", "NAME=VALUE", flags->settings, "Give a rewrite's parameter a value");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, Extensions());
  AddViewFlags(command, flags->view);
  command.Examples({"seamline fix model.mlpackage --units cpu-and-ne",
                    "seamline fix model.mlpackage --with fp32_to_fp16 -o fixed.mlpackage"});
  command.Run([flags] { return RunFix(*flags); });
}

}  // namespace seamline
