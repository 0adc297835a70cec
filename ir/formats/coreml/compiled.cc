#include "ir/formats/coreml/compiled.h"

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <system_error>
#include <vector>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/espresso.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/mil_text.h"
#include "ir/formats/coreml/pipeline.h"
#include "ir/formats/coreml/wire.h"
#include "ir/ops/nn/model_types.h"
#include "ir/support/files.h"
#include "ir/support/json.h"

namespace seamline::coreml {
namespace {

std::string In(const std::string& folder, std::string_view name) {
  return (std::filesystem::path(folder) / name).string();
}

bool Has(const std::string& folder, std::string_view name) {
  std::error_code error;
  return std::filesystem::exists(In(folder, name), error);
}

// Removes `size` bytes from the front, or all if there are fewer.
std::string_view Take(std::string_view& bytes, uint64_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(taken.size());
  return taken;
}

template <typename T>
T TakeNumber(std::string_view& bytes) {
  T number = 0;
  if (const std::string_view taken = Take(bytes, sizeof number); taken.size() == sizeof number) {
    std::memcpy(&number, taken.data(), taken.size());
  }
  return number;
}

// What coremldata.bin tells. Its layout is undocumented, so whatever does not fit is left out.
struct Header {
  uint32_t type = 0;
  std::optional<Description> description;
  std::string description_bytes;
};

// The type, 24 bytes, a counted string and 32 bytes. Then a counted ModelDescription or, where
// there is no network to compile, the Model itself.
Header ReadHeader(std::string_view bytes) {
  Header header{.type = TakeNumber<uint32_t>(bytes)};
  Take(bytes, 24);
  const bool whole_model = Take(bytes, TakeNumber<uint64_t>(bytes)) == "spec";
  Take(bytes, 32);
  std::string_view description;
  if (whole_model) {
    for (Field field; description.empty() && TakeField(bytes, field);) {
      if (field.number == fields::model::kDescription) description = field.bytes;
    }
  } else {
    description = Take(bytes, TakeNumber<uint64_t>(bytes));
  }
  Result<Description> read = ReadDescription(description);
  if (read.ok() && (!read->model.inputs.empty() || !read->functions.empty())) {
    header.description = *std::move(read);
    header.description_bytes = description;
  }
  return header;
}

std::string DefaultFunctionInMetadata(const std::string& folder) {
  const Result<nlohmann::json> metadata = ReadJsonFile(In(folder, "metadata.json"));
  if (!metadata.ok() || !metadata->is_array() || metadata->empty()) return "";
  return TextOf(Member(metadata->front(), "defaultFunctionName"));
}

Status ImportFolder(const Location& location, Destination destination);

Status ImportStages(const Location& location, const Header& header, Destination destination) {
  const auto name = [](size_t stage) { return fmt::format("model{}", stage); };
  std::vector<std::string> names;
  while (Has(location.folder, name(names.size()))) names.push_back(name(names.size()));
  const Status status = ImportPipeline(
      header.description ? &header.description->model : nullptr, names,
      [&](size_t i, Destination stage) -> Status {
        const std::string folder = In(location.folder, names[i]);
        // Links back to the pipeline would make the stages multiply without end.
        std::error_code error;
        if (std::filesystem::is_symlink(folder, error)) return Fail("is a link, not a folder");
        return ImportFolder({location.root, folder}, stage);
      },
      destination);
  return status.ok() ? status : status.error().In(location.folder);
}

Status ImportFolder(const Location& location, Destination destination) {
  const std::string& folder = location.folder;
  const auto data = MappedFile::Open(In(folder, "coremldata.bin"));
  const Header header = data.ok() ? ReadHeader((*data)->bytes()) : Header();
  Description description = header.description.value_or(Description());

  if (Has(folder, "model.mil")) {
    if (!header.description) description.default_function = DefaultFunctionInMetadata(folder);
    SL_ASSIGN(const std::string text, ReadTextFile(In(folder, "model.mil")));
    return ImportMilText(text, In(folder, "model.mil"), description, location, destination);
  }
  if (Has(folder, "model.espresso.net")) {
    return ImportEspresso(In(folder, "model.espresso.net"), description.model, destination);
  }
  if (Has(folder, "model0")) return ImportStages(location, header, destination);
  if (!data.ok()) return data.error();
  if (!IsWholeModelType(header.type)) {
    return Fail(
        "{}: has no model.mil, model.espresso.net or model0, so it is incomplete or encrypted; "
        "give the .mlpackage or .mlmodel that it was compiled from",
        folder);
  }
  ImportWholeModel(ModelTypeName(header.type), description.model, destination);
  return {};
}

}  // namespace

bool IsCompiledModel(const std::string& path) {
  return Has(path, "model.mil") || Has(path, "model.espresso.net") || Has(path, "coremldata.bin") ||
         Has(path, "model0");
}

std::string CompiledDescription(const std::string& path) {
  const auto data = MappedFile::Open(In(path, "coremldata.bin"));
  return data.ok() ? ReadHeader((*data)->bytes()).description_bytes : "";
}

Result<Module> LoadCompiledModel(const std::string& path) {
  Module module;
  SL_TRY(ImportFolder({path, path}, Destination(module)));
  return module;
}

}  // namespace seamline::coreml
