#include "tools/jobs/probe.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "ir/formats/text/parser.h"
#include "ir/support/embedded.h"
#include "ir/support/files.h"
#include "targets/apple/probe/probe.h"
#include "tools/report/commands/probe.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSweep = "targets/apple/probe/sweep.slir";
constexpr std::string_view kScript = "seamline_capture.py";
constexpr std::string_view kIndex = "index.md";

Result<Module> LoadSubjects(const std::string& model, const std::string& etrecord) {
  if (model.empty()) return ParseTextIr(FindEmbeddedFile(kSweep).value_or(""), kSweep);
  SL_ASSIGN(Module module, LoadModel(model, etrecord));
  if (module.format == "onnx" || module.format == "tflite" || module.format == "executorch") {
    return Fail("{}: only Core ML models can be probed, and this one is {}", model, module.format);
  }
  return module;
}

Status PutScriptAndIndex(const std::string& folder, const ProbeView& view) {
  if (llvm::all_of(view.probes, [](const Probe& probe) { return probe.file.empty(); })) {
    return Fail("{}: has no op to probe{}", view.model,
                view.probes.empty() ? "" : ": " + view.probes[0].skipped);
  }
  const auto script = FindEmbeddedFile(fmt::format("tools/python/assets/{}", kScript));
  SL_TRY(PutFile((fs::path(folder) / kScript).string(), script.value_or("")));
  return PutFile((fs::path(folder) / kIndex).string(), ProbesMarkdown(view));
}

}  // namespace

JobFiles FilesOf(const ProbeRequest& request) {
  return {InputFiles(request.planning, request.model), {kAnyFolder}};
}

Result<Report> RunJob(const ProbeRequest& request) {
  if (request.outputs.empty()) return Fail("-o DIR is required\nSee `seamline probe --help`.");
  SL_ASSIGN(Module loaded, LoadSubjects(request.model, request.planning.etrecord));
  const auto module = std::make_shared<Module>(std::move(loaded));
  PlanningFlags planning = request.planning;
  SL_ASSIGN(std::shared_ptr<const Target> target, MakeOneTarget(planning, *module));
  if (target->info().family != "apple") {
    return Fail("probes are for Apple chips, and '{}' is not one", target->info().name);
  }
  // Without the GPU, an op that stays off the ANE has nowhere to go but the CPU.
  planning.units = {"cpu-and-ne"};
  SL_ASSIGN(target, MakeOneTarget(planning, *module));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(planning, request.model));

  // Each probe is planned as it was written, so there is something to tell only after `fill`.
  const auto view =
      std::make_shared<ProbeView>(ProbeView{{},
                                            request.model.empty() ? "" : FileName(request.model),
                                            target->info().name,
                                            request.outputs.front()});
  return Report{
      .files = FilesOf(request),
      .text = [view](const Style& style, bool) { return ProbesDocument(*view).Text(style); },
      .json = [view] { return ProbesJson(*view); },
      .fill = [=, all = request.all](const Output& output) -> Result<std::string> {
        SL_TRY(output.Fill([&](const std::string& folder) -> Status {
          SL_ASSIGN(view->probes, WriteProbes(*module, *target, {options, all}, folder));
          return PutScriptAndIndex(folder, *view);
        }));
        return "";
      }};
}

}  // namespace seamline
