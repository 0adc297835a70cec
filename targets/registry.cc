#include "targets/registry.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ir/support/strings.h"
#include "targets/apple/apple.h"
#include "targets/description.h"
#include "targets/ethos/target.h"
#include "targets/executorch/executorch.h"
#include "targets/ort/ort.h"

namespace seamline {

const std::vector<TargetFamily>& TargetFamilies() {
  static const std::vector<TargetFamily> families = {
      AppleFamily(),            //
      EthosFamily(),            //
      DescribedFamily("bnns"),  //
      ort::OrtFamily(),         //
      ExecuTorchFamily(),       //
      DescribedFamily("bare"),  //
  };
  return families;
}

namespace {

const TargetFamily& UsersFamily() {
  static const TargetFamily family = {.make = MakeDescribedTarget};
  return family;
}

bool Takes(const TargetFamily& family, std::string_view name) {
  return llvm::any_of(TargetFamilies(), [&](const TargetFamily& owner) {
    return llvm::any_of(owner.settings, [&](const TargetSetting& setting) {
      return setting.name == name &&
             (&owner == &family || (!family.name.empty() && setting.also_for == family.name));
    });
  });
}

Result<std::unique_ptr<Target>> MakeIn(const TargetFamily& family, const TargetOptions& options) {
  const auto misfit = [&](std::string_view flag) {
    return Fail("--{} does not apply to target '{}'", flag, options.name);
  };
  for (const auto& setting : options.settings) {
    if (!Takes(family, setting.first)) return misfit(setting.first);
  }
  if (!options.profiles.empty() && !family.takes_profiles) return misfit("profile");
  SL_ASSIGN(std::unique_ptr<Target> target, family.make(options));
  target->set_settings(options.settings);
  target->set_catalogue(AllPasses());
  if (target->info().units.empty() && !options.units.empty() &&
      Lowercase(options.units) != kAllUnits) {
    return misfit("units");
  }
  if (!options.os.empty() && target->info().os.empty()) return misfit("os");
  for (const TargetFamily& other : TargetFamilies()) {
    if (other.extend != nullptr) SL_TRY(other.extend(*target));
  }
  for (const std::string& path : options.rule_files) SL_TRY(target->rules().AddFile(path));
  return target;
}

// The commonest evidence among the target's support rules.
std::string EvidenceOf(const Target& target) {
  if (!target.info().caveat.empty()) return target.info().caveat;
  std::array<int, static_cast<size_t>(Evidence::kUnknown) + 1> counts = {};
  for (const RuleInfo& rule : target.rules().List()) {
    if (rule.kind <= RuleKind::kRefuse) ++counts[static_cast<size_t>(rule.evidence)];
  }
  const auto* most = std::ranges::max_element(counts);
  if (*most == 0) return "no rules of its own";
  return fmt::format("rules mostly {}", EvidenceName(static_cast<Evidence>(most - counts.begin())));
}

}  // namespace

const TargetFamily& FamilyOf(const TargetInfo& info) {
  const auto found = std::ranges::find(TargetFamilies(), info.family, &TargetFamily::name);
  return found != TargetFamilies().end() ? *found : UsersFamily();
}

const PassCatalogue& AllPasses() {
  static const PassCatalogue catalogue = [] {
    PassCatalogue all = PassCatalogue::Core();
    for (const TargetFamily& family : TargetFamilies()) {
      for (const PassInfo& pass : family.passes) all.Add(pass);
      llvm::append_range(all.lowerings, family.lowerings);
    }
    return all;
  }();
  return catalogue;
}

std::string NormalisedName(std::string_view name) {
  std::string lower = Lowercase(name);
  std::ranges::replace(lower, '_', ' ');
  lower = Join(Split(lower, ' '), "-");
  for (const TargetFamily& family : TargetFamilies()) {
    if (family.normalise != nullptr) lower = family.normalise(std::move(lower));
  }
  return lower;
}

Result<std::unique_ptr<Target>> MakeTarget(TargetOptions options) {
  const bool is_description = IsDescriptionPath(options.name);
  if (!is_description) options.name = NormalisedName(options.name);
  for (const TargetFamily& family : TargetFamilies()) {
    const auto host =
        family.hosts.find(options.model != nullptr ? options.model->format : std::string_view());
    if (host != family.hosts.end()) return host->second(std::move(options));
  }
  if (is_description) return MakeIn(UsersFamily(), options);
  std::vector<std::string> known;
  // The first family's names come from a data file, which other targets need not wait for.
  for (const TargetFamily& family : llvm::reverse(TargetFamilies())) {
    const std::vector<std::string> names = family.names();
    if (llvm::is_contained(names, options.name)) return MakeIn(family, options);
    known.insert(known.end(), names.begin(), names.end());
  }
  const std::string hint = DidYouMean(options.name, known);
  return Fail("unknown target '{}' (`seamline targets` lists them){}", options.name,
              hint.empty() ? "; give one of your own as --target FILE.json" : hint);
}

std::string_view DefaultTargetName(std::string_view format) {
  for (const std::string_view key : {format, std::string_view()}) {
    for (const TargetFamily& family : TargetFamilies()) {
      const auto found = family.default_for.find(key);
      if (found != family.default_for.end()) return found->second;
    }
  }
  return {};
}

Result<std::vector<TargetEntry>> ListTargets() {
  std::vector<TargetEntry> entries;
  for (const TargetFamily& family : TargetFamilies()) {
    if (family.list != nullptr) {
      SL_ASSIGN(const std::vector<TargetEntry> own, family.list());
      llvm::append_range(entries, own);
      continue;
    }
    for (const std::string& name : family.names()) {
      SL_ASSIGN(const auto target, MakeTarget({.name = name}));
      // What a title has in brackets are settings, which the list leaves at their defaults.
      const std::string& title = target->info().title;
      entries.push_back(
          {name, std::string(family.name), title.substr(0, title.find(" (")), EvidenceOf(*target)});
    }
  }
  return entries;
}

}  // namespace seamline
