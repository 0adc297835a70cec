#include "tests/fuzz/targets.h"

#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/formats/coreml/mil_text.h"
#include "ir/formats/executorch/flat_folder.h"
#include "ir/formats/load.h"
#include "ir/formats/npy/npy.h"
#include "ir/formats/text/parser.h"
#include "ir/formats/text/printer.h"
#include "ir/formats/tflite/import.h"
#include "ir/support/files.h"
#include "ir/support/fmt.h"
#include "ir/support/output.h"
#include "ir/verifier.h"
#include "passes/analyses/baseline/baseline.h"
#include "passes/analyses/diff.h"
#include "passes/plan/plan_json.h"
#include "passes/plan/source_map.h"
#include "passes/planner.h"
#include "passes/target/record.h"
#include "targets/registry.h"
#include "tools/report/commands/diff.h"
#include "tools/report/plan/plan_text.h"

namespace seamline::fuzz {
namespace {

namespace fs = std::filesystem;

// What rules, profiles and records without a model of their own are tried on.
constexpr std::string_view kSmallModel = R"(seamline-ir 1
func main(%x: fp16[1,8,16,16], %open: fp32[?,4]) {
  const %w: fp16[8,8,3,3]
  %a = mil.conv(%x, %w, pad_type: "same")
  %b = mil.relu(%a)
  %c = mil.tan(%b)
  %d = mil.add(%c, %a)
  %e = mil.transpose(%d, perm: [0, 2, 3, 1])
  %f = mil.reshape(%e, shape: [256, 8])
  %g = mil.matmul(%f, %f, transpose_y: true)
  %h = mil.softmax(%g, axis: -1)
  %i = mil.mul(%open, 2.0)
  return %h, %i
})";

[[noreturn]] void Report(std::string_view promise, std::string_view detail) {
  fmt::print(stderr, "broken promise: {}\n{}\n", promise, detail);
  std::abort();
}

template <typename T>
T Required(Result<T> result, std::string_view promise) {
  if (!result.ok()) Report(promise, result.error().message);
  return *std::move(result);
}

// An input as files in a folder of their own, for the readers that take a path.
class Files {
 public:
  // The parts of `input` get these names in turn. An empty part is a missing file.
  Files(std::string_view input, std::initializer_list<std::string_view> names)
      : folder_(fs::temp_directory_path() / fmt::format("seamline-fuzz-{}", getpid())) {
    for (const std::string_view name : names) {
      const std::string_view part = input.substr(0, input.find(kFileSeparator));
      input.remove_prefix(std::min(input.size(), part.size() + kFileSeparator.size()));
      if (part.empty()) continue;
      fs::create_directories((folder_ / name).parent_path());
      const Status status = PutFile(Path(name), part);
      if (!status.ok()) Report("the temporary folder is writable", status.error().message);
    }
  }
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;
  ~Files() {
    std::error_code error;
    fs::remove_all(folder_, error);
  }

  std::string Path(std::string_view name) const { return (folder_ / name).string(); }

