#include "tools/jobs/common/report.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/formats/onnx/writer.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "tools/report/interchange/explorer.h"
#include "tools/report/interchange/sarif.h"

namespace seamline {
namespace {

// The extension that chooses what an output holds.
std::string KindOf(const std::string& name) {
  return Lowercase(name).ends_with(kExplorerExtension) ? kExplorerExtension : Extension(name);
}

bool IsFolderOutput(const std::string& name, const JobFiles& files) {
  return KindOf(name) == ".mlpackage" || llvm::is_contained(files.extensions, kAnyFolder);
}

// Whether Report::fill writes it. An ONNX model may have a data file beside it.
bool IsFilledOutput(const std::string& name, const JobFiles& files) {
  return IsFolderOutput(name, files) || KindOf(name) == ".onnx";
}

// The external data of an ONNX model is an input too, whatever it is called.
std::vector<std::string> WithExternalData(std::vector<std::string> inputs) {
  for (const std::string& input : std::vector(inputs)) {
    llvm::append_range(inputs, onnx::DataFilesOf(input));
  }
  return inputs;
}

}  // namespace

bool JobRequest::Wants(std::string_view extension) const {
  return llvm::any_of(outputs, [&](const std::string& name) { return KindOf(name) == extension; });
}

Report::Renderer Whole(
    std::function<Result<std::string>(std::string_view, const ViewOptions&)> render) {
  return [render = std::move(render)](std::string_view extension, const ViewOptions& view,
                                      const Report::Sink& sink) -> Status {
    SL_ASSIGN(const std::string bytes, render(extension, view));
    sink(bytes);
    return {};
  };
}

Result<std::string> RenderToString(const Report& report, std::string_view extension,
                                   const ViewOptions& view) {
  std::string bytes;
  SL_TRY(report.render(extension, view, [&](std::string_view piece) { bytes += piece; }));
  return bytes;
}

void OfferSarif(Report& report, std::function<std::vector<Alert>()> alerts) {
  if (!llvm::is_contained(report.files.extensions, ".sarif"))
    report.files.extensions.emplace_back(".sarif");
  std::error_code ignored;
  report.render = [rest = std::move(report.render), alerts = std::move(alerts),
                   folder = std::filesystem::current_path(ignored),
                   error = report.error.value_or(Error()).message](std::string_view extension,
                                                                   const ViewOptions& view,
                                                                   const Report::Sink& sink) {
    if (extension != ".sarif") return rest(extension, view, sink);
    sink(SarifLog(alerts(), Repository(folder), error));
    return Status();
  };
}

Result<std::vector<Output>> ResolveOutputs(const std::vector<std::string>& names,
                                           const JobFiles& files) {
  std::vector<Output> outputs;
  if (names.empty()) return outputs;
  const std::vector<std::string> inputs = WithExternalData(files.inputs);
  for (const std::string& name : names) {
    if (!llvm::is_contained(files.extensions, KindOf(name)) &&
        !llvm::is_contained(files.extensions, kAnyFolder)) {
      if (KindOf(name) == kExplorerExtension) {
        return Fail("{}: Model Explorer shows a model's plan, and this command has none to give",
                    name);
      }
      return Fail("{}: the name must end in one of {}", name, Join(files.extensions, " "));
    }
    const auto resolve = IsFolderOutput(name, files) ? Output::Folder : Output::File;
    SL_ASSIGN(Output output, resolve(name, inputs));
    for (const Output& earlier : outputs) {
      if (output.IsSamePlace(earlier) && KindOf(name) != KindOf(earlier.name())) {
        return Fail("{}: is the same file as {}", name, earlier.name());
      }
    }
    outputs.push_back(std::move(output));
  }
  return outputs;
}

Result<std::vector<std::string>> SaveReport(const Report& report,
                                            const std::vector<std::string>& names,
                                            const ViewOptions& view) {
  SL_ASSIGN(const std::vector<Output> outputs, ResolveOutputs(names, report.files));
  // A plan's JSON is larger than the plan, and nothing about a finished report can stop it.
  const auto is_streamed = [&](const Output& output) {
    return KindOf(output.name()) == ".json" && !IsFilledOutput(output.name(), report.files);
  };
  std::vector<std::pair<const Output*, std::string>> rendered;
  for (const Output& output : outputs) {
    if (IsFilledOutput(output.name(), report.files) || is_streamed(output)) continue;
    Result<std::string> bytes = RenderToString(report, KindOf(output.name()), view);
    if (!bytes.ok()) return bytes.error().In(output.name());
    rendered.emplace_back(&output, *std::move(bytes));
  }
  std::vector<std::string> warnings;
  for (const Output& output : outputs) {
    if (!IsFilledOutput(output.name(), report.files)) continue;
    SL_ASSIGN(std::string warning, report.fill(output));
    if (!warning.empty()) warnings.push_back(std::move(warning));
  }
  for (const Output& output : llvm::make_filter_range(outputs, is_streamed)) {
    SL_TRY(output.Stream(
        [&](const Output::Sink& sink) { return report.render(".json", view, sink); }));
  }
  for (const auto& [output, bytes] : rendered) SL_TRY(output->Write(bytes));
  return warnings;
}

Result<ViewOptions> ReadViewOptions(const std::string& view, const std::string& around) {
  if (view.empty()) return ViewOptions{.around = around};
  if (!around.empty()) return Fail("--view and --around each choose the diagram; give one");
  const std::vector<std::string> names = {"overview", "boundaries", "ops"};  // by View
  const auto found = llvm::find(names, view);
  if (found == names.end()) {
    return Fail("--view: {} is not one of {}{}", Quote(view), Join(names, ", "),
                DidYouMean(view, names));
  }
  return ViewOptions{.view = static_cast<View>(found - names.begin())};
}

}  // namespace seamline
