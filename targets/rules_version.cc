#include "targets/rules_version.h"

#include "ir/strings.h"

#include "ir/embedded.h"
#include "ir/fmt.h"

namespace seamline {

std::string RulesVersion(std::string_view family) {
  std::string digests;
  const auto add = [&](std::string_view folder) {
    for (const EmbeddedFile& file : EmbeddedFilesUnder(fmt::format("targets/{}/", folder))) {
      digests += std::to_string(StableHash(file.text));
    }
  };
  add(family.substr(0, family.find('-')));  // "ethos-u" lives in targets/ethos
  if (family == "ort") add("apple");        // its partitions are Core ML models
  return fmt::format("{:016x}", StableHash(digests));
}

}  // namespace seamline
