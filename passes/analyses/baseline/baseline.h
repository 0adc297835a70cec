// The baseline file: what the gate needs of each case, in a form in which a small change of the
// model is a small change of the text. docs/reference/json.md has the format.
//
// Cases that differ only in sizes, target or placement share one list of ops, a line each. No line
// holds anything that a change elsewhere would disturb: no position, no name that a converter
// numbered, and no share of the whole.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "passes/analyses/compare.h"
#include "passes/plan/plan.h"

namespace seamline {

// Version 1 was a list of whole plans, and did not state its version.
inline constexpr int kBaselineVersion = 2;

// The plans of one model stand together, and one of them has its interface.
std::string BaselineJson(llvm::ArrayRef<const Plan*> plans);

// One plan of a file. There may be hundreds, so each is built only when it is needed.
struct SavedCase {
  // At least the plan's heading, inputs and interface.
  std::shared_ptr<const Plan> heading;
  // From a baseline, its ops have no costs, and few have names. Any thread may call it.
  std::function<Result<MeasuredPlan>()> restore;
};

// From a baseline of any version, or a plan saved as JSON. None if the file is of another kind.
Result<std::vector<SavedCase>> ReadSavedCases(const std::string& path);

// What a baseline of several models calls the one at `path`: the same for "./a.mlpackage/" and
// "a.mlpackage".
std::string BaselineName(const std::string& path);

}  // namespace seamline