 private:
  fs::path folder_;
};

const Module& SmallModel() {
  static const Module module = Required(ParseTextIr(kSmallModel, "small.slir"), "the model loads");
  return module;
}

const Target& DefaultTarget(const Module& module) {
  static std::map<std::string, std::unique_ptr<Target>> targets;
  const std::string name(DefaultTargetName(module.format));
  std::unique_ptr<Target>& target = targets[name];
  if (!target) target = Required(MakeTarget({.name = name}), "a default target exists");
  return *target;
}

void Render(const Plan& plan) {
  PlanText(plan, Style(), /*all_ops=*/true);
  PlanJson(plan);
}

void PlanOn(const Module& module, const Target& target) {
  if (const Result<Plan> plan = MakePlan(module, target, {}); plan.ok()) Render(*plan);
}

void PlanIfLoaded(const Result<Module>& module) {
  if (module.ok() && Verify(*module).ok()) PlanOn(*module, DefaultTarget(*module));
}

void TextIr(std::string_view input) {
  const Result<Module> module = ParseTextIr(input, "model.slir");
  if (!module.ok()) return;
  const std::string printed = PrintTextIr(*module);
  const std::string again =
      PrintTextIr(Required(ParseTextIr(printed, "printed.slir"), "printed text IR parses"));
  if (again != printed) Report("text IR prints the same again", printed + "\n" + again);
  PlanIfLoaded(module);
}

void MilText(std::string_view input) { PlanIfLoaded(coreml::ParseMilText(input, "model.mil")); }

// Not through a file: AddressSanitizer cannot see a read past the end of a mapping.
void Tflite(std::string_view input) {
  if (tflite::LooksLikeTflite(input)) PlanIfLoaded(tflite::Import(input, nullptr));
}

// The format is recognised by content, so the seeds decide which importer this reaches.
void ModelFile(std::string_view input) {
  PlanIfLoaded(LoadModel(Files(input, {"model"}).Path("model")));
}

void Package(std::string_view input) {
  const Files files(input, {"m/Manifest.json", "m/Data/com.apple.CoreML/model.mlmodel",
                            "m/Data/com.apple.CoreML/weights/weight.bin"});
  PlanIfLoaded(LoadModel(files.Path("m")));
}

void Compiled(std::string_view input) {
  const Files files(input, {"m/model.espresso.net", "m/model.espresso.shape", "m/coremldata.bin",
                            "m/model.mil", "m/weights/weight.bin"});
  PlanIfLoaded(LoadModel(files.Path("m")));
}

// A program's target is made from the program.
void PlanProgram(const Result<Module>& module) {
  if (!module.ok()) return;
  const auto target =
      MakeTarget({.name = std::string(DefaultTargetName(module->format)), .model = &*module});
  if (target.ok()) PlanOn(*module, **target);
}

// A program, and then its ETRecord if it has one.
void Program(std::string_view input) {
  const Files files(input, {"program", "record"});
  const std::string record = files.Path("record");
  PlanProgram(LoadModel(files.Path("program"), fs::exists(record) ? record : ""));
}

// A program, and then the entries of its ETRecord: inside the ZIP, a checksum stops any change.
void EtRecordEntries(std::string_view input) {
  const std::initializer_list<std::string_view> names = {"program", "ETRECORD_V0",
                                                         "debug_handle_map", "delegate_map",
                                                         "edge_dialect_exported_program"};
  const Files files(input, names);
  zip_t* zip = zip_open(files.Path("record").c_str(), ZIP_CREATE, nullptr);
  if (zip == nullptr) return;
  for (const std::string_view name : names) {
    if (name == "program" || !fs::exists(files.Path(name))) continue;
    const zip_int64_t index = zip_file_add(zip, std::string(name).c_str(),
                                           zip_source_file(zip, files.Path(name).c_str(), 0, 0), 0);
    zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
  }
  if (zip_close(zip) != 0) return zip_discard(zip);
  PlanProgram(LoadModel(files.Path("program"), files.Path("record")));
}

void Folder(std::string_view input) {
  const Result<executorch::FlatFolder> folder = executorch::FlatFolder::Read(input);
  const auto file = folder.ok() ? folder->Find("metadata.json") : std::nullopt;
  if (file &&
      (file->data() < input.data() || file->data() + file->size() > input.data() + input.size()))
    Report("a folder's files lie inside it", "metadata.json");
}

void Rules(std::string_view input) {
  const std::unique_ptr<Target> target = Required(MakeTarget({.name = "bare"}), "bare exists");
  target->rules().BeginLayer();
  if (!target->rules().Add(input, "fuzz.rules").ok()) return;
  target->rules().List();
  PlanOn(SmallModel(), *target);
}

// A record, and then the model that it is of.
void Records(std::string_view input) {
  const Files files(input, {"record", "model"});
  const Result<Module> loaded = LoadModel(files.Path("model"));
  const Module& module = loaded.ok() ? *loaded : SmallModel();
  Result<Record> record = ReadRecord(files.Path("record"), &module);
  if (!record.ok()) return;
  const Result<Diff> diff = MakeDiff(module, DefaultTarget(module), {}, *std::move(record));
  if (!diff.ok()) return;
  DiffText(*diff, Style(), /*all_ops=*/true);
  DiffJson(*diff);
}

void SavedPlans(std::string_view input) {
  const auto cases = ReadSavedCases(Files(input, {"plan.json"}).Path("plan.json"));
  if (!cases.ok()) return;
  for (const SavedCase& one : *cases) {
    if (const Result<MeasuredPlan> saved = one.restore(); saved.ok()) Render(saved->plan);
  }
}

void Profiles(std::string_view input) {
  const Files files(input, {"profile.json"});
  const auto target = MakeTarget({.name = "m4", .profiles = {files.Path("profile.json")}});
  if (target.ok()) PlanOn(SmallModel(), **target);
}

// .npy arrays, source maps and Vela's configuration: each reader sees every input.
void SmallFormats(std::string_view input) {
  std::ignore = ParseNpy(input);
  const Files files(input, {"file"});
  std::ignore = SourceMap::Read(files.Path("file"));
  if (!input.starts_with('[')) return;  // making a target takes long
  std::ignore = MakeTarget({.name = "ethos-u55-128", .settings = {{"config", files.Path("file")}}});
}

}  // namespace

std::span<const FuzzTarget> FuzzTargets() {
  static constexpr FuzzTarget kTargets[] = {
      {"text-ir", TextIr},    {"mil-text", MilText},
      {"rules", Rules},       {"coreml", ModelFile},
      {"package", Package},   {"compiled", Compiled},
      {"onnx", ModelFile},    {"tflite", Tflite},
      {"records", Records},   {"plans", SavedPlans},
      {"profiles", Profiles}, {"small", SmallFormats},
      {"pte", Program},       {"etrecord", EtRecordEntries},
      {"folder", Folder},
  };
  return kTargets;
}

}  // namespace seamline::fuzz
