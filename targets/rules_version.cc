#include "targets/rules_version.h"

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

#include "ir/embedded.h"

namespace seamline {

std::string RulesVersion(std::string_view family) {
  std::string digests;
  const auto add = [&](std::string_view folder) {
    for (const EmbeddedFile& file : EmbeddedFilesUnder(fmt::format("targets/{}/", folder))) {
      digests += std::to_string(llvm::xxHash64(llvm::StringRef(file.text)));
    }
  };
  add(family.substr(0, family.find('-')));  // "ethos-u" lives in targets/ethos
  if (family == "ort") add("apple");        // its partitions are Core ML models
  return fmt::format("{:016x}", llvm::xxHash64(digests));
}

}  // namespace seamline
