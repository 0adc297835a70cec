// All families of targets, and what is found through them: a target, a pass, a record's format.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "targets/family.h"

namespace seamline {

const std::vector<TargetFamily>& TargetFamilies();
// For a user's description, a family with no hooks.
const TargetFamily& FamilyOf(const TargetInfo& info);

// The core's passes and every family's.
const PassCatalogue& AllPasses();

// "Apple M4 Pro" as "m4-pro".
std::string NormalisedName(std::string_view name);

// The name may be written loosely, as in "Apple M4 Pro", or be the path of a description.
Result<std::unique_ptr<Target>> MakeTarget(TargetOptions options);

// For a model of this Module::format.
std::string_view DefaultTargetName(std::string_view format);

Result<std::vector<TargetEntry>> ListTargets();

// Recognises the format by content. `path` may be a bundle, such as Xcode's .mlperf. `model` and
// `target` are what it is a record of, where that is known.
Result<Record> ReadRecord(const std::string& path, const Module* model = nullptr,
                          const TargetInfo* target = nullptr);

}  // namespace seamline
