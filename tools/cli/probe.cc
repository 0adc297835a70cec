// seamline probe: small models that test ops on real hardware.
#include "passes/probe/probe.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "ir/embedded.h"
#include "ir/files.h"
#include "ir/formats/load.h"
#include "ir/formats/text/parser.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/report/probes.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSweep = "tools/cli/assets/sweep.slir";
constexpr std::string_view kScript = "seamline_capture.py";
constexpr std::string_view kIndex = "index.md";

struct ProbeFlags {
  std::string model;
  std::string folder;
  bool all = false;
  bool json = false;
  PlanningFlags planning;
};

Result<Module> LoadSubjects(const std::string& model) {
  if (model.empty()) return ParseTextIr(FindEmbeddedFile(kSweep).value_or(""), kSweep);
  SL_ASSIGN(Module module, LoadModel(model));
  if (module.format == "onnx" || module.format == "tflite") {
    return Fail("{}: only Core ML models can be probed, and this one is {}", model, module.format);
  }
  return module;
}

Status Fill(const std::string& folder, const ProbeView& view) {
  if (llvm::all_of(view.probes, [](const Probe& probe) { return probe.file.empty(); })) {
    return Fail("{}: has no op to probe{}", view.model,
                view.probes.empty() ? "" : ": " + view.probes[0].skipped);
  }
  const auto script = FindEmbeddedFile(fmt::format("tools/python/assets/{}", kScript));
  SL_TRY(PutFile((fs::path(folder) / kScript).string(), script.value_or("")));
  return PutFile((fs::path(folder) / kIndex).string(), ProbesMarkdown(view));
}

Result<Exit> RunProbe(const ProbeFlags& flags) {
  if (flags.folder.empty()) return Fail("-o DIR is required\nSee `seamline probe --help`.");
  SL_ASSIGN(const Output output,
            Output::Folder(flags.folder, InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(Module module, LoadSubjects(flags.model));
  // Without the GPU, an op that stays off the ANE has nowhere to go but the CPU.
  PlanningFlags planning = flags.planning;
  SL_ASSIGN(auto target, MakeOneTarget(planning, module.format));
  if (target->info().family != "apple") {
    return Fail("probes are for Apple chips, and '{}' is not one", target->info().name);
  }
  planning.units = {"cpu-and-ne"};
  SL_ASSIGN(target, MakeOneTarget(planning, module.format));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(planning, flags.model));

  std::vector<Probe> probes;
  const ProbeView view{probes, flags.model.empty() ? "" : FileName(flags.model),
                       target->info().name, flags.folder};
  SL_TRY(output.Fill([&](const std::string& folder) -> Status {
    SL_ASSIGN(probes, WriteProbes(std::move(module), *target, {options, flags.all}, folder));
    return Fill(folder, view);
  }));
  SL_TRY(Print(flags.json ? ProbesJson(view) : ProbesText(view, StyleForStdout())));
  return Exit::kSuccess;
}

}  // namespace

void AddProbeCommand(Command& root) {
  const auto flags = std::make_shared<ProbeFlags>();
  Command command = root.AddCommand("probe", "Small models that test ops on real hardware");
  command.Argument("MODEL", flags->model, "The model. Default: a sweep of every op and limit",
                   false);
  command.Option("-o,--output", "DIR", flags->folder, "The folder to write");
  command.Option("-t,--target", "CHIP", flags->planning.targets,
                 "The chip whose estimates decide how heavy a probe is. Default: m4");
  command.Option("--profile", "FILE", flags->planning.profiles, "A profile from `seamline learn`");
  command.Option("--function", "NAME", flags->planning.function, "The function to probe");
  command.Option("--shape", "NAME=DIMS", flags->planning.shapes, "Bind a flexible input");
  command.Flag("--all", flags->all, "Also write known compile blow-ups, and weights over 64 MiB");
  command.Flag("--json", flags->json, "Print JSON, and nothing else");
  command.Examples({"seamline probe -o probes", "seamline probe model.mlpackage -o probes"});
  command.Run([flags] { return RunProbe(*flags); });
}

}  // namespace seamline
