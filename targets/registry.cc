#include "targets/registry.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/strings.h"
#include "targets/apple/apple.h"
#include "targets/bare/bare.h"
#include "targets/bnns/bnns.h"
#include "targets/ethos/target.h"
#include "targets/ort/ort.h"

namespace seamline {

std::string NormalisedName(std::string_view name) {
  std::string lower = Lowercase(name);
  std::ranges::replace(lower, '_', ' ');
  std::vector<std::string> words = Split(lower, ' ');
  if (words.size() > 1 && words.front() == "apple") words.erase(words.begin());
  std::string joined = Join(words, "-");
  if (joined.starts_with("iphone-1")) joined.erase(joined.find('-'), 1);
  return joined;
}

namespace {

bool Takes(const TargetFamily& family, std::string_view name) {
  return llvm::any_of(TargetFamilies(), [&](const TargetFamily& owner) {
    return llvm::any_of(owner.settings, [&](const TargetSetting& setting) {
      return setting.name == name && (owner.name == family.name || setting.also_for == family.name);
    });
  });
}

Result<std::unique_ptr<Target>> MakeIn(const TargetFamily& family, const TargetOptions& options) {
  for (const auto& setting : options.settings) {
    if (!Takes(family, setting.first)) {
      return Fail("--{} does not apply to target '{}'", setting.first, options.name);
    }
  }
  SL_ASSIGN(std::unique_ptr<Target> target, family.make(options));
  target->set_settings(options.settings);
  if (options.units != Units::kAll && !target->info().has_units) {
    return Fail("--units does not apply to target '{}'", options.name);
  }
  if (!options.os.empty() && target->info().os.empty()) {
    return Fail("--os does not apply to target '{}'", options.name);
  }
  for (const std::string& path : options.rule_files) SL_TRY(target->rules().AddFile(path));
  return target;
}

}  // namespace

const std::vector<TargetFamily>& TargetFamilies() {
  static const std::vector<TargetFamily> families = {
      AppleFamily(), EthosFamily(), BnnsFamily(), ort::OrtFamily(), BareFamily(),
  };
  return families;
}

Result<std::unique_ptr<Target>> MakeTarget(TargetOptions options) {
  options.name = NormalisedName(options.name);
  std::vector<std::string> known;
  // Apple's names come from a data file, which other targets need not wait for.
  for (const TargetFamily& family : llvm::reverse(TargetFamilies())) {
    const std::vector<std::string> names = family.names();
    if (llvm::is_contained(names, options.name)) return MakeIn(family, options);
    known.insert(known.end(), names.begin(), names.end());
  }
  return Fail("unknown target '{}' (`seamline targets` lists them){}", options.name,
              DidYouMean(options.name, known));
}

std::string_view DefaultTargetName(std::string_view format) {
  return format == "tflite" ? "ethos-u55-128" : "m4";
}

}  // namespace seamline
