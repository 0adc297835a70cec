#include "tools/jobs/common/package.h"

#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/onnx/writer.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "ir/weights.h"

namespace seamline {

Result<std::string> SavePackage(const Module& module, const std::string& model,
                                const Output& output) {
  if (Extension(output.name()) == ".onnx") return onnx::WriteModel(module, model, output);
  SL_TRY(coreml::WritePackage(module, model, output));
  const auto missing = FindMissingWeight(module);
  if (!missing) return "";
  return Printable(fmt::format("{} lacks weights, as its source does, so it will not load: {}",
                               output.name(), *missing));
}

}  // namespace seamline
