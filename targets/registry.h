// Finding a target by name.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/result.h"
#include "targets/target.h"

namespace seamline {

struct TargetOptions {
  std::string name;
  std::string os;  // empty for the newest
  Units units = Units::kAll;
  std::vector<std::string> rule_files;
  std::vector<std::string> profiles;
  // What only one family understands, by the name of its flag: "memory-mode", "vela-version".
  std::map<std::string, std::string> settings;
};

struct TargetSetting {
  std::string_view name;
  std::string_view help;
  std::string_view also_for = {};  // another family that takes it
};

struct TargetFamily {
  std::string_view name;
  // Every name that `make` takes, in lower case, in the order to list them.
  std::vector<std::string> (*names)();
  // With its built-in rules and any profiles; MakeTarget adds the user's rule files.
  Result<std::unique_ptr<Target>> (*make)(const TargetOptions&);
  std::vector<TargetSetting> settings;  // each becomes a flag
};

const std::vector<TargetFamily>& TargetFamilies();

// "Apple M4 Pro" as "m4-pro".
std::string NormalisedName(std::string_view name);

// The name may be written loosely, as in "Apple M4 Pro".
Result<std::unique_ptr<Target>> MakeTarget(TargetOptions options);

// For a model of this Module::format.
std::string_view DefaultTargetName(std::string_view format);

}  // namespace seamline
