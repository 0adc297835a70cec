#include "ir/formats/load.h"

#include <filesystem>
#include <system_error>

#include "ir/formats/coreml/compiled.h"
#include "ir/formats/coreml/espresso.h"
#include "ir/formats/coreml/mil_text.h"
#include "ir/formats/coreml/model.h"
#include "ir/formats/coreml/package.h"
#include "ir/formats/executorch/import.h"
#include "ir/formats/foreign.h"
#include "ir/formats/onnx/import.h"
#include "ir/formats/text/parser.h"
#include "ir/formats/tflite/import.h"
#include "ir/support/files.h"
#include "ir/support/memory.h"
#include "ir/verifier.h"

namespace seamline {
namespace {

// For importers that see only bytes, and so cannot name the file in an error.
Result<Module> Located(Result<Module> module, const std::string& path) {
  if (!module.ok()) return module.error().In(path);
  return module;
}

Error NoProgram(const std::string& path) {
  return Fail("{}: is no .pte, so --etrecord does not go with it", path);
}

Result<Module> ImportFolder(const std::string& path) {
  if (coreml::IsPackage(path)) return coreml::LoadProtobufModel(path);
  if (coreml::IsCompiledModel(path)) return coreml::LoadCompiledModel(path);
  return ForeignFolder(path);
}

Result<Module> ImportFile(const std::string& path, const std::string& etrecord) {
  SL_ASSIGN(auto file, MappedFile::Open(path));
  const std::string_view bytes = file->bytes();
  if (tflite::LooksLikeTflite(bytes)) return Located(tflite::Import(bytes, file), path);
  if (executorch::LooksLikeProgram(bytes)) return Located(executorch::Import(file, etrecord), path);
  if (onnx::LooksLikeOnnx(bytes)) return onnx::ImportOnnx(file, path);
  if (coreml::LooksLikeModel(bytes)) return coreml::LoadProtobufModel(path);
  if (coreml::LooksLikeEspresso(bytes)) return coreml::LoadEspresso(path);
  if (const bool is_mil = coreml::LooksLikeMilText(bytes); is_mil || LooksLikeTextIr(bytes)) {
    if (!etrecord.empty()) return NoProgram(path);
    file.reset();  // or it would be mapped twice
    SL_ASSIGN(const std::string text, ReadTextFile(path));
    return is_mil ? coreml::ParseMilText(text, path) : ParseTextIr(text, path);
  }
  return ForeignFile(path, bytes);
}

Result<Module> ImportAndVerify(const std::string& path, const std::string& etrecord) {
  std::error_code error;
  SL_ASSIGN(Module module, std::filesystem::is_directory(path, error) ? ImportFolder(path)
                                                                      : ImportFile(path, etrecord));
  if (!etrecord.empty() && module.format != executorch::kFormat) return NoProgram(path);
  // What a parser leaves behind can be as large as the module.
  constexpr size_t kLargeModel = 200'000;
  if (module.num_ops() > kLargeModel) ReleaseFreedMemory();
  if (const Status status = Verify(module); !status.ok()) return status.error().In(path);
  return module;
}

}  // namespace

Result<Module> LoadModel(const std::string& path, const std::string& etrecord) {
  return WithinMemory(path, [&] { return ImportAndVerify(path, etrecord); });
}

}  // namespace seamline
