#include "passes/analyses/baselines.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {
namespace {

// Sorted, since a package and its compiled form list their inputs in different orders.
std::string InputShapesKey(const Plan& plan) {
  std::vector<std::string> shapes;
  shapes.reserve(plan.inputs.size());
  for (const int32_t input : plan.inputs)
    shapes.push_back(FormatDims(plan.tensors[input].type.dims));
  std::ranges::sort(shapes);
  return Join(shapes, " ");
}

// From the closest fit to the loosest.
std::array<std::vector<std::string>, 4> BaselineKeys(const Plan& plan) {
  const std::string units(plan.units_name());
  const std::string functions = "of " + Join(plan.functions, " ");
  const std::string shapes = "at " + InputShapesKey(plan);
  return {{{plan.target, units, functions, shapes},
           {plan.target, units, functions},
           {plan.target, units, shapes},
           {plan.target, units, ""}}};
}

}  // namespace

bool IsSameCase(const Plan& a, const Plan& b) {
  return a.target_title == b.target_title && BaselineKeys(a).front() == BaselineKeys(b).front();
}

Baselines::Baselines(const std::vector<const SavedCase*>& cases) {
  for (const SavedCase* one : cases) {
    headings_.push_back(one->heading.get());
    for (std::vector<std::string>& key : BaselineKeys(*one->heading))
      by_key_.emplace(std::move(key), one);
  }
}

const SavedCase* Baselines::Find(const Plan& plan) const {
  for (const std::vector<std::string>& key : BaselineKeys(plan)) {
    if (const auto found = by_key_.find(key); found != by_key_.end()) return found->second;
  }
  return nullptr;
}

}  // namespace seamline
