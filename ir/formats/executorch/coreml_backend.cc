// A Core ML delegate's data: a package or a compiled model in a flattened folder, or the key of a
// folder that several methods share.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/formats/coreml/mil_text.h"
#include "ir/formats/coreml/model.h"
#include "ir/formats/coreml/package.h"
#include "ir/formats/executorch/backends.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

constexpr std::string_view kSharedMark = "CMJR";
constexpr std::string_view kManifest = "model.mlpackage/Manifest.json";
constexpr std::string_view kCompiledText = "model.mlmodelc/model.mil";
constexpr std::array<llvm::StringRef, 4> kComputeUnits = {"all", "cpu_and_ne", "cpu_and_gpu",
                                                          "cpu_only"};

Result<nlohmann::json> ParseSmallJson(std::optional<std::string_view> text, std::string_view name,
                                      Container& container) {
  if (!text) return Fail("it has no {}", name);
  SL_TRY(container.Spend(text->size() / 16));
  nlohmann::json json = nlohmann::json::parse(*text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return Fail("its {} is not a JSON object", name);
  return json;
}

std::vector<std::string> NamesIn(const nlohmann::json& list) {
  std::vector<std::string> names;
  for (const nlohmann::json& name : list) names.push_back(TextOf(name));
  return names;
}

// A path that leads out of the folder simply finds nothing.
std::string Beside(std::string_view file, std::string_view relative) {
  return (std::filesystem::path(file).parent_path() / relative).lexically_normal().generic_string();
}

}  // namespace

Status ReadCoreMlData(std::string_view bytes, Container& container, DelegateData& data) {
  const std::string_view units = data.about.Setting("compute_units");
  if (!units.empty() && !llvm::is_contained(kComputeUnits, llvm::StringRef(units))) {
    return Fail("its compute_units are {}, which is none of {}", Quote(units),
                llvm::join(kComputeUnits, ", "));
  }
  CoreMlModel model;
  if (bytes.starts_with(kSharedMark)) {
    SL_ASSIGN(const nlohmann::json reference,
              ParseSmallJson(bytes.substr(kSharedMark.size()), "reference", container));
    if (CountOf(Member(reference, "version")) != 1)
      return Fail("its reference to a shared package is not of version 1");
    const std::optional<std::string_view> shared =
        container.Named(TextOf(Member(reference, "key")));
    if (!shared) {
      data.note = "A Core ML package is kept outside this file, so its devices are not predicted.";
      return {};
    }
    bytes = *shared;
    data.about.bytes = {{"data_bytes", std::ssize(bytes)}};
    model.function = TextOf(Member(reference, "functionName"));
  }
  SL_ASSIGN(model.folder, FlatFolder::Read(bytes));
  SL_TRY(container.Spend(model.folder.index_bytes()));
  SL_ASSIGN(const nlohmann::json metadata,
            ParseSmallJson(model.folder.Find("metadata.json"), "metadata.json", container));
  const nlohmann::json& own = Member(Member(metadata, "methods"), model.function);
  const nlohmann::json& names = own.is_object() ? own : metadata;
  model.inputs = NamesIn(Member(names, "inputNames"));
  model.outputs = NamesIn(Member(names, "outputNames"));
  if (!model.outputs.empty()) data.outputs = model.outputs.size();
  if (!model.folder.Find(kManifest) && !model.folder.Find(kCompiledText))
    return Fail("its folder has neither model.mlpackage nor model.mlmodelc");
  if (!model.folder.Find(kManifest) && Member(metadata, "methods").size() > 1) {
    data.note =
        "A compiled Core ML model with several functions is not read; export with the default "
        "model_type to see its devices.";
    return {};
  }
  data.model = std::move(model);
  return {};
}

Status ImportCoreMl(const CoreMlModel& model, Container& container,
                    coreml::Destination destination) {
  std::string path(kCompiledText);
  if (const auto manifest = model.folder.Find(kManifest)) {
    SL_ASSIGN(const nlohmann::json json, ParseSmallJson(manifest, kManifest, container));
    path = Beside(kManifest, "Data/" + coreml::RootModelName(json));
  }
  const std::optional<std::string_view> bytes = model.folder.Find(path);
  if (!bytes) return Fail("its folder has no {}", Quote(path));
  const coreml::Location location{.embedded = [&](std::string_view relative) {
    const std::optional<std::string_view> found = model.folder.Find(Beside(path, relative));
    return found ? std::optional(Tensor::View{*found, container.file()}) : std::nullopt;
  }};
  const size_t values = destination.module().num_values();
  if (path == kCompiledText) {
    SL_TRY(coreml::ImportMilText(*bytes, path, {}, location, destination));
  } else {
    SL_TRY(coreml::ImportEmbeddedModel(*bytes, {container.file(), location}, destination));
  }
  return container.Spend((bytes->size() / 256) +
                         (16 * (destination.module().num_values() - values)));
}

}  // namespace seamline::executorch
