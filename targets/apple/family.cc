// What the Apple family brings, apart from the target itself.
#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <utility>

#include "ir/support/embedded.h"
#include "targets/apple/apple.h"
#include "targets/apple/chart.h"
#include "targets/apple/os.h"
#include "targets/apple/products.h"
#include "targets/apple/records/readers.h"
#include "targets/apple/specialise/passes.h"
#include "targets/apple/units.h"

namespace seamline {
namespace apple {
namespace {

Result<std::unique_ptr<Target>> Make(const TargetOptions& options) {
  const auto folder = options.settings.find("fitted");
  SL_ASSIGN(Chip chip,
            FindChip(options.name, folder != options.settings.end() ? folder->second : ""));
  if (const Product* product = FindProduct(options.name);
      product != nullptr && !options.os.empty()) {
    SL_ASSIGN(const int os, ParseOs(options.os));
    if (os < product->first_os) {
      return Fail(
          "the {} cannot run {}: it shipped with {}. To plan for its chip alone, use --target {}",
          product->title, DescribeOs(os), DescribeOs(product->first_os), product->chip);
    }
  }
  std::vector<Profile> profiles;
  for (const std::string& path : options.profiles) {
    SL_ASSIGN(profiles.emplace_back(), Profile::Load(path));
  }
  return MakeAppleTarget(std::move(chip), profiles, options);
}

std::string Normalise(std::string name) {
  if (std::string known = TargetNamed(name); !known.empty()) return known;
  return name;
}

// A line for each chip, with the products that have it.
Result<std::vector<TargetEntry>> ListChips() {
  std::vector<TargetEntry> entries;
  for (const std::string& name : ChipNames()) {
    SL_ASSIGN(const Chip chip, FindChip(name));
    const auto same = std::ranges::find(entries, chip.name, &TargetEntry::name);
    if (same != entries.end()) {
      same->aliases.push_back(name);
      continue;
    }
    // The rest of a caveat says that nothing is recorded.
    const std::string inferred = chip.caveat.substr(0, chip.caveat.find(';'));
    entries.push_back(
        {name, "apple", chip.title, chip.records.empty() ? inferred : "recorded: " + chip.records});
  }
  return entries;
}

std::vector<std::string> FittedChips() {
  std::vector<std::string> names;
  for (const EmbeddedFile& rates : EmbeddedFilesUnder("targets/apple/data/fitted/")) {
    const std::filesystem::path path(rates.path);
    if (path.filename() != TrackRecord::kFile) names.push_back(path.stem().string());
  }
  return names;
}

}  // namespace
}  // namespace apple

TargetFamily AppleFamily() {
  return {
      .name = "apple",
      .names = apple::ChipNames,
      .make = apple::Make,
      .settings = {{"fitted", "Apple: a folder from tools/fit, in place of the built-in rates"}},
      .takes_profiles = true,
      .default_for = {{"", "m4"}},
      .normalise = apple::Normalise,
      .unit_choices = apple::UnitChoices(),
      .passes = apple::RewritePasses(),
      .record_readers = apple::RecordReaders(),
      .reads_captures = true,
      .record_bundles = {"report.json", "analytics.mil"},
      .list = apple::ListChips,
      .chart =
          [](const Target& target, const TargetOptions& options) {
            return apple::MakeAppleChart(target, options.profiles);
          },
      .similar_targets = apple::FittedChips};
}

}  // namespace seamline
