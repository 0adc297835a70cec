#include "tools/jobs/running/run.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <memory>
#include <set>
#include <utility>

#include "ir/eval/kernels/movement.h"
#include "ir/formats/load.h"
#include "ir/formats/npy/npy.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "passes/analyses/verify/inputs.h"
#include "passes/planner.h"
#include "tools/jobs/common/planning_flags.h"
#include "tools/report/commands/run.h"

namespace seamline {
namespace {

// In a type that NumPy has.
Result<ComputedTensor> KeepComputed(const std::string& name, const eval::Datum& datum) {
  if (datum.text != nullptr) {
    return ComputedTensor{name, Tensor::FromStrings(Type::Scalar(DType::kString), {*datum.text})};
  }
  Result<ComputedTensor> kept = eval::Catch<ComputedTensor>([&] {
    const eval::Array x = datum.list != nullptr ? eval::Stack(*datum.list, 0) : datum.array;
    eval::Require(eval::IsNumeric(x.dtype), "is not a tensor of numbers");
    const Difference seen = Compare(x, x);
    return ComputedTensor{name, eval::ToTensor(x, x.dtype == DType::kBf16 ? DType::kFp32 : x.dtype),
                          seen.actual, seen.shared_nans};
  });
  return kept.ok() ? kept : kept.error().In(fmt::format("the output '{}'", name));
}

// A name from a model may hold a slash, or differ from another only in case.
void NameNpyFiles(std::vector<ComputedTensor>& tensors, const std::string& folder) {
  constexpr size_t kLongest = 200;
  std::set<std::string> taken;
  for (ComputedTensor& tensor : tensors) {
    std::string stem = Printable(tensor.name.substr(0, kLongest)).substr(0, kLongest);
    std::ranges::replace_if(stem, [](char c) { return c == '/' || c == '\\'; }, '_');
    if (stem.empty() || stem[0] == '.') stem.insert(stem.begin(), '_');
    std::string unique = stem;
    for (int n = 2; !taken.insert(Lowercase(unique)).second; ++n) {
      unique = fmt::format("{}_{}", stem, n);
    }
    tensor.file = folder + unique + ".npy";
  }
}

Result<ModelRun> RunModule(const Module& module, const RunFlags& flags, const InputOptions& inputs,
                           eval::Precision precision) {
  SL_ASSIGN(const auto functions, SelectFunctions(module, {.function = flags.function}));
  const FunctionId function = functions.front();
  SL_ASSIGN(const auto runner, eval::Runner::Make(module, function, precision));
  SL_ASSIGN(Feeder feeder, Feeder::Make(module, function, inputs));
  ModelRun run = {.function = std::string(module[function].name.str()),
                  .precision = precision,
                  .inputs = feeder.notes()};
  SL_TRY(CheckSeedIsUsed(flags, run.inputs));
  const int64_t calls = flags.calls.value_or(CallsGiven(inputs));
  for (int64_t call = 0; call < calls; ++call) {
    SL_ASSIGN(const eval::Feed feed, feeder.For(call));
    const auto progress = [&](double share) {
      const double done = (static_cast<double>(call) + share) / static_cast<double>(calls);
      return flags.progress ? flags.progress(done) : Status();
    };
    SL_ASSIGN(const eval::Data outputs, runner->Run(feed, progress));
    run.peak_bytes = std::max(run.peak_bytes, runner->PeakBytes(feed));
    std::vector<ComputedTensor>& kept = run.calls.emplace_back();
    for (const auto& [value, datum] : llvm::zip(module[module[function].body].results, outputs)) {
      SL_ASSIGN(ComputedTensor tensor, KeepComputed(module[value].name, datum));
      kept.push_back(std::move(tensor));
    }
    NameNpyFiles(kept, call + 1 < calls ? fmt::format("call-{}/", call + 1) : "");
  }
  for (const auto& [name, state] : runner->states()) {
    SL_ASSIGN(ComputedTensor tensor, KeepComputed(name, state));
    run.states.push_back(std::move(tensor));
  }
  NameNpyFiles(run.states, "state/");
  return run;
}

Status WriteNpyFiles(const std::vector<ComputedTensor>& tensors,
                     const std::filesystem::path& folder) {
  for (const ComputedTensor& tensor : tensors) {
    const std::filesystem::path path = folder / tensor.file;
    std::error_code ignored;  // writing the file says what is wrong
    std::filesystem::create_directory(path.parent_path(), ignored);
    SL_ASSIGN(const std::string bytes, FormatNpy(tensor.tensor));
    SL_TRY(PutFile(path.string(), bytes));
  }
  return {};
}

Result<ModelRun> RunModel(const RunRequest& request) {
  SL_ASSIGN(const eval::Precision precision, ReadPrecision(request.run));
  SL_ASSIGN(const InputOptions inputs, ReadInputOptions(request.run));
  SL_ASSIGN(const Module module, LoadModel(request.model));
  Result<ModelRun> run = RunModule(module, request.run, inputs, precision);
  if (!run.ok()) return run.error().In(request.model);
  run->model = FileName(request.model);
  return run;
}

}  // namespace

Result<InputOptions> ReadInputOptions(const RunFlags& flags) {
  constexpr int64_t kMostCalls = 100000;
  SL_ASSIGN(const PlanOptions planning, ReadPlanOptions({.shapes = flags.shapes}, ""));
  InputOptions options = {.shapes = planning.shapes,
                          .seed = static_cast<uint64_t>(flags.seed.value_or(0))};
  for (const std::string& text : flags.inputs) {
    SL_ASSIGN(const auto pair, ReadPairs({text}, "--input"));
    SL_ASSIGN(Tensor tensor, ReadNpy(pair.begin()->second));
    options.given[pair.begin()->first].push_back(std::make_shared<const Tensor>(std::move(tensor)));
  }
  for (const auto& [name, tensor] : flags.tensors) options.given[name].push_back(tensor);
  const int64_t least = CallsGiven(options);
  if (flags.calls && (*flags.calls < least || *flags.calls > kMostCalls)) {
    return Fail("--calls must be from {} to {}", least, FormatCount(kMostCalls));
  }
  return options;
}

Status CheckSeedIsUsed(const RunFlags& flags, const std::vector<InputNote>& inputs) {
  const auto is_given = [](const InputNote& note) { return note.role == InputRole::kGiven; };
  if (!flags.seed || !llvm::all_of(inputs, is_given)) return {};
  return Fail("--seed is for the inputs that are not given, and there are none");
}

Result<eval::Precision> ReadPrecision(const RunFlags& flags) {
  if (flags.precision.empty() || flags.precision == "model") return eval::Precision::kModel;
  if (flags.precision == "fp32") return eval::Precision::kFp32;
  return Fail("--precision: {} is not one of model, fp32", Quote(flags.precision));
}

std::vector<std::string> InputFiles(const RunFlags& flags, std::vector<std::string> models) {
  for (const std::string& input : flags.inputs) models.push_back(input.substr(input.find('=') + 1));
  return models;
}

JobFiles FilesOf(const RunRequest& request) {
  return {InputFiles(request.run, {request.model}), {kAnyFolder}};
}

Result<Report> RunJob(const RunRequest& request) {
  SL_ASSIGN(ModelRun computed, RunModel(request));
  const auto run = std::make_shared<const ModelRun>(std::move(computed));
  const std::string folder = request.outputs.empty() ? "" : request.outputs.front();
  return Report{.files = FilesOf(request),
                .text = [run, folder](const Style& style,
                                      bool) { return RunDocument(*run, folder).Text(style); },
                .json = [run] { return RunJson(*run); },
                .fill = [run](const Output& output) -> Result<std::string> {
                  SL_TRY(output.Fill([&](const std::string& path) -> Status {
                    for (const auto& outputs : run->calls) SL_TRY(WriteNpyFiles(outputs, path));
                    return WriteNpyFiles(run->states, path);
                  }));
                  return "";
                },
                .run = run};
}

}  // namespace seamline
