// Targets that are data: a JSON description and its rule files. docs/guides/writing-a-target.md has
// the format.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "targets/family.h"

namespace seamline {

// Whether what --target was given is a file, rather than a name.
bool IsDescriptionPath(const std::string& target);

// From the user's file that `options.name` gives.
Result<std::unique_ptr<Target>> MakeDescribedTarget(const TargetOptions& options);
// That file, and the rule files that it names, as far as it can be read.
std::vector<std::string> FilesOfDescription(const std::string& path);

// The family of the one built-in target that targets/NAME/target.json describes.
TargetFamily DescribedFamily(std::string_view name);

}  // namespace seamline
