#include "ir/formats/load.h"

#include "ir/files.h"
#include "ir/formats/onnx/import.h"
#include "ir/formats/text/parser.h"
#include "ir/formats/tflite/import.h"
#include "ir/verifier.h"

namespace seamline {

Result<Module> LoadModel(const std::string& path) {
  SL_ASSIGN(const auto file, MappedFile::Open(path));
  if (tflite::LooksLikeTflite(file->bytes())) {
    Result<Module> module = tflite::Import(file->bytes(), file);
    const Status status = module.ok() ? Verify(*module) : module.error();
    if (!status.ok()) return status.error().In(path);
    return module;
  }
  if (onnx::LooksLikeOnnx(file->bytes())) return onnx::ImportOnnx(file, path);
  if (!LooksLikeTextIr(file->bytes())) return Fail("{}: is not a model that Seamline reads", path);
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  return ParseTextIr(text, path);
}

}  // namespace seamline
