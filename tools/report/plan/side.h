// One of several plans that are shown together.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

struct Side {
  // Empty for an op that is not pointed out.
  std::string_view ChangeOf(int32_t op) const {
    return changes.empty() ? std::string_view() : changes[op];
  }

  const Plan* plan = nullptr;
  std::string title;                 // "Before"
  std::vector<std::string> changes;  // for each op, or for none: "rewritten as matmul"
  std::string mark;                  // what to say of several such ops: "rewritten"
};

}  // namespace seamline
