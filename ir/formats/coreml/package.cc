#include "ir/formats/coreml/package.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "ir/formats/coreml/network.h"
#include "ir/support/files.h"
#include "ir/support/json.h"

namespace seamline::coreml {

namespace fs = std::filesystem;

bool IsPackage(const std::string& path) {
  std::error_code error;
  return fs::exists(fs::path(path) / "Manifest.json", error);
}

std::string RootModelName(const nlohmann::json& manifest) {
  const std::string root = TextOf(Member(manifest, "rootModelIdentifier"));
  return TextOf(Member(Member(Member(manifest, "itemInfoEntries"), root), "path"));
}

Result<std::string> RootModelPath(const std::string& package) {
  const std::string path = (fs::path(package) / "Manifest.json").string();
  SL_ASSIGN(const nlohmann::json manifest, ReadJsonFile(path));
  const std::string file = RootModelName(manifest);
  if (file.empty()) return Fail("{}: does not say which file is the model", path);
  Result<std::string> resolved =
      ResolveInside(package, (fs::path(package) / "Data").string(), file);
  if (!resolved.ok()) return resolved.error().In(path);
  return resolved;
}

Result<ModelFile> OpenModelFile(const std::string& path) {
  const bool packaged = IsPackage(path);
  SL_ASSIGN(const std::string model, packaged ? RootModelPath(path) : path);
  SL_ASSIGN(const auto file, MappedFile::Open(model));
  if (file->bytes().empty()) return Fail("{}: is empty", model);
  const std::string folder = fs::path(model).parent_path().string();
  return ModelFile{file, {packaged ? path : folder, folder}};
}

Result<Module> LoadProtobufModel(const std::string& path) {
  SL_ASSIGN(const ModelFile source, OpenModelFile(path));
  Module module;
  const Status status = ImportModel(source, Destination(module));
  if (!status.ok()) return status.error().In(path);
  InferNetworkShapes(module);
  return module;
}

}  // namespace seamline::coreml
